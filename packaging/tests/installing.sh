# What installing and uninstalling do to a prefix.
# shellcheck shell=sh disable=SC2154 # run.sh sets the variables.

files_in() { (cd "$1" && find . ! -type d | sort); }

test_the_files_are_those_of_libuv() {
  for file in include/uv.h include/uv/version.h lib/libuv.a lib/libuv.so lib/libuv.so.1 \
    lib/libuv.so.1.0.0 lib/pkgconfig/libuv.pc lib/pkgconfig/libuv-static.pc \
    lib/cmake/libuv/libuvConfig.cmake lib/cmake/libuv/libuvConfigVersion.cmake; do
    [ -f "$installed/$file" ] || fail "$file is missing"
  done
}

test_destdir_holds_the_default_prefix() {
  prints "$(files_in "$installed" | sed 's|^\.|./opt/uvrs|')" files_in "$staged"
  prints prefix=/opt/uvrs grep ^prefix= "$staged/opt/uvrs/lib/pkgconfig/libuv.pc"
  fails 1 '' grep -rF "$staged" "$staged"
}

test_make_uninstall_leaves_nothing() {
  prints '' ls -A "$scratch/removed"
}

test_reinstall_and_uninstall_keep_other_files() {
  mkdir -p prefix/bin prefix/lib
  echo mine >prefix/lib/other
  before=$(find prefix | sort)
  PREFIX=$PWD/prefix "$unpacked/install.sh"
  PREFIX=$PWD/prefix "$unpacked/install.sh"
  prints "$(files_in "$installed")" eval 'files_in prefix | grep -v other'
  PREFIX=$PWD/prefix "$unpacked/install.sh" --uninstall
  prints "$before" eval 'find prefix | sort'
}

test_another_libuv_is_neither_replaced_nor_removed() {
  mkdir lib
  echo theirs >lib/libuv.so.1
  fails 1 'libuv.so.1 is not from uvrs' env PREFIX="$PWD" "$unpacked/install.sh"
  fails 1 'not installed' env PREFIX="$PWD" "$unpacked/install.sh" --uninstall
  prints ./lib/libuv.so.1 files_in .
  prints theirs cat lib/libuv.so.1
}

test_a_prefix_that_cannot_work_is_refused() {
  fails 1 'absolute path' env PREFIX=relative "$unpacked/install.sh"
  fails 1 'pkg-config cannot name' env PREFIX="$PWD/\$x" "$unpacked/install.sh"
  prints '' ls -A
}

test_everyone_can_read_what_is_installed() {
  umask 077
  PREFIX=$PWD/prefix "$unpacked/install.sh"
  prints '' find prefix ! -perm -o=r
}

test_an_unsupported_target_stops_the_build() {
  clone checkout
  for target in x86_64-unknown-freebsd i686-unknown-linux-gnu x86_64-unknown-linux-gnux32; do
    # Without --keep-going, Cargo might first find that the target is not installed.
    fails 101 "uvrs supports Linux on x86-64 and AArch64, with glibc or musl; not $target" \
      cargo check --locked --keep-going --manifest-path checkout/Cargo.toml --target $target
  done
}
