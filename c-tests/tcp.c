// TCP: sockets, options, listening and connecting.

#include <netinet/tcp.h>
#include <poll.h>

#include "harness/noting.h"

static uv_tcp_t server, client, accepted;

static int bind_to(uv_tcp_t* tcp, struct sockaddr_in address, unsigned flags) {
  return uv_tcp_bind(tcp, (struct sockaddr*)&address, flags);
}

static int tcp_option(uv_tcp_t* tcp, int name) { return int_option(fd_of(tcp), IPPROTO_TCP, name); }

static void accept_one(void) {
  CHECK_OK(uv_tcp_init(loop, &accepted));
  CHECK_OK(uv_accept(STREAM(&server), STREAM(&accepted)));
}

// The address of a plain listening socket, which `*listener` receives.
static struct sockaddr_in plain_listener(int* listener) {
  struct sockaddr_in address = bind_loopback(&server);
  *listener = close_later(dup(fd_of(&server)));
  close_now(&server);
  CHECK_OK(fcntl(*listener, F_SETFL, 0));
  CHECK_OK(listen(*listener, 8));
  return address;
}

static int start_connecting(void) {
  int listener;
  struct sockaddr_in address = plain_listener(&listener);
  if (client.loop == NULL) CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(connect_to(&client, address));
  return close_later(accept(listener, NULL, NULL));
}

// Bound, so that no other test is given the port, but not listening.
static struct sockaddr_in refusing_address(void) { return bind_loopback(&server); }

TEST(tcp_connects_accepts_and_carries_data_both_ways) {
  static uv_connect_t request;
  struct sockaddr_in address = listen_on_loopback(&server, note_connection);
  CHECK(uv_is_active(HANDLE(&server)));
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(uv_tcp_connect(&request, &client, (struct sockaddr*)&address, NULL));
  CHECK(request.type == UV_CONNECT && request.handle == STREAM(&client));
  AWAIT_NOTES("connection:ok");
  accept_one();
  CHECK(fcntl(fd_of(&accepted), F_GETFL) & O_NONBLOCK);
  CHECK(fcntl(fd_of(&accepted), F_GETFD) == FD_CLOEXEC &&
        fcntl(fd_of(&client), F_GETFD) == FD_CLOEXEC);
  start_reading(&client);
  start_reading(&accepted);
  CHECK_OK(write_text(&client, "ping"));
  AWAIT_NOTES("write:ok read:ping");
  CHECK_OK(write_text(&accepted, "pong"));
  AWAIT_NOTES("write:ok read:pong");
  uv_close(HANDLE(&client), NULL);
  AWAIT_NOTES("read:EOF");
}

TEST(tcp_names_both_ends) {
  struct sockaddr_storage name;
  struct sockaddr_in expected;
  int size = sizeof name;
  int peer = close_later(open_tcp(&client));
  CHECK_OK(getpeername(peer, (struct sockaddr*)&expected, &(socklen_t){sizeof expected}));
  CHECK_OK(uv_tcp_getsockname(&client, (struct sockaddr*)&name, &size));
  CHECK(size == sizeof expected && memcmp(&name, &expected, size) == 0);
  CHECK_OK(getsockname(peer, (struct sockaddr*)&expected, &(socklen_t){sizeof expected}));
  CHECK_OK(uv_tcp_getpeername(&client, (struct sockaddr*)&name, &size));
  CHECK(size == sizeof expected && memcmp(&name, &expected, size) == 0);

  CHECK_OK(uv_tcp_init(loop, &server));
  CHECK_EQ(uv_tcp_getsockname(&server, (struct sockaddr*)&name, &size), UV_EBADF);
  CHECK_OK(bind_to(&server, loopback(0), 0));
  CHECK_EQ(uv_tcp_getpeername(&server, (struct sockaddr*)&name, &size), UV_ENOTCONN);
}

TEST(tcp_init_ex_makes_the_socket_early) {
  CHECK_EQ(uv_tcp_init_ex(loop, &client, AF_UNIX), UV_EINVAL);
  CHECK_EQ(uv_tcp_init_ex(loop, &client, 0x100 | AF_INET), UV_EINVAL);
  CHECK_OK(uv_tcp_init_ex(loop, &client, AF_UNSPEC));
  CHECK_EQ(client.io_watcher.fd, -1);
  CHECK_OK(uv_tcp_init_ex(loop, &server, AF_INET));
  CHECK_EQ(int_option(fd_of(&server), SOL_SOCKET, SO_DOMAIN), AF_INET);
  struct sockaddr_in6 other_family = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
  CHECK(uv_tcp_bind(&server, (struct sockaddr*)&other_family, 0) < 0);
}

TEST(tcp_over_ipv6) {
  struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
  static uv_connect_t request;
  CHECK_OK(uv_tcp_init(loop, &server));
  int status = uv_tcp_bind(&server, (struct sockaddr*)&address, UV_TCP_IPV6ONLY);
  if (status == UV_EAFNOSUPPORT || status == UV_EADDRNOTAVAIL) SKIP("this machine has no ::1");
  CHECK_OK(status);
  CHECK_EQ(int_option(fd_of(&server), IPPROTO_IPV6, IPV6_V6ONLY), 1);
  CHECK_OK(uv_tcp_getsockname(&server, (struct sockaddr*)&address, &(int){sizeof address}));
  CHECK_OK(listen(fd_of(&server), 1));
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(uv_tcp_connect(&request, &client, (struct sockaddr*)&address, note_connect));
  AWAIT_NOTES("connect:ok");
}

TEST(tcp_bind_and_connect_check_their_arguments) {
  static uv_connect_t request;
  struct sockaddr unknown = {.sa_family = AF_UNIX};
  CHECK_OK(uv_tcp_init(loop, &server));
  CHECK_EQ(uv_tcp_bind(&server, &unknown, 0), UV_EINVAL);
  CHECK_EQ(uv_tcp_connect(&request, &server, &unknown, note_connect), UV_EINVAL);
  CHECK_EQ(bind_to(&server, loopback(0), UV_TCP_IPV6ONLY), UV_EINVAL);
  CHECK_OK(bind_to(&server, loopback(0), 0));
  CHECK_EQ(int_option(fd_of(&server), SOL_SOCKET, SO_REUSEADDR), 1);
  CHECK_EQ(bind_to(&server, loopback(0), 0), UV_EINVAL);
  CHECK(!uv_loop_alive(loop));
}

TEST(tcp_address_in_use_is_reported_late) {
  struct sockaddr_in address = listen_on_loopback(&server, note_connection), name;
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(bind_to(&client, address, 0));
  CHECK_EQ(uv_tcp_getsockname(&client, (struct sockaddr*)&name, &(int){sizeof name}),
           UV_EADDRINUSE);
  CHECK_EQ(uv_listen(STREAM(&client), 1, note_connection), UV_EADDRINUSE);
  CHECK_OK(connect_to(&client, address));
  AWAIT_NOTES("connect:EADDRINUSE");
}

TEST(tcp_reuseport_lets_two_servers_share_a_port) {
  struct sockaddr_in address = loopback(0);
  uv_tcp_t* servers[] = {&server, &client};
  for (int i = 0; i < 2; i++) {
    CHECK_OK(uv_tcp_init(loop, servers[i]));
    CHECK_OK(bind_to(servers[i], address, UV_TCP_REUSEPORT));
    CHECK_OK(uv_listen(STREAM(servers[i]), 1, note_connection));
    CHECK_OK(uv_tcp_getsockname(servers[i], (struct sockaddr*)&address, &(int){sizeof address}));
  }
  close_later(dial(address));
  AWAIT_NOTES("connection:ok");
}

TEST(tcp_closing_handle_gets_no_new_socket) {
  CHECK_OK(uv_tcp_init(loop, &server));
  uv_close(HANDLE(&server), NULL);
  CHECK_EQ(bind_to(&server, loopback(0), 0), UV_EINVAL);
  CHECK_EQ(uv_listen(STREAM(&server), 1, note_connection), UV_EINVAL);
}

TEST_DIFFERENCE(tcp_closing_handle_cannot_connect_open_or_accept,
                "gives it a socket, which leaks") {
  struct sockaddr_in address = listen_on_loopback(&server, note_connection);
  int fd = close_later(dial(address));
  AWAIT_NOTES("connection:ok");
  CHECK_OK(uv_tcp_init(loop, &client));
  uv_close(HANDLE(&client), NULL);
  CHECK_EQ(uv_tcp_open(&client, fd), UV_EINVAL);
  CHECK_EQ(connect_to(&client, address), UV_EINVAL);
  CHECK_EQ(uv_accept(STREAM(&server), STREAM(&client)), UV_EINVAL);
}

TEST(tcp_open_refuses_bad_busy_and_watched_descriptors) {
  int peer = close_later(open_tcp(&client));
  CHECK(fcntl(fd_of(&client), F_GETFL) & O_NONBLOCK);
  CHECK_EQ(uv_tcp_open(&client, peer), UV_EBUSY);
  start_reading(&client);
  CHECK_OK(uv_tcp_init(loop, &server));
  CHECK_EQ(uv_tcp_open(&server, fd_of(&client)), UV_EEXIST);
  CHECK_EQ(uv_tcp_open(&server, 999), UV_EBADF);
}

TEST(tcp_options_reach_the_socket) {
  close_later(open_tcp(&client));
  for (int on = 1; on >= 0; on--) {
    CHECK_OK(uv_tcp_nodelay(&client, on));
    CHECK_EQ(tcp_option(&client, TCP_NODELAY), on);
    CHECK_OK(uv_tcp_keepalive(&client, on, 42));
    CHECK_EQ(int_option(fd_of(&client), SOL_SOCKET, SO_KEEPALIVE), on);
    CHECK_OK(uv_tcp_simultaneous_accepts(&client, on));
  }
  CHECK_EQ(tcp_option(&client, TCP_KEEPIDLE), 42);
  CHECK_EQ(tcp_option(&client, TCP_KEEPINTVL), 1);
  CHECK_EQ(tcp_option(&client, TCP_KEEPCNT), 10);
  CHECK_OK(uv_tcp_keepalive_ex(&client, 1, 7, 8, 9));
  CHECK_EQ(tcp_option(&client, TCP_KEEPIDLE), 7);
  CHECK_EQ(tcp_option(&client, TCP_KEEPINTVL), 8);
  CHECK_EQ(tcp_option(&client, TCP_KEEPCNT), 9);
  CHECK_EQ(uv_tcp_keepalive(&client, 1, 0), UV_EINVAL);
  CHECK_EQ(uv_tcp_keepalive_ex(&client, 1, 7, 0, 9), UV_EINVAL);
  CHECK_EQ(uv_tcp_keepalive_ex(&client, 1, 7, 8, 0), UV_EINVAL);
}

TEST(tcp_nodelay_is_kept_for_a_later_socket) {
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(uv_tcp_nodelay(&client, 1));
  start_connecting();
  CHECK_EQ(tcp_option(&client, TCP_NODELAY), 1);
}

TEST_DIFFERENCE(tcp_keepalive_times_are_kept_for_a_later_socket, "uses a delay of 60 seconds") {
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(uv_tcp_keepalive_ex(&client, 1, 17, 5, 3));
  start_connecting();
  CHECK_EQ(tcp_option(&client, TCP_KEEPIDLE), 17);
  CHECK_EQ(tcp_option(&client, TCP_KEEPINTVL), 5);
  CHECK_EQ(tcp_option(&client, TCP_KEEPCNT), 3);
}

TEST(tcp_accept_may_be_put_off) {
  struct sockaddr_in address = listen_on_loopback(&server, note_connection);
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_EQ(uv_accept(STREAM(&server), STREAM(&client)), UV_EAGAIN);
  put(close_later(dial(address)), "first");
  close_later(dial(address));
  check_loop_does_not_spin();
  CHECK_NOTES("connection:ok");
  accept_one();
  AWAIT_NOTES("connection:ok");  // The harness's close must not leak this one.
  start_reading(&accepted);
  AWAIT_NOTES("read:first");
}

TEST_DIFFERENCE(tcp_server_goes_on_after_a_failed_accept, "never announces another connection") {
  struct sockaddr_in address = listen_on_loopback(&server, note_connection);
  close_later(dial(address));
  AWAIT_NOTES("connection:ok");
  CHECK_OK(uv_tcp_init_ex(loop, &client, AF_INET));
  CHECK_EQ(uv_accept(STREAM(&server), STREAM(&client)), UV_EBUSY);
  close_later(dial(address));
  AWAIT_NOTES("connection:ok");
}

static void close_server(uv_stream_t* listener, int status) {
  note_connection(listener, status);
  uv_close(HANDLE(listener), free_handle);
}

TEST(tcp_server_may_close_in_its_callback) {
  struct sockaddr_in address = listen_on_loopback(NEW(uv_tcp_t), close_server);
  int first = close_later(dial(address));
  close_later(dial(address));
  run_to_end();
  CHECK_NOTES("connection:ok");
  CHECK_STR(get(first), "");
}

TEST(tcp_server_sheds_a_flood_past_the_descriptor_limit) {
  struct sockaddr_in address = listen_on_loopback(&server, note_connection);
  struct pollfd flood[20];
  for (size_t i = 0; i < COUNT_OF(flood); i++)
    flood[i] = (struct pollfd){close_later(dial(address)), POLLIN, 0};
  exhaust_descriptors(0);
  while (poll(flood, COUNT_OF(flood), 0) < (int)COUNT_OF(flood)) uv_run(loop, UV_RUN_NOWAIT);
  check_loop_does_not_spin();
  restore_descriptors();
  CHECK_NOTES("");
  close_later(dial(address));
  AWAIT_NOTES("connection:ok");
}

TEST(tcp_refusal_comes_from_the_loop_and_cancels_the_writes) {
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(connect_to(&client, refusing_address()));
  CHECK_OK(write_text(&client, "x"));
  CHECK_NOTES("");
  run_to_end();
  CHECK_NOTES("connect:ECONNREFUSED write:ECANCELED");
  CHECK_EQ(client.write_queue_size, 0);
  check_loop_does_not_spin();
}

TEST(tcp_writes_wait_for_the_connection) {
  int peer = start_connecting();
  CHECK_EQ(connect_to(&client, loopback(0)), UV_EALREADY);
  CHECK_EQ(uv_try_write(STREAM(&client), &(uv_buf_t){"x", 1}, 1), UV_EAGAIN);
  CHECK_OK(write_text(&client, "early"));
  CHECK_EQ(client.write_queue_size, 5);
  CHECK_OK(shut_down(&client));
  AWAIT_NOTES("connect:ok write:ok shutdown:ok");
  CHECK_STR(get(peer), "early");
}

TEST(tcp_close_while_connecting_cancels_every_request) {
  start_connecting();
  CHECK_OK(write_text(&client, "x"));
  CHECK_OK(shut_down(&client));
  uv_close(HANDLE(&client), note_close);
  AWAIT_NOTES("connect:ECANCELED write:ECANCELED shutdown:ECANCELED closed:tcp");
}

TEST_DIFFERENCE(tcp_shutdown_while_connecting_completes, "never calls back") {
  int peer = start_connecting();
  CHECK_OK(shut_down(&client));
  AWAIT_NOTES("connect:ok shutdown:ok");
  CHECK_STR(get(peer), "");
}

TEST_DIFFERENCE(tcp_shutdown_while_connecting_fails_with_the_connection, "never calls back") {
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(connect_to(&client, refusing_address()));
  CHECK_OK(shut_down(&client));
  run_to_end();
  const char* notes = take_notes();
  CHECK(strstr(notes, "connect:ECONNREFUSED shutdown:E") == notes);
}

TEST(tcp_close_reset_resets_the_peer) {
  CHECK_OK(uv_tcp_init(loop, &accepted));
  CHECK_OK(uv_tcp_open(&accepted, open_tcp(&client)));
  start_reading(&accepted);
  CHECK_OK(uv_tcp_close_reset(&client, note_close));
  CHECK(uv_is_closing(HANDLE(&client)));
  run_to_end();
  const char* notes = take_notes();
  CHECK(strstr(notes, "closed:tcp") != NULL && strstr(notes, "read:ECONNRESET") != NULL);
  CHECK(!uv_is_readable(STREAM(&accepted)) && !uv_is_writable(STREAM(&accepted)));
}

TEST(tcp_close_reset_is_refused_during_a_shutdown) {
  close_later(open_tcp(&client));
  CHECK_OK(shut_down(&client));
  CHECK_EQ(uv_tcp_close_reset(&client, note_close), UV_EINVAL);
  AWAIT_NOTES("shutdown:ok");
}

TEST(tcp_write_to_a_closed_connection_raises_sigpipe) {
  static uv_signal_t watcher;
  start_signal(&watcher, NULL, SIGPIPE);
  close(open_tcp(&client));
  while (uv_try_write(STREAM(&client), &(uv_buf_t){"a", 1}, 1) != UV_EPIPE) continue;
  AWAIT_NOTES("signal:PIPE");
}

static void write_regardless(uv_connect_t* request, int status) {
  note_connect(request, status);
  CHECK_OK(write_text(&client, "late"));
}

TEST(tcp_failed_connect_cancels_what_its_callback_queues) {
  static uv_connect_t request;
  struct sockaddr_in nobody = bind_loopback(&server);
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(uv_tcp_connect(&request, &client, (struct sockaddr*)&nobody, write_regardless));
  CHECK_OK(write_text(&client, "early"));
  AWAIT_NOTES("connect:ECONNREFUSED write:ECANCELED write:ECANCELED");
}

TEST(tcp_functions_refuse_a_handle_of_another_type) {
  static uv_pipe_t pipe;
  struct sockaddr_in address = loopback(0);
  CHECK_OK(uv_pipe_init(loop, &pipe, 0));
  CHECK_EQ(uv_tcp_bind((uv_tcp_t*)&pipe, (struct sockaddr*)&address, 0), UV_EINVAL);
  CHECK_EQ(connect_to((uv_tcp_t*)&pipe, address), UV_EINVAL);
  // Programs that treat their streams alike set this before they know the type.
  CHECK_OK(uv_tcp_nodelay((uv_tcp_t*)&pipe, 1));
  CHECK_OK(uv_pipe_bind(&pipe, "socket"));
}

TEST(tcp_keepalive_takes_any_times_before_there_is_a_socket) {
  CHECK_OK(uv_tcp_init(loop, &client));
  CHECK_OK(uv_tcp_keepalive_ex(&client, 1, 86400, 86400, 1000));
  start_connecting();
  CHECK_EQ(int_option(fd_of(&client), SOL_SOCKET, SO_KEEPALIVE), 1);
}

TEST_DIFFERENCE(tcp_socket_made_on_descriptor_zero_is_closed, "leaves it open") {
  CHECK_OK(uv_tcp_init(loop, &server));
  close(STDIN_FILENO);
  CHECK_OK(uv_tcp_init_ex(loop, &client, AF_INET));
  int fd = fd_of(&client);
  uv_close(HANDLE(&client), NULL);
  CHECK(!is_open(fd) && !is_open(STDIN_FILENO));
}

TEST_DIFFERENCE(tcp_connection_accepted_on_descriptor_zero_is_closed, "leaves it open") {
  int peer = close_later(dial(listen_on_loopback(&server, note_connection)));
  close(STDIN_FILENO);
  AWAIT_NOTES("connection:ok");
  accept_one();
  uv_close(HANDLE(&accepted), NULL);
  CHECK(!is_open(STDIN_FILENO));
  CHECK_STR(get(peer), "");
}

TEST(tcp_listens_without_a_callback) {
  static uv_tcp_t server;
  struct sockaddr_in address = loopback(0);
  CHECK_OK(uv_tcp_init(loop, &server));
  CHECK_OK(uv_tcp_bind(&server, (struct sockaddr*)&address, 0));
  CHECK_OK(uv_listen(STREAM(&server), 1, NULL));
  CHECK(uv_is_active(HANDLE(&server)));
}
