// Counts the lines of a compressed log, as a stream.
import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import zlib from "node:zlib";
import { countLines, inputs } from "./common.mjs";

let lines = 0;
await pipeline(fs.createReadStream(`${inputs}/log.gz`), zlib.createGunzip(), async (chunks) => {
  for await (const chunk of chunks) lines += countLines(chunk);
});
console.log(lines);
