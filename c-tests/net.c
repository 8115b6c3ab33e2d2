// IP addresses as text, and network interfaces.

#include <net/if.h>

#include "harness/test.h"

// The text that `text` is printed as, or the error that it is refused with.
static const char* respell(int family, const char* text) {
  static char printed[INET6_ADDRSTRLEN];
  unsigned char ip[16];
  int status = uv_inet_pton(family, text, ip);
  if (status != 0) return status_name(status);
  CHECK_OK(uv_inet_ntop(family, ip, printed, sizeof printed));
  return printed;
}

TEST(net_ipv4_takes_only_a_plain_dotted_quad) {
  const char* bad[] = {"",         "1.2.3",     "1.2.3.4.5", "1.2.3.256",  "1.2.3.04", "1..3.4",
                       "1.2.3.4 ", "0x1.2.3.4", "1.2.3.4.",  "1.2.3.4%lo", "::1",      NULL};
  for (size_t i = 0; i < COUNT_OF(bad); i++) CHECK_STR(respell(AF_INET, bad[i]), "EINVAL");
  CHECK_STR(respell(AF_INET, "0.10.200.255"), "0.10.200.255");
  CHECK_STR(respell(AF_UNIX, "1.2.3.4"), "EAFNOSUPPORT");
}

TEST(net_ipv6_is_printed_in_its_shortest_form) {
  const char* pairs[][2] = {
      {"0:0:0:0:0:0:0:0", "::"},
      {"00AB:0:0:1:0:0:0:F", "ab:0:0:1::f"},
      {"1:0:0:2:3:0:0:4", "1::2:3:0:0:4"},
      {"1:2:3:4:5:6:7::", "1:2:3:4:5:6:7:0"},
      {"::ffff:102:304", "::ffff:1.2.3.4"},
      {"::102:304", "::1.2.3.4"},
      {"::0.0.0.2", "::2"},
      {"fe80::1%anything", "fe80::1"},
      {"1111:2222:3333:4444:5555:6666:255.255.255.255%lo",
       "1111:2222:3333:4444:5555:6666:ffff:ffff"},
  };
  for (size_t i = 0; i < COUNT_OF(pairs); i++)
    CHECK_STR(respell(AF_INET6, pairs[i][0]), pairs[i][1]);

  const char* bad[] = {"",    ":1",    "1:",      "1::2::3",           "00001::", "g::",
                       "%lo", "[::1]", "1.2.3.4", "1:2:3:4:5:6:7:8::", "::1.2.3"};
  for (size_t i = 0; i < COUNT_OF(bad); i++) CHECK_STR(respell(AF_INET6, bad[i]), "EINVAL");
}

TEST(net_ip4_addr_and_name) {
  struct sockaddr_in address, expected = loopback(8080);
  char name[] = "untouched";
  memset(&address, 0xff, sizeof address);
  CHECK_OK(uv_ip4_addr("127.0.0.1", 8080, &address));
  CHECK_OK(memcmp(&address, &expected, sizeof address));
  CHECK_EQ(uv_ip4_name(&address, name, 9), UV_ENOSPC);
  CHECK_STR(name, "untouched");
  CHECK_OK(uv_ip4_name(&address, name, 10));
  CHECK_STR(name, "127.0.0.1");
  CHECK_EQ(uv_ip4_addr("localhost", 80, &address), UV_EINVAL);
}

TEST(net_ip6_addr_and_name) {
  struct sockaddr_in6 address;
  char name[8];
  CHECK_OK(uv_ip6_addr("fe80::1%lo", 443, &address));
  CHECK(address.sin6_family == AF_INET6 && address.sin6_flowinfo == 0);
  CHECK_EQ(ntohs(address.sin6_port), 443);
  CHECK_EQ(address.sin6_scope_id, if_nametoindex("lo"));
  CHECK_EQ(uv_ip6_name(&address, name, 7), UV_ENOSPC);
  CHECK_OK(uv_ip6_name(&address, name, 8));
  CHECK_STR(name, "fe80::1");

  CHECK_OK(uv_ip6_addr("fe80::2%no-such-interface-at-all", 0, &address));
  CHECK_EQ(address.sin6_scope_id, 0);
  CHECK_OK(uv_ip_name((void*)&address, name, sizeof name));
  CHECK_STR(name, "fe80::2");
  address.sin6_family = AF_UNIX;
  CHECK_EQ(uv_ip_name((void*)&address, name, sizeof name), UV_EAFNOSUPPORT);
  CHECK_EQ(uv_inet_ntop(AF_UNIX, &address, name, sizeof name), UV_EAFNOSUPPORT);
}

TEST_DIFFERENCE(net_long_address_with_a_zone_is_read_whole, "reads its first 39 characters") {
  struct sockaddr_in6 address;
  CHECK_OK(uv_ip6_addr("1111:2222:3333:4444:5555:6666:10.2.3.123%lo", 0, &address));
  CHECK_EQ(address.sin6_addr.s6_addr[15], 123);
  CHECK_EQ(uv_ip6_addr("1111:2222:3333:4444:5555:6666:7777:8888junk%lo", 0, &address), UV_EINVAL);
}

TEST_DIFFERENCE(net_zone_that_cannot_be_looked_up_is_an_error, "drops the zone") {
  struct sockaddr_in6 address;
  exhaust_descriptors(0);
  CHECK_EQ(uv_ip6_addr("fe80::1%lo", 0, &address), UV_EMFILE);
  restore_descriptors();
}

TEST(net_interface_index_gives_its_name) {
  char name[UV_IF_NAMESIZE];
  unsigned index = if_nametoindex("lo");
  size_t size = 2;
  CHECK_EQ(uv_if_indextoname(index, name, &size), UV_ENOBUFS);
  CHECK_EQ(size, 3);
  CHECK_OK(uv_if_indextoname(index, name, &size));
  CHECK_STR(name, "lo");
  CHECK_EQ(size, 2);

  name[0] = 0, size = sizeof name;
  CHECK_OK(uv_if_indextoiid(index, name, &size));
  CHECK_STR(name, "lo");
  CHECK_EQ(uv_if_indextoname(0, name, &size), UV_ENXIO);
  CHECK_EQ(uv_if_indextoname(index, NULL, &size), UV_EINVAL);
}

TEST(net_interface_addresses_include_loopback) {
  uv_interface_address_t* list;
  int count, found = 0;
  CHECK_OK(uv_interface_addresses(&list, &count));
  for (uv_interface_address_t* it = list; it < list + count; it++) {
    CHECK_EQ(it->is_internal, strncmp(it->name, "lo", 2) == 0);
    CHECK_EQ(it->netmask.netmask4.sin_family, it->address.address4.sin_family);
    if (it->address.address4.sin_family != AF_INET) continue;
    if (it->address.address4.sin_addr.s_addr != htonl(INADDR_LOOPBACK)) continue;
    CHECK_EQ(ntohl(it->netmask.netmask4.sin_addr.s_addr), 0xff000000);
    CHECK_OK(memcmp(it->phys_addr, (char[6]){0}, 6));
    found++;
  }
  CHECK_EQ(found, 1);
  uv_free_interface_addresses(list, count);
}

TEST(net_interface_addresses_without_memory_leave_nothing_behind) {
  uv_interface_address_t* list;
  int count, status = UV_ENOMEM;
  for (int successes = 0; status == UV_ENOMEM; successes++) {
    fail_allocations_after(successes);
    status = uv_interface_addresses(&list, &count);
    CHECK_EQ(restore_allocations() > 0, list == NULL);
  }
  CHECK_OK(status);
  uv_free_interface_addresses(list, count);
}
