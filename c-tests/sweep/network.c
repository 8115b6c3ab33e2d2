// UDP, numeric lookups and interfaces.

#include "scenario.h"

static uv_udp_t sender, receiver;
static int received;

static void lend(uv_handle_t* handle, size_t suggested, uv_buf_t* buf) {
  static char room[4 << 16];
  *buf = uv_buf_init(room, sizeof room);
}

static void on_datagram(uv_udp_t* udp, ssize_t count, const uv_buf_t* buf,
                        const struct sockaddr* from, unsigned flags) {
  if (!is_good(count)) uv_udp_recv_stop(udp);
  if (count <= 0) return;
  CHECK(count == 6 && memcmp(buf->base, "abcdef", 6) == 0);
  received++;
}

static void on_sent(uv_udp_send_t* send, int status) { count_answer(send), is_good(status); }

static void exchange_datagrams(unsigned receiver_flags) {
  static uv_udp_send_t sends[4];
  struct sockaddr_in address = loopback(0), own = loopback(0);
  struct sockaddr* name = (struct sockaddr*)&address;
  uv_buf_t whole = uv_buf_init("abcdef", 6), letters[6];
  for (int i = 0; i < 6; i++) letters[i] = uv_buf_init(whole.base + i, 1);
  TRY(uv_udp_init_ex(loop, &receiver, AF_INET | receiver_flags));
  TRY(uv_udp_bind(&receiver, name, UV_UDP_LINUX_RECVERR));
  TRY(uv_udp_getsockname(&receiver, name, &(int){sizeof address}));
  TRY(uv_udp_recv_start(&receiver, lend, on_datagram));
  TRY(uv_udp_init(loop, &sender));
  TRY(uv_udp_recv_start(&sender, lend, on_datagram));
  TRY(uv_udp_getsockname(&sender, (struct sockaddr*)&own, &(int){sizeof own}));
  CHECK(own.sin_port != 0);
  TRY(uv_udp_set_ttl(&sender, 1));
  TRY(uv_udp_set_multicast_interface(&sender, "127.0.0.1"));
  TRY(uv_udp_try_send(&sender, &whole, 1, name));
  TRY(uv_udp_connect(&sender, name));
  TRY(uv_udp_try_send2(&sender, 1, &(uv_buf_t*){&whole}, &(unsigned){1}, &name, 0));
  for (size_t i = 0; i < COUNT_OF(sends); i++)
    SUBMIT(&sends[i], uv_udp_send(&sends[i], &sender, letters, 6, NULL, on_sent));
  AWAIT(received == 2 + COUNT_OF(sends));
  TRY(uv_udp_connect(&sender, NULL));
}

SCENARIO(udp) { exchange_datagrams(0); }
SCENARIO(udp_in_batches) { exchange_datagrams(UV_UDP_RECVMMSG); }

SCENARIO(udp_opened) {
  static uv_udp_send_t send;
  struct sockaddr_in address = loopback(0);
  struct sockaddr* name = (struct sockaddr*)&address;
  uv_buf_t whole = uv_buf_init("abcdef", 6);
  int fd = socket(AF_INET, SOCK_DGRAM, 0);
  CHECK_OK(bind(fd, name, sizeof address));
  CHECK_OK(getsockname(fd, name, &(socklen_t){sizeof address}));
  INSIST(uv_udp_init(loop, &receiver));
  INSIST(uv_udp_open(&receiver, fd));
  TRY(uv_udp_recv_start(&receiver, lend, on_datagram));
  SUBMIT(&send, uv_udp_send(&send, &receiver, &whole, 1, name, on_sent));
  AWAIT(received == 1 && unanswered() == 0);
  TRY(uv_udp_set_broadcast(&receiver, 0));
  TRY(uv_udp_set_multicast_loop(&receiver, 1));
  TRY(uv_udp_set_multicast_ttl(&receiver, 0));
  TRY(uv_udp_connect(&receiver, name));
  TRY(uv_udp_getpeername(&receiver, name, &(int){sizeof address}));
}

static void on_addresses(uv_getaddrinfo_t* lookup, int status, struct addrinfo* list) {
  count_answer(lookup);
  CHECK_EQ(list != NULL, is_good(status));
  uv_freeaddrinfo(list);
}

static void on_names(uv_getnameinfo_t* lookup, int status, const char* host, const char* service) {
  count_answer(lookup);
  if (is_good(status)) CHECK_STR(host, "127.0.0.1");
}

SCENARIO(lookups) {
  static uv_getaddrinfo_t forward;
  static uv_getnameinfo_t reverse;
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
  struct sockaddr_in address = loopback(80);
  struct sockaddr* name = (struct sockaddr*)&address;
  int numeric = NI_NUMERICHOST | NI_NUMERICSERV;
  TRY(uv_getaddrinfo(loop, &forward, NULL, "127.0.0.1", "80", &hints));
  uv_freeaddrinfo(forward.addrinfo);
  TRY(uv_getnameinfo(loop, &reverse, NULL, name, numeric));
  SUBMIT(&forward, uv_getaddrinfo(loop, &forward, on_addresses, "127.0.0.1", "80", &hints));
  SUBMIT(&reverse, uv_getnameinfo(loop, &reverse, on_names, name, numeric));
}

SCENARIO(interfaces) {
  uv_interface_address_t* addresses;
  struct sockaddr_in6 scoped;
  char name[UV_IF_NAMESIZE];
  int count;
  TRY(uv_interface_addresses(&addresses, &count));
  CHECK(count > 0);
  uv_free_interface_addresses(addresses, count);
  TRY(uv_if_indextoname(1, name, &(size_t){sizeof name}));
  CHECK_STR(name, "lo");
  TRY(uv_ip6_addr("fe80::1%lo", 80, &scoped));
}
