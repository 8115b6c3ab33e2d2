// Counting, exhausting and making descriptors.

#include <sys/resource.h>

#include "internal.h"

// Descriptors are handed out lowest first, so a leak shows among the low numbers.
enum { WATCHED = 1024, LIMIT_WHEN_EXHAUSTED = 128 };

static bool open_at_start[WATCHED], to_close[WATCHED], is_filler[LIMIT_WHEN_EXHAUSTED];
static struct rlimit usual_limit;

bool is_open(int fd) { return fcntl(fd, F_GETFD) != -1; }

int count_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < WATCHED; fd++) count += is_open(fd);
  return count;
}

int close_later(int fd) {
  CHECK(fd >= 0 && fd < WATCHED);
  to_close[fd] = true;
  return fd;
}

void remember_descriptors(void) {
  for (int fd = 0; fd < WATCHED; fd++) open_at_start[fd] = is_open(fd);
}

void check_no_descriptor_leaked(void) {
  for (int fd = 0; fd < WATCHED; fd++) {
    if (to_close[fd] && close(fd) != 0) FAIL("the test's descriptor %d was already closed", fd);
    if (open_at_start[fd] || !is_open(fd)) continue;
    char link[32], target[256] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    CHECK(readlink(link, target, sizeof target - 1) > 0);
    FAIL("descriptor %d leaked: %s", fd, target);
  }
}

void exhaust_descriptors(int spare) {
  CHECK_OK(getrlimit(RLIMIT_NOFILE, &usual_limit));
  CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT_WHEN_EXHAUSTED, usual_limit.rlim_max}));
  for (int fd; (fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0;) is_filler[fd] = true;
  for (int fd = 0; fd < LIMIT_WHEN_EXHAUSTED && spare > 0; fd++) {
    if (!is_filler[fd]) continue;
    is_filler[fd] = false;
    close(fd);
    spare--;
  }
}

void restore_descriptors(void) {
  for (int fd = 0; fd < LIMIT_WHEN_EXHAUSTED; fd++)
    if (is_filler[fd]) CHECK_OK(close(fd));
  memset(is_filler, 0, sizeof is_filler);
  CHECK_OK(setrlimit(RLIMIT_NOFILE, &usual_limit));
}

struct sockaddr_in loopback(int port) {
  return (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

void tcp_socket_pair(int fds[2]) {
  struct sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  CHECK_OK(bind(listener, (struct sockaddr*)&address, size));
  CHECK_OK(listen(listener, 1));
  CHECK_OK(getsockname(listener, (struct sockaddr*)&address, &size));
  fds[0] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  CHECK_OK(connect(fds[0], (struct sockaddr*)&address, size));
  fds[1] = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
  CHECK(fds[1] >= 0);
  close(listener);
}

void write_file(const char* path, const char* text) {
  FILE* file = fopen(path, "w");
  CHECK(file != NULL && fputs(text, file) >= 0);
  CHECK_OK(fclose(file));
}

const char* read_file(const char* path) {
  static char text[64 * 1024 + 1];
  FILE* file = fopen(path, "r");
  if (file == NULL) FAIL("cannot read %s: %s", path, strerror(errno));
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  return text;
}
