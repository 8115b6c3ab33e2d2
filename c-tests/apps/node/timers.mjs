// The order of timers, immediates and close callbacks, which follows from the loop's phases.
import { once } from 'node:events';
import { stat } from 'node:fs';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { assert } from './harness.mjs';

// Calls `start` from an I/O callback, and gives the first `count` events that it notes.
function eventsAfterIo(count, start) {
  const events = [];
  return new Promise((resolve) => {
    stat('.', () => start((event) => events.push(event) === count && resolve(events)));
  });
}

const phases = await eventsAfterIo(5, (note) => {
  setTimeout(note, 0, 'timeout');
  setImmediate(note, 'first immediate');
  setImmediate(note, 'second immediate');
  queueMicrotask(() => note('microtask'));
  process.nextTick(note, 'tick');
});
assert.deepEqual(phases, ['tick', 'microtask', 'first immediate', 'second immediate', 'timeout']);

const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const socket = connect(server.address().port, '127.0.0.1');
await Promise.all([once(socket, 'connect'), once(server, 'connection')]);
const closing = await eventsAfterIo(3, (note) => {
  socket.destroy().on('close', () => note('close'));
  setImmediate(() => {
    note('this iteration');
    setImmediate(note, 'next iteration');
  });
});
assert.deepEqual(closing, ['this iteration', 'close', 'next iteration']);
server.close();

const timeouts = await eventsAfterIo(4, (note) => {
  clearTimeout(setTimeout(note, 5, 'cleared'));
  setTimeout(note, 10, 'first at 10');
  setTimeout(note, 10, 'second at 10');
  setTimeout(note, 70, '70');
  setTimeout(note, 150, '150');
});
assert.deepEqual(timeouts, ['first at 10', 'second at 10', '70', '150']);

// Node.js counts whole milliseconds, on a clock that may lag by one more.
const start = performance.now();
for (let naps = 0; naps < 3; naps++) await sleep(20);
assert.ok(performance.now() - start >= 3 * 18);

const ticks = await eventsAfterIo(3, (note) => {
  let count = 0;
  const interval = setInterval(() => {
    note(++count);
    if (count === 3) clearInterval(interval);
  }, 5);
});
assert.deepEqual(ticks, [1, 2, 3]);

setTimeout(assert.fail, 3600e3, 'an unreferenced timer kept the process alive').unref();
