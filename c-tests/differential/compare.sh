#!/bin/sh
# Plays the same scenarios on libuv and on uvrs, and shows where their logs first part.
# usage: compare.sh PROGRAM REFERENCE_LIBRARY LIBRARY FIRST_SEED COUNT
set -eu
program=$1 reference=$2 library=$3 first=$4 count=$5
expected=$program.libuv.log actual=$program.uvrs.log

play_on() { LD_LIBRARY_PATH=$(dirname "$1") "$program" "$1" "$first" "$count"; }

status=0
play_on "$reference" >"$expected" &
play_on "$library" >"$actual" || status=1
wait $! || status=1

if ! cmp -s "$expected" "$actual"; then
  diff --unified=25 "$expected" "$actual" | head -n 50
  echo "The logs differ. Each line starts with its seed: SEED=n SEEDS=1 plays one alone."
  exit 1
fi
[ $status = 0 ] || exit 1
echo "$count scenarios, $(grep -c '_cb' "$actual") callbacks: the same on libuv and uvrs"
rm "$expected" "$actual"
