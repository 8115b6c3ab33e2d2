// Files, links and folders through the thread pool, as streams, and synchronously.
import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream, readdirSync, readFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { assert, range } from './harness.mjs';

const names = range(300)
  .map((index) => `file ${index} ü`)
  .sort();
await fs.mkdir('tree/leaves', { recursive: true });
await Promise.all(names.map((name) => fs.writeFile(`tree/leaves/${name}`, name)));
const contents = await Promise.all(names.map((name) => fs.readFile(`tree/leaves/${name}`, 'utf8')));
assert.deepEqual(contents, names);
assert.deepEqual(readdirSync('tree/leaves'), names);
const entries = [];
for await (const entry of await fs.opendir('tree/leaves')) entries.push(entry);
assert.deepEqual(
  entries
    .filter((entry) => entry.isFile())
    .map(({ name }) => name)
    .sort(),
  names,
);

const data = randomBytes(8 << 20);
await fs.writeFile('original', data);
await pipeline(createReadStream('original'), createWriteStream('streamed'));
await fs.copyFile('streamed', 'copied');
await fs.rename('copied', 'renamed');
assert.ok(readFileSync('renamed').equals(data));

const file = await fs.open('pieces', 'wx+');
await file.writev([Buffer.from('one '), Buffer.from('two '), Buffer.from('three')]);
await file.write('TWO', 4);
await file.truncate(9);
await file.chmod(0o640);
await file.utimes(1000, 2000.5);
await file.sync();
const { size, mode, mtimeMs } = await file.stat();
assert.deepEqual([size, mode & 0o777, mtimeMs], [9, 0o640, 2_000_500]);
assert.equal((await file.read(Buffer.alloc(5), { position: 4 })).buffer.toString(), 'TWO t');
await file.close();

await fs.symlink('pieces', 'soft');
await fs.link('pieces', 'hard');
assert.equal(await fs.readlink('soft'), 'pieces');
assert.equal(await fs.realpath('soft'), resolve('pieces'));
assert.ok((await fs.lstat('soft')).isSymbolicLink());
assert.equal((await fs.stat('soft')).nlink, 2);

await assert.rejects(fs.open('pieces', 'wx'), { code: 'EEXIST' });
await assert.rejects(fs.rmdir('tree'), { code: 'ENOTEMPTY' });
await fs.rm('tree', { recursive: true });
await assert.rejects(fs.stat('tree'), {
  message: "ENOENT: no such file or directory, stat 'tree'",
});
