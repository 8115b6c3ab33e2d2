// A diagnostic report walks the loop and reads its handles, some private fields included.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { assert } from './harness.mjs';

const HOUR = 3600e3;
const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const child = spawn('cat');
const watcher = fs.watch(process.cwd());
const timer = setTimeout(assert.fail, HOUR);
process.on('SIGUSR2', assert.fail);

process.report.excludeNetwork = true; // Or it would look up the name of each address.
const report = JSON.parse(fs.readFileSync(process.report.writeReport('report.json')));
const active = (type) => report.libuv.filter((handle) => handle.type === type && handle.is_active);

assert.deepEqual(
  report.sharedObjects.filter((path) => /libuv\.so/.test(path)),
  [process.env.LIBRARY],
);
assert.equal(report.header.componentVersions.uv, '1.52.1');
assert.equal(report.header.processId, process.pid);
assert.equal(report.header.cwd, process.cwd());
assert.equal(report.header.osRelease, fs.readFileSync('/proc/sys/kernel/osrelease', 'utf8').trim());
assert.equal(
  report.header.cpus.length,
  fs.readFileSync('/proc/stat', 'utf8').match(/^cpu\d/gm).length,
);
assert.ok(report.resourceUsage.rss > 1 << 20);

assert.deepEqual(
  active('tcp').map((tcp) => tcp.localEndpoint.port),
  [server.address().port],
);
assert.deepEqual(
  active('process').map(({ pid }) => pid),
  [child.pid],
);
assert.deepEqual(
  active('fs_event').map(({ filename }) => filename),
  [process.cwd()],
);
assert.ok(active('signal').some(({ signal }) => signal === 'SIGUSR2'));
assert.ok(active('pipe').some(({ readable, writeQueueSize }) => readable && writeQueueSize === 0));
assert.ok(active('timer').some(({ firesInMsFromNow: due }) => due > HOUR / 2 && due <= HOUR));
assert.equal(active('loop').length, 1);

clearTimeout(timer);
watcher.close();
server.close();
child.stdin.end();
