// Setting up UDP handles: sockets, addresses, options and multicast.

#include "udp.h"

int udp_socket(struct sockaddr_in* address) {
  int fd = close_later(socket(AF_INET, SOCK_DGRAM, 0));
  *address = loopback(0);
  CHECK_OK(bind(fd, ADDRESS(address), sizeof *address));
  CHECK_OK(getsockname(fd, ADDRESS(address), &(socklen_t){sizeof *address}));
  return fd;
}

struct sockaddr_in refusing_port(void) {
  struct sockaddr_in address;
  int fd = udp_socket(&address);
  CHECK_OK(connect(fd, ADDRESS(&address), sizeof address));
  return address;
}

struct sockaddr_in bind_udp(uv_udp_t* udp, unsigned init_flags, unsigned bind_flags) {
  struct sockaddr_in address = loopback(0);
  CHECK_OK(uv_udp_init_ex(loop, udp, init_flags));
  CHECK_OK(uv_udp_bind(udp, ADDRESS(&address), bind_flags));
  CHECK_OK(uv_udp_getsockname(udp, ADDRESS(&address), &(int){sizeof address}));
  return address;
}

struct sockaddr_in6 bind_udp6(uv_udp_t* udp, unsigned bind_flags) {
  struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
  CHECK_OK(uv_udp_init(loop, udp));
  int status = uv_udp_bind(udp, ADDRESS(&address), bind_flags);
  if (status == UV_EAFNOSUPPORT || status == UV_EADDRNOTAVAIL) SKIP("needs IPv6");
  CHECK_OK(status);
  CHECK_OK(uv_udp_getsockname(udp, ADDRESS(&address), &(int){sizeof address}));
  return address;
}

static void on_sent(uv_udp_send_t* request, int status) {
  note("sent:%s", status_name(status));
  free_scrambled(request);
}

int send_text(uv_udp_t* udp, const char* text, const void* address) {
  uv_udp_send_t* request = NEW(uv_udp_send_t);
  uv_buf_t buffer = uv_buf_init((char*)text, strlen(text));
  int status = uv_udp_send(request, udp, &buffer, 1, address, on_sent);
  if (status != 0) free_scrambled(request);
  return status;
}

int try_send_text(uv_udp_t* udp, const char* text, const void* address) {
  uv_buf_t buffer = uv_buf_init((char*)text, strlen(text));
  return uv_udp_try_send(udp, &buffer, 1, address);
}

void send_from(int fd, const char* text, struct sockaddr_in address) {
  CHECK_EQ(sendto(fd, text, strlen(text), 0, ADDRESS(&address), sizeof address), strlen(text));
}

void note_datagram(uv_udp_t* udp, ssize_t count, const uv_buf_t* buffer,
                   const struct sockaddr* sender, unsigned flags) {
  char marks[64];
  snprintf(marks, sizeof marks, "%s%s%s%s", flags & UV_UDP_PARTIAL ? "+partial" : "",
           flags & UV_UDP_MMSG_CHUNK ? "+chunk" : "", flags & UV_UDP_MMSG_FREE ? "+free" : "",
           flags & UV_UDP_LINUX_RECVERR ? "+recverr" : "");
  if (count >= 0 && sender != NULL)
    note("got:%.*s%s", (int)count, buffer->base, marks);
  else
    note("%s%s", count == 0 ? "nothing" : status_name(count), marks);
}

static uv_udp_t udp, other;

static int option(int level, int name) { return int_option(fd_of(&udp), level, name); }

TEST(udp_has_no_socket_until_it_needs_one) {
  struct sockaddr_in address;
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_EQ(uv_fileno(HANDLE(&udp), &(int){0}), UV_EBADF);
  CHECK_EQ(uv_udp_getsockname(&udp, ADDRESS(&address), &(int){sizeof address}), UV_EBADF);
  CHECK_EQ(uv_udp_set_ttl(&udp, 5), UV_EBADF);
  CHECK_EQ(uv_udp_set_broadcast(&udp, 1), UV_EBADF);
  CHECK_EQ(uv_udp_set_multicast_interface(&udp, "127.0.0.1"), UV_EBADF);
  CHECK_EQ(uv_udp_using_recvmmsg(&udp), 0);

  CHECK_OK(uv_udp_recv_start(&udp, give_buffer, note_datagram));
  CHECK_OK(uv_udp_getsockname(&udp, ADDRESS(&address), &(int){sizeof address}));
  CHECK_EQ(address.sin_family, AF_INET);
  CHECK(address.sin_port != 0);
  CHECK_EQ(udp.io_watcher.fd, fd_of(&udp));
}

TEST(udp_init_ex_checks_its_flags_and_makes_the_socket) {
  CHECK_EQ(uv_udp_init_ex(loop, &udp, AF_UNIX), UV_EINVAL);
  CHECK_EQ(uv_udp_init_ex(loop, &udp, AF_INET | 512), UV_EINVAL);
  CHECK_OK(uv_udp_init_ex(loop, &udp, AF_INET | UV_UDP_RECVMMSG));
  CHECK_EQ(option(SOL_SOCKET, SO_DOMAIN), AF_INET);
  CHECK_EQ(uv_udp_using_recvmmsg(&udp), 1);
}

TEST(udp_init_without_descriptors_leaves_nothing_behind) {
  uv_udp_t* lost = NEW(uv_udp_t);
  exhaust_descriptors(0);
  CHECK_EQ(uv_udp_init_ex(loop, lost, AF_INET), UV_EMFILE);
  restore_descriptors();
  free_scrambled(lost);
}

TEST(udp_bind_refuses_what_cannot_work) {
  struct sockaddr_in taken = bind_udp(&other, 0, 0), free_port = loopback(0);
  struct sockaddr_in6 wrong_family = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_EQ(uv_udp_bind(&udp, ADDRESS(&free_port), UV_UDP_IPV6ONLY), UV_EINVAL);
  CHECK_EQ(uv_udp_bind(&udp, ADDRESS(&free_port), UV_UDP_PARTIAL), UV_EINVAL);
  CHECK_EQ(uv_udp_bind(&udp, ADDRESS(&taken), 0), UV_EADDRINUSE);
  CHECK_EQ(uv_udp_bind(&udp, ADDRESS(&wrong_family), 0), UV_EINVAL);
  CHECK_OK(uv_udp_bind(&udp, ADDRESS(&free_port), 0));
}

TEST(udp_bind_shares_a_port_on_request) {
  unsigned ways[] = {UV_UDP_REUSEADDR, UV_UDP_REUSEPORT};
  for (size_t i = 0; i < COUNT_OF(ways); i++) {
    struct sockaddr_in address = bind_udp(&other, 0, ways[i]);
    CHECK_OK(uv_udp_init(loop, &udp));
    CHECK_OK(uv_udp_bind(&udp, ADDRESS(&address), ways[i]));
    CHECK_EQ(option(SOL_SOCKET, SO_REUSEPORT), ways[i] == UV_UDP_REUSEPORT);
    close_now(&udp);
    close_now(&other);
  }
}

TEST(udp_open_takes_a_socket_as_it_is) {
  struct sockaddr_in address;
  int peer = udp_socket(&address), fd = socket(AF_INET, SOCK_DGRAM, 0);
  CHECK_OK(connect(fd, ADDRESS(&address), sizeof address));
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(uv_udp_open(&udp, fd));
  CHECK(fcntl(fd, F_GETFL) & O_NONBLOCK);
  CHECK_EQ(option(SOL_SOCKET, SO_REUSEADDR), 1);
  CHECK_EQ(try_send_text(&udp, "hello", NULL), 5);
  CHECK_STR(get(peer), "hello");

  CHECK_EQ(uv_udp_open(&udp, peer), UV_EBUSY);
  CHECK_OK(uv_udp_recv_start(&udp, give_buffer, note_datagram));
  CHECK_OK(uv_udp_init(loop, &other));
  CHECK_EQ(uv_udp_open(&other, fd), UV_EEXIST);
}

TEST(udp_open_ex_sets_only_what_it_is_asked_to) {
  int fd = socket(AF_INET, SOCK_DGRAM, 0);
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_EQ(uv_udp_open_ex(&udp, fd, UV_UDP_IPV6ONLY), UV_EINVAL);
  CHECK_OK(uv_udp_open_ex(&udp, fd, UV_UDP_REUSEPORT));
  CHECK_EQ(option(SOL_SOCKET, SO_REUSEADDR), 0);
  CHECK_EQ(option(SOL_SOCKET, SO_REUSEPORT), 1);
}

TEST_DIFFERENCE(udp_open_refuses_a_file, "takes it, and aborts when it is watched") {
  write_file("plain", "text");
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_EQ(uv_udp_open_ex(&udp, close_later(open("plain", O_RDWR)), 0), UV_ENOTSOCK);
}

TEST(udp_connect_fixes_the_peer_until_it_is_undone) {
  struct sockaddr_in address, found;
  int peer = udp_socket(&address);
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_EQ(uv_udp_connect(&udp, NULL), UV_ENOTCONN);
  CHECK_OK(uv_udp_connect(&udp, ADDRESS(&address)));
  CHECK_EQ(uv_udp_connect(&udp, ADDRESS(&address)), UV_EISCONN);
  CHECK_OK(uv_udp_getpeername(&udp, ADDRESS(&found), &(int){sizeof found}));
  CHECK_EQ(found.sin_port, address.sin_port);
  CHECK_EQ(send_text(&udp, "no", &address), UV_EISCONN);
  CHECK_EQ(try_send_text(&udp, "no", &address), UV_EISCONN);
  CHECK_OK(send_text(&udp, "yes", NULL));
  AWAIT_NOTES("sent:ok");
  CHECK_STR(get(peer), "yes");

  CHECK_OK(uv_udp_connect(&udp, NULL));
  CHECK_EQ(uv_udp_getpeername(&udp, ADDRESS(&found), &(int){sizeof found}), UV_ENOTCONN);
  CHECK_EQ(send_text(&udp, "no", NULL), UV_EDESTADDRREQ);
  CHECK_EQ(try_send_text(&udp, "no", NULL), UV_EDESTADDRREQ);
}

TEST_DIFFERENCE(udp_closing_handle_gets_no_new_socket, "makes one, and aborts or leaks it") {
  struct sockaddr_in address;
  int fd = udp_socket(&address);
  CHECK_OK(uv_udp_init(loop, &udp));
  uv_close(HANDLE(&udp), NULL);
  CHECK_EQ(uv_udp_bind(&udp, ADDRESS(&address), 0), UV_EINVAL);
  CHECK_EQ(uv_udp_open(&udp, fd), UV_EINVAL);
  CHECK_EQ(uv_udp_connect(&udp, ADDRESS(&address)), UV_EINVAL);
  CHECK_EQ(send_text(&udp, "x", &address), UV_EINVAL);
  CHECK_EQ(try_send_text(&udp, "x", &address), UV_EINVAL);
  CHECK_EQ(uv_udp_recv_start(&udp, give_buffer, note_datagram), UV_EINVAL);
  CHECK_EQ(uv_udp_set_membership(&udp, "239.255.0.1", "127.0.0.1", UV_JOIN_GROUP), UV_EINVAL);
}

static void check_options(int level, int hops, int multicast_hops, int multicast_loop) {
  SKIP_UNDER_EMULATOR("it cannot set the multicast interface");
  CHECK_EQ(uv_udp_set_ttl(&udp, 0), UV_EINVAL);
  CHECK_EQ(uv_udp_set_ttl(&udp, 256), UV_EINVAL);
  CHECK_EQ(uv_udp_set_multicast_ttl(&udp, -1), UV_EINVAL);
  CHECK_OK(uv_udp_set_ttl(&udp, 255));
  CHECK_OK(uv_udp_set_multicast_ttl(&udp, 7));
  CHECK_OK(uv_udp_set_multicast_loop(&udp, 0));
  CHECK_OK(uv_udp_set_broadcast(&udp, 1));
  CHECK_OK(uv_udp_set_multicast_interface(&udp, NULL));
  CHECK_EQ(option(level, hops), 255);
  CHECK_EQ(option(level, multicast_hops), 7);
  CHECK_EQ(option(level, multicast_loop), 0);
  CHECK_EQ(option(SOL_SOCKET, SO_BROADCAST), 1);
}

TEST(udp_options_reach_an_ipv4_socket) {
  bind_udp(&udp, 0, 0);
  check_options(IPPROTO_IP, IP_TTL, IP_MULTICAST_TTL, IP_MULTICAST_LOOP);
}

TEST(udp_options_reach_an_ipv6_socket) {
  bind_udp6(&udp, UV_UDP_IPV6ONLY);
  CHECK_EQ(option(IPPROTO_IPV6, IPV6_V6ONLY), 1);
  check_options(IPPROTO_IPV6, IPV6_UNICAST_HOPS, IPV6_MULTICAST_HOPS, IPV6_MULTICAST_LOOP);
}

TEST_DIFFERENCE(udp_options_reach_an_ipv6_socket_not_bound_here, "sets only the IPv4 options") {
  bind_udp6(&other, 0);
  CHECK_OK(uv_udp_init_ex(loop, &udp, AF_INET6));
  check_options(IPPROTO_IPV6, IPV6_UNICAST_HOPS, IPV6_MULTICAST_HOPS, IPV6_MULTICAST_LOOP);
  close_now(&udp);
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(uv_udp_open(&udp, socket(AF_INET6, SOCK_DGRAM, 0)));
  check_options(IPPROTO_IPV6, IPV6_UNICAST_HOPS, IPV6_MULTICAST_HOPS, IPV6_MULTICAST_LOOP);
  check_options(IPPROTO_IP, IP_TTL, IP_MULTICAST_TTL, IP_MULTICAST_LOOP);
}

#define GROUP "239.255.0.1"
#define HERE "127.0.0.1"

// Sends to the group at the port of `udp`, over the loopback interface and no further.
static void check_group_is_heard(void) {
  SKIP_UNDER_EMULATOR("it cannot set the multicast interface");
  struct sockaddr_in group;
  CHECK_OK(uv_udp_getsockname(&udp, ADDRESS(&group), &(int){sizeof group}));
  CHECK_OK(uv_ip4_addr(GROUP, ntohs(group.sin_port), &group));
  bind_udp(&other, 0, 0);
  CHECK_OK(uv_udp_set_multicast_interface(&other, HERE));
  CHECK_OK(uv_udp_set_multicast_ttl(&other, 0));
  CHECK_EQ(try_send_text(&other, "all", &group), 3);
  CHECK_OK(uv_udp_recv_start(&udp, give_buffer, note_datagram));
  AWAIT_NOTES("got:all nothing");
}

TEST(udp_multicast_reaches_a_member) {
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(uv_udp_set_membership(&udp, GROUP, HERE, UV_JOIN_GROUP));
  CHECK_EQ(option(SOL_SOCKET, SO_REUSEADDR), 1);
  check_group_is_heard();
  CHECK_OK(uv_udp_set_membership(&udp, GROUP, HERE, UV_LEAVE_GROUP));
  CHECK_EQ(uv_udp_set_membership(&udp, GROUP, HERE, UV_LEAVE_GROUP), UV_EADDRNOTAVAIL);
}

TEST(udp_multicast_reaches_a_member_for_one_source) {
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(uv_udp_set_source_membership(&udp, GROUP, HERE, HERE, UV_JOIN_GROUP));
  check_group_is_heard();
  CHECK_EQ(uv_udp_set_source_membership(&udp, GROUP, HERE, "127.0.0.2", UV_LEAVE_GROUP),
           UV_EADDRNOTAVAIL);
  CHECK_OK(uv_udp_set_source_membership(&udp, GROUP, HERE, HERE, UV_LEAVE_GROUP));
}

TEST(udp_multicast_over_ipv6_names_its_interface_by_zone) {
  SKIP_UNDER_EMULATOR("it cannot set the multicast interface");
  bind_udp6(&udp, 0);
  CHECK_OK(uv_udp_set_multicast_interface(&udp, "::%lo"));
  CHECK_EQ(option(IPPROTO_IPV6, IPV6_MULTICAST_IF), 1);
  CHECK_OK(uv_udp_set_membership(&udp, "ff01::77", "::%lo", UV_JOIN_GROUP));
  CHECK_EQ(uv_udp_set_membership(&udp, "ff01::77", "::%lo", UV_JOIN_GROUP), UV_EADDRINUSE);
  CHECK_OK(uv_udp_set_membership(&udp, "ff01::77", "::%lo", UV_LEAVE_GROUP));
  CHECK_OK(uv_udp_set_source_membership(&udp, "ff01::77", "::%lo", "::1", UV_JOIN_GROUP));
  CHECK_EQ(uv_udp_set_source_membership(&udp, "ff01::77", "::%lo", "::2", UV_LEAVE_GROUP),
           UV_EADDRNOTAVAIL);
  CHECK_OK(uv_udp_set_source_membership(&udp, "ff01::77", "::%lo", "::1", UV_LEAVE_GROUP));
}

TEST(udp_multicast_refuses_bad_arguments) {
  bind_udp(&udp, 0, 0);
  CHECK_EQ(uv_udp_set_membership(&udp, "group", HERE, UV_JOIN_GROUP), UV_EINVAL);
  CHECK_EQ(uv_udp_set_membership(&udp, GROUP, "::1", UV_LEAVE_GROUP), UV_EINVAL);
  CHECK_EQ(uv_udp_set_membership(&udp, GROUP, HERE, (uv_membership)2), UV_EINVAL);
  CHECK_EQ(uv_udp_set_source_membership(&udp, GROUP, HERE, "::1", UV_JOIN_GROUP), UV_EINVAL);
  CHECK_EQ(uv_udp_set_source_membership(&udp, GROUP, HERE, NULL, UV_JOIN_GROUP), UV_EINVAL);
  CHECK_EQ(uv_udp_set_multicast_interface(&udp, "lo"), UV_EINVAL);
}

TEST(udp_functions_refuse_a_handle_of_another_type) {
  static uv_tcp_t tcp;
  uv_udp_t* wrong = (uv_udp_t*)&tcp;
  struct sockaddr_in address = loopback(0);
  CHECK_OK(uv_tcp_init(loop, &tcp));
  CHECK_EQ(uv_udp_bind(wrong, ADDRESS(&address), 0), UV_EINVAL);
  CHECK_EQ(uv_udp_connect(wrong, ADDRESS(&address)), UV_EINVAL);
  CHECK_EQ(uv_udp_connect(wrong, NULL), UV_EINVAL);
  CHECK_EQ(send_text(wrong, "x", NULL), UV_EINVAL);
  CHECK_EQ(try_send_text(wrong, "x", &address), UV_EINVAL);
  CHECK_EQ(uv_udp_recv_start(wrong, give_buffer, note_datagram), UV_EINVAL);
  CHECK_EQ(uv_udp_recv_stop(wrong), UV_EINVAL);

  // Names are for any handle with a descriptor.
  close_now(&tcp);
  struct sockaddr_in bound = bind_loopback(&tcp);
  CHECK_OK(uv_udp_getsockname(wrong, ADDRESS(&address), &(int){sizeof address}));
  CHECK_EQ(address.sin_port, bound.sin_port);
}
