// Passing handles over IPC pipes.

#include "harness/noting.h"

static uv_pipe_t sender, receiver;
static uv_tcp_t passed, received;

static void open_channel(void) {
  CHECK_OK(uv_pipe_init(loop, &receiver, 1));
  CHECK_OK(uv_pipe_open(&receiver, open_pipe(&sender, SOCK_STREAM, 1)));
}

static void pass(void* handle) {
  CHECK_OK(write_with_handle(&sender, "h", handle));
  AWAIT_NOTES("write:ok read:h");
}

static void take_tcp(void) {
  CHECK_EQ(uv_pipe_pending_type(&receiver), UV_TCP);
  CHECK_OK(uv_tcp_init(loop, &received));
  CHECK_OK(uv_accept(STREAM(&receiver), STREAM(&received)));
}

static int port_of(uv_tcp_t* tcp) {
  struct sockaddr_in address;
  CHECK_OK(uv_tcp_getsockname(tcp, (struct sockaddr*)&address, &(int){sizeof address}));
  return ntohs(address.sin_port);
}

TEST(ipc_passes_a_connection) {
  open_channel();
  start_reading(&receiver);
  CHECK(receiver.ipc && uv_pipe_pending_count(&receiver) == 0);
  CHECK_EQ(uv_pipe_pending_type(&receiver), UV_UNKNOWN_HANDLE);
  int peer = close_later(open_tcp(&passed));
  pass(&passed);
  close_now(&passed);
  CHECK_EQ(uv_pipe_pending_count(&receiver), 1);
  take_tcp();
  CHECK_EQ(uv_pipe_pending_count(&receiver), 0);
  CHECK_EQ(fcntl(fd_of(&received), F_GETFD), FD_CLOEXEC);
  start_reading(&received);
  put(peer, "moved");
  AWAIT_NOTES("read:moved");
}

TEST(ipc_passes_a_listening_socket) {
  open_channel();
  start_reading(&receiver);
  struct sockaddr_in address = listen_on_loopback(&passed, note_connection);
  pass(&passed);
  close_now(&passed);
  take_tcp();
  CHECK_OK(uv_listen(STREAM(&received), 8, note_connection));
  close_later(dial(address));
  AWAIT_NOTES("connection:ok");
}

TEST(ipc_keeps_pending_handles_of_each_type_in_order) {
  static uv_udp_t udp, udp_copy;
  static uv_pipe_t pipe, pipe_copy;
  open_channel();
  start_reading(&receiver);
  CHECK_OK(uv_udp_init_ex(loop, &udp, AF_INET));
  close_later(open_pipe(&pipe, SOCK_STREAM, 0));
  bind_loopback(&passed);
  pass(&udp);
  pass(&pipe);
  for (int i = 0; i < 20; i++) pass(&passed);
  CHECK_EQ(uv_pipe_pending_count(&receiver), 22);

  CHECK_EQ(uv_pipe_pending_type(&receiver), UV_UDP);
  CHECK_OK(uv_udp_init(loop, &udp_copy));
  CHECK_OK(uv_accept(STREAM(&receiver), STREAM(&udp_copy)));
  CHECK_EQ(int_option(fd_of(&udp_copy), SOL_SOCKET, SO_TYPE), SOCK_DGRAM);
  CHECK_EQ(uv_pipe_pending_type(&receiver), UV_NAMED_PIPE);
  CHECK_OK(uv_pipe_init(loop, &pipe_copy, 0));
  CHECK_OK(uv_accept(STREAM(&receiver), STREAM(&pipe_copy)));
  take_tcp();
  CHECK_EQ(uv_pipe_pending_count(&receiver), 19);  // Which the harness's close must not leak
}

TEST(ipc_backlog_sends_each_handle_with_its_own_bytes) {
  static uv_tcp_t other;
  open_channel();
  bind_loopback(&passed);
  bind_loopback(&other);
  size_t filler = congest(&sender);
  CHECK_OK(write_text(&sender, "a"));
  CHECK_OK(write_with_handle(&sender, "B", &passed));
  CHECK_OK(write_text(&sender, "c"));
  CHECK_OK(write_with_handle(&sender, "D", &other));
  CHECK_OK(write_text(&sender, "e"));
  discard(fd_of(&receiver), filler);
  AWAIT_NOTES("write:ok write:ok write:ok write:ok write:ok");

  // A plain read drops the handles that come with the bytes it takes; and one that takes a handle
  // ends where that message does.
  char byte;
  CHECK(read(fd_of(&receiver), &byte, 1) == 1 && byte == 'a');
  start_reading(&receiver);
  AWAIT_NOTES("read:B read:cD read:e");
  take_tcp();
  CHECK_EQ(port_of(&received), port_of(&passed));
  close_now(&received);
  take_tcp();
  CHECK_EQ(port_of(&received), port_of(&other));
}

static size_t bytes;

static void count_bytes(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  CHECK(count >= 0);
  bytes += count;
}

TEST(ipc_sends_a_handle_once_however_the_write_is_split) {
  static char large[2 << 20];
  static uv_write_t request;
  open_channel();
  bind_loopback(&passed);
  CHECK_OK(uv_write2(&request, STREAM(&sender), &(uv_buf_t){large, sizeof large}, 1,
                     STREAM(&passed), NULL));
  CHECK_OK(uv_read_start(STREAM(&receiver), give_buffer, count_bytes));
  RUN_UNTIL(bytes == sizeof large);
  CHECK_EQ(uv_pipe_pending_count(&receiver), 1);
}

static int try_passing(void* stream) {
  return uv_try_write2(stream, &(uv_buf_t){"h", 1}, 1, STREAM(&passed));
}

TEST(ipc_try_write_passes_a_handle) {
  open_channel();
  bind_loopback(&passed);
  CHECK_EQ(try_passing(&sender), 1);
  start_reading(&receiver);
  AWAIT_NOTES("read:h");
  take_tcp();
  CHECK_EQ(port_of(&received), port_of(&passed));
}

TEST(ipc_write_needs_an_ipc_pipe_and_an_open_handle) {
  static uv_pipe_t plain;
  open_channel();
  close_later(open_pipe(&plain, SOCK_STREAM, 0));
  CHECK_OK(uv_tcp_init(loop, &received));
  bind_loopback(&passed);
  CHECK_EQ(write_with_handle(&plain, "h", &passed), UV_EINVAL);
  CHECK_EQ(write_with_handle(&sender, "h", &received), UV_EBADF);
  CHECK_EQ(uv_pipe_pending_count(&plain), 0);
  CHECK(!uv_loop_alive(loop));
}

TEST(ipc_try_write_passes_a_handle_over_any_local_socket) {
  close_later(open_pipe(&sender, SOCK_STREAM, 0));
  close_later(open_tcp(&passed));
  CHECK_EQ(uv_try_write2(STREAM(&sender), &(uv_buf_t){"h", 1}, 1, STREAM(&passed)), 1);
}

TEST_DIFFERENCE(ipc_try_write_cannot_pass_a_handle_over_tcp,
                "sends the bytes and loses the handle") {
  close_later(open_tcp(&passed));
  CHECK_EQ(try_passing(&passed), UV_EINVAL);
}

TEST(ipc_handle_closed_while_queued_fails_only_its_own_write) {
  open_channel();
  bind_loopback(&passed);
  size_t filler = congest(&sender);
  CHECK_OK(write_with_handle(&sender, "h", &passed));
  CHECK_OK(write_text(&sender, "after"));
  close_now(&passed);
  discard(fd_of(&receiver), filler);
  AWAIT_NOTES("write:EBADF write:ok");
  CHECK_STR(get(fd_of(&receiver)), "after");
}

TEST(ipc_gives_every_message_sent_before_a_hang_up) {
  open_channel();
  bind_loopback(&passed);
  for (int i = 0; i < 3; i++) CHECK_EQ(try_passing(&sender), 1);
  close_now(&sender);
  start_reading(&receiver);
  AWAIT_NOTES("read:h read:h read:h read:EOF");
  CHECK_EQ(uv_pipe_pending_count(&receiver), 3);
}

static void greet_connection(uv_stream_t* channel, ssize_t count, const uv_buf_t* buffer) {
  take_tcp();
  CHECK_OK(write_text(&received, "from the worker"));
  uv_close(HANDLE(channel), NULL);
}

ROLE(ipc_worker) {
  loop = uv_default_loop();
  CHECK_OK(uv_pipe_init(loop, &receiver, 1));
  CHECK_OK(uv_pipe_open(&receiver, 3));
  CHECK_OK(uv_read_start(STREAM(&receiver), give_buffer, greet_connection));
  return uv_run(loop, UV_RUN_DEFAULT);
}

TEST(ipc_passes_a_connection_to_a_child) {
  static uv_process_t worker;
  char** args = role_command("ipc_worker", NULL);
  uv_stdio_container_t stdio[4] = {
      [2] = {UV_INHERIT_FD, {.fd = STDERR_FILENO}},
      [3] = {UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE, {STREAM(&sender)}}};
  uv_process_options_t options = {
      .exit_cb = note_exit, .file = args[0], .args = args, .stdio_count = 4, .stdio = stdio};
  CHECK_OK(uv_pipe_init(loop, &sender, 1));
  CHECK_OK(uv_spawn(loop, &worker, &options));
  int peer = close_later(open_tcp(&passed));
  CHECK_OK(write_with_handle(&sender, "h", &passed));
  AWAIT_NOTES("write:ok exit:0");
  CHECK_STR(get(peer), "from the worker");
}
