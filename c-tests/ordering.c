// In which iteration and phase a callback comes, when another callback is its cause.

#include "harness/noting.h"

static uv_poll_t polls[2];
static uv_async_t async;
static uv_signal_t usr1;
static uv_check_t check;
static uv_pipe_t stream;
static uv_udp_t udp;

// "check" then ends each iteration's notes.
static void mark_iterations(void) {
  CHECK_OK(uv_check_init(loop, &check));
  CHECK_OK(uv_check_start(&check, note_check));
}

static void poll_writable_socket(uv_poll_t* poll, uv_poll_cb callback) {
  int ends[2];
  CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  close_later(ends[1]);
  CHECK_OK(uv_poll_init(loop, poll, close_later(ends[0])));
  CHECK_OK(uv_poll_start(poll, UV_WRITABLE, callback));
}

static void send_and_raise(uv_poll_t* poll, int status, int events) {
  note("poll");
  CHECK_OK(uv_poll_stop(poll));
  CHECK_OK(uv_async_send(&async));
  CHECK_OK(raise(SIGUSR1));
}

TEST(ordering_puts_a_send_or_signal_from_an_io_callback_in_the_next_iteration) {
  mark_iterations();
  CHECK_OK(uv_async_init(loop, &async, note_async));
  start_signal(&usr1, NULL, SIGUSR1);
  poll_writable_socket(&polls[0], send_and_raise);
  run_turns(2);
  CHECK_NOTES("poll check async signal:USR1 check");
}

static void restart_the_other(uv_poll_t* poll, int status, int events) {
  note("poll");
  CHECK_OK(uv_poll_stop(poll));
  uv_poll_t* other = &polls[poll == &polls[0]];
  if (uv_is_active(HANDLE(other))) CHECK_OK(uv_poll_start(other, UV_WRITABLE, restart_the_other));
}

TEST(ordering_gives_a_restarted_poll_handle_no_event_from_before_the_restart) {
  mark_iterations();
  poll_writable_socket(&polls[0], restart_the_other);
  poll_writable_socket(&polls[1], restart_the_other);
  run_turns(2);
  CHECK_NOTES("poll check poll check");
}

static void close_stream(uv_write_t* write, int status) { uv_close(HANDLE(&stream), note_close); }

TEST(ordering_cancels_a_shutdown_as_soon_as_the_last_write_callback_has_closed_the_stream) {
  static uv_write_t write;
  mark_iterations();
  close_later(open_pipe(&stream, SOCK_STREAM, false));
  CHECK_OK(uv_write(&write, STREAM(&stream), &(uv_buf_t){"x", 1}, 1, close_stream));
  CHECK_OK(shut_down(&stream));
  run_turns(1);
  CHECK_NOTES("shutdown:ECANCELED check closed:pipe");
}

static void send_to_itself(uv_udp_send_t* send, int status) {
  static int sends;
  struct sockaddr_in address;
  CHECK_OK(status);
  if (sends > 0) note("sent");
  if (sends++ == 4) return;
  CHECK_OK(uv_udp_getsockname(&udp, (struct sockaddr*)&address, &(int){sizeof address}));
  CHECK_OK(
      uv_udp_send(send, &udp, &(uv_buf_t){"x", 1}, 1, (struct sockaddr*)&address, send_to_itself));
}

TEST(ordering_lets_a_short_chain_of_udp_sends_finish_in_one_iteration) {
  static uv_udp_send_t send;
  struct sockaddr_in address = loopback(0);
  mark_iterations();
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(uv_udp_bind(&udp, (struct sockaddr*)&address, 0));
  send_to_itself(&send, 0);
  run_turns(1);
  CHECK_NOTES("sent sent sent sent check");
}

static uv_sem_t may_finish;

static void wait_to_finish(uv_work_t* work) { uv_sem_wait(&may_finish); }

static void note_job(uv_work_t* work, int status) { note("job:%s", status_name(status)); }

TEST(ordering_reports_a_job_that_is_cancelled_twice_once) {
  static uv_work_t running, queued;
  CHECK_OK(setenv("UV_THREADPOOL_SIZE", "1", true));
  CHECK_OK(uv_sem_init(&may_finish, 0));
  CHECK_OK(uv_queue_work(loop, &running, wait_to_finish, note_job));
  CHECK_OK(uv_queue_work(loop, &queued, wait_to_finish, note_job));
  CHECK_OK(uv_cancel((uv_req_t*)&queued));
  CHECK_OK(uv_cancel((uv_req_t*)&queued));
  uv_sem_post(&may_finish);
  run_to_end();
  CHECK_NOTES("job:ECANCELED job:ok");
}
