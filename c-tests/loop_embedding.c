// What an embedder uses: the backend's descriptor and timeout, options and metrics.

#include <poll.h>
#include <sys/time.h>

#include "harness/noting.h"

static uv_timer_t timer, other;
static uv_async_t async;
static uv_pipe_t stream;

static bool backend_is_readable(int timeout) {
  return poll(&(struct pollfd){uv_backend_fd(loop), POLLIN, 0}, 1, timeout) == 1;
}

TEST(backend_timeout_follows_what_the_loop_waits_for) {
  static uv_idle_t idle;
  CHECK_EQ(uv_backend_timeout(loop), 0);
  CHECK_OK(uv_async_init(loop, &async, NULL));
  run_turns(1);
  CHECK_EQ(uv_backend_timeout(loop), -1);
  start_timer(&timer, NULL, note_timer, 123456);
  CHECK_EQ(uv_backend_timeout(loop), 123456);
  CHECK_OK(uv_idle_init(loop, &idle));
  CHECK_OK(uv_idle_start(&idle, note_idle));
  CHECK_EQ(uv_backend_timeout(loop), 0);
  CHECK_OK(uv_idle_stop(&idle));
  CHECK_EQ(uv_backend_timeout(loop), 123456);
  uv_close(HANDLE(&idle), NULL);
  CHECK_EQ(uv_backend_timeout(loop), 0);
}

TEST(backend_timeout_is_zero_after_stop_or_with_callbacks_pending) {
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  start_timer(&timer, NULL, note_timer, 3600 * 1000);
  run_turns(1);
  uv_stop(loop);
  CHECK_EQ(uv_backend_timeout(loop), 0);
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK(uv_backend_timeout(loop) > 0);
  CHECK_OK(write_text(&stream, "x"));
  CHECK_EQ(uv_backend_timeout(loop), 0);
}

TEST(backend_timeout_is_exact_at_every_distance_and_ignores_stopped_timers) {
  CHECK_OK(uv_timer_init(loop, &timer));
  CHECK_OK(uv_timer_init(loop, &other));
  run_turns(1);
  for (uint64_t distance = 2; distance < UINT64_MAX / 4; distance = distance * 3 + 1) {
    CHECK_OK(uv_timer_start(&timer, note_timer, distance, 0));
    CHECK_OK(uv_timer_start(&other, note_timer, distance - 1, 0));
    CHECK_EQ(uv_backend_timeout(loop), distance <= INT32_MAX ? distance - 1 : INT32_MAX);
    CHECK_OK(uv_timer_stop(&other));
    CHECK_EQ(uv_backend_timeout(loop), distance <= INT32_MAX ? distance : INT32_MAX);
  }
}

static uv_timer_t crowd[500];

static void start_crowd(uint64_t timeout) {
  for (size_t i = 0; i < COUNT_OF(crowd); i++)
    CHECK_OK(uv_timer_start(&crowd[i], note_timer, timeout + i * 37 % 500, 0));
}

TEST(backend_timeout_changes_nothing_and_is_never_late) {
  static uv_timer_t crowd_before[COUNT_OF(crowd)];
  for (size_t i = 0; i < COUNT_OF(crowd); i++) CHECK_OK(uv_timer_init(loop, &crowd[i]));
  start_crowd(50000);
  run_turns(1);
  start_crowd(90000);
  uv_loop_t loop_before;
  memcpy(&loop_before, loop, sizeof *loop);
  memcpy(crowd_before, crowd, sizeof crowd);
  CHECK(uv_backend_timeout(loop) > 0 && uv_backend_timeout(loop) <= 90000);
  CHECK_OK(memcmp(&loop_before, loop, sizeof *loop));
  CHECK_OK(memcmp(crowd_before, crowd, sizeof crowd));
}

TEST(backend_timeout_follows_a_postponed_timer_for_an_embedder) {
  CHECK(uv_backend_fd(loop) >= 0);
  start_timer(&timer, NULL, note_timer, 50000);
  CHECK_EQ(uv_backend_timeout(loop), 0);  // The first iteration is due.
  run_turns(1);
  for (int timeout = 60000; timeout < 60005; timeout++) {
    CHECK_OK(uv_timer_start(&timer, note_timer, timeout, 0));
    CHECK_EQ(uv_backend_timeout(loop), timeout);
  }
}

// Or an embedder would sleep on the backend's descriptor before the stream has been added to it.
TEST(backend_lets_an_embedder_sleep_only_once_new_watchers_count) {
  int peer = close_later(open_pipe(&stream, SOCK_STREAM, 0));
  run_turns(1);
  start_reading(&stream);
  if (uv_backend_timeout(loop) == 0) uv_run(loop, UV_RUN_NOWAIT);
  CHECK_EQ(uv_backend_timeout(loop), -1);
  CHECK(!backend_is_readable(0));
  put(peer, "hello");
  CHECK(backend_is_readable(-1));
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("read:hello");
  CHECK(!backend_is_readable(0));
}

static void send_async(void* unused) { CHECK_OK(uv_async_send(&async)); }

TEST(backend_fd_is_readable_after_every_send_from_another_thread) {
  CHECK(fcntl(uv_backend_fd(loop), F_GETFD) == FD_CLOEXEC);
  CHECK_OK(uv_async_init(loop, &async, note_async));
  uv_run(loop, UV_RUN_NOWAIT);
  for (int round = 0; round < 100; round++) {
    uv_thread_t thread;
    CHECK_OK(uv_thread_create(&thread, send_async, NULL));
    CHECK(backend_is_readable(-1));
    uv_run(loop, round % 2 ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    CHECK_NOTES("async");
    CHECK_OK(uv_thread_join(&thread));
  }
}

static void send_from_check(uv_check_t* check) { send_async(NULL); }

TEST(backend_fd_is_readable_after_a_send_late_in_the_iteration) {
  static uv_check_t check;
  CHECK_OK(uv_async_init(loop, &async, note_async));
  CHECK_OK(uv_check_init(loop, &check));
  CHECK_OK(uv_check_start(&check, send_from_check));
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK(backend_is_readable(0));
}

static void do_no_work(uv_work_t* work) {}
static void note_work(uv_work_t* work, int status) { note("work:%s", status_name(status)); }

TEST(backend_fd_is_readable_after_a_finished_job) {
  static uv_work_t work;
  for (int round = 0; round < 100; round++) {
    CHECK_OK(uv_queue_work(loop, &work, do_no_work, note_work));
    do {
      backend_is_readable(uv_backend_timeout(loop));
    } while (uv_run(loop, UV_RUN_NOWAIT) != 0);
    CHECK_NOTES("work:ok");
  }
}

TEST(configure_checks_its_option) {
  CHECK_OK(uv_loop_configure(loop, UV_LOOP_BLOCK_SIGNAL, SIGPROF));
  CHECK_EQ(uv_loop_configure(loop, UV_LOOP_BLOCK_SIGNAL, SIGINT), UV_EINVAL);
  CHECK_OK(uv_loop_configure(loop, UV_LOOP_USE_IO_URING_SQPOLL));
  CHECK_EQ(uv_loop_configure(loop, (uv_loop_option)99), UV_ENOSYS);
}

static volatile sig_atomic_t interruptions;

static void count_interruption(int signum) { interruptions++; }

// Wakes the loop once its thread is seen to have SIGPROF blocked.
static void wake_when_sigprof_is_blocked(void* unused) {
  for (unsigned long long blocked = 0; !(blocked & 1ULL << (SIGPROF - 1)); usleep(1000)) {
    const char* line = strstr(read_file("/proc/self/status"), "SigBlk:");
    CHECK_EQ(sscanf(line, "SigBlk: %llx", &blocked), 1);
    if (blocked & 1ULL << (SIGUSR1 - 1)) blocked = 0;  // Starting a thread blocks all for a moment.
  }
  send_async(NULL);
}

TEST(configure_blocks_sigprof_while_polling) {
  SKIP_UNDER_EMULATOR("/proc shows the emulator's signal mask");
  uv_thread_t thread;
  sigset_t blocked;
  CHECK_OK(uv_loop_configure(loop, UV_LOOP_BLOCK_SIGNAL, SIGPROF));
  CHECK_OK(uv_async_init(loop, &async, note_async));
  CHECK_OK(uv_thread_create(&thread, wake_when_sigprof_is_blocked, NULL));
  AWAIT_NOTES("async");
  CHECK_OK(uv_thread_join(&thread));
  CHECK_OK(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
  CHECK(!sigismember(&blocked, SIGPROF));
}

TEST(loop_sleeps_on_through_interruptions) {
  signal(SIGALRM, count_interruption);
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL));
  while (interruptions < 5) {
    uint64_t start = uv_now(loop);
    start_timer(&timer, NULL, note_timer, 30);
    run_to_end();
    CHECK_NOTES("timer");
    CHECK(uv_now(loop) >= start + 30);
    close_now(&timer);
  }
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL));
}

TEST(metrics_count_iterations_and_events) {
  uv_metrics_t metrics;
  CHECK_OK(uv_metrics_info(loop, &metrics));
  CHECK(metrics.loop_count == 0 && metrics.events == 0 && metrics.events_waiting == 0);
  CHECK_OK(uv_loop_configure(loop, UV_METRICS_IDLE_TIME));
  int peer = close_later(open_pipe(&stream, SOCK_STREAM, 0));
  start_reading(&stream);
  for (int i = 0; i < 3; i++) uv_run(loop, UV_RUN_NOWAIT);
  put(peer, "x");
  AWAIT_NOTES("read:x");
  CHECK_OK(uv_metrics_info(loop, &metrics));
  CHECK_EQ(metrics.loop_count, 4);
  CHECK_EQ(metrics.events, 1);
  CHECK_EQ(metrics.events_waiting, 1);
}

static uv_sem_t has_worked;

static void post_has_worked(uv_work_t* work) { uv_sem_post(&has_worked); }

// Closing an async handle with a send pending makes the loop look at what else has arrived.
static void finish_a_job_then_close_async(uv_poll_t* watcher, int status, int events) {
  static uv_work_t work;
  uv_close((uv_handle_t*)watcher, NULL);
  CHECK_OK(uv_queue_work(loop, &work, post_has_worked, NULL));
  uv_sem_wait(&has_worked);
  uv_sleep(50);
  CHECK_OK(uv_async_send(&async));
  uv_close((uv_handle_t*)&async, NULL);
}

TEST(metrics_do_not_count_a_job_as_waiting_before_it_was_queued) {
  static uv_poll_t watcher;
  int ends[2];
  CHECK_OK(uv_pipe(ends, 0, 0));
  CHECK_OK(uv_sem_init(&has_worked, 0));
  CHECK_OK(uv_loop_configure(loop, UV_METRICS_IDLE_TIME));
  CHECK_OK(uv_async_init(loop, &async, NULL));
  CHECK_OK(uv_poll_init(loop, &watcher, close_later(ends[0])));
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE, finish_a_job_then_close_async));
  put(close_later(ends[1]), "x");
  uv_run(loop, UV_RUN_ONCE);
  uv_metrics_t metrics;
  CHECK_OK(uv_metrics_info(loop, &metrics));
  CHECK_EQ(metrics.events, 1);
  CHECK_EQ(metrics.events_waiting, 1);
  uv_run(loop, UV_RUN_DEFAULT);
}

TEST(metrics_measure_idle_time_only_when_asked) {
  run_for(10);
  CHECK_EQ(uv_metrics_idle_time(loop), 0);
  CHECK_OK(uv_loop_configure(loop, UV_METRICS_IDLE_TIME));
  uint64_t start = uv_hrtime();
  while (uv_metrics_idle_time(loop) == 0) run_for(10);
  uint64_t idle = uv_metrics_idle_time(loop);
  CHECK(idle <= uv_hrtime() - start);
  usleep(5000);
  CHECK_EQ(uv_metrics_idle_time(loop), idle);
}
