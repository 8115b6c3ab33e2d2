// What the Node.js jobs share. Each is run as `node JOB INPUTS SIZE` in an empty folder, and prints
// a result that the driver checks.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs/promises";
import http from "node:http";

export const inputs = process.argv[2];
export const size = Number(process.argv[3]);

// The paths of a tree's files, from its root.
export async function* walk(root, folder = ".") {
  for (const entry of await fs.readdir(`${root}/${folder}`, { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) yield* walk(root, path);
    else yield path;
  }
}

// Calls `step` with each number below `count`, `limit` at a time, and sums what it returns.
export async function sumOf(count, limit, step) {
  let next = 0;
  let sum = 0;
  async function lane() {
    while (next < count) {
      const value = await step(next++);
      sum += value;
    }
  }
  await Promise.all(Array.from({ length: limit }, lane));
  return sum;
}

export function countLines(buffer) {
  let lines = 0;
  for (let at = 0; (at = buffer.indexOf(10, at) + 1); ) lines++;
  return lines;
}

// Sends `size` messages to a worker or a child, each after the reply to the one before.
export async function converse(peer, send) {
  return sumOf(size, 1, async (id) => {
    send({ id, path: `src/module${id}.js` });
    const [reply] = await once(peer, "message");
    assert.equal(reply.path, `out/module${id}.js`);
    return 1;
  });
}

export const answer = ({ id, path }) => ({ id, path: path.replace("src", "out") });

// Serves `size` requests from 16 keep-alive connections, and sums what `read` makes of the bodies.
export async function serve(handler, pathOf, read) {
  const server = http.createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { address: host, port } = server.address();
  const agent = new http.Agent({ keepAlive: true });
  const sum = await sumOf(size, 16, async (number) => {
    const request = http.get({ host, port, agent, path: pathOf(number) });
    const [response] = await once(request, "response");
    assert.equal(response.statusCode, 200);
    const chunks = [];
    response.on("data", (chunk) => chunks.push(chunk));
    await once(response, "end");
    return read(Buffer.concat(chunks), number);
  });
  agent.destroy();
  server.close();
  return sum;
}
