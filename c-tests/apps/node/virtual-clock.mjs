// Hours pass at once under UVRS_CLOCK=virtual, though Node.js runs a further loop for V8's delayed
// tasks and one for each worker. If the clock fails to jump, the scenario runs out of time.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { assert } from './harness.mjs';

const HOUR = 3600e3;

// Gives a function that tells the hours since this call, to the nearest.
function stopwatch() {
  const start = performance.now();
  return () => Math.round((performance.now() - start) / HOUR);
}

async function timers() {
  const [events, hours] = [[], stopwatch()];
  await Promise.all([
    sleep(2 * HOUR).then(() => events.push(`later@${hours()}`)),
    sleep(HOUR).then(() => events.push(`sooner@${hours()}`)),
    readFile(import.meta.filename).then(() => events.push(`file@${hours()}`)),
  ]);
  assert.deepEqual(events, ['file@0', 'sooner@1', 'later@2']);
}

// A worker takes real time to start, during which its loop is not running.
async function workers() {
  const [events, hours] = [[], stopwatch()];
  const note = (event) => events.push(`${event}@${hours()}`);
  const hire = (delay) =>
    once(new Worker(import.meta.filename, { workerData: delay * HOUR }).on('message', note), 'exit');
  await Promise.all([hire(3), hire(1), sleep(2 * HOUR, 'main').then(note)]);
  assert.deepEqual(events, ['ready@0', 'ready@0', 'worker@1', 'main@2', 'worker@3']);
}

async function timeouts() {
  const server = createServer((request, response) => request.url === '/' && response.end('hello'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const ask = (path) => get({ host: '127.0.0.1', port: server.address().port, path, timeout: HOUR });
  const hours = stopwatch();
  const [response] = await once(ask('/'), 'response');
  assert.equal(`${await response.toArray()}@${hours()}`, 'hello@0');

  const unanswered = ask('/silence');
  await once(unanswered, 'timeout');
  assert.equal(hours(), 1);
  server.close().closeAllConnections();
  await once(unanswered, 'error');
}

if (!isMainThread) {
  parentPort.postMessage('ready');
  parentPort.postMessage(await sleep(workerData, 'worker'));
} else if (process.argv[2] === 'virtual') {
  await timers();
  await workers();
  await timeouts();
} else {
  const env = { ...process.env, UVRS_CLOCK: 'virtual' };
  const node = (...args) => String(execFileSync(process.execPath, args, { env }));
  assert.equal(node('-e', 'setTimeout(() => console.log("done"), 3600e3)'), 'done\n');
  node(import.meta.filename, 'virtual');
}
