// After fork() and uv_loop_fork, parent and child each have a loop of their own.

#include "harness/noting.h"

static uv_timer_t timer;
static uv_async_t async;
static uv_signal_t watcher;
static uv_pipe_t stream;
static int peer;

static void await_the_timer(void) {
  CHECK_OK(uv_loop_fork(loop));
  AWAIT_NOTES("timer");
}

TEST(fork_leaves_both_sides_their_timers) {
  start_timer(&timer, NULL, note_timer, 1);
  CHECK_OK(run_in_fork(await_the_timer));
  AWAIT_NOTES("timer");
}

static void read_then_close(void) {
  int descriptors = count_descriptors();
  CHECK_OK(uv_loop_fork(loop));
  CHECK(count_descriptors() <= descriptors);
  put(peer, "child");
  AWAIT_NOTES("read:child");
  close_loop(loop);
}

TEST(fork_child_closing_a_stream_leaves_the_parent_watching_it) {
  peer = close_later(open_pipe(&stream, SOCK_STREAM, 0));
  start_reading(&stream);
  run_turns(1);
  CHECK_OK(run_in_fork(read_then_close));
  put(peer, "parent");
  AWAIT_NOTES("read:parent");
}

static void send_twice(void) {
  CHECK_OK(uv_loop_fork(loop));
  CHECK_OK(uv_async_send(&async));
  AWAIT_NOTES("async");
  CHECK_OK(uv_async_send(&async));
}

TEST(fork_keeps_async_sends_apart) {
  CHECK_OK(uv_async_init(loop, &async, note_async));
  run_turns(1);
  CHECK_OK(run_in_fork(send_twice));
  run_turns(2);
  CHECK_NOTES("");
  CHECK_OK(uv_async_send(&async));
  CHECK_OK(run_in_fork(send_twice));
  AWAIT_NOTES("async");
}

static void raise_twice(void) {
  CHECK_OK(uv_loop_fork(loop));
  run_turns(2);
  CHECK_NOTES("");
  CHECK_OK(raise(SIGUSR1));
  AWAIT_NOTES("signal:USR1");
  CHECK_OK(raise(SIGUSR1));
}

TEST(fork_keeps_signals_apart) {
  start_signal(&watcher, NULL, SIGUSR1);
  CHECK_OK(run_in_fork(raise_twice));
  run_turns(2);
  CHECK_NOTES("");
  CHECK_OK(raise(SIGUSR1));
  CHECK_OK(run_in_fork(raise_twice));
  run_turns(2);
  CHECK_NOTES("signal:USR1");
}

static void raise_without_renewing_the_loop(void) { CHECK_OK(raise(SIGUSR1)); }

TEST_DIFFERENCE(fork_child_signal_never_reaches_the_parent,
                "reports it in the parent until the child calls uv_loop_fork") {
  start_signal(&watcher, NULL, SIGUSR1);
  CHECK_OK(run_in_fork(raise_without_renewing_the_loop));
  run_turns(2);
  CHECK_NOTES("");
}

static void spawn_and_wait(void) {
  static uv_process_t child;
  char* args[] = {"sh", "-c", "exit 5", NULL};
  CHECK_OK(uv_spawn(loop, &child,
                    &(uv_process_options_t){.exit_cb = note_exit, .file = "sh", .args = args}));
  AWAIT_NOTES("exit:5");
  close_now(&child);
}

static void renew_and_spawn(void) {
  CHECK_OK(uv_loop_fork(loop));
  spawn_and_wait();
}

TEST(fork_leaves_both_sides_able_to_spawn) {
  spawn_and_wait();
  CHECK_OK(run_in_fork(renew_and_spawn));
  spawn_and_wait();
}
