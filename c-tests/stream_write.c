// Writing to a stream and shutting it down.

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "harness/noting.h"

static uv_pipe_t stream;
static uv_write_t request;
static int peer;

static void open_stream(void) { peer = close_later(open_pipe(&stream, SOCK_STREAM, 0)); }

static int try_text(const char* text) {
  uv_buf_t buffer = uv_buf_init((char*)text, strlen(text));
  return uv_try_write(STREAM(&stream), &buffer, 1);
}

TEST(write_reaches_the_kernel_at_once_and_calls_back_later) {
  open_stream();
  CHECK_OK(write_text(&stream, "one"));
  CHECK_EQ(stream.write_queue_size, 0);
  put(fd_of(&stream), "-");  // As uvloop does when nothing is queued
  CHECK_OK(write_text(&stream, "two"));
  CHECK_STR(get(peer), "one-two");
  CHECK_NOTES("");
  uv_close(HANDLE(&stream), note_close);
  run_to_end();
  CHECK_NOTES("write:ok write:ok closed:pipe");
}

TEST(write_copies_the_buffer_list_and_needs_no_callback) {
  open_stream();
  size_t filler = congest(&stream);
  uv_buf_t buffers[] = {{"a", 1}, {NULL, 0}, {"bc", 2}, {"", 0}, {"d", 1}, {"e", 1}, {"", 0}};
  CHECK_OK(uv_write(&request, STREAM(&stream), buffers, COUNT_OF(buffers), NULL));
  memset(buffers, 0xff, sizeof buffers);
  discard(peer, filler);
  run_to_end();
  CHECK_STR(get(peer), "abcde");
}

TEST(write_of_nothing_completes_in_its_turn) {
  open_stream();
  CHECK_OK(write_text(&stream, ""));
  AWAIT_NOTES("write:ok");
  size_t filler = congest(&stream);
  CHECK_OK(write_text(&stream, "x"));
  CHECK_OK(write_text(&stream, ""));
  run_turns(2);
  CHECK_NOTES("");
  discard(peer, filler);
  AWAIT_NOTES("write:ok write:ok");
}

TEST(write_takes_more_buffers_than_one_system_call) {
  static uv_buf_t buffers[3000];
  static char text[COUNT_OF(buffers) + 1];
  open_stream();
  for (size_t i = 0; i < COUNT_OF(buffers); i++) {
    text[i] = 'a' + i % 23;
    buffers[i] = uv_buf_init(&text[i], 1);
  }
  CHECK_OK(uv_write(&request, STREAM(&stream), buffers, COUNT_OF(buffers), note_write));
  AWAIT_NOTES("write:ok");
  CHECK_STR(get(peer), text);
  int taken = uv_try_write(STREAM(&stream), buffers, COUNT_OF(buffers));
  CHECK(taken >= 1024);
  text[taken] = '\0';
  CHECK_STR(get(peer), text);
}

static void note_queue_size(uv_write_t* done, int status) {
  note("%s:%zu", status_name(status), uv_stream_get_write_queue_size(done->handle));
}

TEST(write_queue_size_is_exact_and_drops_before_the_callback) {
  static char large[4 << 20];
  static uv_write_t second;
  open_stream();
  CHECK_OK(uv_write(&request, STREAM(&stream), &(uv_buf_t){large, sizeof large}, 1, NULL));
  CHECK_OK(uv_write(&second, STREAM(&stream), &(uv_buf_t){large, 10}, 1, note_queue_size));
  size_t received = 0;
  for (int in_kernel; received < sizeof large + 10; received += in_kernel) {
    uv_run(loop, UV_RUN_NOWAIT);
    CHECK_OK(ioctl(peer, FIONREAD, &in_kernel));
    CHECK_EQ(stream.write_queue_size, sizeof large + 10 - received - in_kernel);
    discard(peer, in_kernel);
  }
  AWAIT_NOTES("ok:0");
}

TEST(write_queue_size_counts_beyond_four_gibibytes) {
  size_t size = (size_t)5 << 30;
  char* zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(zeros != MAP_FAILED);
  open_stream();
  int in_kernel;
  CHECK_OK(uv_write(&request, STREAM(&stream), &(uv_buf_t){zeros, size}, 1, note_queue_size));
  CHECK_OK(ioctl(peer, FIONREAD, &in_kernel));
  CHECK(in_kernel > 0);
  CHECK_EQ(stream.write_queue_size, size - in_kernel);
  close_now(&stream);
  CHECK_NOTES("ECANCELED:0");
}

enum { BACKLOG = 5000 };
static unsigned char pattern[8 << 20];
static size_t verified, completed;

static void verify_pattern(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  if (count == UV_EOF) return note("end");
  CHECK(count >= 0 && memcmp(buffer->base, pattern + verified, count) == 0);
  verified += count;
}

static void check_turn(uv_write_t* done, int status) {
  CHECK_OK(status);
  CHECK_EQ((uintptr_t)done->data, completed++);
  free_scrambled(done);
}

static void send_a_backlog(uv_stream_t* writer, uv_stream_t* reader) {
  static uv_shutdown_t last;
  size_t queued = 0;
  srandom(2);
  for (size_t i = 0; i < sizeof pattern; i += 3) pattern[i] = random();
  CHECK_OK(uv_send_buffer_size(HANDLE(writer), &(int){32 * 1024}));
  for (uintptr_t i = 0; i < BACKLOG; i++) {
    uv_buf_t buffers[7];
    unsigned count = 1 + random() % COUNT_OF(buffers);
    for (unsigned j = 0; j < count; queued += buffers[j++].len)
      buffers[j] = uv_buf_init((char*)pattern + queued, random() % (i % 500 ? 40 : 100000));
    uv_write_t* next = NEW(uv_write_t);
    next->data = (void*)i;
    CHECK_OK(uv_write(next, writer, buffers, count, check_turn));
  }
  CHECK(writer->write_queue_size > 0);
  CHECK_OK(uv_shutdown(&last, writer, NULL));
  CHECK_OK(uv_read_start(reader, give_buffer, verify_pattern));
  run_to_end();
  CHECK_NOTES("end");
  CHECK(verified == queued && completed == BACKLOG && writer->write_queue_size == 0);
}

TEST(write_backlog_keeps_order_and_bytes_on_a_local_socket) {
  static uv_pipe_t reader;
  CHECK_OK(uv_pipe_init(loop, &reader, 0));
  CHECK_OK(uv_pipe_open(&reader, open_pipe(&stream, SOCK_STREAM, 0)));
  send_a_backlog(STREAM(&stream), STREAM(&reader));
}

TEST(write_backlog_keeps_order_and_bytes_on_tcp) {
  static uv_tcp_t writer, reader;
  CHECK_OK(uv_tcp_init(loop, &reader));
  CHECK_OK(uv_tcp_open(&reader, open_tcp(&writer)));
  send_a_backlog(STREAM(&writer), STREAM(&reader));
}

static void check_boundaries_are_kept(int socket_type) {
  peer = close_later(open_pipe(&stream, socket_type, 0));
  size_t filler = congest(&stream);
  CHECK_OK(write_text(&stream, "one"));
  CHECK_OK(uv_write(&request, STREAM(&stream), (uv_buf_t[]){{"t", 1}, {"wo", 2}}, 2, note_write));
  CHECK_OK(write_text(&stream, "three"));
  discard(peer, filler);
  AWAIT_NOTES("write:ok write:ok write:ok");
  CHECK_STR(get(peer), "one");
  CHECK_STR(get(peer), "two");
  CHECK_STR(get(peer), "three");
}

TEST(write_backlog_keeps_packet_boundaries) { check_boundaries_are_kept(SOCK_SEQPACKET); }
TEST(write_backlog_keeps_datagram_boundaries) { check_boundaries_are_kept(SOCK_DGRAM); }

TEST(write_try_never_overtakes_the_queue) {
  open_stream();
  CHECK_EQ(try_text("now"), 3);
  CHECK_EQ(try_text(""), 0);
  CHECK_STR(get(peer), "now");
  size_t filler = congest(&stream);
  CHECK_EQ(try_text("full"), UV_EAGAIN);
  CHECK(!uv_loop_alive(loop));
  CHECK_OK(write_text(&stream, "queued"));
  discard(peer, filler);
  CHECK_EQ(try_text("early"), UV_EAGAIN);
  AWAIT_NOTES("write:ok");
  CHECK_STR(get(peer), "queued");
  check_loop_does_not_spin();
}

TEST(write_and_try_write_refuse_the_same_things) {
  int fds[2];
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_EQ(write_text(&stream, "x"), UV_EBADF);
  CHECK_EQ(try_text("x"), UV_EBADF);
  CHECK_OK(pipe(fds));
  close_later(fds[1]);
  CHECK_OK(uv_pipe_open(&stream, fds[0]));
  CHECK_EQ(write_text(&stream, "x"), UV_EPIPE);
  CHECK_EQ(try_text("x"), UV_EPIPE);
  CHECK_EQ(uv_write(&request, STREAM(&stream), &(uv_buf_t){"x", 1}, 0, note_write), UV_EINVAL);
  CHECK_EQ(uv_try_write(STREAM(&stream), &(uv_buf_t){"x", 1}, 0), UV_EINVAL);
  uv_close(HANDLE(&stream), NULL);
  CHECK_EQ(write_text(&stream, "x"), UV_EBADF);
  CHECK_EQ(try_text("x"), UV_EBADF);
}

TEST(write_backlog_and_shutdown_are_cancelled_by_close) {
  uv_pipe_t* doomed = NEW(uv_pipe_t);
  close_later(open_pipe(doomed, SOCK_STREAM, 0));
  CHECK_OK(write_text(doomed, "sent"));
  congest(doomed);
  CHECK_OK(write_text(doomed, "stuck"));
  CHECK_OK(write_text(doomed, "stuck"));
  CHECK_OK(shut_down(doomed));
  uv_close(HANDLE(doomed), free_handle);
  CHECK_NOTES("");
  CHECK_EQ(uv_run(loop, UV_RUN_NOWAIT), 0);
  CHECK_NOTES("write:ok write:ECANCELED write:ECANCELED shutdown:ECANCELED");
}

static void close_stream(uv_write_t* done, int status) {
  note_write(done, status);
  uv_close(HANDLE(done->handle), note_close);
}

TEST(write_callback_may_close_the_stream_without_hiding_what_was_sent) {
  open_stream();
  size_t filler = congest(&stream);
  CHECK_OK(uv_write(&request, STREAM(&stream), &(uv_buf_t){"a", 1}, 1, close_stream));
  CHECK_OK(write_text(&stream, "b"));
  discard(peer, filler);
  AWAIT_NOTES("write:ok write:ok closed:pipe");
  CHECK_STR(get(peer), "ab");
}

static void queue_two_writes_and_lose_the_peer(void) {
  signal(SIGPIPE, SIG_IGN);
  peer = open_pipe(&stream, SOCK_STREAM, 0);
  size_t filler = congest(&stream);
  CHECK_OK(write_text(&stream, "a"));
  CHECK_OK(write_text(&stream, "b"));
  discard(peer, filler);
  close(peer);
}

TEST(write_backlog_fails_request_by_request_when_the_peer_goes) {
  queue_two_writes_and_lose_the_peer();
  run_to_end();
  CHECK_NOTES("write:EPIPE write:EPIPE");
  CHECK_EQ(stream.write_queue_size, 0);
}

TEST(write_to_a_pipe_without_readers_raises_sigpipe) {
  static uv_signal_t watcher;
  int fds[2];
  CHECK_OK(pipe(fds));
  close(fds[0]);
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_OK(uv_pipe_open(&stream, fds[1]));
  start_signal(&watcher, NULL, SIGPIPE);
  CHECK_OK(write_text(&stream, "x"));
  AWAIT_NOTES("write:EPIPE signal:PIPE");

  close_now(&stream);
  close(open_pipe(&stream, SOCK_STREAM, 0));  // A child's stdout is a socket like this one.
  CHECK_EQ(try_text("x"), UV_EPIPE);
  AWAIT_NOTES("signal:PIPE");
}

static void discard_a_mebibyte(void* unused) { discard(peer, 1 << 20); }

TEST(write_in_blocking_mode_returns_once_all_is_sent) {
  static char large[1 << 20];
  uv_thread_t reader;
  open_stream();
  CHECK_OK(uv_stream_set_blocking(STREAM(&stream), 1));
  CHECK(!(fcntl(fd_of(&stream), F_GETFL) & O_NONBLOCK));
  CHECK_OK(uv_thread_create(&reader, discard_a_mebibyte, NULL));
  CHECK_OK(uv_write(&request, STREAM(&stream), &(uv_buf_t){large, sizeof large}, 1, note_write));
  CHECK_EQ(stream.write_queue_size, 0);
  CHECK_OK(uv_thread_join(&reader));
  CHECK_NOTES("");
  CHECK_OK(uv_stream_set_blocking(STREAM(&stream), 0));
  CHECK(fcntl(fd_of(&stream), F_GETFL) & O_NONBLOCK);
  AWAIT_NOTES("write:ok");
}

static void write_to_a_file(const uv_buf_t* buffers, unsigned count) {
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_OK(uv_pipe_open(&stream, open("file", O_WRONLY | O_CREAT, 0600)));
  CHECK_OK(uv_write(&request, STREAM(&stream), buffers, count, note_write));
  AWAIT_NOTES("write:ok");
}

TEST_DIFFERENCE(write_to_a_file_may_end_in_empty_buffers, "aborts") {
  write_to_a_file((uv_buf_t[]){{"text", 4}, {"", 0}, {"", 0}}, 3);
  CHECK_STR(read_file("file"), "text");
}

TEST_DIFFERENCE(write_treats_a_regular_file_as_always_ready,
                "aborts when one call cannot take it all") {
  static uv_buf_t buffers[3000];
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffers[i] = uv_buf_init("x", 1);
  write_to_a_file(buffers, COUNT_OF(buffers));
  CHECK_EQ(strlen(read_file("file")), COUNT_OF(buffers));
}

TEST_DIFFERENCE(write_reports_a_descriptor_closed_behind_the_stream, "aborts") {
  MISUSES("closes a descriptor behind its handle");
  open_stream();
  congest(&stream);
  CHECK_OK(write_text(&stream, "x"));
  close(fd_of(&stream));
  run_to_end();
  CHECK_NOTES("write:EBADF");
}

TEST(shutdown_waits_for_the_backlog_and_leaves_reading_open) {
  open_stream();
  size_t filler = congest(&stream);
  CHECK_OK(write_text(&stream, "last"));
  CHECK_OK(shut_down(&stream));
  CHECK(!uv_is_writable(STREAM(&stream)) && uv_is_readable(STREAM(&stream)));
  run_turns(2);
  CHECK_NOTES("");
  discard(peer, filler);
  AWAIT_NOTES("write:ok shutdown:ok");
  CHECK_STR(get(peer), "last");
  CHECK_STR(get(peer), "");
  start_reading(&stream);
  put(peer, "reply");
  AWAIT_NOTES("read:reply");
}

TEST(shutdown_happens_once_and_ends_writing) {
  static uv_shutdown_t first;
  open_stream();
  CHECK_OK(uv_shutdown(&first, STREAM(&stream), note_shutdown));
  CHECK(first.type == UV_SHUTDOWN && first.handle == STREAM(&stream));
  CHECK_EQ(shut_down(&stream), UV_ENOTCONN);
  CHECK_EQ(write_text(&stream, "x"), UV_EPIPE);
  CHECK_NOTES("");
  AWAIT_NOTES("shutdown:ok");
  CHECK_EQ(shut_down(&stream), UV_ENOTCONN);
  CHECK_EQ(try_text("x"), UV_EPIPE);
}

TEST(shutdown_needs_a_connected_socket) {
  int fds[2];
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_EQ(shut_down(&stream), UV_ENOTCONN);
  CHECK_OK(pipe(fds));
  close_later(fds[0]);
  CHECK_OK(uv_pipe_open(&stream, fds[1]));
  CHECK_OK(shut_down(&stream));
  AWAIT_NOTES("shutdown:ENOTSOCK");
}

TEST(shutdown_completes_after_a_backlog_that_failed) {
  queue_two_writes_and_lose_the_peer();
  CHECK_OK(shut_down(&stream));
  run_to_end();
  CHECK_NOTES("write:EPIPE write:EPIPE shutdown:ok");
}

static void write_and_shut_down(uv_write_t* done, int status) {
  CHECK_OK(write_text(&stream, "b"));
  CHECK_OK(shut_down(&stream));
}

TEST(shutdown_from_a_write_callback_follows_the_bytes_written_there) {
  open_stream();
  CHECK_OK(uv_write(&request, STREAM(&stream), &(uv_buf_t){"a", 1}, 1, write_and_shut_down));
  run_to_end();
  const char* notes = take_notes();
  CHECK(strstr(notes, "write:ok") != NULL && strstr(notes, "shutdown:ok") != NULL);
  CHECK_STR(get(peer), "ab");
  CHECK_STR(get(peer), "");
}
