// The client takes its steps one at a time, each on a new connection, and prints who answered.

#include "cluster.h"

typedef struct Call {
  uv_tcp_t socket;
  uv_connect_t connect;
  uv_shutdown_t shutdown;
  char greeting[64];
  size_t length;
  struct Call* next_staying;
} Call;

static const struct sockaddr* server;
static char** step;
static Call* staying;
static void (*done)(void);

static void dial(void);

static void next_step(void) {
  if (*++step) {
    dial();
    return;
  }
  for (; staying; staying = staying->next_staying) uv_close((uv_handle_t*)staying, free_handle);
  done();
}

static void on_greeting(Call* call) {
  int number, pid;
  if (sscanf(call->greeting, GREETING, &number, &pid) != 2) MUST(UV_EPROTO);
  printf("%s: %s", *step, call->greeting);

  if (strcmp(*step, "visit") == 0) {
    MUST(uv_shutdown(&call->shutdown, (uv_stream_t*)call, NULL));
  } else if (strcmp(*step, "kill") == 0) {
    MUST(uv_kill(pid, SIGKILL));
  } else {
    MUST(uv_read_stop((uv_stream_t*)call));
    call->next_staying = staying;
    staying = call;
    next_step();
  }
}

static void lend_rest_of_greeting(uv_handle_t* socket, size_t suggested_size, uv_buf_t* buffer) {
  Call* call = (Call*)socket;
  *buffer = uv_buf_init(call->greeting + call->length, sizeof call->greeting - call->length - 1);
}

static void on_read(uv_stream_t* socket, ssize_t size, const uv_buf_t* buffer) {
  Call* call = (Call*)socket;
  if (size == UV_EOF) {
    if (call->length == 0) printf("%s: turned away\n", *step);
    uv_close((uv_handle_t*)socket, free_handle);
    next_step();
    return;
  }
  MUST(size);
  call->length += size;
  if (memchr(buffer->base, '\n', size)) on_greeting(call);
}

static void on_connect(uv_connect_t* request, int status) {
  MUST(status);
  MUST(uv_read_start(request->handle, lend_rest_of_greeting, on_read));
}

static void dial(void) {
  Call* call = allocate(sizeof *call);
  *call = (Call){0};
  MUST(uv_tcp_init(uv_default_loop(), &call->socket));
  MUST(uv_tcp_connect(&call->connect, &call->socket, server, on_connect));
}

void start_client(const struct sockaddr_in* address, char** steps, void (*on_done)(void)) {
  server = (const struct sockaddr*)address;
  step = steps;
  done = on_done;
  dial();
}
