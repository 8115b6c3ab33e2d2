# Runs tests that are shell functions, each in an empty folder under $scratch.
# shellcheck shell=sh

scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

# Usage: prints TEXT COMMAND...
prints() {
  expected=$1
  shift
  actual=$("$@") || fail "$*: status $?"
  [ "$actual" = "$expected" ] || fail "$*: printed '$actual', not '$expected'"
}

# Usage: fails STATUS TEXT COMMAND...
fails() {
  expected=$1 text=$2 actual=0
  shift 2
  output=$("$@" 2>&1) || actual=$?
  [ $actual = "$expected" ] || fail "$*: status $actual, not $expected: $output"
  case $output in *"$text"*) ;; *) fail "$*: no '$text' in: $output" ;; esac
}

skip() {
  echo "$*"
  exit 77
}

# Runs a function, and shows its output only if it fails. `set -e` would not hold under an `if`.
passed=0 failed=0
run() {
  set +e
  (set -e && cd "$(mktemp -d "$scratch/XXXXXX")" && "$1") >"$scratch/log" 2>&1
  case $? in
    0) passed=$((passed + 1)) && echo "ok   ${1#test_}" ;;
    77) echo "skip ${1#test_}: $(tail -n 1 "$scratch/log")" ;;
    *) failed=$((failed + 1)) && echo "FAIL ${1#test_}" && cat "$scratch/log" ;;
  esac
  set -e
}

# Usage: run_tests NAMES FILE... With no names, it runs each function test_NAME in the files.
run_tests() {
  names=$1
  shift
  for name in ${names:-$(sed -n 's/^test_\([a-z_]*\)() {$/\1/p' "$@")}; do run "test_$name"; done
  echo "$passed passed, $failed failed"
  [ $failed = 0 ]
}
