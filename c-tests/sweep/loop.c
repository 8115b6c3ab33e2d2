// Loops, timers, wake-ups, the pool, child processes and fork().

#include <poll.h>

#include "scenario.h"

static int events;

static void on_timer(uv_timer_t* timer) { events++; }
static void on_check(uv_check_t* check) { events++, uv_check_stop(check); }
static void on_idle(uv_idle_t* idle) { events++, uv_idle_stop(idle); }
static void on_async(uv_async_t* async) { events++; }
static void on_signal(uv_signal_t* watcher, int signum) { events++; }

static void on_poll(uv_poll_t* poll, int status, int ready) {
  events += is_good(status);
  uv_poll_stop(poll);
}

SCENARIO(loops) {
  uv_loop_t* other;
  TRY((other = uv_loop_new()) ? 0 : UV_ENOMEM);
  uv_loop_delete(other);
  TRY(uv_default_loop() ? 0 : UV_ENOMEM);
  CHECK_OK(uv_loop_close(uv_default_loop()));
}

// The loop's descriptors then have to be renumbered.
SCENARIO(loop_without_stdin) {
  uv_loop_t other;
  CHECK_OK(close(STDIN_FILENO));
  TRY(uv_loop_init(&other));
  int lowest_free = fcntl(STDERR_FILENO, F_DUPFD, 0);
  CHECK_OK(close(lowest_free));
  CHECK(on_reference || lowest_free == STDIN_FILENO);
  CHECK_OK(uv_loop_close(&other));
}

static void on_timer_in_order(uv_timer_t* timer) {
  static uintptr_t last_turn;
  CHECK((uintptr_t)timer->data >= last_turn);
  last_turn = (uintptr_t)timer->data;
  events++;
}

// Enough to split wheels all the way down. Every third is far off, and never fires.
SCENARIO(crowded_timers) {
  static uv_timer_t timers[900];
  for (size_t i = 0; i < COUNT_OF(timers); i++) {
    uint64_t delay = i % 3 == 0 ? 3600 * 1000 + i * 977 : i * 7 % 4;
    timers[i].data = (void*)(uintptr_t)(delay * COUNT_OF(timers) + i);
    CHECK_OK(uv_timer_init(loop, &timers[i]));
    CHECK_OK(uv_timer_start(&timers[i], on_timer_in_order, delay, 0));
  }
  AWAIT(events == 600);
}

static uv_async_t async;
static uv_signal_t watcher;
static uv_poll_t readable;
static int bell[2];

static void start_listening(void) {
  CHECK_OK(pipe(bell));
  close_later(bell[0]), close_later(bell[1]);
  TRY(uv_async_init(loop, &async, on_async));
  TRY(uv_signal_init(loop, &watcher));
  TRY(uv_signal_start(&watcher, on_signal, SIGUSR1));
  TRY(uv_poll_init(loop, &readable, bell[0]));
  TRY(uv_poll_start(&readable, UV_READABLE, on_poll));
}

static void cause_three_events(void) {
  events = 0;
  CHECK_OK(uv_async_send(&async));
  CHECK_OK(raise(SIGUSR1));
  CHECK_EQ(write(bell[1], "x", 1), 1);
  AWAIT(events == 3);
}

SCENARIO(wake_ups) {
  static uv_idle_t idle;
  static uv_check_t check;
  static uv_timer_t timer;
  TRY(uv_loop_configure(loop, UV_METRICS_IDLE_TIME));
  TRY(uv_loop_configure(loop, UV_LOOP_BLOCK_SIGNAL, SIGPROF));
  TRY(uv_idle_init(loop, &idle));
  TRY(uv_idle_start(&idle, on_idle));
  TRY(uv_check_init(loop, &check));
  TRY(uv_check_start(&check, on_check));
  TRY(uv_timer_init(loop, &timer));
  TRY(uv_timer_start(&timer, on_timer, 1, 0));
  start_listening();
  AWAIT(events == 3);
  cause_three_events();
}

SCENARIO(one_shot_signal) {
  TRY(uv_signal_init(loop, &watcher));
  TRY(uv_signal_start_oneshot(&watcher, on_signal, SIGUSR1));
  CHECK_OK(raise(SIGUSR1));
  AWAIT(events == 1);
  TRY(uv_signal_start(&watcher, on_signal, SIGUSR2));
  TRY(uv_signal_stop(&watcher));
}

SCENARIO(embedding) {
  TRY(uv_async_init(loop, &async, on_async));
  struct pollfd backend = {TRY((run_turns(1), uv_backend_fd(loop))), POLLIN, 0};
  TRY(uv_async_send(&async));
  CHECK(uv_backend_timeout(loop) == 0 || poll(&backend, 1, -1) == 1);
  AWAIT(events == 1);
}

static void work(uv_work_t* job) { uv_sleep(1); }

static void after_work(uv_work_t* job, int status) {
  count_answer(job);
  CHECK(status == 0 || status == UV_ECANCELED);
}

SCENARIO(pool) {
  static uv_work_t jobs[6];
  for (size_t i = 0; i < COUNT_OF(jobs); i++)
    SUBMIT(&jobs[i], uv_queue_work(loop, &jobs[i], work, after_work));
  int cancelled = uv_cancel((uv_req_t*)&jobs[5]);
  CHECK(cancelled == 0 || cancelled == UV_EBUSY);
}

static void on_file_event(uv_fs_event_t* handle, const char* name, int kinds, int status) {
  is_good(status);
}

static void carry_on_in_child(void) {
  static uv_work_t job;
  alarm(20);
  TRY(uv_loop_fork(loop));
  cause_three_events();
  SUBMIT(&job, uv_queue_work(loop, &job, work, after_work));
  AWAIT(unanswered() == 0);
  wind_up();
}

SCENARIO(loop_fork) {
  static uv_fs_event_t files;
  start_listening();
  TRY(uv_fs_event_init(loop, &files));
  TRY(uv_fs_event_start(&files, on_file_event, ".", 0));
  run_turns(1);
  AWAIT(true);
  CHECK_OK(run_in_fork(carry_on_in_child));
  cause_three_events();
}

static uv_process_t child;
static struct flow input, output;
static int64_t exit_status = -1;

static void on_child_exit(uv_process_t* process, int64_t status, int signum) {
  exit_status = signum ? 128 + signum : status;
}

static void spawn(char** args, unsigned flags, uv_stdio_container_t* stdio, int stdio_count) {
  uv_process_options_t options = {.exit_cb = on_child_exit,
                                  .file = args[0],
                                  .args = args,
                                  .cwd = "/",
                                  .flags = flags,
                                  .stdio_count = stdio_count,
                                  .stdio = stdio,
                                  .uid = getuid(),
                                  .gid = getgid()};
  // A program that cannot be started leaves its pipes open.
  if (stdio_count > 0)
    TRY_ONCE(uv_spawn(loop, &child, &options));
  else
    TRY(uv_spawn(loop, &child, &options));
}

SCENARIO(spawn_with_pipes) {
  uv_stdio_container_t stdio[] = {
      {UV_CREATE_PIPE | UV_READABLE_PIPE, .data.stream = &input.stream},
      {UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = &output.stream},
      {.flags = UV_IGNORE},
      {UV_INHERIT_FD, .data.fd = STDERR_FILENO}};
  signal(SIGPIPE, SIG_IGN);
  TRY(uv_pipe_init(loop, &input.pipe, 0));
  TRY(uv_pipe_init(loop, &output.pipe, 0));
  spawn((char*[]){"cat", NULL}, 0, stdio, COUNT_OF(stdio));
  receive_bytes(&output);
  send_bytes(&input, 10, 1, NULL);
  send_end(&input);
  AWAIT(exit_status == 0 && output.has_ended && unanswered() == 0);
  CHECK_EQ(output.received, input.sent);
}

SCENARIO(spawn_plainly) {
  spawn((char*[]){"true", NULL}, 0, NULL, 0);
  AWAIT(exit_status == 0);
}

// The descriptors have to change places.
SCENARIO(spawn_with_descriptors) {
  uv_stdio_container_t stdio[] = {{UV_INHERIT_FD, .data.fd = STDIN_FILENO},
                                  {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
                                  {UV_INHERIT_FD, .data.fd = STDOUT_FILENO}};
  spawn((char*[]){"true", NULL}, 0, stdio, COUNT_OF(stdio));
  AWAIT(exit_status == 0);
}

static void count_exit(uv_process_t* process, int64_t status, int signum) { events += status == 0; }

// Enough that the library asks the kernel which has exited. Each lives until its input ends.
SCENARIO(spawn_crowd) {
  static uv_process_t children[4];
  int ends[2];
  CHECK_OK(pipe2(ends, O_CLOEXEC));
  uv_stdio_container_t stdio = {UV_INHERIT_FD, .data.fd = close_later(ends[0])};
  uv_process_options_t options = {.exit_cb = count_exit,
                                  .file = "cat",
                                  .args = (char*[]){"cat", NULL},
                                  .stdio_count = 1,
                                  .stdio = &stdio};
  for (size_t i = 0; i < COUNT_OF(children); i++) INSIST(uv_spawn(loop, &children[i], &options));
  CHECK_OK(close(ends[1]));
  AWAIT(events == COUNT_OF(children));
}

// A change of identity takes a real fork().
SCENARIO(spawn_and_kill) {
  unsigned flags = UV_PROCESS_SETUID | UV_PROCESS_SETGID | UV_PROCESS_DETACHED;
  spawn((char*[]){"sleep", "60", NULL}, flags, NULL, 0);
  INSIST(uv_process_kill(&child, SIGTERM));
  AWAIT(exit_status > 0);  // In a sandbox it may fail to load before the signal comes.
}
