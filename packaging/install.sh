#!/bin/sh
# Usage: [PREFIX=/opt/uvrs] [DESTDIR=folder] install.sh [--uninstall]
#
# Installs the folders beside this script, and lists what it made so that it can remove just that.
set -eu
umask 022

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

# No compiler or loader looks in the default prefix, so other programs keep the system's libuv.
prefix=${PREFIX:-/opt/uvrs}
case $prefix in
  *[\$\"\\]* | *"
"*) fail 'pkg-config cannot name a PREFIX that holds $, ", \ or a line end' ;;
  /*) ;;
  *) fail "PREFIX must be an absolute path, not $prefix" ;;
esac
here=$(dirname "$0")
root=${DESTDIR-}$prefix
manifest=$root/share/doc/uvrs/installed-files

# Each folder comes before what it holds.
contents() { (CDPATH='' cd -- "$here" && find bin include lib share "$@"); }

exists() { [ -e "$1" ] || [ -L "$1" ]; }

refuse_to_replace_others() {
  contents ! -type d | while read -r path; do
    if exists "$root/$path" && ! grep -qsxF "$path" "$manifest"; then
      fail "$root/$path is not from uvrs; remove it, or choose another PREFIX"
    fi
  done
}

copy_files() {
  # The list comes first, so that an install that fails part way can be removed or repeated.
  new=$(contents | while read -r path; do exists "$root/$path" || echo "$path"; done)
  mkdir -p "${manifest%/*}"
  echo "$new" >"$manifest"
  contents | while read -r path; do
    if [ -d "$here/$path" ]; then
      mkdir -p "$root/$path"
    elif [ "${path%.pc}" = "$path" ]; then
      cp -P "$here/$path" "$root/$path"
    else
      {
        printf 'prefix=%s\n' "$prefix" | sed "s/[[:blank:]#']/\\\\&/g"
        sed '/^prefix=/d' "$here/$path"
      } >"$root/$path"
    fi
  done
}

remove_files() {
  made=$(tac "$manifest")
  rm "$manifest"
  echo "$made" | while read -r path; do
    if [ -d "$root/$path" ]; then
      rmdir --ignore-fail-on-non-empty "$root/$path"
    else
      rm -f "$root/$path"
    fi
  done
}

case $* in
  '')
    [ -f "$here/bin/uvrs" ] || fail "nothing to install in $here; in a checkout, run make install"
    refuse_to_replace_others
    [ ! -f "$manifest" ] || remove_files
    copy_files
    printf 'Installed uvrs in %s\n' "$root"
    ;;
  --uninstall)
    [ -f "$manifest" ] || fail "uvrs is not installed in $root"
    remove_files
    printf 'Removed uvrs from %s\n' "$root"
    ;;
  *) fail 'usage: [PREFIX=/opt/uvrs] [DESTDIR=folder] install.sh [--uninstall]' ;;
esac
