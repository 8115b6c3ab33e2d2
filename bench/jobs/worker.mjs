// Hands small tasks to a worker thread, as a test runner does.
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { answer, converse } from "./common.mjs";

if (isMainThread) {
  const worker = new Worker(import.meta.filename);
  console.log(await converse(worker, (task) => worker.postMessage(task)));
  await worker.terminate();
} else {
  parentPort.on("message", (task) => parentPort.postMessage(answer(task)));
}
