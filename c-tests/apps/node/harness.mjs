// Every process that imports this confirms its library. A scenario that loses an event either
// hangs or ends with an unsettled `await`, which Node.js reports with exit status 13.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

export { assert };

execFileSync('assert-mapped', { stdio: 'inherit' });
// An official build could map the library and still call its own copy.
assert.equal(process.versions.uv, '1.52.1');

export const range = (length) => Array.from({ length }, (_, index) => index);
