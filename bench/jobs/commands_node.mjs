// Runs commands one after another and takes their output, as a build script does.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { size, sumOf } from "./common.mjs";

delete process.env.LD_PRELOAD; // The commands would spend time on loading the library.

async function echo(number) {
  const { stdout } = await promisify(execFile)("echo", [number]);
  return Number(stdout === `${number}\n`);
}
console.log(await sumOf(size, 1, echo));
