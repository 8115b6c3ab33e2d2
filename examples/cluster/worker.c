// A worker greets a client and waits for it to leave. It refuses offers while it has one.

#include "cluster.h"

static uv_pipe_t channel;
static char greeting[64];
static int clients;

// uv_accept takes a connection from a listener, and a socket that was sent from a channel.
static uv_tcp_t* accept_from(uv_stream_t* source) {
  uv_tcp_t* socket = allocate(sizeof *socket);
  MUST(uv_tcp_init(source->loop, socket));
  MUST(uv_accept(source, (uv_stream_t*)socket));
  return socket;
}

static void on_client_read(uv_stream_t* client, ssize_t size, const uv_buf_t* buffer) {
  if (size >= 0) return;
  clients--;
  uv_close((uv_handle_t*)client, free_handle);
}

static void serve(uv_tcp_t* client) {
  clients++;
  send_text(client, greeting, NULL);
  MUST(uv_read_start((uv_stream_t*)client, lend_buffer, on_client_read));
}

static void on_connection(uv_stream_t* listener, int status) {
  MUST(status);
  serve(accept_from(listener));
}

static void on_message(char message, uv_tcp_t* socket) {
  if (message == *LISTENER) {
    MUST(uv_listen((uv_stream_t*)socket, BACKLOG, on_connection));
  } else if (clients == 0) {
    send_text(&channel, TAKEN, NULL);
    serve(socket);
  } else {
    send_text(&channel, REFUSED, NULL);
    uv_close((uv_handle_t*)socket, free_handle);
  }
}

static void on_channel_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  if (size < 0) exit(0);  // The primary has gone.
  for (ssize_t i = 0; i < size; i++) on_message(buffer->base[i], accept_from(stream));
}

void start_worker(int number) {
  snprintf(greeting, sizeof greeting, GREETING, number, uv_os_getpid());
  MUST(uv_pipe_init(uv_default_loop(), &channel, /*ipc=*/1));
  MUST(uv_pipe_open(&channel, CHANNEL_FD));
  MUST(uv_read_start((uv_stream_t*)&channel, lend_buffer, on_channel_read));
}
