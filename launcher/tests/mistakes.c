// Makes the mistakes that its arguments name, one after another, and then prints "end".

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#define loop uv_default_loop()
#define NEW(type) ((type*)calloc(1, sizeof(type)))

static void ignore() {}

static uv_timer_t* new_timer(void) {
  uv_timer_t* timer = NEW(uv_timer_t);
  uv_timer_init(loop, timer);
  return timer;
}

static void close_twice(void) {
  uv_timer_t* timer = new_timer();
  uv_close((uv_handle_t*)timer, NULL);
  uv_close((uv_handle_t*)timer, NULL);
}

static void start_closed(void) {
  uv_timer_t* timer = new_timer();
  uv_close((uv_handle_t*)timer, NULL);
  uv_run(loop, UV_RUN_DEFAULT);
  uv_timer_start(timer, (uv_timer_cb)ignore, 0, 0);
}

static void init_stopped(void) {
  uv_timer_t* timer = new_timer();
  new_timer();
  uv_timer_init(loop, timer);
  uv_walk(loop, (uv_walk_cb)uv_close, NULL);
  uv_run(loop, UV_RUN_DEFAULT);
  if (uv_loop_close(loop) != 0) exit(1);
}

static void init_running(void) {
  uv_timer_t* timer = new_timer();
  uv_timer_start(timer, (uv_timer_cb)ignore, 0, 0);
  uv_timer_init(loop, timer);
}

static void leave_open(void) {
  struct sockaddr_in address;
  uv_tcp_t* server = NEW(uv_tcp_t);
  uv_ip4_addr("127.0.0.1", 0, &address);
  uv_tcp_init(loop, server);
  uv_tcp_bind(server, (struct sockaddr*)&address, 0);
  uv_listen((uv_stream_t*)server, 1, (uv_connection_cb)ignore);

  uv_fs_event_t* watcher = NEW(uv_fs_event_t);
  uv_fs_event_init(loop, watcher);
  uv_fs_event_start(watcher, (uv_fs_event_cb)ignore, "/usr/lib", 0);

  uv_process_options_t options = {.file = "sleep", .args = (char*[]){"sleep", "30", NULL}};
  uv_spawn(loop, NEW(uv_process_t), &options);

  uv_timer_t* unreferenced = new_timer();
  uv_timer_start(unreferenced, (uv_timer_cb)ignore, 1000000, 0);
  uv_unref((uv_handle_t*)unreferenced);
}

static void never_return(uv_timer_t* timer) {
  (void)timer;
  for (;;) pause();
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "error")) close_twice();
    if (!strcmp(argv[i], "warning")) start_closed();
    if (!strcmp(argv[i], "fatal")) init_running();
    if (!strcmp(argv[i], "reinit")) init_stopped();
    if (!strcmp(argv[i], "open")) leave_open();
    if (!strcmp(argv[i], "stuck")) uv_timer_start(new_timer(), never_return, 0, 0);
    if (!strcmp(argv[i], "hour")) uv_timer_start(new_timer(), (uv_timer_cb)ignore, 3600000, 0);
    if (!strcmp(argv[i], "chdir") && chdir("/") != 0) return 1;
  }
  uv_run(loop, UV_RUN_DEFAULT);
  puts("end");
}
