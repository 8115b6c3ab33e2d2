// Copies a source tree.
import fs from "node:fs/promises";
import { inputs } from "./common.mjs";

await fs.cp(inputs, "out", { recursive: true });
