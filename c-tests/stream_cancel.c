// libuv 1.53's uv_cancel of a write, and uv_write_nwritten.

#include <sys/ioctl.h>

#include "harness/noting.h"

// So that the suite also loads on a libuv that lacks it.
#pragma weak uv_write_nwritten
#define TOO_OLD "has neither uv_write_nwritten nor uv_cancel of a write before 1.53"

static uv_pipe_t stream;
static uv_write_t writes[4];
static char large[4 << 20];
static int peer;

static void note_written(uv_write_t* done, int status) {
  note("%td:%s:%zu", done - writes, status_name(status), uv_write_nwritten(done));
}

static void queue(int index, void* on, const char* text) {
  uv_buf_t buffer = uv_buf_init((char*)text, strlen(text));
  CHECK_OK(uv_write(&writes[index], on, &buffer, 1, note_written));
}

static void cancel(int index) { CHECK_OK(uv_cancel((uv_req_t*)&writes[index])); }

static void open_stream(int ipc) { peer = close_later(open_pipe(&stream, SOCK_STREAM, ipc)); }

static int waiting_for_peer(void) {
  int count;
  CHECK_OK(ioctl(peer, FIONREAD, &count));
  return count;
}

// Returns how much of it went.
static int start_large_write(int index, void* passed) {
  uv_buf_t parts[] = {{large, 3}, {large, 0}, {large, 5}, {large, 7}, {large, sizeof large}};
  CHECK_OK(uv_write2(&writes[index], STREAM(&stream), parts, 5, passed, note_written));
  CHECK(stream.write_queue_size > 0);
  return waiting_for_peer();
}

static void await_cut_write(int sent, const char* after) {
  char expected[64];
  snprintf(expected, sizeof expected, "0:ECANCELED:%d%s", sent, after);
  AWAIT_NOTES(expected);
}

TEST_DIFFERENCE(write_cancel_leaves_a_finished_write_alone, TOO_OLD) {
  open_stream(0);
  queue(0, &stream, "whole");
  cancel(0);
  AWAIT_NOTES("0:ok:5");
  cancel(0);
  queue(0, &stream, "new");
  AWAIT_NOTES("0:ok:3");
}

TEST_DIFFERENCE(write_cancel_tells_how_much_went_and_the_stream_goes_on, TOO_OLD) {
  open_stream(0);
  int sent = start_large_write(0, NULL);
  queue(1, &stream, "next");
  cancel(0);
  cancel(0);
  CHECK_NOTES("");
  discard(peer, sent);
  await_cut_write(sent, " 1:ok:4");
  CHECK_STR(get(peer), "next");
  CHECK_EQ(stream.write_queue_size, 0);
  CHECK(!uv_loop_alive(loop));
}

TEST_DIFFERENCE(write_cancel_needs_no_room_and_lets_a_shutdown_through, TOO_OLD) {
  open_stream(0);
  congest(&stream);
  queue(0, &stream, "never");
  CHECK_OK(shut_down(&stream));
  cancel(0);
  AWAIT_NOTES("0:ECANCELED:0 shutdown:ok");
}

static void connect_locally(void) {
  static uv_pipe_t server, accepted;
  static uv_connect_t request;
  CHECK_OK(uv_pipe_init(loop, &server, 0));
  CHECK_OK(uv_pipe_bind(&server, "socket"));
  CHECK_OK(uv_listen(STREAM(&server), 1, note_connection));
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  uv_pipe_connect(&request, &stream, "socket", NULL);
  AWAIT_NOTES("connection:ok");
  CHECK_OK(uv_pipe_init(loop, &accepted, 0));
  CHECK_OK(uv_accept(STREAM(&server), STREAM(&accepted)));
  peer = fd_of(&accepted);
}

TEST_DIFFERENCE(write_cancel_takes_one_out_of_a_gathered_batch, TOO_OLD) {
  connect_locally();
  size_t filler = congest(&stream);
  queue(0, &stream, "a");
  queue(1, &stream, "bb");
  queue(2, &stream, "ccc");
  cancel(1);
  discard(peer, filler);
  AWAIT_NOTES("1:ECANCELED:0 0:ok:1 2:ok:3");
  CHECK_STR(get(peer), "accc");
}

static size_t total_written;
static int cut_writes;

static void add_up(uv_write_t* done, int status) {
  size_t written = uv_write_nwritten(done);
  CHECK_EQ(status, written == 1001 ? 0 : UV_ECANCELED);
  total_written += written;
  cut_writes += written % 1001 != 0;
}

TEST_DIFFERENCE(write_cancel_counts_a_write_that_a_gathered_call_cut, TOO_OLD) {
  static uv_write_t many[100];
  connect_locally();
  CHECK_OK(uv_send_buffer_size(HANDLE(&stream), &(int){1}));
  size_t filler = congest(&stream);
  for (size_t i = 0; i < COUNT_OF(many); i++)
    CHECK_OK(uv_write(&many[i], STREAM(&stream), &(uv_buf_t){large, 1001}, 1, add_up));
  discard(peer, filler);
  RUN_UNTIL(total_written > 0);
  for (size_t i = 0; i < COUNT_OF(many); i++) CHECK_OK(uv_cancel((uv_req_t*)&many[i]));
  RUN_UNTIL(stream.write_queue_size == 0);
  CHECK_EQ(total_written, waiting_for_peer());
  CHECK_EQ(cut_writes, 1);
}

static void ignore_bytes(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  if (count == UV_EOF) note("handles:%d", uv_pipe_pending_count((uv_pipe_t*)from));
}

TEST_DIFFERENCE(write_cancel_passes_a_handle_only_if_a_byte_went, TOO_OLD) {
  static uv_tcp_t passed;
  static uv_pipe_t receiver;
  open_stream(1);
  close_later(open_tcp(&passed));
  int sent = start_large_write(0, &passed);
  CHECK_OK(uv_write2(&writes[1], STREAM(&stream), &(uv_buf_t){"h", 1}, 1, STREAM(&passed),
                     note_written));
  cancel(0);
  cancel(1);
  await_cut_write(sent, " 1:ECANCELED:0");
  close_now(&stream);
  CHECK_OK(uv_pipe_init(loop, &receiver, 1));
  CHECK_OK(uv_pipe_open(&receiver, dup(peer)));
  CHECK_OK(uv_read_start(STREAM(&receiver), give_buffer, ignore_bytes));
  AWAIT_NOTES("handles:1");
}

TEST_DIFFERENCE(write_cancel_on_a_closing_stream_calls_back_once, TOO_OLD) {
  open_stream(0);
  int sent = start_large_write(0, NULL);
  queue(1, &stream, "x");
  cancel(0);
  uv_close(HANDLE(&stream), note_close);
  cancel(1);
  await_cut_write(sent, " 1:ECANCELED:0 closed:pipe");
  memset(&stream, 0xff, sizeof stream);
  cancel(1);
  run_turns(2);
  CHECK_NOTES("");
}

TEST_DIFFERENCE(write_cancel_while_connecting, TOO_OLD) {
  static uv_tcp_t server, client;
  struct sockaddr_in address = bind_loopback(&server);
  CHECK_OK(listen(fd_of(&server), 1));
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(connect_to(&client, address));
  queue(0, &client, "no");
  queue(1, &client, "yes");
  cancel(0);
  AWAIT_NOTES("0:ECANCELED:0 connect:ok 1:ok:3");
  CHECK_STR(get(close_later(accept(fd_of(&server), NULL, NULL))), "yes");
}
