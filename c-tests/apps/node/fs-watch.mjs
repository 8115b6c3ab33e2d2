// fs.watch (inotify) and fs.watchFile (polling) see what happens to a file.
import { on, once } from 'node:events';
import fs from 'node:fs';
import { assert } from './harness.mjs';

const watcher = fs.watch('.');
const events = on(watcher, 'change');
const nextEvent = async () => (await events.next()).value;

fs.writeFileSync('note', '');
assert.deepEqual(await nextEvent(), ['rename', 'note']);
fs.appendFileSync('note', 'text');
assert.deepEqual(await nextEvent(), ['change', 'note']);
fs.renameSync('note', 'memo');
assert.deepEqual(await nextEvent(), ['rename', 'note']);
assert.deepEqual(await nextEvent(), ['rename', 'memo']);
fs.unlinkSync('memo');
assert.deepEqual(await nextEvent(), ['rename', 'memo']);
watcher.close();

// A missing file is reported once, which shows that polling has begun.
const poller = fs.watchFile('log', { interval: 5 }, () => {});
assert.equal((await once(poller, 'change'))[0].ino, 0);
for (const size of [3, 8]) {
  fs.writeFileSync('draft', 'x'.repeat(size));
  fs.renameSync('draft', 'log');
  assert.equal((await once(poller, 'change'))[0].size, size);
}
fs.unwatchFile('log');
