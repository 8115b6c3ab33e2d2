// Reads each file of a tree and writes it to another, as a build's step for assets does.
import fs from "node:fs/promises";
import { dirname } from "node:path";
import { inputs, walk } from "./common.mjs";

for await (const path of walk(inputs)) {
  const text = await fs.readFile(`${inputs}/${path}`, "utf8");
  await fs.mkdir(dirname(`out/${path}`), { recursive: true });
  await fs.writeFile(`out/${path}`, text);
}
