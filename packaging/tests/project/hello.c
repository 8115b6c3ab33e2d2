// Waits for a timer, and prints the file that holds the library's code.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static void on_timer(uv_timer_t* timer) {
  Dl_info library;
  char path[PATH_MAX];
  if (dladdr(uv_version_string(), &library) && realpath(library.dli_fname, path)) puts(path);
  uv_close((uv_handle_t*)timer, NULL);
}

int main(void) {
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, on_timer, 1, 0);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  return uv_loop_close(uv_default_loop()) != 0;
}
