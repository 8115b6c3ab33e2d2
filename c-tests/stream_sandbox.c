// Streams and UDP in sandboxes that are written around libuv's system calls, and on small stacks.

#include <pthread.h>

#include "harness/seccomp.h"
#include "udp.h"

static uv_pipe_t stream;
static uv_tcp_t tcp;
static uv_udp_t udp;

static void kill_on_socket_calls(void) {
  static const int calls[] = {SYS_sendto,     SYS_sendmsg,    SYS_recvfrom,    SYS_recvmsg,
                              SYS_getsockopt, SYS_setsockopt, SYS_getsockname, SYS_getpeername};
  SKIP_UNDER_SANITIZER("its runtime makes calls of its own");
  for (size_t i = 0; i < COUNT_OF(calls); i++) kill_on_syscall(calls[i]);
}

static void check_backlog_arrives(void* writer, int peer) {
  size_t filler = congest(writer);
  CHECK_OK(write_text(writer, "a"));
  CHECK_OK(write_text(writer, "b"));
  discard(peer, filler);
  AWAIT_NOTES("write:ok write:ok");
  CHECK_STR(get(peer), "ab");
}

static void check_exchange(void* ours, int peer) {
  start_reading(ours);
  put(peer, "in");
  AWAIT_NOTES("read:in");
  CHECK_OK(write_text(ours, "out"));
  AWAIT_NOTES("write:ok");
  CHECK_STR(get(peer), "out");
}

static int open_writing_end(void) {
  int fds[2];
  CHECK_OK(pipe(fds));
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_OK(uv_pipe_open(&stream, fds[1]));
  return close_later(fds[0]);
}

TEST(sandbox_pipe_needs_no_socket_call) {
  kill_on_socket_calls();
  check_backlog_arrives(&stream, open_writing_end());
}

TEST(sandbox_inherited_local_socket_needs_no_socket_call) {
  kill_on_socket_calls();
  int peer = close_later(open_pipe(&stream, SOCK_STREAM, 0));
  check_exchange(&stream, peer);
  check_backlog_arrives(&stream, peer);
}

TEST(sandbox_tcp_connection_needs_no_socket_call) {
  int peer = close_later(open_tcp(&tcp));
  kill_on_socket_calls();
  check_exchange(&tcp, peer);
}

TEST(sandbox_backlog_of_single_buffers_needs_no_writev) {
  refuse_syscall(SYS_writev, EPERM);
  check_backlog_arrives(&stream, open_writing_end());
}

TEST(sandbox_nonblocking_pairs_need_no_ioctl) {
  int fds[4];
  refuse_syscall(SYS_ioctl, EPERM);
  CHECK_OK(uv_pipe(fds, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE));
  CHECK_OK(uv_socketpair(SOCK_STREAM, 0, fds + 2, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE));
  for (int i = 0; i < 4; i++) CHECK(fcntl(close_later(fds[i]), F_GETFL) & O_NONBLOCK);
}

TEST(sandbox_socket_may_refuse_flags) {
  refuse_syscall_if(SYS_socket, 1, SOCK_NONBLOCK, SOCK_NONBLOCK, EINVAL);
  CHECK_OK(uv_tcp_init_ex(loop, &tcp, AF_INET));
  CHECK(fcntl(fd_of(&tcp), F_GETFL) & O_NONBLOCK);
  CHECK(fcntl(fd_of(&tcp), F_GETFD) & FD_CLOEXEC);
}

TEST(sandbox_close_reset_closes_if_lingering_is_invalid) {
  close_later(open_tcp(&tcp));
  refuse_syscall(SYS_setsockopt, EINVAL);
  CHECK_OK(uv_tcp_close_reset(&tcp, note_close));
  AWAIT_NOTES("closed:tcp");
}

TEST(sandbox_socket_file_is_removed_without_stat) {
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_OK(uv_pipe_bind(&stream, "socket"));
  refuse_syscall_if(SYS_newfstatat, 0, -1, AT_FDCWD, EPERM);
  close_now(&stream);
  CHECK(access("socket", F_OK) != 0);
}

TEST(sandbox_guessing_a_handle_needs_no_fstatat) {
  int reader = open_writing_end();
  refuse_syscall(SYS_newfstatat, EPERM);
  int kind = uv_guess_handle(reader);
  if (on_reference && kind == UV_UNKNOWN_HANDLE) SKIP("this libuv was built to use fstatat");
  CHECK_EQ(kind, UV_NAMED_PIPE);
}

TEST(sandbox_udp_needs_only_sendmsg_and_recvmsg) {
  static const int calls[] = {SYS_sendto,   SYS_sendmmsg,   SYS_recvfrom,
                              SYS_recvmmsg, SYS_getsockopt, SYS_getsockname};
  struct sockaddr_in address;
  int fd = dup(udp_socket(&address));
  for (size_t i = 0; i < COUNT_OF(calls); i++) refuse_syscall(calls[i], EPERM);
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(uv_udp_open(&udp, fd));
  CHECK_OK(uv_udp_set_ttl(&udp, 3));
  uv_buf_t* buffers = &(uv_buf_t){"a", 1};
  struct sockaddr* to = ADDRESS(&address);
  CHECK_EQ(uv_udp_try_send2(&udp, 1, &buffers, &(unsigned){1}, &to, 0), 1);
  CHECK_OK(send_text(&udp, "b", to));
  AWAIT_NOTES("sent:ok");
  CHECK_OK(uv_udp_recv_start(&udp, give_buffer, note_datagram));
  AWAIT_NOTES("got:a got:b nothing");
}

TEST(sandbox_zone_that_cannot_be_looked_up_is_dropped) {
  struct sockaddr_in6 address;
  refuse_syscall(SYS_socket, EPERM);
  CHECK_OK(uv_ip6_addr("fe80::1%lo", 1, &address));
  CHECK_EQ(address.sin6_scope_id, 0);
}

static void* run_loop(void* unused) {
  while (uv_run(loop, UV_RUN_NOWAIT) && udp.send_queue_count + stream.write_queue_size > 0) {
  }
  uv_run(loop, UV_RUN_NOWAIT);
  return NULL;
}

TEST(small_stack_has_room_for_batches_of_writes_and_datagrams) {
  SKIP_UNDER_SANITIZER("frames are larger");
  int peer = open_writing_end();
  size_t filler = congest(&stream);
  struct sockaddr_in address = bind_udp(&udp, UV_UDP_RECVMMSG, 0);
  for (int i = 0; i < 3; i++) {
    CHECK_OK(write_text(&stream, "w"));
    CHECK_OK(send_text(&udp, "d", &address));
  }
  CHECK_OK(uv_udp_recv_start(&udp, give_buffer, note_datagram));
  discard(peer, filler);
  run_on_32_kib_stack(run_loop);
  CHECK_STR(get(peer), "www");
  CHECK(strstr(take_notes(), "got:d+chunk") != NULL);
}

static void* echo_bytes(void* fd) {
  for (char byte; read(*(int*)fd, &byte, 1) == 1;) CHECK_EQ(write(*(int*)fd, &byte, 1), 1);
  return NULL;
}

static int rallies;

static void return_byte(uv_poll_t* watcher, int status, int events) {
  char byte;
  int fd = *(int*)watcher->data;
  CHECK_EQ(read(fd, &byte, 1), 1);
  if (++rallies < 2000)
    CHECK_EQ(write(fd, &byte, 1), 1);
  else
    uv_close((uv_handle_t*)watcher, NULL);
}

// A list of allowed calls that was made by tracing libuv has neither of these.
TEST(frequent_waits_for_a_descriptor_make_no_call_that_libuv_lacks) {
  SKIP_UNDER_SANITIZER("it makes such calls itself");
  static uv_poll_t watcher;
  int ends[2];
  pthread_t thread;
  CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  CHECK_OK(pthread_create(&thread, NULL, echo_bytes, &ends[1]));
  CHECK_OK(uv_poll_init(loop, &watcher, ends[0]));
  watcher.data = &ends[0];
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE, return_byte));
  kill_on_syscall(SYS_sched_getaffinity);
  kill_on_syscall_if(SYS_clock_gettime, 0, ~0u, CLOCK_THREAD_CPUTIME_ID);
  CHECK_EQ(write(ends[0], "x", 1), 1);
  run_to_end();
  CHECK_EQ(rallies, 2000);
  CHECK_OK(close(ends[0]));
  CHECK_OK(pthread_join(thread, NULL));
  CHECK_OK(close(ends[1]));
}
