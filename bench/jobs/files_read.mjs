// Counts the lines of a source tree, a file at a time, as a linter reads one.
import fs from "node:fs/promises";
import { countLines, inputs, walk } from "./common.mjs";

let lines = 0;
for await (const path of walk(inputs)) lines += countLines(await fs.readFile(`${inputs}/${path}`));
console.log(lines);
