#!/bin/sh
# Usage: run.sh APPS [TEST...]
#
# Clones the last commit, installs it, packs it, deletes the clone, and then runs each function
# test_NAME of the files beside this one in an empty folder. APPS holds bin/cmake and bin/node.
set -eu

here=$(realpath "$(dirname "$0")")
apps=$(realpath -e "$1")
shift
unset MAKEFLAGS MAKELEVEL PREFIX DESTDIR LD_PRELOAD LD_LIBRARY_PATH ASAN_OPTIONS

scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

url=file://$(git -C "$here" rev-parse --show-toplevel)
commit=$(git -C "$here" rev-parse HEAD)
project=$here/project
installed="$scratch/from git" # By `make install`
staged="$scratch/staged root" # By `make install DESTDIR=`
unpacked=$scratch/unpacked    # The archive of `make dist`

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

clone() { git clone --quiet "$url" "$1"; }

install_from_a_clone() {
  clone "$scratch/my checkout"
  cd "$scratch/my checkout"
  make install PREFIX="$installed"
  make install DESTDIR="$staged"
  make install PREFIX="$scratch/removed"
  make uninstall PREFIX="$scratch/removed"
  make dist
  mkdir "$unpacked"
  tar -xf build/uvrs-*.tar.gz -C "$unpacked" --strip-components=1
  rm -rf "$scratch/my checkout"
}

# shellcheck source-path=SCRIPTDIR
{
  . "$here/installing.sh"
  . "$here/linking.sh"
  . "$here/launching.sh"
}

# Runs a function, and shows its output only if it fails. `set -e` would not hold under an `if`.
passed=0 failed=0
run() {
  set +e
  (set -e && cd "$(mktemp -d "$scratch/XXXXXX")" && "$1") >"$scratch/log" 2>&1
  # shellcheck disable=SC2181
  if [ $? = 0 ]; then
    passed=$((passed + 1))
    echo "ok   ${1#test_}"
  else
    failed=$((failed + 1))
    echo "FAIL ${1#test_}"
    cat "$scratch/log"
  fi
  set -e
}

run install_from_a_clone
[ $failed = 0 ] || exit 1
# shellcheck disable=SC2046 # Names are single words.
[ $# != 0 ] || set -- $(sed -n 's/^test_\([a-z_]*\)() {$/\1/p' "$here"/*.sh)
for name; do run "test_$name"; done
echo "$passed passed, $failed failed"
[ $failed = 0 ]
