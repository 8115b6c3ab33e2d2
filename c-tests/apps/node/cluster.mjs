// An HTTP server under `cluster`, with each scheduling policy and a killed worker.
import { execFileSync } from 'node:child_process';
import cluster from 'node:cluster';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { assert, range } from './harness.mjs';

async function startWorker() {
  const worker = cluster.fork();
  const [{ port }] = await once(worker, 'listening');
  return { worker, port };
}

// Has a body echoed on a new connection, and gives the id of the worker that did it.
async function echo(port) {
  const body = randomBytes(100_000);
  const request = http.request({ host: '127.0.0.1', port, method: 'POST', agent: false });
  const [response] = await once(request.end(body), 'response');
  assert.deepEqual(await buffer(response), body);
  return Number(response.headers.worker);
}

async function assertServedBy(workers, port) {
  const ids = new Set(workers.map(({ id }) => id));
  const served = new Set(await Promise.all(range(60).map(() => echo(port))));
  // Without round-robin the kernel picks, and may leave a worker out.
  if (cluster.schedulingPolicy === cluster.SCHED_RR) assert.deepEqual(served, ids);
  else assert.ok([...served].every((id) => ids.has(id)));
}

async function kill(worker) {
  const gone = Promise.all([once(worker, 'exit'), once(worker, 'disconnect')]);
  worker.process.kill('SIGKILL');
  assert.deepEqual((await gone)[0], [null, 'SIGKILL']);
}

async function lead() {
  const [{ worker: first, port }, { worker: second }] = await Promise.all(
    range(2).map(startWorker),
  );
  await assertServedBy([first, second], port);

  await kill(first);
  await assertServedBy([second], port);

  const { worker: replacement } = await startWorker();
  await assertServedBy([second, replacement], port);

  await kill(second);
  await assertServedBy([replacement], port);

  assert.deepEqual(await once(replacement.disconnect(), 'exit'), [0, null]);
}

const { NODE_CLUSTER_SCHED_POLICY: policy } = process.env;
if (cluster.isWorker) {
  http
    .createServer((request, response) =>
      request.pipe(response.setHeader('worker', cluster.worker.id)),
    )
    .listen(0, '127.0.0.1');
} else if (policy) {
  assert.equal(cluster.schedulingPolicy, policy === 'rr' ? cluster.SCHED_RR : cluster.SCHED_NONE);
  await lead();
} else {
  // A process keeps its policy for life, so each gets a primary of its own.
  for (const NODE_CLUSTER_SCHED_POLICY of ['rr', 'none']) {
    const env = { ...process.env, NODE_CLUSTER_SCHED_POLICY };
    execFileSync(process.execPath, [import.meta.filename], { env, stdio: 'inherit' });
  }
}
