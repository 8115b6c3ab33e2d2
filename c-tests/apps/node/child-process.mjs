// child_process: messages and sockets over IPC, stdio, exit statuses, signals and failures.
import { exec, fork, spawn, spawnSync } from 'node:child_process';
import { on, once } from 'node:events';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { assert, range } from './harness.mjs';

async function messagesReturnInOrder(child) {
  const sent = range(200).map((index) => ({ index, padding: 'é'.repeat(index * 100) }));
  const received = [];
  for (const message of sent) child.send(message);
  for await (const [message] of on(child, 'message')) {
    if (received.push(message) === sent.length) break;
  }
  assert.deepEqual(received, sent);
}

async function socketsChangeHands(child) {
  const server = createServer({ pauseOnConnect: true }, (socket) => child.send('socket', socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const greetings = await Promise.all(range(20).map(() => text(connect(port, '127.0.0.1'))));
  assert.deepEqual(greetings, Array(20).fill(`hello from ${child.pid}`));
  // The child answers this, and Node.js never finishes a disconnect() made amid a message.
  await once(server.close(), 'close');
}

async function commandsReportTheirEnd() {
  const run = promisify(exec);
  const options = { cwd: '/', env: { ...process.env, WORD: 'two words' } };
  const outputs = await Promise.all(range(20).map((n) => run(`echo ${n} $WORD $PWD`, options)));
  assert.deepEqual(
    outputs.map(({ stdout }) => stdout),
    range(20).map((n) => `${n} two words /\n`),
  );
  await assert.rejects(run('echo oops >&2; exit 7'), { code: 7, stderr: 'oops\n' });
  await assert.rejects(once(spawn('./missing'), 'spawn'), { code: 'ENOENT' });

  const input = 'shout '.repeat(100_000);
  assert.equal(spawnSync('tr', ['a-z', 'A-Z'], { input }).stdout.toString(), input.toUpperCase());
  const { error, signal } = spawnSync('sleep', ['3600'], { timeout: 50 });
  assert.deepEqual([error.code, signal], ['ETIMEDOUT', 'SIGTERM']);
}

if (process.send) {
  process.on('SIGUSR2', (signal) => process.send(signal));
  process.on('message', (message, socket) => {
    if (socket) socket.end(`hello from ${process.pid}`);
    else process.send(message);
  });
} else {
  const child = fork(import.meta.filename);
  await messagesReturnInOrder(child);
  await socketsChangeHands(child);
  child.kill('SIGUSR2');
  assert.equal((await once(child, 'message'))[0], 'SIGUSR2');
  child.disconnect();
  assert.deepEqual(await once(child, 'exit'), [0, null]);
  await commandsReportTheirEnd();
}
