// The loop that each test gets, ways to drive it, and child processes.

#include <stdarg.h>

#include "internal.h"

uv_loop_t* loop;

void run_with_fixture(void (*test)(void)) {
  remember_descriptors();
  install_allocator();
  loop = NEW(uv_loop_t);
  CHECK_OK(uv_loop_init(loop));

  test();

  restore_allocations();
  close_loop(loop);
  free_scrambled(loop);
  uv_library_shutdown();
  check_no_descriptor_leaked();
  CHECK_EQ(live_allocations(), 0);
}

static void close_if_open(uv_handle_t* handle, void* unused) {
  if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

void close_loop(uv_loop_t* which) {
  uv_walk(which, close_if_open, NULL);
  CHECK_OK(uv_run(which, UV_RUN_DEFAULT));
  CHECK_OK(uv_loop_close(which));
}

static bool closed;

static void on_closed(uv_handle_t* handle) { closed = true; }

void close_now(void* handle) {
  closed = false;
  uv_close(handle, on_closed);
  while (!closed) uv_run(HANDLE(handle)->loop, UV_RUN_NOWAIT);
}

void run_to_end(void) { CHECK_OK(uv_run(loop, UV_RUN_DEFAULT)); }

static void do_nothing(uv_timer_t* timer) {}

void run_turns(int count) {
  uv_timer_t keep_alive;
  CHECK_OK(uv_timer_init(loop, &keep_alive));
  CHECK_OK(uv_timer_start(&keep_alive, do_nothing, UINT32_MAX, 0));
  while (--count > 0) uv_run(loop, UV_RUN_NOWAIT);
  close_now(&keep_alive);  // The last turn
}

int run_for(uint64_t millis) {
  uv_timer_t deadline;
  int iterations = 0;
  uv_update_time(loop);
  CHECK_OK(uv_timer_init(loop, &deadline));
  CHECK_OK(uv_timer_start(&deadline, do_nothing, millis, 0));
  for (; uv_is_active(HANDLE(&deadline)); iterations++) uv_run(loop, UV_RUN_ONCE);
  close_now(&deadline);
  return iterations;
}

char** role_command(const char* role, ...) {
  static char* command[32];
  size_t count = 0;
  if (emulator != NULL) command[count++] = (char*)emulator;
  command[count++] = program_path;
  command[count++] = "--role";
  command[count++] = (char*)role;
  va_list args;
  va_start(args, role);
  while ((command[count++] = va_arg(args, char*)) != NULL) CHECK(count < COUNT_OF(command));
  va_end(args);
  return command;
}

int run_in_fork(void (*body)(void)) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    body();
    _exit(EXIT_SUCCESS);
  }
  int status;
  while (waitpid(child, &status, 0) < 0) CHECK_EQ(errno, EINTR);
  return status;
}

void run_on_32_kib_stack(void* (*body)(void*)) {
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK_OK(pthread_attr_init(&attributes));
  if (pthread_attr_setstacksize(&attributes, 32 << 10) != 0) SKIP("no stack is so small here");
  CHECK_OK(pthread_create(&thread, &attributes, body, NULL));
  CHECK_OK(pthread_join(thread, NULL));
  CHECK_OK(pthread_attr_destroy(&attributes));
}
