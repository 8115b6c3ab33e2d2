// TCP conversations over loopback, with both ends on one loop.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static void free_handle(uv_handle_t* handle) { free(handle); }

static uv_tcp_t* accept_from(uv_stream_t* server, int status) {
  OK(status);
  uv_tcp_t* tcp = malloc(sizeof *tcp);
  CHECK(tcp != NULL);
  OK(uv_tcp_init(server->loop, tcp));
  OK(uv_accept(server, (uv_stream_t*)tcp));
  return tcp;
}

static void free_write(uv_write_t* request, int status) {
  OK(status);
  free(request);
}

static void write_copy(uv_stream_t* stream, const char* data, size_t length) {
  uv_write_t* request = malloc(sizeof *request + length);
  CHECK(request != NULL);
  uv_buf_t copy = {.base = memcpy(request + 1, data, length), .len = length};
  OK(uv_write(request, stream, &copy, 1, free_write));
}

typedef struct {
  uv_tcp_t client, server;
  size_t sent, received;
} echo_t;

static size_t message_length;

static void send_message(echo_t* echo) {
  write_copy((uv_stream_t*)&echo->client, pattern_at(echo->sent, message_length).base,
             message_length);
  echo->sent += message_length;
}

static void on_message(uv_stream_t* server, ssize_t length, const uv_buf_t* buffer) {
  OK(length);
  if (length > 0) write_copy(server, buffer->base, length);
}

static void on_echo(uv_stream_t* client, ssize_t length, const uv_buf_t* buffer) {
  OK(length);
  echo_t* echo = (echo_t*)client;
  check_pattern(buffer->base, echo->received, length);
  echo->received += length;
  if (length == 0 || echo->received != echo->sent) return;
  if (meter_count(1))
    send_message(echo);
  else
    uv_stop(client->loop);
}

static void run_echoes(size_t count, size_t length) {
  message_length = length;
  echo_t* echoes = allocate(count, sizeof *echoes);
  for (echo_t* echo = echoes; echo < echoes + count; echo++) {
    open_tcp_pair(&echo->client, &echo->server);
    OK(uv_read_start((uv_stream_t*)&echo->client, lend_buffer, on_echo));
    OK(uv_read_start((uv_stream_t*)&echo->server, lend_buffer, on_message));
  }
  uv_run(uv_default_loop(), UV_RUN_NOWAIT);  // Registers the descriptors.
  meter_start();
  for (size_t i = 0; i < count; i++) send_message(&echoes[i]);
  run_loop();
}

WORKLOAD(tcp_echo_one, bytes) { run_echoes(1, bytes); }

WORKLOAD(tcp_echo_many, count) { run_echoes(count, 64); }

static size_t accepted, ended;

static void on_idle_read(uv_stream_t* stream, ssize_t length, const uv_buf_t* buffer) {
  CHECK(length == 0);
}

static void keep_connection(uv_stream_t* server, int status) {
  OK(uv_read_start((uv_stream_t*)accept_from(server, status), lend_buffer, on_idle_read));
  accepted++;
}

// The far ends live in a child, which halves the descriptors and memory of this process.
static _Noreturn void hold_connections(struct sockaddr_in address, size_t count) {
  OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
  for (size_t i = 0; i < count; i++) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    reset_on_close(fd);
    OK(connect(fd, (struct sockaddr*)&address, sizeof address));
  }
  for (;;) pause();
}

WORKLOAD(tcp_idle_connections, count) {
  if (sysconf(_SC_OPEN_MAX) < (long)count + 64) fail("this needs `ulimit -Hn %zu`", count + 64);
  static uv_tcp_t server;
  struct sockaddr_in address = listen_on_loopback(&server, keep_connection);
  pid_t holder = fork();
  OK(holder);
  if (holder == 0) hold_connections(address, count);
  while (accepted < count) uv_run(uv_default_loop(), UV_RUN_ONCE);
  run_echoes(1, 64);
  OK(kill(holder, SIGKILL));
  OK(waitpid(holder, NULL, 0));
}

typedef struct {
  uv_tcp_t tcp;
  uv_connect_t request;
} caller_t;

static uv_tcp_t listener;
static struct sockaddr_in listener_address;

// The server closes first, so TIME_WAIT holds its one port and not thousands of the clients'.
static void drop_connection(uv_stream_t* server, int status) {
  uv_close((uv_handle_t*)accept_from(server, status), free_handle);
  accepted++;
}

static void call(caller_t* caller);

static void on_call_closed(uv_handle_t* handle) {
  ended++;
  if (meter_count(1)) call((caller_t*)handle);
}

static void on_hang_up(uv_stream_t* stream, ssize_t length, const uv_buf_t* buffer) {
  if (length == 0) return;
  CHECK(length == UV_EOF);
  uv_close((uv_handle_t*)stream, on_call_closed);
}

static void on_connected(uv_connect_t* request, int status) {
  OK(status);
  OK(uv_read_start(request->handle, lend_buffer, on_hang_up));
}

static void call(caller_t* caller) {
  OK(uv_tcp_init(uv_default_loop(), &caller->tcp));
  OK(uv_tcp_connect(&caller->request, &caller->tcp, (struct sockaddr*)&listener_address,
                    on_connected));
}

WORKLOAD(tcp_connect, count) {
  listener_address = listen_on_loopback(&listener, drop_connection);
  uv_unref((uv_handle_t*)&listener);
  caller_t* callers = allocate(count, sizeof *callers);
  meter_start();
  for (size_t i = 0; i < count; i++) call(&callers[i]);
  run_loop();
  CHECK(accepted == ended);
}
