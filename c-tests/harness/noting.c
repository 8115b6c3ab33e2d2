#include "noting.h"

const char* name_of(const void* any) {
  const uv_handle_t* handle = any;
  return handle->data != NULL ? handle->data : uv_handle_type_name(handle->type);
}

void note_close(uv_handle_t* handle) { note("closed:%s", name_of(handle)); }
void note_timer(uv_timer_t* timer) { note("%s", name_of(timer)); }
void note_idle(uv_idle_t* idle) { note("%s", name_of(idle)); }
void note_prepare(uv_prepare_t* prepare) { note("%s", name_of(prepare)); }
void note_check(uv_check_t* check) { note("%s", name_of(check)); }
void note_async(uv_async_t* async) { note("%s", name_of(async)); }

#define NAMED(name) [SIG##name] = #name

static const char* signal_name(int signum) {
  static const char* const names[NSIG] = {
      NAMED(HUP),  NAMED(INT),  NAMED(QUIT), NAMED(ILL),   NAMED(TRAP), NAMED(ABRT),
      NAMED(BUS),  NAMED(KILL), NAMED(USR1), NAMED(SEGV),  NAMED(USR2), NAMED(PIPE),
      NAMED(ALRM), NAMED(TERM), NAMED(CHLD), NAMED(CONT),  NAMED(TSTP), NAMED(TTIN),
      NAMED(TTOU), NAMED(URG),  NAMED(PROF), NAMED(WINCH), NAMED(SYS)};
  return names[signum] != NULL ? names[signum] : strsignal(signum);
}

void note_signal(uv_signal_t* signal, int signum) {
  note("%s:%s", name_of(signal), signal_name(signum));
}

void note_exit(uv_process_t* child, int64_t status, int signum) {
  CHECK(!uv_is_active(HANDLE(child)));
  if (signum == 0) return note("exit:%d", (int)status);
  CHECK_EQ(status, 0);
  note("killed:%s", signal_name(signum));
}

void note_connection(uv_stream_t* server, int status) {
  note("connection:%s", status_name(status));
}
void note_connect(uv_connect_t* request, int status) { note("connect:%s", status_name(status)); }
void note_write(uv_write_t* request, int status) { note("write:%s", status_name(status)); }
void note_shutdown(uv_shutdown_t* request, int status) { note("shutdown:%s", status_name(status)); }

void note_read(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  if (count > 0) note("read:%.*s", (int)count, buffer->base);
  if (count < 0) note("read:%s", status_name(count));
}

void give_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char space[64 * 1024];
  *buffer = uv_buf_init(space, sizeof space);
}

void start_timer(uv_timer_t* timer, const char* name, uv_timer_cb callback, uint64_t timeout) {
  timer->data = (void*)name;
  CHECK_OK(uv_timer_init(loop, timer));
  CHECK_OK(uv_timer_start(timer, callback, timeout, 0));
}

void start_signal(uv_signal_t* signal, const char* name, int signum) {
  signal->data = (void*)name;
  CHECK_OK(uv_signal_init(loop, signal));
  CHECK_OK(uv_signal_start(signal, note_signal, signum));
}

void start_reading(void* stream) { CHECK_OK(uv_read_start(stream, give_buffer, note_read)); }

int open_pipe(uv_pipe_t* pipe, int socket_type, int ipc) {
  int fds[2];
  CHECK_OK(socketpair(AF_UNIX, socket_type | SOCK_CLOEXEC, 0, fds));
  CHECK_OK(uv_pipe_init(loop, pipe, ipc));
  CHECK_OK(uv_pipe_open(pipe, fds[0]));
  return fds[1];
}

int open_tcp(uv_tcp_t* tcp) {
  int fds[2];
  tcp_socket_pair(fds);
  CHECK_OK(uv_tcp_init(loop, tcp));
  CHECK_OK(uv_tcp_open(tcp, fds[0]));
  return fds[1];
}

static int free_if_refused(void* request, int status) {
  if (status < 0) free_scrambled(request);
  return status;
}

static void on_written(uv_write_t* request, int status) {
  note_write(request, status);
  free_scrambled(request);
}

static void on_shut_down(uv_shutdown_t* request, int status) {
  note_shutdown(request, status);
  free_scrambled(request);
}

static void on_connected(uv_connect_t* request, int status) {
  note_connect(request, status);
  free_scrambled(request);
}

int write_text(void* stream, const char* text) {
  uv_write_t* request = NEW(uv_write_t);
  uv_buf_t buffer = uv_buf_init((char*)text, strlen(text));
  return free_if_refused(request, uv_write(request, stream, &buffer, 1, on_written));
}

int write_with_handle(void* stream, const char* text, void* passed) {
  uv_write_t* request = NEW(uv_write_t);
  uv_buf_t buffer = uv_buf_init((char*)text, strlen(text));
  return free_if_refused(request, uv_write2(request, stream, &buffer, 1, passed, on_written));
}

int shut_down(void* stream) {
  uv_shutdown_t* request = NEW(uv_shutdown_t);
  return free_if_refused(request, uv_shutdown(request, stream, on_shut_down));
}

int connect_to(uv_tcp_t* tcp, struct sockaddr_in address) {
  uv_connect_t* request = NEW(uv_connect_t);
  return free_if_refused(request, uv_tcp_connect(request, tcp, (void*)&address, on_connected));
}

struct sockaddr_in bind_loopback(uv_tcp_t* tcp) {
  struct sockaddr_in address = loopback(0);
  int size = sizeof address;
  CHECK_OK(uv_tcp_init(loop, tcp));
  CHECK_OK(uv_tcp_bind(tcp, (struct sockaddr*)&address, 0));
  CHECK_OK(uv_tcp_getsockname(tcp, (struct sockaddr*)&address, &size));
  return address;
}

struct sockaddr_in listen_on_loopback(uv_tcp_t* server, uv_connection_cb callback) {
  struct sockaddr_in address = bind_loopback(server);
  CHECK_OK(uv_listen(STREAM(server), 128, callback));
  return address;
}

int dial(struct sockaddr_in address) {
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  CHECK_OK(connect(fd, (struct sockaddr*)&address, sizeof address));
  return fd;
}

int fd_of(const void* handle) {
  uv_os_fd_t fd;
  CHECK_OK(uv_fileno(handle, &fd));
  return fd;
}

int int_option(int fd, int level, int name) {
  int value;
  CHECK_OK(getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}));
  return value;
}

void put(int fd, const char* text) { CHECK_EQ(write(fd, text, strlen(text)), strlen(text)); }

const char* get(int fd) {
  static char text[4096];
  ssize_t count = read(fd, text, sizeof text - 1);
  if (count < 0) FAIL("read: %s", strerror(errno));
  text[count] = '\0';
  return text;
}

size_t congest(void* stream) {
  static char filler[4096];
  size_t total = 0;
  for (ssize_t count; (count = write(fd_of(stream), filler, sizeof filler)) > 0;) total += count;
  CHECK_EQ(errno, EAGAIN);
  return total;
}

void discard(int fd, size_t count) {
  char space[4096];
  while (count > 0) {
    ssize_t taken = read(fd, space, count < sizeof space ? count : sizeof space);
    CHECK(taken > 0);
    count -= taken;
  }
}

void check_loop_does_not_spin(void) { CHECK(run_for(30) < 10); }
