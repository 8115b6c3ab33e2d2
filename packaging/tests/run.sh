#!/bin/sh
# Usage: run.sh APPS OFFICIAL_NODE [TEST...]
#
# Clones the last commit, installs it, packs it, deletes the clone, and then runs each function
# test_NAME of the files beside this one in an empty folder. APPS holds bin/cmake, bin/npm and
# a bin/node that links libuv.so.1. OFFICIAL_NODE holds one that has an older libuv built in.
set -eu

here=$(realpath "$(dirname "$0")")
apps=$(realpath -e "$1")
official_node=$(realpath -e "$2")
shift 2
unset MAKEFLAGS MAKELEVEL PREFIX DESTDIR LD_PRELOAD LD_LIBRARY_PATH ASAN_OPTIONS

# shellcheck source-path=SCRIPTDIR
. "$here/harness.sh"

url=file://$(git -C "$here" rev-parse --show-toplevel)
commit=$(git -C "$here" rev-parse HEAD)
project=$here/project
installed="$scratch/from git" # By `make install`
staged="$scratch/staged root" # By `make install DESTDIR=`
unpacked=$scratch/unpacked    # The archive of `make dist`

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
  mv build/uvrs-*.tgz "$scratch"
  rm -rf "$scratch/my checkout"
}

# shellcheck source-path=SCRIPTDIR
{
  . "$here/installing.sh"
  . "$here/linking.sh"
  . "$here/launching.sh"
}

run install_from_a_clone
[ $failed = 0 ] || exit 1
run_tests "$*" "$here"/*.sh
