// Sending datagrams, alone and in bursts.

#include <netinet/udp.h>
#include <sys/un.h>

#include "udp.h"

#ifndef UDP_GRO
#define UDP_SEGMENT 103
#define UDP_GRO 104
#endif

static uv_udp_t udp;
static struct sockaddr_in to;
static int peer;
static char bytes[70000];

static void start(void) {
  peer = udp_socket(&to);
  bind_udp(&udp, 0, 0);
  for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = i % 251;
}

static bool has_datagram(int fd) { return recv(fd, NULL, 0, MSG_DONTWAIT | MSG_PEEK) >= 0; }

static void expect(int fd, uv_buf_t expected) {
  static char found[sizeof bytes];
  CHECK_EQ(recv(fd, found, sizeof found, 0), expected.len);
  CHECK_OK(memcmp(found, expected.base, expected.len));
}

static void note_send(uv_udp_send_t* request, int status) {
  note("%s:%zu", status_name(status), uv_udp_get_send_queue_count(request->handle));
}

TEST(udp_send_goes_at_once_and_calls_back_later) {
  peer = udp_socket(&to);
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(send_text(&udp, "first", &to));
  CHECK_STR(get(peer), "first");
  CHECK_NOTES("");
  CHECK(uv_is_active(HANDLE(&udp)));
  CHECK_EQ(try_send_text(&udp, "overtaker", &to), UV_EAGAIN);
  CHECK_OK(send_text(&udp, "second", &to));
  CHECK_EQ(uv_udp_get_send_queue_size(&udp), 11);
  CHECK_EQ(uv_udp_get_send_queue_count(&udp), 2);

  run_to_end();
  CHECK_NOTES("sent:ok sent:ok");
  CHECK_STR(get(peer), "second");
  CHECK_EQ(udp.send_queue_size + udp.send_queue_count, 0);
  CHECK(!uv_is_active(HANDLE(&udp)));
}

TEST(udp_close_cancels_what_has_not_gone) {
  start();
  CHECK_OK(send_text(&udp, "gone", &to));
  CHECK_OK(send_text(&udp, "waiting", &to));
  uv_close(HANDLE(&udp), note_close);
  AWAIT_NOTES("sent:ok sent:ECANCELED closed:udp");
  CHECK_STR(get(peer), "gone");
  CHECK(!has_datagram(peer));
}

static void send_again(uv_udp_send_t* request, int status) {
  uv_buf_t buffer = uv_buf_init(bytes, 1);
  if (!uv_is_closing(HANDLE(&udp)))
    CHECK_OK(uv_udp_send(request, &udp, &buffer, 1, ADDRESS(&to), send_again));
}

TEST(udp_sending_from_the_callback_does_not_starve_timers) {
  static uv_udp_send_t request;
  static uv_timer_t timer;
  start();
  send_again(&request, 0);
  start_timer(&timer, "timer", note_timer, 2);
  AWAIT_NOTES("timer");
}

TEST(udp_each_send_of_a_burst_gets_its_own_status) {
  static uv_udp_send_t requests[8];
  static uv_buf_t many[1025];
  start();
  struct sockaddr_in no_port = loopback(0);
  uv_buf_t small = uv_buf_init(bytes, 10), huge = uv_buf_init(bytes, sizeof bytes);
  for (size_t i = 0; i < COUNT_OF(many); i++) many[i] = uv_buf_init(bytes + i, 1);
  struct {
    uv_buf_t* buffers;
    unsigned count;
    void* to;
  } sends[] = {{&huge, 1, &to},       {&small, 1, &to},      {&huge, 1, &to},   {many, 1025, &to},
               {&small, 1, &no_port}, {&small, 1, &no_port}, {many, 1024, &to}, {&small, 1, &to}};
  for (size_t i = 0; i < COUNT_OF(sends); i++)
    CHECK_OK(
        uv_udp_send(&requests[i], &udp, sends[i].buffers, sends[i].count, sends[i].to, note_send));
  AWAIT_NOTES("EMSGSIZE:7 ok:6 EMSGSIZE:5 EMSGSIZE:4 EINVAL:3 EINVAL:2 ok:1 ok:0");
  expect(peer, small);
  expect(peer, uv_buf_init(bytes, 1024));
  expect(peer, small);
  CHECK_EQ(uv_udp_try_send(&udp, many, 1025, ADDRESS(&to)), UV_EMSGSIZE);
  CHECK(!has_datagram(peer));
}

static void check_sent(uv_udp_send_t* request, int status) { CHECK_OK(status); }

// Queues `count` datagrams of `size` bytes, each different and in two pieces.
static void queue_run(uv_udp_send_t* requests, int count, size_t size, void* address) {
  for (int i = 0; i < count; i++) {
    uv_buf_t halves[] = {uv_buf_init(bytes + i, size / 2),
                         uv_buf_init(bytes + i + size / 2, size - size / 2)};
    CHECK_OK(uv_udp_send(&requests[i], &udp, halves, 2, address, check_sent));
  }
}

static void expect_run(int fd, int count, size_t size) {
  for (int i = 0; i < count; i++) expect(fd, uv_buf_init(bytes + i, size));
}

static void check_run_arrives(int count, size_t size, void* address) {
  static uv_udp_send_t requests[150];
  queue_run(requests, count, size, address);
  run_to_end();
  expect_run(peer, count, size);
  CHECK(!has_datagram(peer));
}

TEST(udp_runs_of_any_length_and_size_arrive_as_they_were_sent) {
  start();
  check_run_arrives(150, 1, &to);
  check_run_arrives(100, 0, &to);
  check_run_arrives(60, 1200, &to);
  check_run_arrives(4, 32500, &to);
  check_run_arrives(3, 40000, &to);
}

TEST(udp_random_bursts_keep_their_order_bounds_and_peers) {
  enum { RUNS = 12, LONGEST = 8 };
  static uv_udp_send_t requests[RUNS][LONGEST];
  struct sockaddr_in addresses[2];
  int peers[] = {udp_socket(&addresses[0]), udp_socket(&addresses[1])};
  start();
  srand(1);
  for (int round = 0; round < 50; round++) {
    int count[RUNS], size[RUNS], which[RUNS];
    for (int i = 0; i < RUNS; i++) {
      count[i] = 1 + rand() % LONGEST, size[i] = rand() % 3 * 100, which[i] = rand() % 2;
      queue_run(requests[i], count[i], size[i], &addresses[which[i]]);
    }
    run_to_end();
    for (int i = 0; i < RUNS; i++) expect_run(peers[which[i]], count[i], size[i]);
  }
}

// A receiver with UDP_GRO would see a run that was sent as one, as packet filters do.
TEST(udp_run_is_sent_as_separate_packets) {
  start();
  if (setsockopt(peer, SOL_UDP, UDP_GRO, &(int){1}, sizeof(int)) != 0) SKIP("needs UDP_GRO");
  check_run_arrives(4, 100, &to);
}

TEST(udp_run_of_datagrams_above_the_mtu_arrives) {
  static uv_udp_t receiver;
  struct sockaddr_in6 address = bind_udp6(&receiver, 0);
  start();
  close_now(&udp);
  bind_udp6(&udp, 0);
  CHECK_OK(setsockopt(fd_of(&udp), IPPROTO_IPV6, IPV6_MTU, &(int){1280}, sizeof(int)));
  peer = fd_of(&receiver);
  CHECK_OK(fcntl(peer, F_SETFL, 0));
  check_run_arrives(10, 2000, &address);
}

TEST(udp_segment_size_set_by_the_program_is_kept) {
  start();
  CHECK_OK(setsockopt(fd_of(&udp), SOL_UDP, UDP_SEGMENT, &(int){2}, sizeof(int)));
  for (int i = 0; i < 3; i++) CHECK_OK(send_text(&udp, "abab", &to));
  AWAIT_NOTES("sent:ok sent:ok sent:ok");
  for (int i = 0; i < 6; i++) CHECK_STR(get(peer), "ab");
}

static struct sockaddr_un local = {.sun_family = AF_UNIX, .sun_path = "socket"};

static void start_local(void) {
  peer = close_later(socket(AF_UNIX, SOCK_DGRAM, 0));
  CHECK_OK(bind(peer, ADDRESS(&local), sizeof local));
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(uv_udp_open(&udp, socket(AF_UNIX, SOCK_DGRAM, 0)));
}

TEST(udp_run_on_a_local_socket_is_not_merged) {
  start_local();
  check_run_arrives(6, 10, &local);
}

TEST(udp_send_to_a_full_local_peer_goes_as_soon_as_there_is_room) {
  start_local();
  int count = 0;
  while (try_send_text(&udp, "filler", &local) > 0) count++;
  CHECK_OK(send_text(&udp, "last", &local));
  run_turns(3);
  CHECK_NOTES("");
  while (count-- > 0) CHECK_STR(get(peer), "filler");
  run_turns(1);
  CHECK_NOTES("sent:ok");
  CHECK_STR(get(peer), "last");
}

TEST_DIFFERENCE(udp_waiting_sends_fail_if_the_socket_is_closed_behind_the_handle, "aborts") {
  MISUSES("closes a descriptor behind its handle");
  start_local();
  while (try_send_text(&udp, "filler", &local) > 0) continue;
  CHECK_OK(send_text(&udp, "stuck", &local));
  CHECK_OK(close(fd_of(&udp)));
  run_to_end();
  CHECK_NOTES("sent:EBADF");
}

TEST_DIFFERENCE(udp_send_refuses_bad_arguments, "aborts") {
  uv_udp_send_t request;
  uv_buf_t buffer = uv_buf_init(bytes, 1);
  peer = udp_socket(&to);
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_EQ(send_text(&udp, "no socket for it", &local), UV_EINVAL);
  CHECK_EQ(uv_udp_send(&request, &udp, &buffer, 0, ADDRESS(&to), NULL), UV_EINVAL);
  CHECK_EQ(uv_udp_try_send(&udp, &buffer, 0, ADDRESS(&to)), UV_EINVAL);
}

TEST(udp_send_without_memory_leaves_nothing_queued) {
  uv_udp_send_t request;
  uv_buf_t buffers[5] = {0};
  start();
  fail_allocations_after(0);
  CHECK_EQ(uv_udp_send(&request, &udp, buffers, 5, ADDRESS(&to), NULL), UV_ENOMEM);
  restore_allocations();
  CHECK_EQ(udp.send_queue_count, 0);
  CHECK(!uv_loop_alive(loop));
}

enum { MANY = 150 };
static uv_buf_t datagrams[MANY], *arrays[MANY];
static unsigned lengths[MANY];
static struct sockaddr* addresses[MANY];

static int try_send_many(int count, unsigned flags) {
  return uv_udp_try_send2(&udp, count, arrays, lengths, addresses, flags);
}

static void start_many(void) {
  start();
  for (int i = 0; i < MANY; i++) {
    datagrams[i] = uv_buf_init(bytes + i, 1 + i % 2);
    arrays[i] = &datagrams[i], lengths[i] = 1, addresses[i] = ADDRESS(&to);
  }
}

static void check_first_went(int count) {
  for (int i = 0; i < count; i++) expect(peer, datagrams[i]);
  CHECK(!has_datagram(peer));
}

TEST(udp_try_send2_sends_several) {
  start_many();
  CHECK_EQ(try_send_many(0, 0), UV_EINVAL);
  CHECK_EQ(try_send_many(5, 1), UV_EINVAL);
  CHECK_EQ(try_send_many(5, 0), 5);
  check_first_went(5);

  CHECK_OK(uv_udp_connect(&udp, ADDRESS(&to)));
  memset(addresses, 0, sizeof addresses);
  CHECK_EQ(try_send_many(3, 0), 3);
  check_first_went(3);
  CHECK_OK(send_text(&udp, "queued", NULL));
  CHECK_EQ(try_send_many(3, 0), UV_EAGAIN);

  close_now(&udp);
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_EQ(try_send_many(3, 0), UV_EINVAL);
}

TEST_DIFFERENCE(udp_try_send2_counts_exactly_what_went, "skips datagrams after the twentieth") {
  start_many();
  CHECK_EQ(try_send_many(MANY, 0), MANY);
  check_first_went(MANY);

  addresses[120] = &(struct sockaddr){.sa_family = AF_APPLETALK};
  CHECK_EQ(try_send_many(MANY, 0), 120);
  check_first_went(120);
  datagrams[70] = uv_buf_init(bytes, sizeof bytes);
  CHECK_EQ(try_send_many(MANY, 0), 70);
  check_first_went(70);
  datagrams[0] = datagrams[70];
  CHECK_EQ(try_send_many(MANY, 0), UV_EMSGSIZE);
  addresses[0] = addresses[120];
  CHECK_EQ(try_send_many(MANY, 0), UV_EINVAL);
}
