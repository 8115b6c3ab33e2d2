#!/bin/sh
# Usage: run.sh DIST COMPILER SYSROOT LIBGCC [TEST...]
#
# Uses DIST.tar.gz and DIST.tgz on the loader and the libraries of the glibc in SYSROOT, which
# COMPILER builds against.
set -eu

here=$(realpath "$(dirname "$0")")
dist=$(realpath "$1") cc=$(realpath -e "$2") libc=$(realpath -e "$3/lib64")
libraries=$libc:$(realpath -e "$(dirname "$4")")
loader=$(realpath -e "$libc"/ld-2.*.so)
shift 4

# shellcheck source-path=SCRIPTDIR
. "$here/../harness.sh"

tar -xf "$dist.tar.gz" -C "$scratch" --strip-components=1
tar -xf "$dist.tgz" -C "$scratch"
export PKG_CONFIG_PATH="$scratch/lib/pkgconfig"

compile() {
  "$cc" -Wall -Wextra -Werror -o program "$@" \
    -Wl,--dynamic-linker="$loader",--disable-new-dtags,-rpath,"$libraries"
}

# Usage: build PACKAGE [FLAG]
# shellcheck disable=SC2046 # The flags are split.
build() { compile "$here/program.c" $(pkg-config --cflags --libs "$1") ${2:+"$2"}; }

expected='glibc 2.28: job, lookup, child, timer'

test_the_shared_library_runs() {
  build libuv -Wl,-rpath,"$scratch/lib"
  prints "$expected" ./program 1
}

test_the_static_library_runs() {
  build libuv-static
  prints "$expected" ./program 1
}

# Usage: uvrs PREFIX ARGUMENT...
uvrs() {
  bin=$1/bin
  shift
  # The launcher finds its libraries from /proc/self/exe, which is the loader here.
  cp "$loader" "$bin/ld.so"
  timeout 60 "$bin/ld.so" --library-path "$libraries" "$bin/uvrs" "$@"
}

test_the_launcher_runs_from_the_archive_and_the_npm_package() {
  build libuv
  for prefix in "$scratch" "$scratch/package"; do
    prints "$expected" uvrs "$prefix" --check --virtual-clock ./program 3600000
  done
}

test_a_refusal_and_a_function_that_libc_lacks_do_not_crash() {
  cat >probe.c <<END
#include <errno.h>
int fstat(int, void*) __attribute__((weak));
void uv_run(void) {}
int main(void) { return fstat(0, 0) != -1 || errno != ENOSYS; }
END
  compile probe.c -rdynamic
  fails 0 'kept its own libuv' uvrs "$scratch" ./program
}

test_what_needs_a_newer_glibc_is_not_packed() {
  check=$here/../../check-glibc-version.sh
  echo 'int gettid(void); int id(void) { return gettid(); }' >new.c
  cc -shared -fPIC -o versioned.so new.c
  "$cc" -shared -fPIC -o unversioned.so new.c
  fails 1 'needs more than glibc 2.28: GLIBC_2.30' "$check" 2.28 versioned.so
  fails 1 'needs more than glibc 2.28: gettid' "$check" 2.28 unversioned.so
  "$check" 2.30 versioned.so
}

run_tests "$*" "$here/run.sh"
