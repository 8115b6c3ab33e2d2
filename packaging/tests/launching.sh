# The launcher.
# shellcheck shell=sh disable=SC2016,SC2154 # Inner shells expand; run.sh sets the variables.

uvrs() { "$unpacked/bin/uvrs" "$@"; }

# Usage: node_runs_on PREFIX [LAUNCHER]
node_runs_on() {
  prints "$1/lib/libuv.so.1.0.0" "${2:-$1/bin/uvrs}" "$apps/bin/node" --eval '
    fs.readFile("/proc/self/maps", "utf8", (_, maps) =>
      console.log(...new Set(maps.match(/\/.*\/libuv\.so.*/g))))'
}

# Usage: build_hello NAME OPTION...
build_hello() { cc -I"$unpacked/include" "$project/hello.c" -o "$@"; }

test_node_runs_from_the_archive() {
  node_runs_on "$unpacked"
}

test_node_runs_from_a_path_with_a_space() {
  node_runs_on "$installed"
}

test_the_npm_package_skips_an_hour_on_official_node() {
  mkdir plain 'with a space'
  PATH=$official_node/bin:$apps/bin:/usr/bin:/bin
  export HOME="$PWD" npm_config_offline=true npm_config_update_notifier=false
  for folder in "$PWD"/*; do
    cd "$folder" || exit
    echo '{ "scripts": { "test": "node test.js" } }' >package.json
    echo 'setTimeout(() => console.log(process.versions.uv), 3600e3)' >test.js
    cp "$scratch"/uvrs-*.tgz .
    npm install --ignore-scripts --save-dev ./uvrs-*.tgz
    prints 1.52.1 timeout 60 npx uvrs --virtual-clock npm test --silent
  done
}

test_the_launcher_works_through_a_link() {
  ln -s "$unpacked/bin/uvrs" link
  node_runs_on "$unpacked" ./link
}

test_a_library_that_cannot_be_preloaded_is_reported() {
  cp -R "$unpacked" a:b
  fails 125 'move uvrs to a path without' a:b/bin/uvrs true
  cp "$unpacked/bin/uvrs" .
  fails 125 'its library is in neither' ./uvrs true
}

test_options_set_the_switches() {
  prints '' uvrs sh -c 'echo "$UVRS_CHECK$UVRS_CLOCK$UVRS_FAULTS$UVRS_TRACE"'
  prints "1 virtual 7 $PWD/a b" uvrs --check --virtual-clock --faults=7 --trace 'a b' -- \
    sh -c 'echo "$UVRS_CHECK $UVRS_CLOCK $UVRS_FAULTS $UVRS_TRACE"'
  uvrs --help | grep '^Usage: uvrs'
  uvrs --version | grep -E '^uvrs [0-9]+\.[0-9]+\.[0-9]+$'
}

test_mistakes_are_named() {
  fails 125 'no program' uvrs --check
  fails 125 --chek uvrs --chek true
  fails 125 --faults uvrs --faults --check true
  fails 125 --trace uvrs --trace '' true
  fails 127 no-such-program uvrs no-such-program
  touch plain
  fails 126 'Permission denied' uvrs ./plain
}

test_arguments_and_an_earlier_preload_are_kept() {
  bytes=$(printf '\377')
  prints "--help||$bytes|" uvrs printf '%s|' --help '' "$bytes"
  export LD_PRELOAD=libm.so.6
  prints "$unpacked/lib/libuv.so.1:$unpacked/lib/uvrs-preload/libuvrs-preload.so:libm.so.6" \
    uvrs printenv LD_PRELOAD
  uvrs "$unpacked/bin/uvrs" true
}

test_the_program_takes_the_place_of_the_launcher() {
  fails 42 '' uvrs sh -c 'exit 42'
  fails 143 '' uvrs sh -c 'kill -TERM $$'
  "$unpacked/bin/uvrs" sh -c 'echo $$ >pid' &
  wait $!
  prints $! cat pid
  for action in - ''; do
    # shellcheck disable=SC2064
    trap "$action" PIPE
    prints "$(grep SigIgn /proc/self/status)" uvrs grep SigIgn /proc/self/status
  done
  uvrs test ! -e /proc/self/fd/0 <&-
}

test_a_program_under_address_sanitizer_runs() {
  build_hello sanitized -fsanitize=address -L"$unpacked/lib" -luv
  prints "$unpacked/lib/libuv.so.1.0.0" uvrs ./sanitized
}

test_a_program_that_hides_its_libuv_is_refused() {
  echo 'int uv_run(void) { return 0; } int main(void) { return uv_run(); }' >own.c
  cc -o own own.c
  fails 125 'it carries its own libuv and does not export it' uvrs ./own
  uvrs env ./own

  echo '#!/usr/bin/env -S own --option' >script
  chmod +x script
  PATH=$PWD:$PATH
  fails 125 '/own": it carries its own' uvrs script
}

test_a_program_with_uvrs_built_in_keeps_it() {
  for flag in -s -rdynamic; do
    build_hello static "$unpacked/lib/libuv.a" $flag
    prints "$PWD/static" eval 'uvrs --check ./static 2>&1 | grep -v "check: no findings"'
  done
}

test_a_program_that_ignores_preloads_is_refused() {
  echo 'int main(void) {}' >empty.c
  cc -static -o static empty.c
  fails 125 'statically linked' uvrs ./static

  cc -o foreign empty.c
  printf '\363' | dd of=foreign bs=1 seek=18 conv=notrunc # e_machine: RISC-V
  fails 125 'another architecture' uvrs ./foreign

  # Setuid changes nothing for the file's owner, and only root can give a file away.
  cc -o setuid empty.c
  chmod u+s setuid
  uvrs ./setuid
  [ "$(id -u)" = 0 ] || return 0
  chown nobody setuid
  chmod u+s setuid
  fails 125 'it is setuid' uvrs ./setuid
}
