// Worker threads, each with a loop of its own, share the thread pool and wake one another.
import { pbkdf2, pbkdf2Sync } from 'node:crypto';
import { on, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { assert, range } from './harness.mjs';

const recipe = (password) => [password, 'salt', 100, 16, 'sha256'];

async function converse(name) {
  const worker = new Worker(import.meta.filename);
  const replies = on(worker, 'message');
  for (const round of range(100)) {
    const password = `${name} ${round}`;
    worker.postMessage(password);
    assert.deepEqual((await replies.next()).value, [
      pbkdf2Sync(...recipe(password)).toString('hex'),
    ]);
  }
  worker.postMessage(null);
  assert.deepEqual(await once(worker, 'exit'), [0]);
}

// Terminating a worker closes its loop, with handles open and requests in flight.
async function interrupt() {
  const busy = `
    require('net').createServer().listen(0, '127.0.0.1');
    setInterval(() => require('fs').stat('.', () => {}), 1);
    setTimeout(() => require('worker_threads').parentPort.postMessage('busy'), 10);`;
  const worker = new Worker(busy, { eval: true });
  await once(worker, 'message');
  assert.equal(await worker.terminate(), 1);
}

if (isMainThread) {
  await Promise.all([...range(4).map(converse), interrupt()]);
} else {
  for await (const [password] of on(parentPort, 'message')) {
    if (password === null) break;
    const [key] = await Promise.all([promisify(pbkdf2)(...recipe(password)), sleep(1)]);
    parentPort.postMessage(key.toString('hex'));
  }
}
