#!/bin/sh
# Usage: stage.sh BUILD STAGE
#
# Lays out in STAGE what `make dist` packs and `make install` copies. It works wherever it is moved.
set -eu
umask 022

build=$1 stage=$2
strip=${STRIP:-$(${CC:-cc} -print-prog-name=strip)}
version=$(awk '/^#define UV_VERSION_(MAJOR|MINOR|PATCH) / { printf "%s%s", dot, $3; dot = "." }' \
  include/uv/version.h)

# Usage: fill TEMPLATE [NAME LIBRARY]
fill() { sed "s/@VERSION@/$version/; s/@NAME@/${2-}/; s/@LIBRARY@/${3-}/" "$1"; }

rm -rf "$stage"
mkdir -p "$stage/bin" "$stage/lib/pkgconfig" "$stage/lib/cmake/libuv" "$stage/share/doc/uvrs"

cp "$build/uvrs" "$stage/bin"
cp "$build/libuv.so.1" "$stage/lib/libuv.so.1.0.0"
ln -s libuv.so.1.0.0 "$stage/lib/libuv.so.1"
cp -RP "$build/libuv.so" "$build/libuv.a" "$build/uvrs-preload" "$stage/lib"
"$strip" "$stage/bin/uvrs" "$stage/lib/libuv.so.1.0.0" "$stage/lib/uvrs-preload/libuvrs-preload.so"
cp -R include "$stage"

fill packaging/libuv.pc.in libuv -luv >"$stage/lib/pkgconfig/libuv.pc"
fill packaging/libuv.pc.in libuv-static -l:libuv.a >"$stage/lib/pkgconfig/libuv-static.pc"
fill packaging/cmake/libuvConfigVersion.cmake.in >"$stage/lib/cmake/libuv/libuvConfigVersion.cmake"
cp packaging/cmake/*.cmake "$stage/lib/cmake/libuv"

cp LICENSE docs/installing.md "$stage/share/doc/uvrs"
cp packaging/install.sh "$stage"
chmod -R u=rwX,go=rX "$stage"
