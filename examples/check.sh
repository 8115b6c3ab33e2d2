#!/bin/sh
# Runs each example, found on PATH, and checks what it does. `make check-examples` runs this.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Runs a command, which must succeed in time, and keeps what it prints in the file `output`.
run() {
  timeout 60 "$@" >output || { echo "FAIL $*: exit status $?" && exit 1; }
}

# Usage: expect PROMISE EXPECTED ACTUAL
expect() {
  [ "$2" = "$3" ] || { printf 'FAIL %s\nexpected:\n%s\nactual:\n%s\n' "$@" && exit 1; }
  echo "ok   $1"
}

run timers
expect 'timers: fire in order, and only silent connections time out' 'at once
after 10 ms, set first
after 10 ms, set second
every 15 ms, tick 1
after 20 ms
every 15 ms, tick 2
every 15 ms, tick 3
100000 idle timeouts, 1998000 refreshes, 100 timed out' "$(cat output)"

# Copies that many lines to a sink that reads in sips, and sets `pauses` and `peak` (in KiB).
copy() {
  awk -v lines="$1" 'BEGIN { while (lines--) printf "%99d\n", lines }' >input
  run sh -c 'cat input | { pipe 2>report || echo failed; } | dd ibs=128 obs=64k 2>/dev/null | cksum'
  expect "pipe: copies $1 lines unchanged" "$(cksum <input)" "$(cat output)"
  read -r _ _ _ _ pauses _ _ _ peak _ <report
}

copy 0
copy 40000
small_peak=$peak
copy 400000
expect 'pipe: pauses for the sink' 1 $((pauses > 0))
expect "pipe: memory is flat ($small_peak KiB, then $peak KiB)" 1 $((peak < small_peak + 2048))

# The worker that answered each of the client's steps, or "away".
answers() { awk -F '[ ,]' '/^(visit|stay|kill):/ { print $3 }' output | paste -s -d ' ' -; }
# The workers of which the primary said that word.
workers_that() { awk -v word="$1" '$4 ~ word { print $3 }' output | paste -s -d ' ' -; }

run cluster visit visit visit visit visit visit visit
expect 'cluster: workers take turns' '1 2 3 1 2 3 1' "$(answers)"

run cluster visit stay visit visit visit
expect 'cluster: a busy worker refuses' 2 "$(workers_that refused)"
expect 'cluster: the next worker takes what was refused' '1 2 3 1 3' "$(answers)"

run cluster stay stay stay visit
expect 'cluster: a client that all refuse is turned away' '1 2 3 away' "$(answers)"

run cluster visit kill visit visit visit
expect 'cluster: a death is noticed' 2 "$(workers_that died)"
expect 'cluster: a dead worker is replaced' '1 2 3 1 4' "$(answers)"

# The kernel picks the worker here, so only the number of answers is certain.
run cluster --shared stay stay stay stay stay
expect 'cluster: workers that share the socket accept every client' 5 "$(grep -c pid output)"

run cluster --shared kill kill kill kill kill
expect 'cluster: replacements share the socket too' 5 "$(grep pid output | sort -u | grep -c '')"

run env -u UVRS_FAULTS framing
expect 'framing: the bug hides in a quiet test' '100 messages arrived whole' "$(cat output)"

run env UVRS_FAULTS=1 framing --fixed
expect 'framing: the fix survives split reads' '100 messages arrived whole' "$(cat output)"

run sh -c '! UVRS_FAULTS=1 framing 2>&1'
expect 'framing: split reads expose the bug' 1 "$(grep -c '^sent .* but received' output)"
