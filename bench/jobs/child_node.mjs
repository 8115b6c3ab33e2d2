// Hands small tasks to a forked process, as a test runner does.
import { fork } from "node:child_process";
import { answer, converse } from "./common.mjs";

if (process.send) {
  process.on("message", (task) => process.send(answer(task)));
} else {
  const child = fork(import.meta.filename);
  console.log(await converse(child, (task) => child.send(task)));
  child.disconnect();
}
