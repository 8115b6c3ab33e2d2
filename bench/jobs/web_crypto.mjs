// Signs and verifies JSON web tokens.
import { size, sumOf } from "./common.mjs";

const { subtle } = crypto;
const key = await subtle.generateKey({ name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

async function signAndVerify(user) {
  const token = Buffer.from(`${encode({ alg: "HS256" })}.${encode({ sub: user, scope: "read" })}`);
  return Number(await subtle.verify("HMAC", key, await subtle.sign("HMAC", key, token), token));
}
console.log(await sumOf(size, 1, signAndVerify));
