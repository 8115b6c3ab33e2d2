# Building programs on what was installed, in each way that libuv is found.
# shellcheck shell=sh disable=SC2154 # run.sh sets the variables.

# Usage: programs_run_on SHARED_LIBRARY. Each program prints the file that holds the library.
programs_run_on() {
  for language in c cpp; do
    prints "$1" "./$language-shared"
    prints "$PWD/$language-static" "./$language-static"
  done
}

# Usage: with_pkg_config PREFIX. The flags are quoted for a shell, as make would hand them to one.
with_pkg_config() {
  export PKG_CONFIG_LIBDIR="$1/lib/pkgconfig"
  prints 1.52.1 pkg-config --modversion libuv
  for kind in shared:libuv static:libuv-static; do
    flags=$(pkg-config --cflags --libs "${kind#*:}")
    eval "cc -o c-${kind%:*} \"\$project/hello.c\" $flags"
    eval "c++ -std=c++17 -o cpp-${kind%:*} \"\$project/hello.cpp\" $flags"
  done
  export LD_LIBRARY_PATH="$1/lib"
  programs_run_on "$1/lib/libuv.so.1.0.0"
}

configure() { "$apps/bin/cmake" -S "$project" -B . "$@"; }

with_cmake() {
  configure "$@"
  "$apps/bin/cmake" --build . --parallel 2
}

test_pkg_config_after_make_install() {
  with_pkg_config "$installed"
}

test_pkg_config_after_installing_the_archive() {
  cp -R "$unpacked" archive
  PREFIX="$PWD/Jo's #1 & only" archive/install.sh
  rm -r archive
  with_pkg_config "$PWD/Jo's #1 & only"
}

test_pkg_config_in_the_unpacked_archive() {
  with_pkg_config "$unpacked"
}

test_find_package() {
  with_cmake -DWAY=package -DCMAKE_PREFIX_PATH="$installed"
  programs_run_on "$installed/lib/libuv.so.1.0.0"
  for version in 1 1.44 '1.52.1;EXACT' 1.40...1.52.1 '1...<2'; do configure -DWANTED="$version"; done
  for version in 0.10 1.53 2 '1.44;EXACT' 1.40...1.50 '1...<1.52.1'; do
    fails 1 'version: 1.52.1' configure -DWANTED="$version"
  done
}

test_a_find_module() {
  with_cmake -DWAY=module -DCMAKE_PREFIX_PATH="$unpacked"
  programs_run_on "$unpacked/lib/libuv.so.1.0.0"
}

test_add_subdirectory() {
  clone 'the source'
  with_cmake -DWAY=subdirectory -DSOURCE="$PWD/the source"
  prints '' git -C 'the source' status --short --ignored
  programs_run_on "$PWD/libuv/libuv.so.1.0.0"
}

test_fetch_content() {
  with_cmake -DWAY=fetch -DURL="$url" -DCOMMIT="$commit"
  programs_run_on "$PWD/_deps/libuv-build/libuv.so.1.0.0"

  # What the project installs and exports serves the next project.
  prefix=$PWD/prefix
  "$apps/bin/cmake" --install . --prefix "$prefix"
  prints "$(exports --dynamic "$installed/lib/libuv.so.1")" exports --dynamic prefix/lib/libuv.so.1
  rm -r _deps
  mkdir next && cd next || exit
  with_cmake -DWAY=export -DCMAKE_PREFIX_PATH="$prefix"
  programs_run_on "$prefix/lib/libuv.so.1.0.0"
}

exports() { nm --extern-only --defined-only --format=just-symbols "$@" | sort; }

test_the_libraries_export_only_the_api() {
  exports --dynamic "$installed/lib/libuv.so.1" >api
  grep -x uv_run api
  fails 1 '' grep -vE '^uv(rs)?_[a-z]' api
  prints "$(cat api)" exports "$installed/lib/libuv.a"
}

test_the_shared_library_needs_only_libc() {
  objdump --private-headers "$installed/lib/libuv.so.1" >headers
  # shellcheck disable=SC2016
  prints libc.so.6 awk '$1 == "NEEDED" { print $2 }' headers
}

test_the_static_library_links_beside_another_in_rust() {
  echo '#[unsafe(no_mangle)] extern "C" fn other() { println!("{:?}", std::env::args()) }' >other.rs
  rustc --edition=2024 --crate-type=staticlib other.rs
  cc -o both -I"$installed/include" "$project/hello.c" -Wl,--require-defined=other \
    -Wl,--whole-archive "$installed/lib/libuv.a" -Wl,--no-whole-archive libother.a
  prints "$PWD/both" ./both
}

test_the_static_library_starts_up_and_shuts_down() {
  cc -o static -I"$installed/include" "$project/unfinished_job.c" "$installed/lib/libuv.a" \
    -Wl,--gc-sections
  prints finished ./static
  UVRS_CLOCK=nonsense ./static 2>&1 | grep UVRS_CLOCK
}
