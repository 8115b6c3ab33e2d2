#!/bin/sh
# Usage: finish-libraries.sh FROM TO
#
# Turns the libraries that Cargo left in the folder FROM into libuv.so.1, libuv.a and uv.o,
# the one object of the archive, in TO. CC is the compiler for their target, and names the rest of its tools.
set -eu

from=$1 to=$2
cc=${CC:-cc}
run() {
  program=$($cc -print-prog-name="$1")
  shift
  "$program" "$@"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir -p "$to/uvrs-preload"
install -m 755 "$from/libuv.so" "$to/libuv.so.1"
ln -sf libuv.so.1 "$to/libuv.so"

# See launcher/src/preload.rs. Only glibc's symbols have versions.
if run nm --dynamic --with-symbol-versions "$from/libuv.so" | grep -q @GLIBC_; then
  ln -sf ../libuv.so.1 "$to/uvrs-preload/libuvrs.so"
else
  ln -sf ../libuv.so.1 "$to/uvrs-preload/libuv.so.1"
fi

# Cargo's archive holds megabytes of Rust's runtime under global names, which clash with other Rust
# libraries and stand in for libgcc's. Keep what the API reaches, in one object, and hide the rest.
run nm --dynamic --defined-only --portability "$from/libuv.so" | cut -d " " -f 1 >"$scratch/api"
sed 's/^/--require-defined=/' "$scratch/api" >"$scratch/roots"
run ld --relocatable --gc-sections --force-group-allocation --strip-debug "@$scratch/roots" \
  -o "$to/uv.o" "$from/libuv.a"
run objcopy --keep-global-symbols="$scratch/api" --remove-section='.llvm*' "$to/uv.o"
rm -f "$to/libuv.a"
run ar crsD "$to/libuv.a" "$to/uv.o"
