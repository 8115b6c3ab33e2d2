// UDP echoes of every size, in bursts, and on a connected socket.
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { on, once } from 'node:events';
import { assert, range } from './harness.mjs';

const HOST = '127.0.0.1';
const [server, client] = range(2).map(() => createSocket('udp4').bind(0, HOST));
await Promise.all([once(server, 'listening'), once(client, 'listening')]);
const { port } = server.address();
server.on('message', (datagram, peer) => server.send(datagram, peer.port, peer.address));

const echoes = on(client, 'message');
const nextEcho = async () => (await echoes.next()).value;

for (const size of [0, 1, 1472, 65507]) {
  const datagram = randomBytes(size);
  client.send(datagram, port, HOST);
  assert.deepEqual(await nextEcho(), [datagram, { address: HOST, family: 'IPv4', port, size }]);
}

const tooLong = await new Promise((resolve) =>
  client.send(randomBytes(65508), port, HOST, resolve),
);
assert.equal(tooLong.code, 'EMSGSIZE');

client.connect(port, HOST);
await once(client, 'connect');
assert.equal(client.remoteAddress().port, port);
// A burst fits the socket's buffer, so that the kernel drops nothing.
for (const burst of range(50)) {
  for (const index of range(32)) client.send([`${burst}`, ':', `${index}`]);
  for (const index of range(32)) assert.equal(`${(await nextEcho())[0]}`, `${burst}:${index}`);
}

server.close();
client.send('anyone there?');
await assert.rejects(nextEcho(), { code: 'ECONNREFUSED' });
client.close();
