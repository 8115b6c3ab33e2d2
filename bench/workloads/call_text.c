// Calls that convert text, addresses and errors.
#include <net/if.h>

#include "call.h"

// Text: `size` UTF-16 units, and the same in WTF-8.

static uint16_t* utf16;
static char* wtf8;
static size_t wtf8_length;

static void repeat_text(size_t size, const uint16_t units[static 8], const char* bytes) {
  CHECK(size % 8 == 0);
  wtf8_length = size / 8 * strlen(bytes);
  utf16 = allocate(size + 1, sizeof *utf16);
  wtf8 = allocate(wtf8_length + 1, 1);
  for (size_t i = 0; i < size; i++) utf16[i] = units[i % 8];
  for (char* end = wtf8; end < wtf8 + wtf8_length;) end = stpcpy(end, bytes);
}

static void ascii(size_t size) { repeat_text(size, u"src/main", "src/main"); }
static void mixed(size_t size) { repeat_text(size, u"né/日本😀.", "né/日本😀."); }

static bool converts_to_wtf8(size_t size, char* target) {
  size_t length = wtf8_length;
  bool right = uv_utf16_to_wtf8(utf16, size, &target, &length) == 0 && length == wtf8_length;
  if (target != wtf8) free(target);
  return right;
}

static bool converts_to_utf16(size_t size) {
  uint16_t last = utf16[size - 1];
  utf16[size - 1] = 0;
  uv_wtf8_to_utf16(wtf8, utf16, size + 1);
  return utf16[size - 1] == last;
}

CALL(utf16_length_ascii, ascii, uv_utf16_length_as_wtf8(utf16, size) == wtf8_length)
CALL(utf16_length_mixed, mixed, uv_utf16_length_as_wtf8(utf16, size) == wtf8_length)
CALL(utf16_to_wtf8_ascii, ascii, converts_to_wtf8(size, wtf8))
CALL(utf16_to_wtf8_mixed, mixed, converts_to_wtf8(size, wtf8))
CALL(utf16_to_wtf8_allocated, mixed, converts_to_wtf8(size, NULL))
CALL(wtf8_length_ascii, ascii, uv_wtf8_length_as_utf16(wtf8) == (ssize_t)size + 1)
CALL(wtf8_length_mixed, mixed, uv_wtf8_length_as_utf16(wtf8) == (ssize_t)size + 1)
CALL(wtf8_to_utf16_ascii, ascii, converts_to_utf16(size))
CALL(wtf8_to_utf16_mixed, mixed, converts_to_utf16(size))

// Addresses. None is contacted or looked up.

static const char IP4[] = "127.100.20.3", IP6[] = "2001:db8:85a3::8a2e:370:7334";
static struct sockaddr_in ip4;
static struct sockaddr_in6 ip6;
static unsigned loopback_index;

static void addresses(size_t size) {
  OK(uv_ip4_addr(IP4, 80, &ip4));
  OK(uv_ip6_addr(IP6, 80, &ip6));
  loopback_index = if_nametoindex("lo");
}

static bool resolves_number(void) {
  uv_getaddrinfo_t request;
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  OK(uv_getaddrinfo(LOOP, &request, NULL, IP4, NULL, &hints));
  bool right = request.addrinfo->ai_family == AF_INET;
  uv_freeaddrinfo(request.addrinfo);
  return right;
}

static bool names_number(void) {
  uv_getnameinfo_t request;
  OK(uv_getnameinfo(LOOP, &request, NULL, (void*)&ip4, NI_NUMERICHOST | NI_NUMERICSERV));
  return strcmp(request.host, IP4) == 0;
}

CALL(ip4_addr, none, uv_ip4_addr(IP4, 80, &ip4) == 0)
CALL(ip6_addr, none, uv_ip6_addr(IP6, 80, &ip6) == 0)
CALL(ip4_name, addresses, uv_ip4_name(&ip4, buffer, sizeof buffer) == 0 && !strcmp(buffer, IP4))
CALL(ip6_name, addresses, uv_ip6_name(&ip6, buffer, sizeof buffer) == 0 && !strcmp(buffer, IP6))
CALL(inet_pton_invalid, none, uv_inet_pton(AF_INET6, "example.test", buffer) == UV_EINVAL)
CALL(if_indextoname, addresses, uv_if_indextoname(loopback_index, INTO_BUFFER) == 0)
CALL(getaddrinfo, none, resolves_number())
CALL(getnameinfo, addresses, names_number())

// Errors and names.

static int next_error(void) {
  static const int errors[] = {UV_ENOENT, UV_EOF, UV_ECONNRESET, UV_EAI_NONAME};
  return errors[meter_operations % 4];
}

CALL(err_name, none, uv_err_name(next_error())[0] == 'E')
CALL(err_name_r, none, uv_err_name_r(next_error(), buffer, sizeof buffer)[0] == 'E')
CALL(strerror, none, uv_strerror(next_error())[0] != 'U')
CALL(strerror_r, none, uv_strerror_r(next_error(), buffer, sizeof buffer)[0] != 'U')
CALL(translate_sys_error, none, uv_translate_sys_error(ENOENT) == UV_ENOENT)
CALL(handle_type_name, none, uv_handle_type_name(UV_TCP)[0] == 't')
