#!/bin/sh
# Usage: [CC=cc] [EMULATOR=qemu] run.sh LAUNCHER BUILD [TEST...]
#
# Builds small programs that carry a stand-in for libuv, and runs them with BUILD's libraries.
# shellcheck disable=SC2016,SC2086 # Inner shells expand, and flags are split.
set -eu

here=$(realpath "$(dirname "$0")")
launcher=$(realpath -e "$1")
build=$(realpath -e "$2")
shift 2
unset UVRS_CHECK UVRS_CLOCK UVRS_FAULTS UVRS_TRACE

# shellcheck source-path=SCRIPTDIR
. "$here/../../packaging/tests/harness.sh"

case $(${CC:-cc} -dumpmachine) in
  aarch64*) landing_pads='-mbranch-protection=standard -Wl,-z,force-bti' ;;
  *) landing_pads=-fcf-protection ;;
esac

on_musl() { ! ${CC:-cc} -E -dM -include stdio.h - </dev/null | grep -q __GLIBC__; }

compile() { ${CC:-cc} -D_GNU_SOURCE -Wall -Wextra -Werror -O2 -I"$here/../../include" "$@"; }
with_libuv() { compile "$here/built_in.c" "$here/built_in_leaves.c" "$here/user.c" "$@"; }
program() { with_libuv -o program "$here/main.c" -rdynamic "$@" -ldl; }
library() { with_libuv -o library.so -shared -fPIC "$@"; }
linker_of_library() { compile -o program "$here/main.c" ./library.so -ldl; }
loader_of_library() { compile -o program "$here/main.c" -DLOADS -ldl; }

# The emulator passes the launcher's other variables on.
uvrs() {
  [ -z "${EMULATOR-}" ] ||
    set -- "$EMULATOR" -E "LD_PRELOAD=$build/libuv.so.1:$build/uvrs-preload/libuvrs-preload.so" "$@"
  "$launcher" "$@" 2>&1
}

# Usage: keeps_its_own REASON [FILE]
keeps_its_own() {
  uvrs ./program >output
  grep -F "uvrs: \"$PWD/${2:-program}\" kept its own libuv: $1" output || fail "$(cat output)"
  prints own sed 1d output
}

twice() { printf '%s\n%s' "$1" "$1"; }

test_a_program_is_swapped() {
  for flags in -no-pie '-pie -fPIE -s' '-O0 -Wl,--hash-style=sysv'; do
    program $flags
    prints own ${EMULATOR-} ./program
    prints uvrs uvrs ./program
  done
}

test_a_program_that_links_libuv_needs_no_other_copy() {
  compile -o program "$here/main.c" "$here/user.c" "$build/libuv.so.1" -ldl
  prints uvrs uvrs ./program
}

test_a_library_that_binds_to_its_own_copy_is_swapped() {
  library -Wl,-Bsymbolic
  linker_of_library
  prints uvrs uvrs ./program
  if on_musl; then return; fi # It has no hook in dlopen.
  loader_of_library
  prints "$(twice uvrs)" uvrs ./program ./library.so
}

test_a_library_that_calls_through_the_loader_needs_no_swap() {
  library -DUNKNOWN_EXPORT
  loader_of_library
  prints "$(twice uvrs)" uvrs ./program ./library.so
}

test_landing_pads_stay() {
  # The C library's start-up files may have none, and then BTI could not be turned on.
  library $landing_pads -Wl,-Bsymbolic -nostartfiles -nodefaultlibs -lc -DOWN_INIT
  linker_of_library
  prints uvrs uvrs ./program
}

test_an_export_that_uvrs_lacks_is_refused() {
  program -DUNKNOWN_EXPORT
  keeps_its_own 'uvrs lacks its export uv_from_the_future'
}

test_another_major_version_is_refused() {
  program -DVERSION=0x020000
  keeps_its_own 'that libuv is not version 1'
}

test_picked_exports_are_refused() {
  echo '{ local: uv_timer_again; };' >exports
  program -Wl,--version-script=exports
  keeps_its_own "it exports only some of libuv's functions, and not uv_timer_again"
}

test_link_time_optimisation_is_refused() {
  program -flto -s -Wno-error
  keeps_its_own 'link-time optimisation'
}

test_a_shared_entry_is_refused() {
  program -DSHARED_ENTRY
  keeps_its_own 'another function shares the code of uv_tcp_'
}

test_entries_with_no_room_are_refused() {
  program -DCODE_TOO_CLOSE
  keeps_its_own 'there is no room for a jump at the start of uv_ref'
  program -DENTRY_TOO_CLOSE
  keeps_its_own 'there is no room for a jump'
}

test_code_that_cannot_be_written_is_refused() {
  for denied in PROT_EXEC 'PROT_EXEC|PROT_WRITE'; do
    program -DDENIED="$denied"
    keeps_its_own 'the system forbids changing its code in memory'
  done
  program -DNO_MEMORY
  keeps_its_own 'no memory is free within a jump of its code'
}

test_a_library_that_has_started_is_refused() {
  if on_musl; then skip 'musl starts no library before a preloaded one'; fi
  library -Wl,-Bsymbolic -nostartfiles
  linker_of_library
  keeps_its_own 'its code may have run' library.so
}

# The launcher's notices.

unused='uvrs: no process ran a loop on uvrs, so the switches had no effect'
needs_children() {
  [ -z "${EMULATOR-}" ] || skip 'the emulator does not follow an exec'
  if on_musl && ! grep -q ld-musl /bin/sh; then skip "this machine's shell is not built for musl"; fi
}

test_only_a_switch_that_does_nothing_says_so() {
  needs_children
  program
  prints "$(printf 'uvrs\nuvrs: check: no findings')" uvrs --check sh -c ./program
  prints "$unused" uvrs --check true
  prints '' uvrs true
}

test_the_launcher_tells_once_and_children_stay_clean() {
  needs_children
  program -DUNKNOWN_EXPORT
  mv program "$(printf 'a\033b')"
  program
  prints "uvrs: \"$PWD/a\\x1bb\" kept its own libuv: uvrs lacks its export uv_from_the_future
uvrs: check: no findings" \
    uvrs --check sh -c '{ ./a?b && ./program && ./a?b; } >output 2>&1'
  prints "$(printf 'own\nuvrs\nown')" cat output
  prints '' uvrs sh -c 'exec ./a?b >output 2>&1'
  prints own cat output
}

test_a_libuv_that_is_not_exported_is_named() {
  needs_children
  echo '{ local: uv_*; };' >exports
  program -DTEXT -s -Wl,--version-script=exports
  fails 125 'it carries its own libuv and does not export it' uvrs ./program
  fails 0 "/program\" kept its own libuv: it does not export" uvrs --check env ./program

  # To import what libuv does is no proof.
  program -DIMPORTS -s -Wl,--version-script=exports
  prints "$(printf 'own\n%s' "$unused")" uvrs --check env ./program
}

test_notices_that_do_not_fit_are_mentioned() {
  needs_children
  program -DUNKNOWN_EXPORT
  uvrs --check sh -c 'for n in $(seq 40); do ln program $n && ./$n; done' >output
  prints 32 grep -c 'lacks its export' output
  grep 'more programs may have' output
}

run_tests "$*" "$here/run.sh"
