// stream.pipeline moves 1 GiB into a slow child, unchanged and in flat memory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { assert } from './harness.mjs';

const MIB = 1 << 20;
const CHUNK = 64 << 10;
const total = { bytes: 0, crc: 0 };

function count(chunk) {
  total.bytes += chunk.length;
  total.crc = crc32(chunk, total.crc);
  return chunk;
}

if (process.argv[2] === 'sink') {
  let nextNap = MIB;
  for await (const chunk of process.stdin) {
    count(chunk);
    for (; nextNap <= total.bytes; nextNap += MIB) await sleep(2);
  }
  console.log(JSON.stringify(total));
} else {
  const peakMib = () => process.resourceUsage().maxRSS / 1024;
  let peakAtQuarter;

  // Each chunk is new memory, so any that piled up would show.
  function* source() {
    while (total.bytes < 1024 * MIB) {
      if (total.bytes === 256 * MIB) peakAtQuarter = peakMib();
      yield count(Buffer.alloc(CHUNK, `${total.bytes} `));
    }
  }

  const stdio = ['pipe', 'pipe', 'inherit'];
  const sink = spawn(process.execPath, [import.meta.filename, 'sink'], { stdio });
  const [received, exit] = await Promise.all([
    json(sink.stdout),
    once(sink, 'exit'),
    pipeline(source, sink.stdin),
  ]);
  assert.deepEqual(exit, [0, null]);
  assert.deepEqual(received, { bytes: 1024 * MIB, crc: total.crc });
  // The margin is for the garbage collector, which frees chunks tens of MiB at a time.
  assert.ok(peakMib() < peakAtQuarter + 96, `${peakAtQuarter} MiB grew to ${peakMib()} MiB`);
}
