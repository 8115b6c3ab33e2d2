// After fork() and uv_loop_fork, parent and child each have a loop of their own.

#include <dlfcn.h>
#include <stdatomic.h>

#include "harness/noting.h"
#include "harness/seccomp.h"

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

static void part_without_spare_descriptors(void) {
  exhaust_descriptors(0);
  CHECK_OK(uv_loop_fork(loop));
  close_loop(loop);
}

TEST(fork_needs_no_spare_descriptors) {
  if (getenv("UVRS_TRACE")) SKIP("the child has no descriptor for its trace, and says so");
  CHECK_OK(run_in_fork(part_without_spare_descriptors));
}

static void close_after_failing_to_part(void) {
  refuse_syscall(SYS_epoll_create1, EMFILE);
  CHECK_EQ(uv_loop_fork(loop), UV_EMFILE);
  close_loop(loop);
}

TEST_DIFFERENCE(fork_that_fails_leaves_the_parent_its_watchers, "aborts") {
  skip_without_seccomp();
  peer = close_later(open_pipe(&stream, SOCK_STREAM, 0));
  start_reading(&stream);
  run_turns(1);
  CHECK_OK(run_in_fork(close_after_failing_to_part));
  put(peer, "parent");
  AWAIT_NOTES("read:parent");
}

static atomic_int jobs_run;

static void count_job(uv_work_t* job) { jobs_run++; }

static void finish_every_job(void) {
  CHECK_OK(uv_loop_fork(loop));
  run_to_end();
}

TEST_DIFFERENCE(fork_loses_no_job_that_is_on_its_way_home, "never calls back the parent's jobs") {
  static uv_work_t jobs[5000];
  for (int round = 0; round < 50; round++) {
    jobs_run = 0;
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
      CHECK_OK(uv_queue_work(loop, &jobs[i], count_job, NULL));
    // The workers should be in full swing.
    for (int seen = jobs_run; jobs_run == seen && seen < (int)COUNT_OF(jobs);) continue;
    CHECK_OK(run_in_fork(finish_every_job));
    run_to_end();
  }
}

static atomic_bool is_forking, was_handled;

// Stands for malloc's locks, which fork() takes after it has run the library's handlers.
static void wait_for_other_thread(void) {
  is_forking = true;
  while (!was_handled) uv_sleep(1);
}

static void raise_during_fork(void* unused) {
  while (!is_forking) uv_sleep(1);
  CHECK_OK(raise(SIGUSR1));
  was_handled = true;
}

static void hear_nothing(void) {
  CHECK_OK(uv_loop_fork(loop));
  run_turns(2);
  CHECK_NOTES("");
}

TEST(fork_does_not_hold_up_a_signal_on_another_thread) {
  SKIP_UNDER_SANITIZER("holds up other threads during a fork");
  // A program that imports this would get fork() from every uv_spawn.
  int (*register_atfork)(void (*)(void), void*, void*, void*) =
      dlsym(RTLD_DEFAULT, ON_MUSL ? "pthread_atfork" : "__register_atfork");
  CHECK_OK(register_atfork(wait_for_other_thread, NULL, NULL, NULL));
  start_signal(&watcher, NULL, SIGUSR1);
  uv_thread_t thread;
  CHECK_OK(uv_thread_create(&thread, raise_during_fork, NULL));
  CHECK_OK(run_in_fork(hear_nothing));
  CHECK_OK(uv_thread_join(&thread));
  AWAIT_NOTES("signal:USR1");
}
