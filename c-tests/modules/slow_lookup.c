// Preloaded in place of libc's getnameinfo, so that a test decides how long a lookup takes.

#include <netdb.h>

void (*during_lookup)(void);

int getnameinfo(const struct sockaddr* address, socklen_t length, char* host, socklen_t host_size,
                char* service, socklen_t service_size, int flags) {
  (void)address, (void)length, (void)host, (void)host_size, (void)service, (void)service_size;
  (void)flags;
  during_lookup();
  return EAI_NONAME;
}
