// Usage: program MILLISECONDS
// Names the glibc that it runs on, uses what was in libpthread and libdl there, and waits that
// long.

#include <gnu/libc-version.h>
#include <stdlib.h>
#include <uv.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void check(int status) {
  if (status != 0) abort();
}

static void work(uv_work_t* job) {
  uv_lib_t library;
  check(uv_dlopen("libm.so.6", &library));
  uv_dlclose(&library);
}

static void on_job(uv_work_t* job, int status) {
  check(status);
  printf("job, ");
}

static void on_lookup(uv_getaddrinfo_t* lookup, int status, struct addrinfo* addresses) {
  check(status);
  uv_freeaddrinfo(addresses);
  printf("lookup, ");
}

static void on_child(uv_process_t* child, int64_t status, int signal) {
  check(status || signal);
  uv_close((uv_handle_t*)child, NULL);
  printf("child, ");
}

static void on_timer(uv_timer_t* timer) {
  uv_close((uv_handle_t*)timer, NULL);
  printf("timer\n");
}

int main(int argc, char** argv) {
  if (argc < 2) return 0;  // The child
  uv_loop_t* loop = uv_default_loop();
  printf("glibc %s: ", gnu_get_libc_version());

  uv_work_t job;
  check(uv_queue_work(loop, &job, work, on_job));
  check(uv_run(loop, UV_RUN_DEFAULT));

  uv_getaddrinfo_t lookup;
  check(uv_getaddrinfo(loop, &lookup, on_lookup, "127.0.0.1", NULL, NULL));
  check(uv_run(loop, UV_RUN_DEFAULT));

  uv_process_t child;
  check(uv_spawn(loop, &child, &(uv_process_options_t){.exit_cb = on_child, .file = argv[0]}));
  check(uv_run(loop, UV_RUN_DEFAULT));

  uv_timer_t timer;
  check(uv_timer_init(loop, &timer));
  check(uv_timer_start(&timer, on_timer, atoi(argv[1]), 0));
  check(uv_run(loop, UV_RUN_DEFAULT));
  return uv_loop_close(loop);
}
