// The Node.js workloads. They take the arguments, and print the lines, of the C programs.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";

// Each sets up for a size, and returns a step that does some operations and says how many.
const workloads = {
  async node_read_file(bytes) {
    const folder = fs.mkdtempSync("scratch-");
    process.on("exit", () => fs.rmSync(folder, { recursive: true }));
    const path = `${folder}/small`;
    const contents = Buffer.alloc(bytes, "uvrs");
    fs.writeFileSync(path, contents);
    return async () => {
      assert(contents.equals(await fs.promises.readFile(path)));
      return 1;
    };
  },

  async node_spawn(count) {
    const live = Array.from({ length: count }, (_, id) => ({ id }));
    return async () => {
      // With no environment, the child does not preload the library too.
      const [status] = await once(spawn("/bin/true", { env: {}, stdio: "ignore" }), "exit");
      assert.equal(status, 0);
      assert.equal(live.at(-1).id, count - 1);
      return 1;
    };
  },

  async node_http(connections) {
    let accepted = 0;
    const server = http.createServer((request, response) => response.end(request.url));
    server.on("connection", () => assert(++accepted <= connections, "keep-alive failed"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { address: host, port } = server.address();
    const agent = new http.Agent({ keepAlive: true, maxSockets: connections });
    const get = (path) =>
      new Promise((resolve) => {
        http.get({ host, port, path, agent }, (response) => {
          let body = "";
          response.on("data", (chunk) => (body += chunk)).on("end", () => resolve(body));
        });
      });
    const paths = Array.from({ length: connections }, (_, index) => `/${index}`);
    return async () => {
      assert.deepEqual(await Promise.all(paths.map(get)), paths);
      return connections;
    };
  },
};

async function measure(step, unfinished) {
  const cpuBefore = process.cpuUsage();
  const began = performance.now();
  let operations = 0;
  do operations += await step();
  while (unfinished(operations, performance.now() - began));
  const elapsed = performance.now() - began;
  const { user, system } = process.cpuUsage(cpuBefore);
  return { operations, wall_ns: Math.round(elapsed * 1e6), cpu_ns: (user + system) * 1000 };
}

function peakKib() {
  return fs.readFileSync("/proc/self/status", "utf8").match(/^VmHWM:\s*(\d+)/m)[1];
}

function mappedLibrary() {
  const maps = fs.readFileSync("/proc/self/maps", "utf8");
  const paths = [...new Set(maps.match(/\/.*\/libuv\.so[.\d]*$/gm))];
  assert.equal(paths.length, 1, `expected one libuv, found [${paths}]`);
  return paths[0];
}

const [name, size, unit, amount] = process.argv.slice(2);
const limit = Number(amount);
const known = Object.hasOwn(workloads, name) && ["--ms", "--operations"].includes(unit);
if (!known || !(size >= 1 && limit >= 1)) {
  const names = Object.keys(workloads).join(" | ");
  console.error(`usage: workloads.mjs (${names}) SIZE (--ms DURATION | --operations COUNT)`);
  process.exit(1);
}

const step = await workloads[name](Number(size));
const inTime = (_, elapsed) => elapsed < limit / 2;
if (unit === "--ms") await measure(step, inTime); // Half of the time warms the compiler.
const sample = await measure(step, unit === "--ms" ? inTime : (done) => done < limit);
const report = { ...sample, peak_kib: peakKib(), library: mappedLibrary() };
const lines = Object.entries(report).map(([key, value]) => `${key} ${value}\n`);
process.stdout.write(lines.join(""), () => process.exit());
