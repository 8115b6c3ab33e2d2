#!/bin/sh
# Usage: exports.sh REFERENCE_LIBRARY OUR_LIBRARY
# Checks that ours exports libuv's functions, nothing else but uvrs_ names, and needs only libc.
set -eu

exports() { nm --dynamic --defined-only --format=just-symbols "$1" | sort; }
needs() { readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }

expected=$(mktemp)
trap 'rm -f "$expected"' EXIT
exports "$1" | grep '^uv_' >"$expected"
# From libuv 1.53, so the reference may lack it.
ahead=$(echo uv_write_nwritten | grep -vxFf "$expected" || true)
exports "$2" | grep -v '^uvrs_' | grep -vxF "$ahead" | diff -U0 --label "$1" --label "$2" "$expected" -

if [ "$(needs "$2")" != libc.so.6 ]; then
  printf '%s should need libc.so.6 alone, and needs:\n%s\n' "$2" "$(needs "$2")" >&2
  exit 1
fi
echo "$2 exports libuv's $(wc -l <"$expected") functions and needs only libc"
