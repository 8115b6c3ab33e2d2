// Reading from a stream.

#include "harness/noting.h"

static uv_pipe_t stream;
static int peer;

static void open_stream(void) { peer = close_later(open_pipe(&stream, SOCK_STREAM, 0)); }

TEST(read_delivers_data_in_the_very_next_iteration) {
  open_stream();
  put(peer, "early");
  start_reading(&stream);
  CHECK(uv_is_active(HANDLE(&stream)));
  CHECK_NOTES("");
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("read:early");
  put(peer, "late");
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("read:late");
}

static void check_data_then_end(void* reader, int writer) {
  start_reading(reader);
  put(writer, "last");
  close(writer);
  run_to_end();
  CHECK_NOTES("read:last read:EOF");
  CHECK(!uv_is_active(reader));
  check_loop_does_not_spin();
  CHECK_NOTES("");
}

TEST(read_gives_data_before_the_end_of_a_socket) {
  check_data_then_end(&stream, open_pipe(&stream, SOCK_STREAM, 0));
}

TEST(read_gives_data_before_the_end_of_a_connection) {
  static uv_tcp_t tcp;
  check_data_then_end(&tcp, open_tcp(&tcp));
}

TEST(read_gives_data_before_the_end_of_a_pipe) {
  int fds[2];
  CHECK_OK(pipe(fds));
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_OK(uv_pipe_open(&stream, fds[0]));
  check_data_then_end(&stream, fds[1]);
}

TEST(read_gives_every_message_before_the_end) {
  peer = open_pipe(&stream, SOCK_SEQPACKET, 0);
  put(peer, "one");
  put(peer, "two");
  close(peer);
  start_reading(&stream);
  AWAIT_NOTES("read:one read:two read:EOF");
}

TEST(read_end_leaves_the_stream_writable) {
  open_stream();
  start_reading(&stream);
  CHECK_OK(shutdown(peer, SHUT_WR));
  AWAIT_NOTES("read:EOF");
  CHECK(uv_is_writable(STREAM(&stream)));
  CHECK_OK(write_text(&stream, "reply"));
  CHECK_STR(get(peer), "reply");
  start_reading(&stream);
  AWAIT_NOTES("write:ok read:EOF");
}

TEST(read_stop_leaves_data_with_the_kernel) {
  open_stream();
  CHECK_OK(uv_read_stop(STREAM(&stream)));
  start_reading(&stream);
  run_turns(1);
  CHECK_OK(uv_read_stop(STREAM(&stream)));
  CHECK(!uv_loop_alive(loop));
  put(peer, "held");
  check_loop_does_not_spin();
  CHECK_NOTES("");
  start_reading(&stream);
  AWAIT_NOTES("read:held");
}

TEST(read_stopped_stream_ignores_a_hang_up) {
  peer = open_pipe(&stream, SOCK_STREAM, 0);
  start_reading(&stream);
  run_turns(1);
  CHECK_OK(uv_read_stop(STREAM(&stream)));
  close(peer);
  check_loop_does_not_spin();
  CHECK_NOTES("");
}

TEST(read_start_checks_its_arguments_and_the_state) {
  static uv_pipe_t unopened;
  CHECK_OK(uv_pipe_init(loop, &unopened, 0));
  CHECK(!uv_is_readable(STREAM(&unopened)) && !uv_is_writable(STREAM(&unopened)));
  CHECK_EQ(uv_read_start(STREAM(&unopened), give_buffer, note_read), UV_ENOTCONN);
  open_stream();
  CHECK_EQ(uv_read_start(NULL, give_buffer, note_read), UV_EINVAL);
  CHECK_EQ(uv_read_start(STREAM(&stream), NULL, note_read), UV_EINVAL);
  CHECK_EQ(uv_read_start(STREAM(&stream), give_buffer, NULL), UV_EINVAL);
  start_reading(&stream);
  CHECK_EQ(uv_read_start(STREAM(&stream), give_buffer, note_read), UV_EALREADY);
  uv_close(HANDLE(&stream), NULL);
  CHECK_EQ(uv_read_start(STREAM(&stream), give_buffer, note_read), UV_EINVAL);
}

static char small[4];
static unsigned small_size = sizeof small;

static void give_small_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  CHECK_EQ(suggested, 65536);
  note("alloc");
  *buffer = uv_buf_init(small, small_size);
}

static void note_count(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  CHECK(buffer->base == small && buffer->len == small_size);
  note("%s", count == 0 ? "0" : status_name(count));
}

TEST(read_answers_each_allocation_at_once_with_the_same_buffer) {
  open_stream();
  CHECK_OK(uv_read_start(STREAM(&stream), give_small_buffer, note_count));
  put(peer, "12345678");
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("alloc 4 alloc 4 alloc 0");
  put(peer, "123456");
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("alloc 4 alloc 2");
}

TEST(read_without_a_buffer_reports_it_and_loses_nothing) {
  open_stream();
  CHECK_OK(uv_read_start(STREAM(&stream), give_small_buffer, note_count));
  put(peer, "123");
  small_size = 0;
  AWAIT_NOTES("alloc ENOBUFS");
  small_size = sizeof small;
  AWAIT_NOTES("alloc 3");
}

static void take_one_and_stop(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  note_read(from, count, buffer);
  CHECK_OK(uv_read_stop(from));
}

// CTest takes job-server tokens like this.
TEST(read_never_reads_ahead) {
  open_stream();
  small_size = 1;
  CHECK_OK(uv_read_start(STREAM(&stream), give_small_buffer, take_one_and_stop));
  put(peer, "abc");
  run_to_end();
  CHECK_NOTES("alloc read:a");
  CHECK_STR(get(fd_of(&stream)), "bc");
}

static int reads;

static void feed_more(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  take_notes();
  reads++;
  put(peer, "more");
}

TEST(read_from_an_endless_source_lets_the_loop_go_on) {
  open_stream();
  CHECK_OK(uv_read_start(STREAM(&stream), give_small_buffer, feed_more));
  put(peer, "more");
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK(reads > 0 && reads <= 32);
}

static uv_pipe_t* pair[2];

static void close_both(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  note_read(from, count, buffer);
  for (int i = 0; i < 2; i++) uv_close(HANDLE(pair[i]), free_handle);
}

TEST(read_callback_may_close_its_own_stream_and_one_of_the_same_batch) {
  for (int i = 0; i < 2; i++) {
    peer = open_pipe(pair[i] = NEW(uv_pipe_t), SOCK_STREAM, 0);
    CHECK_OK(uv_read_start(STREAM(pair[i]), give_small_buffer, close_both));
    put(peer, "full and more");
    close(peer);
  }
  run_to_end();
  CHECK_NOTES("alloc read:full");
}

static void stop_while_allocating(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  give_buffer(handle, suggested, buffer);
  CHECK_OK(uv_read_stop(STREAM(handle)));
  note("stopped");
}

// The read may still be delivered or be left with the kernel; this makes the two alike.
static void put_back(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  if (count > 0) put(peer, "kept");
}

TEST_DIFFERENCE(read_stop_inside_the_allocation_callback_loses_nothing,
                "calls a NULL read callback") {
  open_stream();
  CHECK_OK(uv_read_start(STREAM(&stream), stop_while_allocating, put_back));
  put(peer, "kept");
  AWAIT_NOTES("stopped");
  start_reading(&stream);
  AWAIT_NOTES("read:kept");
}

// uvloop learns this way that the reader of its write-only pipe has gone.
TEST(read_on_a_write_only_pipe_marked_readable_reports_the_readers_end) {
  int fds[2];
  CHECK_OK(pipe(fds));
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  stream.flags |= 0x4000;
  CHECK_OK(uv_pipe_open(&stream, fds[1]));
  start_reading(&stream);
  run_turns(1);
  CHECK_NOTES("");
  close(fds[0]);
  run_to_end();
  CHECK_NOTES("read:EBADF");
}

TEST_DIFFERENCE(read_reports_a_descriptor_closed_behind_the_stream, "aborts") {
  MISUSES("closes a descriptor behind its handle");
  open_stream();
  start_reading(&stream);
  close(fd_of(&stream));
  run_to_end();
  CHECK_NOTES("read:EBADF");
}

static void read_path(const char* path) {
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_OK(uv_pipe_open(&stream, open(path, O_RDONLY)));
  start_reading(&stream);
  run_to_end();
}

TEST_DIFFERENCE(read_treats_a_regular_file_as_always_ready, "aborts") {
  write_file("file", "contents");
  read_path("file");
  CHECK_NOTES("read:contents read:EOF");
}

TEST_DIFFERENCE(read_from_dev_null_ends_at_once, "aborts") {
  read_path("/dev/null");
  CHECK_NOTES("read:EOF");
}

TEST_DIFFERENCE(read_from_a_directory_is_an_error, "aborts") {
  read_path(".");
  CHECK_NOTES("read:EISDIR");
}
