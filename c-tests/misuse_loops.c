// UVRS_CHECK: mistakes with loops and threads, and how the switch is set.

#include <sys/time.h>

#include "misuse.h"

static uv_timer_t timer, other;
static uv_async_t async;

static void on_another_thread(uv_thread_cb body) {
  uv_thread_t thread;
  CHECK_OK(uv_thread_create(&thread, body, NULL));
  CHECK_OK(uv_thread_join(&thread));
}

static void call_other_thread(uv_timer_t* timer) { on_another_thread((uv_thread_cb)timer->data); }

// Runs `body` on another thread, while this one is in uv_run().
static void meddle(uv_thread_cb body) {
  start_timer(&timer, (const char*)body, call_other_thread, 0);
  uv_run(loop, UV_RUN_DEFAULT);
}

NAMED void restart_timer(void* unused) { CHECK_OK(uv_timer_start(&timer, note_timer, 0, 0)); }

static void make_handle(void* unused) { uv_timer_init(loop, &other); }

static void run_loop(void* unused) { uv_run(loop, UV_RUN_DEFAULT); }

static void stop_loop(void* unused) { uv_stop(loop); }

static void send_async(void* unused) { CHECK_OK(uv_async_send(&async)); }

static void do_nothing(uv_work_t* work) {}

static void queue_work(void* unused) { uv_queue_work(loop, NEW(uv_work_t), do_nothing, NULL); }

#define WRONG_THREAD(object) "a call came from the wrong thread*\nuvrs:   " object " 0x*"

TEST_ABORTS(misuse_handle_from_wrong_thread, WRONG_THREAD("timer handle") "restart_timer*") {
  meddle(restart_timer);
}

TEST_ABORTS(misuse_init_from_wrong_thread, WRONG_THREAD("loop")) { meddle(make_handle); }

TEST_ABORTS(misuse_run_from_wrong_thread, WRONG_THREAD("loop")) { meddle(run_loop); }

TEST_ABORTS(misuse_request_from_wrong_thread, WRONG_THREAD("work request")) { meddle(queue_work); }

TEST_WARNS(misuse_stop_from_wrong_thread, "uv_stop() came from the wrong*") { meddle(stop_loop); }

static _Atomic int ticks;

static void tick(uv_timer_t* timer) { ticks++; }

static bool is_ticking(void) {
  int before = ticks;
  usleep(50000);
  return ticks != before;
}

static void stop_from_afar(void* unused) {
  while (!is_ticking()) continue;
  uv_stop(loop);
}

// The report is stuck in a full pipe. The loop must pause for it, but not for ever.
static void watch_report(void* unused) {
  int ends[2], saved = close_later(dup(STDERR_FILENO));
  static char filler[1 << 16];
  CHECK_OK(pipe(ends));
  CHECK_EQ(fcntl(close_later(ends[1]), F_SETPIPE_SZ, sizeof filler), sizeof filler);
  CHECK_EQ(write(ends[1], filler, sizeof filler), sizeof filler);
  dup2(ends[1], STDERR_FILENO);

  uv_thread_t meddler;
  CHECK_OK(uv_thread_create(&meddler, stop_from_afar, NULL));
  int looks = 0;
  while (!is_ticking()) continue;
  while (looks < 60 && is_ticking()) looks++;
  while (!is_ticking()) continue;
  dup2(saved, STDERR_FILENO);
  discard(close_later(ends[0]), sizeof filler);
  CHECK_OK(uv_thread_join(&meddler));
  CHECK(looks < 60);
}

TEST_DIFFERENCE(misuse_report_pauses_other_threads, "has no UVRS_CHECK") {
  SKIP_UNDER_SANITIZER("it may see the mistake first");
  check_matches(run_with("UVRS_CHECK=1", "meddling_slowly"), "*0 errors, 1 warning*");
}

SCENE(meddling_slowly) {
  uv_thread_t watcher;
  CHECK_OK(uv_timer_init(loop, &timer));
  CHECK_OK(uv_timer_start(&timer, tick, 1, 1));
  CHECK_OK(uv_thread_create(&watcher, watch_report, NULL));
  uv_run(loop, UV_RUN_DEFAULT);
  CHECK_OK(uv_thread_join(&watcher));
}

static uv_sem_t job_is_done;

static void restart_timer_in_job(uv_work_t* work) {
  restart_timer(NULL);
  uv_sem_post(&job_is_done);
}

TEST_ABORTS(misuse_handle_from_a_job_while_nobody_runs_the_loop, WRONG_THREAD("timer handle")) {
  CHECK_OK(uv_sem_init(&job_is_done, 0));
  CHECK_OK(uv_timer_init(loop, &timer));
  CHECK_OK(uv_queue_work(loop, NEW(uv_work_t), restart_timer_in_job, NULL));
  uv_sem_wait(&job_is_done);
}

static void run_own_loop(uv_work_t* work) {
  uv_loop_t own;
  CHECK_OK(uv_loop_init(&own));
  CHECK_OK(uv_timer_init(&own, &other));
  uv_close(HANDLE(&other), NULL);
  CHECK_OK(uv_run(&own, UV_RUN_DEFAULT));
  CHECK_OK(uv_loop_close(&own));
}

TEST_SILENT(misuse_is_not_a_job_with_a_loop_of_its_own) {
  static uv_work_t work;
  CHECK_OK(uv_queue_work(loop, &work, run_own_loop, NULL));
  run_to_end();
}

static void close_async_and_send(uv_timer_t* timer) {
  uv_close(HANDLE(&async), NULL);
  on_another_thread(send_async);
}

TEST_WARNS(misuse_send_racing_close, "uv_async_send() raced with uv_close()\n*async handle*") {
  CHECK_OK(uv_async_init(loop, &async, NULL));
  start_timer(&timer, NULL, close_async_and_send, 0);
  run_to_end();
}

TEST_SILENT(misuse_is_not_handing_over_an_idle_loop) {
  start_timer(&timer, "fired", note_timer, 0);
  on_another_thread(run_loop);
  on_another_thread(restart_timer);
  run_to_end();
  CHECK_NOTES("fired fired");
}

static void ask_getters(void* unused) {
  CHECK(uv_has_ref(HANDLE(&timer)) && !uv_is_closing(HANDLE(&timer)) && uv_now(loop) > 0);
  send_async(NULL);
}

TEST_SILENT(misuse_is_not_asking_or_sending_from_another_thread) {
  CHECK_OK(uv_async_init(loop, &async, NULL));
  uv_unref(HANDLE(&async));
  meddle(ask_getters);
}

static void send_from_handler(int signum) { uv_async_send(&async); }

static void count_wake(uv_async_t* async) { ++*(int*)async->data; }

TEST_SILENT(misuse_is_not_sending_from_a_signal_handler) {
  static int wakes;
  async.data = &wakes;
  CHECK_OK(uv_async_init(loop, &async, count_wake));
  CHECK(signal(SIGALRM, send_from_handler) != SIG_ERR);
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL));
  while (wakes < 500) uv_run(loop, UV_RUN_NOWAIT);
  CHECK(signal(SIGALRM, SIG_IGN) != SIG_ERR);
}

static void take_over_loop(void) {
  CHECK_OK(uv_loop_fork(loop));
  start_timer(&other, NULL, note_timer, 0);
}

static void fork_and_take_over(void* unused) { CHECK_OK(run_in_fork(take_over_loop)); }

TEST_SILENT(misuse_is_not_using_a_loop_whose_thread_a_fork_left_behind) {
  meddle(fork_and_take_over);
}

NAMED void run_again(uv_timer_t* timer) { CHECK_OK(uv_run(loop, UV_RUN_NOWAIT)); }

TEST_ABORTS(misuse_nested_run, "uv_run() was called inside a callback*misused in*run_again*") {
  start_timer(&timer, NULL, run_again, 0);
  run_to_end();
}

static void close_own_loop(uv_handle_t* handle) { uv_loop_close(loop); }

TEST_ABORTS(misuse_loop_closed_in_callback, "a loop was closed inside one of its own callbacks*") {
  CHECK_OK(uv_timer_init(loop, &timer));
  uv_close(HANDLE(&timer), close_own_loop);
  run_to_end();
}

TEST_ABORTS(misuse_moved_loop, "a loop was used that was never initialised*or has moved*") {
  uv_loop_t copy = *loop;
  uv_run(&copy, UV_RUN_NOWAIT);
}

// The fixture would close the loop.
static void exit_with_busy_loop(void) {
  CHECK_EQ(uv_loop_close(loop), UV_EBUSY);
  exit(0);
}

TEST_SILENT(misuse_is_not_trying_to_close_a_loop_again) {
  start_timer(&timer, NULL, note_timer, 0);
  CHECK_EQ(uv_loop_close(loop), UV_EBUSY);
}

TEST_WARNS(misuse_busy_loop,
           "uv_loop_close() found handles or requests left*"
           "left: timer handle 0x*start_timer*"
           "left: pipe handle 0x*, descriptor *open_pipe*"
           "left: write request 0x*write_text*fix: *") {
  static uv_pipe_t pipe;
  start_timer(&timer, NULL, note_timer, 0);
  close_later(open_pipe(&pipe, SOCK_STREAM, 0));
  CHECK_OK(write_text(&pipe, "text"));
  exit_with_busy_loop();
}

TEST_WARNS(misuse_very_busy_loop, "*left: timer*uvrs:   and 84 more\n*") {
  static uv_timer_t timers[100];
  for (int i = 0; i < 100; i++) CHECK_OK(uv_timer_init(loop, &timers[i]));
  exit_with_busy_loop();
}

NAMED void take_a_nap(uv_timer_t* timer) { uv_sleep(30); }

static void nap_on_pool(uv_work_t* work) { uv_sleep(30); }

SCENE(napping) {
  static uv_work_t work;
  CHECK_OK(uv_queue_work(loop, &work, nap_on_pool, NULL));
  start_timer(&timer, NULL, take_a_nap, 0);
  run_to_end();
}

TEST_DIFFERENCE(misuse_blocked_loop, "has no UVRS_CHECK") {
  CHECK_OK(setenv("UVRS_BLOCKED_MS", "20", 1));
  const char* output = run_with("UVRS_CHECK=1", "napping");
  check_matches(output, "*warning: a callback blocked the loop\n*take_a_nap*which took * ms\n*");
  CHECK(strstr(output, "nap_on_pool") == NULL);
  CHECK_OK(setenv("UVRS_BLOCKED_MS", "off", 1));
  CHECK_STR(run_with("UVRS_CHECK=1", "napping"), "");
}

TEST_DIFFERENCE(misuse_switch_takes_ordinary_spellings, "has no UVRS_CHECK") {
  const char *on[] = {"UVRS_CHECK=on", "UVRS_CHECK= ON\r\n", "UVRS_CHECK=1 "},
             *off[] = {"UVRS_CHECK=", "UVRS_CHECK=0", "UVRS_CHECK=Off"};
  for (int i = 0; i < 3; i++) {
    check_matches(run_with(on[i], "misuse_busy_loop"), "uvrs: warning: *");
    CHECK_STR(run_with(off[i], "misuse_busy_loop"), "");
  }
  CHECK_STR(run_with("UVRS_CHECK=please", "misuse_busy_loop"),
            "uvrs: ignoring UVRS_CHECK, which takes 1, on, 0 or off\n");
}
