// TCP, pipes and terminals.

#include <pty.h>

#include "scenario.h"

enum { PERIOD = 26, MUCH = 100 * 1000, MOST_PIECES = 8, MOST_REQUESTS = 16 };

static char* pattern_at(size_t offset) {
  static char pattern[MUCH + PERIOD];
  if (pattern[0] == 0)
    for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = (char)('a' + i % PERIOD);
  return pattern + offset % PERIOD;
}

static void lend(uv_handle_t* handle, size_t suggested, uv_buf_t* buf) {
  static char room[MUCH];
  *buf = uv_buf_init(room, sizeof room);
}

static void on_read(uv_stream_t* stream, ssize_t count, const uv_buf_t* buf) {
  struct flow* flow = (struct flow*)stream;
  if (count == UV_EOF) {
    flow->has_ended = true;
  } else if (!is_good(count)) {
    uv_close(HANDLE(stream), NULL);  // Or the writer would wait for ever
  } else if (!has_failed()) {
    CHECK(memcmp(buf->base, pattern_at(flow->received), count) == 0);
    flow->received += count;
  }
}

static void on_written(uv_write_t* request, int status) { count_answer(request), is_good(status); }
static void on_shut(uv_shutdown_t* request, int status) { count_answer(request), is_good(status); }
static void on_connect(uv_connect_t* request, int status) {
  count_answer(request), is_good(status);
}

static union uv_any_req* new_request(void) {
  static union uv_any_req requests[MOST_REQUESTS];
  static int used;
  CHECK(used < MOST_REQUESTS);
  return &requests[used++];
}

void receive_bytes(struct flow* flow) { TRY(uv_read_start(&flow->stream, lend, on_read)); }

void send_bytes(struct flow* flow, size_t count, int pieces, void* passenger) {
  uv_buf_t bufs[MOST_PIECES];
  for (int i = 0; i < pieces; i++) {
    bufs[i] = uv_buf_init(pattern_at(flow->sent), count / pieces);
    flow->sent += bufs[i].len;
  }
  uv_write_t* write = &new_request()->write;
  SUBMIT(write, uv_write2(write, &flow->stream, bufs, pieces, passenger, on_written));
}

void try_sending(struct flow* flow, size_t count) {
  uv_buf_t buf = uv_buf_init(pattern_at(flow->sent), count);
  flow->sent += TRY(uv_try_write(&flow->stream, &buf, 1));
}

void send_end(struct flow* flow) {
  uv_shutdown_t* shutdown = &new_request()->shutdown;
  SUBMIT(shutdown, uv_shutdown(shutdown, &flow->stream, on_shut));
}

void await_end(struct flow* reader, const struct flow* writer) {
  AWAIT(reader->has_ended && unanswered() == 0);
  CHECK_EQ(reader->received, writer->sent);
}

static struct flow server, client, accepted;
static uv_connect_t connecting;
static int connections;

static void on_connection(uv_stream_t* listener, int status) { connections += is_good(status); }

static void accept_client(void) {
  // A server that is out of descriptors turns the client away.
  AWAIT((connections == 1 || client.has_ended) && unanswered() == 0);
  TRY_ONCE(uv_accept(&server.stream, &accepted.stream));
  receive_bytes(&accepted);
}

// More than the socket holds, with small writes queued behind it, and then an answer.
static void converse(void) {
  TRY(uv_send_buffer_size(HANDLE(&client), &(int){MUCH / 4}));
  try_sending(&client, 5);
  send_bytes(&client, MUCH, MOST_PIECES, NULL);
  send_bytes(&client, 10, 1, NULL);
  send_bytes(&client, 10, 2, NULL);
  send_end(&client);
  await_end(&accepted, &client);
  send_bytes(&accepted, 10, 1, NULL);
  send_end(&accepted);
  await_end(&client, &accepted);
}

static void connect_over_tcp(void) {
  struct sockaddr_in address = loopback(0);
  struct sockaddr* name = (struct sockaddr*)&address;
  TRY(uv_tcp_init_ex(loop, &server.tcp, AF_INET));
  TRY(uv_tcp_bind(&server.tcp, name, 0));
  TRY_ONCE(uv_tcp_getsockname(&server.tcp, name, &(int){sizeof address}));  // Tells of EADDRINUSE
  TRY(uv_listen(&server.stream, 1, on_connection));
  TRY(uv_tcp_init(loop, &client.tcp));
  TRY(uv_tcp_nodelay(&client.tcp, 1));
  TRY(uv_tcp_init(loop, &accepted.tcp));
  TRY(uv_tcp_keepalive(&accepted.tcp, 1, 60));
  SUBMIT(&connecting, uv_tcp_connect(&connecting, &client.tcp, name, on_connect));
}

SCENARIO(tcp) {
  struct sockaddr_storage peer;
  connect_over_tcp();
  receive_bytes(&client);
  accept_client();
  TRY(uv_tcp_getpeername(&client.tcp, (struct sockaddr*)&peer, &(int){sizeof peer}));
  converse();
  TRY(uv_tcp_close_reset(&accepted.tcp, NULL));
}

SCENARIO(tcp_early_write) {
  connect_over_tcp();
  send_bytes(&client, 10, 1, NULL);
  send_end(&client);
}

SCENARIO(tcp_early_shutdown) {
  if (on_reference) SKIP("libuv never calls back");
  connect_over_tcp();
  send_end(&client);
}

SCENARIO(tcp_opened) {
  int fds[2];
  tcp_socket_pair(fds);
  INSIST(uv_tcp_init(loop, &client.tcp));
  INSIST(uv_tcp_init(loop, &accepted.tcp));
  INSIST(uv_tcp_open(&client.tcp, fds[0]));
  INSIST(uv_tcp_open(&accepted.tcp, fds[1]));
  receive_bytes(&accepted);
  send_bytes(&client, 10, 1, NULL);
  AWAIT(accepted.received == client.sent && unanswered() == 0);
  TRY(uv_stream_set_blocking(&client.stream, 1));
  send_bytes(&client, 10, 2, NULL);
  AWAIT(accepted.received == client.sent && unanswered() == 0);
  TRY(uv_read_stop(&accepted.stream));
  TRY(uv_tcp_keepalive_ex(&client.tcp, 1, 60, 10, 3));
  TRY(uv_recv_buffer_size(HANDLE(&client), &(int){0}));
}

SCENARIO(pipe_abstract) {
  char name[32], found[32];
  size_t length = snprintf(name, sizeof name, "%cuv-sweep-%d", 0, getpid());
  TRY(uv_pipe_init(loop, &server.pipe, 0));
  TRY(uv_pipe_init(loop, &client.pipe, 0));
  TRY(uv_pipe_bind2(&server.pipe, name, length, UV_PIPE_NO_TRUNCATE));
  TRY(uv_listen(&server.stream, 1, on_connection));
  SUBMIT(&connecting, uv_pipe_connect2(&connecting, &client.pipe, name, length, 0, on_connect));
  AWAIT(unanswered() == 0);
  TRY(uv_pipe_getsockname(&server.pipe, found, &(size_t){sizeof found}));
  CHECK(memcmp(found, name, length) == 0);
}

SCENARIO(pipe_server) {
  char name[16];
  signal(SIGPIPE, SIG_IGN);
  TRY(uv_pipe_init(loop, &server.pipe, 0));
  TRY(uv_pipe_init(loop, &client.pipe, 0));
  TRY(uv_pipe_init(loop, &accepted.pipe, 0));
  TRY(uv_pipe_bind(&server.pipe, "socket"));
  TRY(uv_pipe_chmod(&server.pipe, UV_READABLE | UV_WRITABLE));
  TRY(uv_listen(&server.stream, 1, on_connection));
  SUBMIT(&connecting, uv_pipe_connect2(&connecting, &client.pipe, "socket", 6, 0, on_connect));
  AWAIT(unanswered() == 0);
  receive_bytes(&client);
  accept_client();
  TRY(uv_pipe_getpeername(&client.pipe, name, &(size_t){sizeof name}));
  CHECK_STR(name, "socket");
  converse();
}

// Joins `client` to `accepted`. Nothing is abandoned while a descriptor has no owner.
static void open_pipes(const int fds[2], int ipc) {
  signal(SIGPIPE, SIG_IGN);
  INSIST(uv_pipe_init(loop, &accepted.pipe, ipc));
  INSIST(uv_pipe_init(loop, &client.pipe, ipc));
  INSIST(uv_pipe_open(&accepted.pipe, fds[0]));
  INSIST(uv_pipe_open(&client.pipe, fds[1]));
  receive_bytes(&accepted);
}

SCENARIO(pipe_one_way) {
  int fds[2];
  TRY(uv_pipe(fds, UV_NONBLOCK_PIPE, 0));
  open_pipes(fds, 0);
  TRY(uv_stream_set_blocking(&client.stream, 0));
  send_bytes(&client, MUCH, 1, NULL);
  send_bytes(&client, 10, 2, NULL);
  AWAIT(unanswered() == 0);
  uv_close(HANDLE(&client), NULL);
  await_end(&accepted, &client);
}

SCENARIO(pipe_ipc) {
  static uv_tcp_t tcp, passed_tcp;
  static uv_udp_t udp, passed_udp;
  int fds[2];
  TRY(uv_socketpair(SOCK_STREAM, 0, fds, UV_NONBLOCK_PIPE, 0));
  open_pipes(fds, 1);
  TRY(uv_tcp_init_ex(loop, &tcp, AF_INET));
  TRY(uv_udp_init_ex(loop, &udp, AF_INET));
  send_bytes(&client, 10, 1, &tcp);
  send_bytes(&client, 10, 2, &udp);
  send_end(&client);
  await_end(&accepted, &client);
  CHECK_EQ(uv_pipe_pending_count(&accepted.pipe), 2);
  TRY(uv_pipe_pending_type(&accepted.pipe) == UV_TCP ? 0 : UV_UNKNOWN);
  TRY(uv_tcp_init(loop, &passed_tcp));
  TRY(uv_udp_init(loop, &passed_udp));
  TRY_ONCE(uv_accept(&accepted.stream, STREAM(&passed_tcp)));
  TRY_ONCE(uv_accept(&accepted.stream, STREAM(&passed_udp)));
}

SCENARIO(tty) {
  int master, slave, width, height;
  uv_os_fd_t used;
  CHECK_OK(openpty(&master, &slave, NULL, NULL, NULL));
  INSIST(uv_tty_init(loop, &client.tty, master, 0));
  INSIST(uv_tty_init(loop, &accepted.tty, slave, 0));
  CHECK_OK(uv_fileno(HANDLE(&accepted), &used));
  if (used != slave) close_later(slave);
  TRY(uv_tty_set_mode(&accepted.tty, UV_TTY_MODE_RAW));
  TRY(uv_tty_set_mode(&accepted.tty, UV_TTY_MODE_RAW));  // Again, as after a suspension
  TRY(uv_tty_get_winsize(&accepted.tty, &width, &height));
  receive_bytes(&accepted);
  send_bytes(&client, 10, 2, NULL);
  AWAIT(accepted.received == client.sent);
  TRY(uv_tty_reset_mode());
}

static int expect_type(int fd, uv_handle_type type) {
  return uv_guess_handle(fd) == type ? 0 : UV_UNKNOWN;
}

SCENARIO(guessing_types) {
  int ends[2], master, slave;
  int file = close_later(open("file", O_RDWR | O_CREAT, 0644));
  int tcp = close_later(socket(AF_INET, SOCK_STREAM, 0));
  int udp = close_later(socket(AF_INET, SOCK_DGRAM, 0));
  int local = close_later(socket(AF_UNIX, SOCK_STREAM, 0));
  CHECK_OK(pipe(ends));
  CHECK_OK(openpty(&master, &slave, NULL, NULL, NULL));
  close_later(ends[0]), close_later(ends[1]), close_later(master), close_later(slave);
  TRY(expect_type(slave, UV_TTY));
  TRY(expect_type(file, UV_FILE));
  TRY(expect_type(ends[0], UV_NAMED_PIPE));
  TRY(expect_type(local, UV_NAMED_PIPE));
  TRY(expect_type(tcp, UV_TCP));
  TRY(expect_type(udp, UV_UDP));
}
