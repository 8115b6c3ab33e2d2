// Signal handles.

#include "harness/noting.h"

static uv_signal_t a, b;
static int calls;

static void count_signal(uv_signal_t* handle, int signum) { calls++; }

static bool has_default_action(int signum) {
  struct sigaction action;
  CHECK_OK(sigaction(signum, NULL, &action));
  return action.sa_handler == SIG_DFL;
}

TEST(signal_is_reported_from_the_loop_to_the_handles_that_watch_it) {
  start_signal(&a, "a", SIGUSR1);
  start_signal(&b, "b", SIGUSR2);
  CHECK(uv_is_active(HANDLE(&a)) && a.signum == SIGUSR1);
  errno = EDOM;
  CHECK_OK(raise(SIGUSR2));
  CHECK_EQ(errno, EDOM);
  CHECK_NOTES("");
  uv_run(loop, UV_RUN_ONCE);
  CHECK_NOTES("b:USR2");
  check_loop_does_not_spin();
}

TEST(signal_reaches_every_handle_of_every_loop) {
  static uv_signal_t elsewhere = {.data = "elsewhere"};
  uv_loop_t second;
  CHECK_OK(uv_loop_init(&second));
  CHECK_OK(uv_signal_init(&second, &elsewhere));
  CHECK_OK(uv_signal_start(&elsewhere, note_signal, SIGUSR1));
  start_signal(&a, "here", SIGUSR1);
  start_signal(&b, "here", SIGUSR1);
  CHECK_OK(raise(SIGUSR1));
  AWAIT_NOTES("here:USR1 here:USR1");
  uv_run(&second, UV_RUN_ONCE);
  CHECK_NOTES("elsewhere:USR1");
  close_loop(&second);
}

TEST(signal_gets_its_default_action_back_when_the_last_handle_stops) {
  start_signal(&a, "a", SIGUSR1);
  start_signal(&b, "b", SIGUSR1);
  CHECK_OK(uv_signal_stop(&a));
  CHECK_OK(uv_signal_stop(&a));
  CHECK(a.signum == 0 && !has_default_action(SIGUSR1));
  uv_close(HANDLE(&b), NULL);
  CHECK(has_default_action(SIGUSR1));
}

TEST(signal_start_again_changes_the_callback_or_the_signal) {
  start_signal(&a, "a", SIGUSR1);
  CHECK_OK(raise(SIGUSR1));
  CHECK_OK(uv_signal_start(&a, count_signal, SIGUSR1));
  RUN_UNTIL(calls == 1);
  CHECK_OK(raise(SIGUSR1));
  CHECK_OK(uv_signal_start(&a, note_signal, SIGUSR2));
  CHECK(has_default_action(SIGUSR1));
  CHECK_OK(raise(SIGUSR2));
  AWAIT_NOTES("a:USR2");
}

TEST(signal_start_refuses_what_cannot_be_caught) {
  static const int refused[] = {0, -1, SIGKILL, SIGSTOP, 65, 1 << 20};
  CHECK_OK(uv_signal_init(loop, &a));
  for (size_t i = 0; i < COUNT_OF(refused); i++) {
    CHECK_EQ(uv_signal_start(&a, note_signal, refused[i]), UV_EINVAL);
    CHECK_EQ(uv_signal_start_oneshot(&a, note_signal, refused[i]), UV_EINVAL);
    CHECK(!uv_is_active(HANDLE(&a)));
  }
}

TEST(signal_of_the_highest_number_is_reported) {
  SKIP_UNDER_EMULATOR("it keeps the highest signals for itself");
  CHECK_OK(uv_signal_init(loop, &a));
  CHECK_OK(uv_signal_start(&a, count_signal, SIGRTMAX));
  CHECK_OK(raise(SIGRTMAX));
  RUN_UNTIL(calls == 1);
}

TEST(signal_oneshot_stops_after_one) {
  CHECK_OK(uv_signal_init(loop, &a));
  CHECK_OK(uv_signal_start_oneshot(&a, note_signal, SIGWINCH));
  CHECK_OK(raise(SIGWINCH));
  CHECK(has_default_action(SIGWINCH));  // At once, so that a second Ctrl-C ends a busy program.
  CHECK_OK(raise(SIGWINCH));
  run_to_end();
  CHECK_NOTES("signal:WINCH");
}

TEST(signal_oneshot_leaves_a_lasting_handle_alone) {
  CHECK_OK(uv_signal_init(loop, &a));
  CHECK_OK(uv_signal_start_oneshot(&a, count_signal, SIGUSR1));
  start_signal(&b, "b", SIGUSR1);
  for (int i = 0; i < 3; i++) CHECK_OK(raise(SIGUSR1));
  AWAIT_NOTES("b:USR1 b:USR1 b:USR1");
  CHECK_EQ(calls, 1);
}

TEST_DIFFERENCE(signal_oneshot_is_forgotten_by_the_next_start, "stays one-shot for ever") {
  CHECK_OK(uv_signal_init(loop, &a));
  CHECK_OK(uv_signal_start_oneshot(&a, note_signal, SIGWINCH));
  CHECK_OK(uv_signal_stop(&a));
  CHECK_OK(uv_signal_start(&a, note_signal, SIGWINCH));
  for (int i = 0; i < 3; i++) {
    CHECK_OK(raise(SIGWINCH));
    AWAIT_NOTES("signal:WINCH");
  }
}

TEST(signal_caught_before_stop_or_close_is_dropped) {
  uv_signal_t* closed = NEW(uv_signal_t);
  start_signal(closed, "closed", SIGUSR1);
  start_signal(&a, "stopped", SIGUSR1);
  CHECK_OK(raise(SIGUSR1));
  CHECK_OK(uv_signal_stop(&a));
  uv_close(HANDLE(closed), free_handle);
  run_turns(3);
  CHECK_NOTES("");
}

static void close_both(uv_signal_t* handle, int signum) {
  note("called");
  uv_close(HANDLE(&a), NULL);
  uv_close(HANDLE(&b), NULL);
}

TEST(signal_callback_may_close_its_own_and_other_handles) {
  start_signal(&a, NULL, SIGUSR1);
  start_signal(&b, NULL, SIGUSR1);
  CHECK_OK(uv_signal_start(&a, close_both, SIGUSR1));
  CHECK_OK(uv_signal_start(&b, close_both, SIGUSR1));
  for (int i = 0; i < 3; i++) CHECK_OK(raise(SIGUSR1));
  run_to_end();
  CHECK_NOTES("called");
}

TEST(signal_comes_after_the_other_io_of_its_batch) {
  static uv_pipe_t stream;
  int peer = close_later(open_pipe(&stream, SOCK_STREAM, 0));
  start_signal(&a, "a", SIGUSR1);
  start_reading(&stream);
  run_turns(1);
  CHECK_OK(raise(SIGUSR1));
  put(peer, "data");
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("read:data a:USR1");
}

TEST(signal_callbacks_come_in_order_of_arrival) {
  start_signal(&a, "a", SIGUSR1);
  start_signal(&b, "b", SIGUSR2);
  for (const char* next = "1121222112"; *next != 0; next++)
    CHECK_OK(raise(*next == '1' ? SIGUSR1 : SIGUSR2));
  AWAIT_NOTES("a:USR1 a:USR1 b:USR2 a:USR1 b:USR2 b:USR2 b:USR2 a:USR1 a:USR1 b:USR2");
}

static void raise_here(void* unused) { CHECK_OK(raise(SIGUSR1)); }

TEST(signal_caught_on_another_thread_wakes_the_loop) {
  uv_thread_t thread;
  start_signal(&a, "a", SIGUSR1);
  CHECK_OK(uv_thread_create(&thread, raise_here, NULL));
  AWAIT_NOTES("a:USR1");
  CHECK_OK(uv_thread_join(&thread));
}

static void raise_a_burst(int count) {
  CHECK_OK(uv_signal_init(loop, &a));
  CHECK_OK(uv_signal_start(&a, count_signal, SIGUSR1));
  for (int i = 0; i < count; i++) CHECK_OK(raise(SIGUSR1));
}

TEST(signal_burst_is_counted) {
  raise_a_burst(100);
  run_turns(3);
  CHECK_EQ(calls, 100);
}

TEST_DIFFERENCE(signal_burst_of_any_size_loses_nothing, "drops signals once its pipe is full") {
  raise_a_burst(20000);
  start_signal(&b, "b", SIGUSR2);
  CHECK_OK(raise(SIGUSR2));
  run_turns(3);
  CHECK_NOTES("b:USR2");
  CHECK_EQ(calls, 20000);
}

TEST_DIFFERENCE(signal_burst_does_not_hide_a_childs_exit, "never calls exit_cb") {
  static uv_process_t child;
  char* args[] = {"true", NULL};
  raise_a_burst(5000);
  CHECK_OK(uv_spawn(loop, &child,
                    &(uv_process_options_t){.exit_cb = note_exit, .file = "true", .args = args}));
  CHECK_OK(waitid(P_PID, child.pid, &(siginfo_t){0}, WEXITED | WNOWAIT));
  AWAIT_NOTES("exit:0");
}

TEST_DIFFERENCE(signal_start_refuses_a_closing_handle, "starts it") {
  CHECK_OK(uv_signal_init(loop, &a));
  uv_close(HANDLE(&a), NULL);
  CHECK_EQ(uv_signal_start(&a, note_signal, SIGUSR1), UV_EINVAL);
  CHECK(has_default_action(SIGUSR1));
}

static void note_number(uv_signal_t* handle, int signum) { note("signal:%d", signum); }

TEST_DIFFERENCE(signal_refused_start_keeps_the_earlier_watch, "stops the handle") {
  static uv_signal_t handle;
  const int bad[] = {SIGKILL, SIGSTOP, SIGRTMIN - 1, SIGRTMAX + 1, -1};
  CHECK_OK(uv_signal_init(loop, &handle));
  CHECK_OK(uv_signal_start(&handle, note_number, SIGUSR1));
  for (size_t i = 0; i < COUNT_OF(bad); i++) {
    CHECK_EQ(uv_signal_start(&handle, note_number, bad[i]), UV_EINVAL);
  }
  CHECK_EQ(handle.signum, SIGUSR1);
  CHECK_OK(raise(SIGUSR1));
  AWAIT_NOTES("signal:10");
}
