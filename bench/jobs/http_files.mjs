// Serves and fetches each file of a tree.
import fs from "node:fs";
import { countLines, inputs, serve, walk } from "./common.mjs";

async function sendFile(request, response) {
  const path = inputs + request.url;
  response.setHeader("content-length", (await fs.promises.stat(path)).size);
  fs.createReadStream(path).pipe(response);
}
const paths = await Array.fromAsync(walk(inputs));
console.log(await serve(sendFile, (number) => `/${paths[number]}`, countLines));
