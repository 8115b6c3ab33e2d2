#!/bin/sh
# Usage: [LAUNCHER=uvrs [SWITCH=option] [OFFICIAL_NODE=prefix]] run.sh LIBRARY APPS BIND [NAME...]
#
# Puts unmodified programs to work with LIBRARY preloaded. A scenario is a file PROGRAM/NAME.*,
# picked as PROGRAM/NAME, PROGRAM or NAME. It starts in an empty folder, and passes if it succeeds
# in time, has called assert-mapped, and drew no report from the library.
#
# With LAUNCHER, that loads the library. With OFFICIAL_NODE too, only the Node.js scenarios run, on
# that build, and each is started by `npm test` from a shell.
set -eu

here=$(realpath "$(dirname "$0")")
LIBRARY=$(realpath -e "$1")
apps=$(realpath -e "$2")
BIND=$(realpath -e "$3")
shift 3
seconds=${TIME_LIMIT:-120}

scratch=$(mktemp -d)
MAPPED=$scratch/mapped
PATH=$here/bin:$apps/bin:$PATH
[ -z "${OFFICIAL_NODE-}" ] || PATH=$(realpath -e "$OFFICIAL_NODE/bin"):$PATH
launcher=${LAUNCHER:+$(realpath -e "$LAUNCHER")}
export npm_config_update_notifier=false # It would ask the registry.
export UVRS_BLOCKED_MS=off # Scenarios wait for whole programs in a callback.
export LIBRARY BIND MAPPED PATH
unset MAKEFLAGS MAKELEVEL # The make that CMake runs is no part of ours.

# timeout leads a process group, which holds whatever the scenario leaves behind.
group=
end_scenario() { [ -z "$group" ] || kill -KILL "-$group" 2>/dev/null || true; }
trap 'end_scenario; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

# Usage: is_picked PROGRAM/NAME [NAME...]
is_picked() {
  scenario=$1
  shift
  for wanted; do
    case $scenario in "$wanted" | "$wanted"/* | */"$wanted") return 0 ;; esac
  done
  [ $# = 0 ]
}

# Runs the scenario in that file, and sets `fault` to what went wrong, if anything.
run() {
  case $1 in
    *.mjs) set -- node "$1" ;;
    *.lua) set -- nvim --clean --headless -l "$1" ;;
    *.py) set -- python -B "$1" ;;
    *.cmake) set -- cmake -P "$1" ;;
  esac
  rm -f "$MAPPED"
  cd "$(mktemp -d "$scratch/XXXXXX")"
  if [ -n "${OFFICIAL_NODE-}" ]; then
    echo '{ "scripts": { "test": "node" } }' >package.json
    # shellcheck disable=SC2016 # The inner shell expands it.
    set -- sh -c 'npm test -- "$0"' "$2"
  fi
  if [ -n "$launcher" ]; then
    set -- "$launcher" ${SWITCH:+"$SWITCH"} "$@"
  else
    set -- LD_PRELOAD="$LIBRARY" "$@"
  fi
  timeout --kill-after=5 "$seconds" env HOME="$PWD" "$@" >../log 2>&1 &
  group=$!
  status=0
  wait "$group" || status=$?
  end_scenario
  group=

  if [ $status = 124 ]; then
    fault="still running after $seconds s"
  elif [ $status != 0 ]; then
    fault="exit status $status"
  elif grep '^uvrs:' ../log | grep -qvE '^uvrs: (virtual clock:|check: no findings)'; then
    fault='uvrs reported something'
  elif [ ! -e "$MAPPED" ]; then
    fault='never confirmed which library is mapped'
  else
    fault=
  fi
}

passed=0
failed=0
is_known=
for file in "$here"/*/*.*; do
  name=${file#"$here"/}
  name=${name%.*}
  case $name in */harness) continue ;; esac
  is_picked "$name" "$@" || continue
  is_known=1
  [ -z "${OFFICIAL_NODE-}" ] || is_picked "$name" node || continue

  run "$file"
  if [ -z "$fault" ]; then
    passed=$((passed + 1))
    echo "ok   $name"
  else
    failed=$((failed + 1))
    echo "FAIL $name: $fault"
    awk '{ print "     " $0 }' "$scratch/log"
  fi
done

[ -n "$is_known" ] || { echo "no scenario is named $*" >&2 && exit 2; }
echo "$passed passed, $failed failed"
[ $failed = 0 ]
