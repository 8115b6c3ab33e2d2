// UVRS_CLOCK=virtual. A clock that fails to jump shows as a test that runs out of time, and one
// that jumps too soon as notes in the wrong order.

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <time.h>
#include <uv/rs.h>

#include "harness/switches.h"

#pragma weak uvrs_clock_advance  // So that this program still loads on libuv.

#define VIRTUAL(name)                                               \
  TEST_DIFFERENCE(name, "has no virtual clock") {                   \
    SKIP_UNDER_EMULATOR("/proc shows the emulator's system calls"); \
    run_with("UVRS_CLOCK=virtual", #name);                          \
  }                                                                 \
  SCENE(name)

enum { MINUTE = 60 * 1000, HOUR = 60 * MINUTE, A_WHILE_MICROS = 100 * 1000 };

static uv_timer_t timer, other_timer;
static uv_async_t async;

static uint64_t millis(void) { return uv_hrtime() / 1000000; }

// Whole hours since the first call.
static int hours(void) {
  static uint64_t start;
  if (start == 0) start = millis() - MINUTE;
  return (int)((millis() - start) / HOUR);
}

// Only time keeps the loops' notes apart, which is not enough for ThreadSanitizer.
static void note_hour(uv_timer_t* due) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  CHECK(uv_now(due->loop) >= due->timeout && millis() >= uv_now(due->loop));
  CHECK_OK(pthread_mutex_lock(&mutex));
  note("%s@%d", name_of(due), hours());
  CHECK_OK(pthread_mutex_unlock(&mutex));
}

static void start_in_hours(uv_timer_t* which, const char* name, uint64_t count) {
  hours();
  start_timer(which, name, note_hour, count * HOUR);
}

static pthread_t start_thread(void* (*body)(void*), void* argument) {
  pthread_t thread;
  CHECK_OK(pthread_create(&thread, NULL, body, argument));
  return thread;
}

// Runs `timer` on a loop of its own, after a delay of that many hours.
static void run_second_loop(uv_timer_cb callback, uint64_t count, void (*when_ready)(void)) {
  uv_loop_t second;
  other_timer.data = "second";
  CHECK_OK(uv_loop_init(&second));
  CHECK_OK(uv_timer_init(&second, &other_timer));
  CHECK_OK(uv_timer_start(&other_timer, callback, count * HOUR, 0));
  if (when_ready != NULL) when_ready();
  CHECK_OK(uv_run(&second, UV_RUN_DEFAULT));
  close_loop(&second);
}

VIRTUAL(clock_jumps_from_timer_to_timer) {
  static uv_timer_t next_year;
  start_in_hours(&next_year, "year", 365 * 24);
  start_in_hours(&other_timer, "later", 3);
  start_in_hours(&timer, "sooner", 1);
  run_to_end();
  CHECK_NOTES("sooner@1 later@3 year@8760");
}

static void tick(uv_timer_t* ticker) {
  static uint64_t previous;
  CHECK(uv_now(loop) >= previous + MINUTE);
  previous = uv_now(loop);
  ++*(int*)ticker->data;
}

VIRTUAL(clock_stops_at_every_tick_of_an_unreferenced_timer) {
  int ticks = 0;
  other_timer.data = &ticks;
  CHECK_OK(uv_timer_init(loop, &other_timer));
  CHECK_OK(uv_timer_start(&other_timer, tick, MINUTE, MINUTE));
  uv_unref(HANDLE(&other_timer));
  start_timer(&timer, NULL, note_timer, HOUR + MINUTE / 2);
  run_to_end();
  CHECK_EQ(ticks, 60);
}

VIRTUAL(clock_counts_a_jump_as_idle_time) {
  CHECK_OK(uv_loop_configure(loop, UV_METRICS_IDLE_TIME));
  run_for(HOUR);
  CHECK(uv_metrics_idle_time(loop) / 1000000 > HOUR - MINUTE);
}

VIRTUAL(clock_stays_for_a_loop_that_does_not_wait) {
  static uv_idle_t idle;
  start_in_hours(&timer, "timer", 1);
  run_turns(10);
  CHECK_OK(uv_idle_init(loop, &idle));
  CHECK_OK(uv_idle_start(&idle, note_idle));
  uv_run(loop, UV_RUN_ONCE);
  CHECK_NOTES("idle");
  CHECK_EQ(hours(), 0);
}

static void* send_after_a_while(void* unused) {
  usleep(A_WHILE_MICROS);
  uv_async_send(&async);
  return NULL;
}

VIRTUAL(clock_does_not_jump_to_never) {
  start_in_hours(&timer, "never", UINT64_MAX / HOUR);
  CHECK_OK(uv_async_init(loop, &async, note_async));
  pthread_t thread = start_thread(send_after_a_while, NULL);
  AWAIT_NOTES("async");
  CHECK_EQ(hours(), 0);
  CHECK_OK(pthread_join(thread, NULL));
}

// What holds the clock

static void work_slowly(uv_work_t* work) { usleep(A_WHILE_MICROS); }
static void note_work(uv_work_t* work, int status) { note("work@%d", hours()); }

VIRTUAL(clock_waits_for_a_pool_job) {
  uv_work_t work;
  start_in_hours(&timer, "timer", 1);
  CHECK_OK(uv_queue_work(loop, &work, work_slowly, note_work));
  run_to_end();
  CHECK_NOTES("work@0 timer@1");
}

static size_t backlog;

static void* drain_after_a_while(void* fd) {
  usleep(A_WHILE_MICROS);
  discard(*(int*)fd, backlog);
  return NULL;
}

VIRTUAL(clock_waits_for_a_write) {
  static uv_pipe_t pipe;
  int peer = close_later(open_pipe(&pipe, SOCK_STREAM, 0));
  start_in_hours(&timer, "timer", 1);
  backlog = congest(&pipe);
  CHECK_OK(write_text(&pipe, "last"));
  pthread_t thread = start_thread(drain_after_a_while, &peer);
  AWAIT_NOTES("write:ok timer@1");
  CHECK_OK(pthread_join(thread, NULL));
}

static uv_process_t child;

static void spawn_sleep(char* seconds) {
  uv_process_options_t options = {
      .file = "sleep", .args = (char*[]){"sleep", seconds, NULL}, .exit_cb = note_exit};
  CHECK_OK(uv_spawn(loop, &child, &options));
}

VIRTUAL(clock_waits_for_a_child) {
  start_in_hours(&timer, "timer", 1);
  spawn_sleep("0.1");
  AWAIT_NOTES("exit:0 timer@1");
}

VIRTUAL(clock_does_not_wait_for_a_child_that_sleeps_for_longer) {
  start_in_hours(&timer, "timer", 1);
  spawn_sleep("7200");
  AWAIT_NOTES("timer@1");
  CHECK_OK(uv_process_kill(&child, SIGKILL));
  AWAIT_NOTES("killed:KILL");
}

VIRTUAL(clock_waits_for_a_sleeping_thread) {
  start_in_hours(&timer, "timer", 1);
  CHECK_OK(uv_async_init(loop, &async, note_async));
  pthread_t thread = start_thread(send_after_a_while, NULL);
  AWAIT_NOTES("async timer@1");
  CHECK_OK(pthread_join(thread, NULL));
}

static void note_expiry(uv_poll_t* poll, int status, int events) {
  note("expired@%d", hours());
  uv_poll_stop(poll);
}

VIRTUAL(clock_waits_for_a_timerfd) {
  static uv_poll_t poll;
  struct itimerspec soon = {.it_value.tv_nsec = A_WHILE_MICROS * 1000};
  int fd = close_later(timerfd_create(CLOCK_MONOTONIC, 0));
  start_in_hours(&timer, "timer", 1);
  CHECK_OK(timerfd_settime(fd, 0, &soon, NULL));
  CHECK_OK(uv_poll_init(loop, &poll, fd));
  CHECK_OK(uv_poll_start(&poll, UV_READABLE, note_expiry));
  AWAIT_NOTES("expired@0 timer@1");
}

VIRTUAL(clock_waits_for_bytes_but_not_for_a_silent_peer) {
  static uv_tcp_t tcp;
  int peer = close_later(open_tcp(&tcp));
  start_in_hours(&timer, "timeout", 1);
  start_reading(&tcp);
  put(peer, "!");
  AWAIT_NOTES("read:! timeout@1");
}

static uint64_t real_millis(clockid_t clock) {
  struct timespec now;
  CHECK_OK(clock_gettime(clock, &now));
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void* compute_then_send(void* unused) {
  while (real_millis(CLOCK_THREAD_CPUTIME_ID) < 50) continue;
  uv_async_send(&async);
  return NULL;
}

VIRTUAL(clock_waits_for_a_busy_thread) {
  start_in_hours(&timer, "timer", 1);
  CHECK_OK(uv_async_init(loop, &async, note_async));
  pthread_t thread = start_thread(compute_then_send, NULL);
  AWAIT_NOTES("async timer@1");
  CHECK_OK(pthread_join(thread, NULL));
}

// Several loops

static void* run_second_loop_for_two_hours(void* unused) {
  run_second_loop(note_hour, 2, NULL);
  return NULL;
}

static void block_then_note(uv_timer_t* due) {
  usleep(A_WHILE_MICROS);
  note_hour(due);
}

VIRTUAL(clock_is_shared_by_loops_and_held_by_a_callback) {
  static uv_timer_t blocker;
  start_in_hours(&timer, "first", 3);
  start_timer(&blocker, "blocked", block_then_note, HOUR);
  pthread_t thread = start_thread(run_second_loop_for_two_hours, NULL);
  run_to_end();
  CHECK_OK(pthread_join(thread, NULL));
  CHECK_NOTES("blocked@1 second@2 first@3");
}

VIRTUAL(clock_moves_on_when_the_loop_that_held_it_returns) {
  start_in_hours(&timer, "first", 1);
  pthread_t thread = start_thread(run_second_loop_for_two_hours, NULL);
  run_to_end();
  CHECK_OK(pthread_join(thread, NULL));
  CHECK_NOTES("first@1 second@2");
}

static void run_nested_loop(uv_timer_t* due) { run_second_loop(note_hour, 1, NULL); }

VIRTUAL(clock_jumps_for_a_loop_inside_a_callback) {
  static uv_timer_t nest;
  start_in_hours(&timer, "first", 3);
  start_timer(&nest, NULL, run_nested_loop, HOUR);
  run_to_end();
  CHECK_NOTES("second@2 first@3");
}

static uv_async_t far_async;
static atomic_int volleys;

static void volley(uv_async_t* side) {
  CHECK_EQ(hours(), 0);
  if (++volleys < 2000) uv_async_send(side == &async ? &far_async : &async);
}

static void serve(void) {
  CHECK_OK(uv_async_init(other_timer.loop, &far_async, volley));
  uv_unref(HANDLE(&far_async));
  volley(&far_async);
}

static void* play_far_side(void* unused) {
  run_second_loop(note_hour, 2, serve);
  return NULL;
}

VIRTUAL(clock_waits_for_a_send_between_loops) {
  start_in_hours(&timer, "first", 1);
  CHECK_OK(uv_async_init(loop, &async, volley));
  uv_unref(HANDLE(&async));
  pthread_t thread = start_thread(play_far_side, NULL);
  run_to_end();
  CHECK_OK(pthread_join(thread, NULL));
  CHECK_EQ(volleys, 2000);
}

static pthread_barrier_t meeting;

static void meet_twice(uv_timer_t* due) {
  pthread_barrier_wait(&meeting);
  pthread_barrier_wait(&meeting);
}

static void* hold_the_clock(void* unused) {
  run_second_loop(meet_twice, 0, NULL);
  return NULL;
}

static void wait_an_hour_in_the_child(void) {
  CHECK_OK(uv_loop_fork(loop));
  AWAIT_NOTES("timer@1");
}

VIRTUAL(clock_is_shared_with_a_forked_child) {
  start_in_hours(&timer, "timer", 1);
  CHECK_OK(pthread_barrier_init(&meeting, NULL, 2));
  pthread_t thread = start_thread(hold_the_clock, NULL);
  pthread_barrier_wait(&meeting);
  CHECK_EQ(run_in_fork(wait_an_hour_in_the_child), 0);
  CHECK_EQ(hours(), 1);
  pthread_barrier_wait(&meeting);
  CHECK_OK(pthread_join(thread, NULL));
}

// Loops that never return

static jmp_buf escape;

static void jump_out(uv_timer_t* due) { longjmp(escape, 1); }
static void end_thread(uv_timer_t* due) { pthread_exit(NULL); }

static struct doomed {
  uv_loop_t loop;
  uv_timer_t timer;
} * doomed;

static void* run_doomed_loop(void* callback) {
  doomed = mmap(NULL, sizeof *doomed, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK_OK(uv_loop_init(&doomed->loop));
  CHECK_OK(uv_timer_init(&doomed->loop, &doomed->timer));
  CHECK_OK(uv_timer_start(&doomed->timer, callback, HOUR, 0));
  if (setjmp(escape) == 0) uv_run(&doomed->loop, UV_RUN_DEFAULT);
  return NULL;
}

// Exits, because the loop has left its descriptors and memory behind.
static void free_doomed_loop_and_go_on(void) {
  CHECK_OK(mprotect(doomed, sizeof *doomed, PROT_NONE));
  uv_update_time(loop);
  start_in_hours(&timer, "timer", 1);
  AWAIT_NOTES("timer@2");
  _exit(EXIT_SUCCESS);
}

VIRTUAL(clock_goes_on_after_a_longjmp_from_a_callback) {
  hours();
  run_doomed_loop(jump_out);
  free_doomed_loop_and_go_on();
}

VIRTUAL(clock_goes_on_after_a_thread_ends_in_a_callback) {
  hours();
  CHECK_OK(pthread_join(start_thread(run_doomed_loop, end_thread), NULL));
  free_doomed_loop_and_go_on();
}

static void do_nothing(int signal) {}

VIRTUAL(clock_leaves_sigurg_to_a_program_that_handles_it) {
  signal(SIGURG, do_nothing);
  run_for(20);
  CHECK(signal(SIGURG, SIG_DFL) == do_nothing);
}

// Stepping by hand

VIRTUAL(clock_advances_by_hand) {
  start_in_hours(&timer, "timer", 2);
  uint64_t before = uv_now(loop);
  CHECK_OK(uvrs_clock_advance(HOUR));
  CHECK_EQ(hours(), 1);
  CHECK_EQ(uv_now(loop), before);
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("");
  CHECK_OK(uvrs_clock_advance(HOUR));
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("timer@2");

  CHECK_EQ(uvrs_clock_advance(UINT64_MAX), UV_EINVAL);
  CHECK_EQ(hours(), 2);
}

static void advance_and_wait(uv_work_t* work) {
  usleep(A_WHILE_MICROS);
  CHECK_OK(uvrs_clock_advance(HOUR));
  meet_twice(NULL);
}

VIRTUAL(clock_advanced_from_another_thread_wakes_a_held_loop) {
  uv_work_t work;
  CHECK_OK(pthread_barrier_init(&meeting, NULL, 2));
  hours();
  start_timer(&timer, NULL, meet_twice, HOUR);
  CHECK_OK(uv_queue_work(loop, &work, advance_and_wait, note_work));
  AWAIT_NOTES("work@1");
}

TEST_WITH("UVRS_CLOCK=real", clock_that_is_real_cannot_be_advanced) {
  hours();
  CHECK_EQ(uvrs_clock_advance(HOUR), UV_ENOTSUP);
  CHECK_EQ(hours(), 0);
}
