// Every process that imports this confirms its library. A scenario that loses an event either
// hangs or ends with an unsettled `await`, which Node.js reports with exit status 13.
import { execFileSync } from 'node:child_process';

export { default as assert } from 'node:assert/strict';

execFileSync('assert-mapped', { stdio: 'inherit' });

export const range = (length) => Array.from({ length }, (_, index) => index);
