// Serves and fetches small JSON replies.
import { serve } from "./common.mjs";

function reply(request, response) {
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ path: request.url }));
}
const pathOf = (number) => `/items/${number}`;
const isRight = (body, number) => Number(JSON.parse(body).path === pathOf(number));
console.log(await serve(reply, pathOf, isRight));
