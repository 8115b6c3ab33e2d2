// The primary listens, and offers each connection to its workers in turn. It keeps a connection
// open until one has taken it, so that neither a refusal nor a death loses it.

#include <errno.h>
#include <limits.h>
#include <sys/queue.h>

#include "cluster.h"

typedef struct Connection {
  uv_tcp_t socket;
  int refusals;
  STAILQ_ENTRY(Connection) link;
} Connection;

typedef struct {
  uv_pipe_t channel;
  int number;
  STAILQ_HEAD(, Connection) offered;  // Not yet answered, oldest first.
} Worker;

static uv_tcp_t listener;
static Worker workers[WORKERS];
static bool sharing, stopping;

static void spawn(Worker* worker);

static Worker* after(Worker* worker) { return &workers[(worker - workers + 1) % WORKERS]; }

static void offer(Worker* worker, Connection* connection) {
  STAILQ_INSERT_TAIL(&worker->offered, connection, link);
  if (!uv_is_closing((uv_handle_t*)&worker->channel))
    send_text(&worker->channel, CONNECTION, &connection->socket);
}

static Connection* take_oldest_offer(Worker* worker) {
  Connection* connection = STAILQ_FIRST(&worker->offered);
  STAILQ_REMOVE_HEAD(&worker->offered, link);
  return connection;
}

static void on_connection(uv_stream_t* server, int status) {
  static Worker* next = workers;
  MUST(status);
  Connection* connection = allocate(sizeof *connection);
  connection->refusals = 0;
  MUST(uv_tcp_init(server->loop, &connection->socket));
  MUST(uv_accept(server, (uv_stream_t*)connection));
  offer(next, connection);
  next = after(next);
}

static void on_answer(Worker* worker, char answer) {
  Connection* connection = take_oldest_offer(worker);
  if (answer == *REFUSED) printf("primary: worker %d refused\n", worker->number);
  if (answer == *REFUSED && ++connection->refusals < WORKERS)
    offer(after(worker), connection);
  else
    uv_close((uv_handle_t*)connection, free_handle);
}

static void on_channel_closed(uv_handle_t* channel) {
  Worker* worker = (Worker*)channel;
  if (stopping) {
    while (!STAILQ_EMPTY(&worker->offered))
      uv_close((uv_handle_t*)take_oldest_offer(worker), free_handle);
  } else {
    printf("primary: worker %d died, starting another\n", worker->number);
    spawn(worker);
  }
}

// The end of the channel marks a death: unlike the exit, it comes after the worker's last answer.
static void on_channel_read(uv_stream_t* channel, ssize_t size, const uv_buf_t* buffer) {
  if (size < 0) uv_close((uv_handle_t*)channel, on_channel_closed);
  for (ssize_t i = 0; i < size; i++) on_answer((Worker*)channel, buffer->base[i]);
}

static void on_worker_exit(uv_process_t* process, int64_t status, int signal) {
  uv_close((uv_handle_t*)process, free_handle);
}

static void spawn(Worker* worker) {
  static int spawned;
  char program[PATH_MAX], role[32];
  worker->number = ++spawned;
  snprintf(role, sizeof role, "--worker=%d", worker->number);
  MUST(uv_exepath(program, &(size_t){sizeof program}));

  uv_stream_t* channel = (uv_stream_t*)&worker->channel;
  uv_stdio_container_t stdio[] = {
      [2] = {UV_INHERIT_FD, .data.fd = 2},
      [CHANNEL_FD] = {UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE, .data.stream = channel},
  };
  uv_process_options_t options = {
      .file = program,
      .args = (char*[]){program, role, NULL},
      .stdio = stdio,
      .stdio_count = CHANNEL_FD + 1,
      .exit_cb = on_worker_exit,
  };
  MUST(uv_pipe_init(uv_default_loop(), &worker->channel, /*ipc=*/1));
  MUST(uv_spawn(uv_default_loop(), allocate(sizeof(uv_process_t)), &options));
  MUST(uv_read_start(channel, lend_buffer, on_channel_read));

  // A replacement inherits the offers that were never answered.
  Connection* connection;
  STAILQ_FOREACH(connection, &worker->offered, link) {
    send_text(channel, CONNECTION, &connection->socket);
  }
  if (sharing) send_text(channel, LISTENER, &listener);
}

void start_primary(bool shared, struct sockaddr_in* address) {
  sharing = shared;
  MUST(uv_ip4_addr("127.0.0.1", 0, address));
  MUST(uv_tcp_init(uv_default_loop(), &listener));
  MUST(uv_tcp_bind(&listener, (struct sockaddr*)address, 0));
  MUST(uv_tcp_getsockname(&listener, (struct sockaddr*)address, &(int){sizeof *address}));
  if (sharing) {
    // Listen without accepting, so that clients queue up until the first worker is ready.
    uv_os_fd_t fd;
    MUST(uv_fileno((uv_handle_t*)&listener, &fd));
    if (listen(fd, BACKLOG) != 0) MUST(uv_translate_sys_error(errno));
  } else {
    MUST(uv_listen((uv_stream_t*)&listener, BACKLOG, on_connection));
  }

  for (Worker* worker = workers; worker < workers + WORKERS; worker++) {
    STAILQ_INIT(&worker->offered);
    spawn(worker);
  }
}

void stop_primary(void) {
  stopping = true;
  for (Worker* worker = workers; worker < workers + WORKERS; worker++) {
    uv_handle_t* channel = (uv_handle_t*)&worker->channel;
    if (!uv_is_closing(channel)) uv_close(channel, on_channel_closed);
  }
  uv_close((uv_handle_t*)&listener, NULL);
}
