#include "support.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATTERN_PERIOD = 251 };
static char pattern[PATTERN_PERIOD + PATTERN_SPAN];

__attribute__((constructor)) static void fill_pattern(void) {
  for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = (char)(i % PATTERN_PERIOD);
}

uv_buf_t pattern_at(size_t offset, size_t length) {
  CHECK(length <= PATTERN_SPAN);
  return (uv_buf_t){.base = pattern + offset % PATTERN_PERIOD, .len = length};
}

void check_pattern(const char* data, size_t offset, size_t length) {
  size_t edge = length < 64 ? length : 64;
  size_t tail = length - edge;
  CHECK(memcmp(data, pattern_at(offset, edge).base, edge) == 0);
  CHECK(memcmp(data + tail, pattern_at(offset + tail, edge).base, edge) == 0);
}

void run_loop(void) { uv_run(uv_default_loop(), UV_RUN_DEFAULT); }

void lend_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char space[64 * 1024];
  *buffer = (uv_buf_t){.base = space, .len = sizeof space};
}

struct sockaddr_in loopback(void) {
  return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

struct sockaddr_in listen_on_loopback(uv_tcp_t* server, uv_connection_cb on_connection) {
  struct sockaddr_in address = loopback();
  OK(uv_tcp_init(uv_default_loop(), server));
  OK(uv_tcp_bind(server, (struct sockaddr*)&address, 0));
  OK(uv_listen((uv_stream_t*)server, SOMAXCONN, on_connection));
  OK(uv_tcp_getsockname(server, (struct sockaddr*)&address, &(int){sizeof address}));
  return address;
}

void reset_on_close(int fd) {
  struct linger at_once = {.l_onoff = 1};
  OK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once));
}

static void open_tcp(uv_tcp_t* tcp, int fd) {
  reset_on_close(fd);
  OK(uv_tcp_init(uv_default_loop(), tcp));
  OK(uv_tcp_open(tcp, fd));
  OK(uv_tcp_nodelay(tcp, 1));
}

void open_tcp_pair(uv_tcp_t* one, uv_tcp_t* other) {
  struct sockaddr_in address = loopback();
  int server = socket(AF_INET, SOCK_STREAM, 0);
  int client = socket(AF_INET, SOCK_STREAM, 0);
  OK(bind(server, (struct sockaddr*)&address, sizeof address));
  OK(listen(server, 1));
  OK(getsockname(server, (struct sockaddr*)&address, &(socklen_t){sizeof address}));
  OK(connect(client, (struct sockaddr*)&address, sizeof address));
  open_tcp(one, client);
  open_tcp(other, accept(server, NULL, NULL));
  OK(close(server));
}

void open_pipe_pair(uv_pipe_t* one, uv_pipe_t* other, bool ipc) {
  int fds[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
  OK(uv_pipe_init(uv_default_loop(), one, ipc));
  OK(uv_pipe_init(uv_default_loop(), other, ipc));
  OK(uv_pipe_open(one, fds[0]));
  OK(uv_pipe_open(other, fds[1]));
}

static char scratch[] = "scratch-XXXXXX";

static int remove_entry(const char* path, const struct stat* status, int type, struct FTW* walk) {
  return remove(path);
}

static void remove_scratch(void) {
  if (chdir("..") == 0) nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch(void) {
  CHECK(mkdtemp(scratch) != NULL);
  OK(chdir(scratch));
  CHECK(atexit(remove_scratch) == 0);
}

int make_file(const char* name, size_t length) {
  int fd = open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
  OK(fd);
  for (size_t offset = 0; offset < length; offset += PATTERN_SPAN) {
    size_t left = length - offset;
    uv_buf_t block = pattern_at(offset, left < PATTERN_SPAN ? left : PATTERN_SPAN);
    CHECK(write(fd, block.base, block.len) == (ssize_t)block.len);
  }
  return fd;
}
