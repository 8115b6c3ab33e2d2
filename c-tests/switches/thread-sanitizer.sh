#!/bin/sh
# Usage: thread-sanitizer.sh LIBRARY COMPILER [OPTION...]
#
# A program built with ThreadSanitizer gets no false report from an ordinary build of the library.
set -eu

library=$(realpath -e "$1")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! { echo 'int main(void) { return 0; }' | "$@" -fsanitize=thread -xc -o "$scratch/empty" - &&
  "$scratch/empty"; } 2>/dev/null; then
  echo "skip ThreadSanitizer: $1 lacks it, or it cannot run here"
  exit
fi

for program in handover overtaken; do
  "$@" -fsanitize=thread -o "$scratch/$program" "$(dirname "$0")/$program.c" "$library" -ldl
done
cd "$scratch"
export LD_LIBRARY_PATH="${library%/*}"
./handover
UVRS_CHECK=1 UVRS_TRACE=trace.json ./handover
for program in handover overtaken; do
  if "./$program" race 2>report || ! grep -q 'ThreadSanitizer: data race' report; then
    echo "ThreadSanitizer missed the race in $program.c" >&2
    exit 1
  fi
done
echo 'ok   ThreadSanitizer reports the real races only'
