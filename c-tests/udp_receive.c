// Receiving datagrams and errors.

#include "udp.h"

enum { CHUNK = 64 * 1024 };

static uv_udp_t udp;
static struct sockaddr_in own_address, peer_address;
static int peer;
static char space[21 * CHUNK];
static size_t lent_size = sizeof space;

static void lend(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  CHECK_EQ(suggested, CHUNK);
  *buffer = uv_buf_init(space, lent_size);
}

static void start(unsigned init_flags, unsigned bind_flags, uv_udp_recv_cb callback) {
  own_address = bind_udp(&udp, init_flags, bind_flags);
  peer = udp_socket(&peer_address);
  CHECK_OK(uv_udp_recv_start(&udp, lend, callback));
}

static void arrive(const char* text) { send_from(peer, text, own_address); }

static void note_from_peer(uv_udp_t* handle, ssize_t count, const uv_buf_t* buffer,
                           const struct sockaddr* sender, unsigned flags) {
  if (sender != NULL) CHECK_OK(memcmp(sender, &peer_address, sizeof peer_address));
  note_datagram(handle, count, buffer, sender, flags);
}

TEST(udp_receives_each_datagram_with_its_sender) {
  start(0, 0, note_from_peer);
  lent_size = 4;
  arrive("four");
  arrive("");
  arrive("longer");
  AWAIT_NOTES("got:four got: got:long+partial nothing");
}

TEST(udp_receives_over_ipv6) {
  struct sockaddr_in6 address = bind_udp6(&udp, 0);
  CHECK_OK(uv_udp_recv_start(&udp, lend, note_datagram));
  CHECK_EQ(try_send_text(&udp, "six", &address), 3);
  AWAIT_NOTES("got:six nothing");
}

TEST(udp_recv_stop_leaves_datagrams_waiting) {
  start(0, 0, note_datagram);
  CHECK(uv_is_active(HANDLE(&udp)));
  CHECK_EQ(uv_udp_recv_start(&udp, lend, note_datagram), UV_EALREADY);
  CHECK_OK(uv_udp_recv_stop(&udp));
  CHECK(!uv_is_active(HANDLE(&udp)));
  CHECK_EQ(uv_udp_recv_start(&udp, NULL, note_datagram), UV_EINVAL);
  arrive("kept");
  check_loop_does_not_spin();
  CHECK_NOTES("");
  CHECK_OK(uv_udp_recv_start(&udp, lend, note_datagram));
  AWAIT_NOTES("got:kept nothing");
}

TEST(udp_without_a_buffer_loses_nothing) {
  start(0, 0, note_datagram);
  lent_size = 0;
  arrive("kept");
  AWAIT_NOTES("ENOBUFS");
  lent_size = 10;
  AWAIT_NOTES("got:kept nothing");
}

static void stop_and_lend(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  CHECK_OK(uv_udp_recv_stop(&udp));
  lend(handle, suggested, buffer);
}

TEST_DIFFERENCE(udp_stopped_while_allocating_gives_the_buffer_back, "crashes") {
  start(0, 0, note_datagram);
  CHECK_OK(uv_udp_recv_stop(&udp));
  CHECK_OK(uv_udp_recv_start(&udp, stop_and_lend, note_datagram));
  arrive("kept");
  AWAIT_NOTES("nothing");
  CHECK_STR(get(fd_of(&udp)), "kept");
}

static void echo(uv_udp_t* handle, ssize_t count, const uv_buf_t* buffer,
                 const struct sockaddr* sender, unsigned flags) {
  if (count > 0) arrive("again");
}

TEST(udp_flood_does_not_starve_timers) {
  static uv_timer_t timer;
  start(0, 0, echo);
  arrive("first");
  start_timer(&timer, "timer", note_timer, 2);
  AWAIT_NOTES("timer");
}

static int chunks, batches;

static void check_shape(uv_udp_t* handle, ssize_t count, const uv_buf_t* buffer,
                        const struct sockaddr* sender, unsigned flags) {
  if (flags == UV_UDP_MMSG_CHUNK) {
    CHECK(count == 1 && sender != NULL && buffer->len == CHUNK);
    CHECK(buffer->base == space + chunks % 20 * CHUNK);
    CHECK_EQ(buffer->base[0], 'A' + chunks++);
  } else {
    CHECK(count == 0 && sender == NULL && buffer->base == space && buffer->len == lent_size);
    batches += flags == UV_UDP_MMSG_FREE;
  }
}

TEST(udp_recvmmsg_fills_twenty_chunks_and_then_frees) {
  start(UV_UDP_RECVMMSG, 0, check_shape);
  for (char letter = 'A'; letter <= 'Z'; letter++) arrive((char[]){letter, 0});
  RUN_UNTIL(chunks == 26);
  CHECK_EQ(batches, 2);
}

TEST_DIFFERENCE(udp_recvmmsg_uses_a_small_buffer_as_one_chunk, "calls back for ever with nothing") {
  start(UV_UDP_RECVMMSG, 0, note_datagram);
  lent_size = 3;
  arrive("one");
  arrive("three");
  AWAIT_NOTES("got:one+chunk nothing+free got:thr+partial+chunk nothing+free nothing");
}

static void note_and_close(uv_udp_t* handle, ssize_t count, const uv_buf_t* buffer,
                           const struct sockaddr* sender, unsigned flags) {
  note_datagram(handle, count, buffer, sender, flags);
  if (!uv_is_closing(HANDLE(handle))) uv_close(HANDLE(handle), note_close);
}

TEST(udp_closed_by_its_callback_hears_no_more) {
  start(0, 0, note_and_close);
  arrive("a");
  arrive("b");
  AWAIT_NOTES("got:a closed:udp");
}

TEST_DIFFERENCE(udp_recvmmsg_closed_in_a_batch_only_frees, "delivers the other chunks too") {
  start(UV_UDP_RECVMMSG, 0, note_and_close);
  arrive("a");
  arrive("b");
  AWAIT_NOTES("got:a+chunk nothing+free closed:udp");
}

static void note_and_stop(uv_udp_t* handle, ssize_t count, const uv_buf_t* buffer,
                          const struct sockaddr* sender, unsigned flags) {
  CHECK_OK(uv_udp_recv_stop(handle));
  note_datagram(handle, count, buffer, sender, flags);
}

TEST_DIFFERENCE(udp_recvmmsg_stopped_in_a_batch_still_frees, "never gives the buffer back") {
  start(UV_UDP_RECVMMSG, 0, note_and_stop);
  arrive("a");
  AWAIT_NOTES("got:a+chunk nothing+free");
}

TEST(udp_connected_handle_hears_of_a_refusal) {
  struct sockaddr_in refuser = refusing_port();
  start(0, 0, note_datagram);
  CHECK_OK(uv_udp_connect(&udp, ADDRESS(&refuser)));
  CHECK_EQ(try_send_text(&udp, "x", NULL), 1);
  AWAIT_NOTES("ECONNREFUSED nothing");
  check_loop_does_not_spin();
}

#define UNSIGNED_ERROR "passes the error as a length of nearly 4 GiB"

static void note_offender(uv_udp_t* handle, ssize_t count, const uv_buf_t* buffer,
                          const struct sockaddr* sender, unsigned flags) {
  char name[INET6_ADDRSTRLEN];
  note_datagram(handle, count, buffer, sender, flags);
  if (flags & UV_UDP_LINUX_RECVERR) {
    CHECK_OK(uv_ip_name(sender, name, sizeof name));
    note("from:%s", name);
  }
}

TEST_DIFFERENCE(udp_error_queue_is_reported_and_drained, UNSIGNED_ERROR) {
  struct sockaddr_in refuser = refusing_port();
  start(0, UV_UDP_LINUX_RECVERR, note_offender);
  CHECK_EQ(try_send_text(&udp, "x", &refuser), 1);
  AWAIT_NOTES("ECONNREFUSED ECONNREFUSED+recverr from:127.0.0.1 nothing");
  check_loop_does_not_spin();
}

TEST_DIFFERENCE(udp_error_queue_gives_a_recvmmsg_buffer_back_once, UNSIGNED_ERROR) {
  struct sockaddr_in refuser = refusing_port();
  start(UV_UDP_RECVMMSG, UV_UDP_LINUX_RECVERR, note_offender);
  CHECK_EQ(try_send_text(&udp, "x", &refuser), 1);
  AWAIT_NOTES("ECONNREFUSED ECONNREFUSED+recverr from:127.0.0.1 nothing");
}

TEST_DIFFERENCE(udp_error_queue_works_over_ipv6, UNSIGNED_ERROR) {
  static uv_udp_t refuser;
  struct sockaddr_in6 address = bind_udp6(&refuser, 0);
  CHECK_OK(uv_udp_connect(&refuser, ADDRESS(&address)));
  bind_udp6(&udp, UV_UDP_LINUX_RECVERR);
  CHECK_OK(uv_udp_recv_start(&udp, lend, note_offender));
  CHECK_EQ(try_send_text(&udp, "x", &address), 1);
  AWAIT_NOTES("ECONNREFUSED ECONNREFUSED+recverr from:::1 nothing");
}

TEST_DIFFERENCE(udp_shut_down_socket_does_not_spin, "spins") {
  start(0, 0, note_datagram);
  CHECK_OK(uv_udp_connect(&udp, ADDRESS(&peer_address)));
  CHECK_OK(shutdown(fd_of(&udp), SHUT_RDWR));
  check_loop_does_not_spin();
}

TEST_DIFFERENCE(udp_socket_closed_behind_the_handle_ends_receiving, "aborts") {
  MISUSES("closes a descriptor behind its handle");
  start(0, 0, note_datagram);
  CHECK_OK(close(fd_of(&udp)));
  AWAIT_NOTES("EBADF");
  CHECK(!uv_is_active(HANDLE(&udp)));
}

static void lend_64_kib(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char room[1 << 16];
  *buffer = uv_buf_init(room, sizeof room);
}

static void note_size(uv_udp_t* handle, ssize_t size, const uv_buf_t* buffer,
                      const struct sockaddr* sender, unsigned flags) {
  if (size != 0) note("%zd%s", size, flags & UV_UDP_PARTIAL ? "+partial" : "");
}

TEST(udp_datagram_beyond_64_kib_is_marked_partial) {
  static uv_udp_t local;
  static char datagram[(1 << 16) + 1];
  int ends[2];
  CHECK_OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
  CHECK_OK(uv_udp_init(loop, &local));
  CHECK_OK(uv_udp_open(&local, ends[0]));
  CHECK_OK(uv_udp_recv_start(&local, lend_64_kib, note_size));
  CHECK_EQ(write(close_later(ends[1]), datagram, sizeof datagram - 1), sizeof datagram - 1);
  CHECK_EQ(write(ends[1], datagram, sizeof datagram), sizeof datagram);
  AWAIT_NOTES("65536 65536+partial");
}
