// Uses the libuv that it is linked with, and prints which one answered.

#include <stdio.h>
#include <string.h>
#include <uv.h>

static const char* version_at_start;
static int ticks;

__attribute__((constructor)) static void start(void) { version_at_start = uv_version_string(); }

static void on_timer(uv_timer_t* timer) {
  ticks++;
  uv_close((uv_handle_t*)timer, NULL);
}

int use_libuv(void) {
  // Through pointers, so that each entry must still be a landing pad.
  int (*volatile loop_init)(uv_loop_t*) = uv_loop_init;
  void (*volatile unref)(uv_handle_t*) = uv_unref;
  uv_loop_t loop;
  uv_timer_t soon, never;
  ticks = 0;  // musl keeps a library loaded after dlclose

  int ours = strcmp(version_at_start, "built-in") != 0;
  ours += loop_init(&loop) == 0;
  ours += uv_timer_init(&loop, &soon) == 0;
  ours += uv_timer_start(&soon, on_timer, 1, 0) == 0;
  uv_timer_init(&loop, &never);
  uv_timer_start(&never, on_timer, 10 * 1000, 0);
  unref((uv_handle_t*)&never);
  ours += uv_run(&loop, UV_RUN_DEFAULT) == 0;
  uv_close((uv_handle_t*)&never, NULL);
  uv_run(&loop, UV_RUN_DEFAULT);
  ours += uv_loop_close(&loop) == 0;

  puts(ours == 6 && ticks == 1 ? "uvrs" : ours == 0 ? "own" : "mixed");
  return 0;
}
