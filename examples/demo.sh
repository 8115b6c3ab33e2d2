#!/bin/sh
# Runs each example, found on PATH, and shows its output. `make demo` runs this.
set -eu

show() {
  printf '\n# %s\n$ %s\n' "$1" "$2"
  eval "$2"
}

show 'Timers fire in order, and 100,000 idle timeouts are kept fresh.' \
  'timers'
show 'A fast source is copied to a slow sink...' \
  'head -c 10000000 /dev/zero | pipe | gzip | wc -c'
show '...and ten times as much takes no more memory.' \
  'head -c 100000000 /dev/zero | pipe | gzip | wc -c'
show 'Workers get connections in turn. A busy one refuses, and a dead one is replaced.' \
  'cluster visit stay kill visit visit visit'
show 'Workers can also accept on one shared socket.' \
  'cluster --shared visit kill visit visit'
show 'A framing bug hides in a quiet test...' \
  'framing'
show '...and injected faults bring it out.' \
  'UVRS_FAULTS=1 framing || UVRS_FAULTS=1 framing --fixed'
