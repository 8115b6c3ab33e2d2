#!/bin/sh
# Usage: pack-npm.sh STAGE VERSION TARGET FILE
#
# Packs the launcher and the libraries that it loads as an npm package. TARGET is Rust's triple.
set -eu

stage=$1 version=$2 target=$3 file=$4
case $target in aarch64-*) cpu=arm64 ;; *) cpu=x64 ;; esac
case $target in *-musl) libc=musl ;; *) libc=glibc ;; esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
package=$scratch/package
mkdir -p "$package/lib"

# npm drops symbolic links.
cp -RL "$stage/bin" "$stage/share/doc/uvrs/LICENSE" "$package"
cp -RL "$stage/lib/libuv.so.1" "$stage/lib/uvrs-preload" "$package/lib"
cp "$stage/share/doc/uvrs/installing.md" "$package/README.md"
cat >"$package/package.json" <<END
{
  "name": "uvrs",
  "version": "$version",
  "description": "Runs Node.js on uvrs, a libuv that skips the waiting in tests",
  "license": "MIT",
  "bin": { "uvrs": "bin/uvrs" },
  "os": ["linux"],
  "cpu": ["$cpu"],
  "libc": ["$libc"]
}
END

tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
  --file "$file" --directory "$scratch" package
