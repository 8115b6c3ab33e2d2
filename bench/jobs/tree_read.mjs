// Counts the lines of a source tree, 64 files at a time, as a bundler reads one.
import fs from "node:fs/promises";
import { countLines, inputs, sumOf, walk } from "./common.mjs";

const paths = await Array.fromAsync(walk(inputs));
const linesIn = async (number) => countLines(await fs.readFile(`${inputs}/${paths[number]}`));
console.log(await sumOf(paths.length, 64, linesIn));
