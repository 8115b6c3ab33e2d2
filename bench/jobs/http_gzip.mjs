// Serves and fetches each file of a tree, compressed on the way.
import fs from "node:fs";
import zlib from "node:zlib";
import { countLines, inputs, serve, walk } from "./common.mjs";

function sendCompressed(request, response) {
  response.setHeader("content-encoding", "gzip");
  const file = fs.createReadStream(inputs + request.url);
  file.pipe(zlib.createGzip()).pipe(response);
}
const paths = await Array.fromAsync(walk(inputs));
const linesIn = (body) => countLines(zlib.gunzipSync(body));
console.log(await serve(sendCompressed, (number) => `/${paths[number]}`, linesIn));
