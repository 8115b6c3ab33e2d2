// Streams over socket pairs, pipes and TCP, and TCP servers.

#include <fcntl.h>
#include <sys/epoll.h>

#include "scenario.h"

// Difference: a backlog is sent in gathered writes. libuv takes an iteration for every 33.
enum { MOST_REQUESTS = 30 };

static void describe(struct actor* actor) {
  uv_stream_t* stream = &actor->uv.stream;
  say(actor, "queued=%zu readable=%d writable=%d active=%d", stream->write_queue_size,
      uv_is_readable(stream), uv_is_writable(stream), uv_is_active(&actor->uv.handle));
}

static void* new_request(void) {
  static int last_id;
  uv_req_t* request = malloc(sizeof(union uv_any_req));
  request->data = (void*)(intptr_t)++last_id;
  return request;
}

static void count_request(struct actor* actor, void* request, int status) {
  if (status == 0) {
    actor->owed++;
  } else {
    free(request);
  }
}

static void finish_request(uv_stream_t* stream, void* request, int status) {
  struct actor* actor = (struct actor*)stream;
  say(actor, "%s_cb %d %s", uv_req_type_name(uv_req_get_type(request)),
      (int)(intptr_t)uv_req_get_data(request), status_name(status));
  free(request);
  actor->owed--;
  describe(actor);
  react(actor);
}

static void on_write(uv_write_t* write, int status) {
  finish_request(write->handle, write, status);
}

static void on_shutdown(uv_shutdown_t* shutdown, int status) {
  finish_request(shutdown->handle, shutdown, status);
}

static void on_connect(uv_connect_t* connect, int status) {
  struct actor* actor = (struct actor*)connect->handle;
  actor->is_connecting = false;
  actor->is_connected = status == 0;
  finish_request(connect->handle, connect, status);
}

static void on_read(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  struct actor* actor = (struct actor*)stream;
  say(actor, "read_cb %s '%.*s'", status_name(count), count > 0 ? (int)count : 0, buffer->base);
  describe(actor);
  react(actor);
}

static void write_something(struct actor* actor) {
  uv_buf_t texts[6];
  unsigned count = PICK(1, 1, 1, 2, 6);
  for (unsigned i = 0; i < count; i++) texts[i] = some_text();
  // Difference: an empty buffer shares the fate of what it is gathered with. In libuv, one that
  // ends a write takes a system call of its own.
  if ((count > 1 || actor->owed) && texts[count - 1].len == 0) texts[count - 1].len = 1;
  if (one_in(4)) {
    CALL(actor, uv_try_write(&actor->uv.stream, texts, count));
  } else if (actor->owed < MOST_REQUESTS) {
    uv_write_t* write = new_request();
    count_request(actor, write,
                  CALL(actor, uv_write(write, &actor->uv.stream, texts, count, on_write)));
  }
}

static void shut_down(struct actor* actor) {
  // Difference: libuv never calls back a shutdown that is asked for while connecting, or
  // from the callback of a connect that failed.
  if (actor->kind == &client_kind && !actor->is_connected) return;
  uv_shutdown_t* shutdown = new_request();
  count_request(actor, shutdown,
                CALL(actor, uv_shutdown(shutdown, &actor->uv.stream, on_shutdown)));
}

static void start_reading(struct actor* actor) {
  // Difference: if a writer's hang-up is later in this batch, libuv reports UV_EOF without reading.
  if (actor->owed && calling_actor() && calling_actor() != actor) return;
  CALL(actor, uv_read_start(&actor->uv.stream, lend_buffer, on_read));
}

void act_on_stream(struct actor* actor) {
  unsigned choice = below(20);
  if (choice < 2) {
    CALL(actor, uv_read_stop(&actor->uv.stream));
  } else if (choice < 7) {
    start_reading(actor);
  } else if (choice == 7) {
    shut_down(actor);
  } else {
    write_something(actor);
  }
  describe(actor);
}

static void disturb_stream(struct actor* actor) {
  bool is_tcp = actor->uv.handle.type == UV_TCP;
  if (actor->peer < 0) return;
  if (one_in(3)) {
    resize_window(actor);
  } else if (is_tcp && actor->owed) {
    // Difference: TCP takes one more write after the peer has closed, which may be a gathered one.
    peer_writes(actor);
  } else {
    disturb_peer(actor);
  }
}

uint32_t stream_interest(struct actor* actor) {
  bool is_reading = uv_is_active(&actor->uv.handle);
  return (is_reading ? EPOLLIN : 0) | (actor->owed ? EPOLLOUT : 0);
}

// Socket pairs and pipes

static void open_pipe(struct actor* actor, const int ends[2]) {
  int side = below(2);
  actor->fd = ends[side];
  actor->peer = ends[!side];
  MUST(uv_pipe_init(&loop, &actor->uv.pipe, false));
  CALL(actor, uv_pipe_open(&actor->uv.pipe, actor->fd));
}

static void init_socket(struct actor* actor) {
  int ends[2];
  MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends));
  open_pipe(actor, ends);
}

static void init_pipe(struct actor* actor) {
  int ends[2];
  MUST(pipe2(ends, O_NONBLOCK | O_CLOEXEC));
  open_pipe(actor, ends);
}

const struct kind socket_kind = {"socket", .init = init_socket, .act = act_on_stream,
                                 .disturb = disturb_stream, .interest = stream_interest};
const struct kind pipe_kind = {"pipe", .init = init_pipe, .act = act_on_stream,
                               .disturb = disturb_stream, .interest = stream_interest};

// A child's output, which uv_spawn opens.
static void init_output(struct actor* actor) { MUST(uv_pipe_init(&loop, &actor->uv.pipe, false)); }

const struct kind output_kind = {"output", .init = init_output, .act = act_on_stream,
                                 .interest = stream_interest};

// TCP

static void init_tcp(struct actor* actor) { CALL(actor, uv_tcp_init(&loop, &actor->uv.tcp)); }

static void init_client(struct actor* actor) {
  int listener = MUST(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  struct sockaddr_in address = bind_to_loopback(listener);
  bool is_refused = one_in(5);
  if (!is_refused) MUST(listen(listener, 1));

  init_tcp(actor);
  uv_connect_t* connect = new_request();
  MUST(CALL(actor, uv_tcp_connect(connect, &actor->uv.tcp, (void*)&address, on_connect)));
  MUST(uv_fileno(&actor->uv.handle, &actor->fd));
  actor->owed = 1;
  actor->is_connecting = true;
  if (!is_refused) actor->peer = MUST(accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
  MUST(close(listener));
}

const struct kind client_kind = {"client", .init = init_client, .act = act_on_stream,
                                 .disturb = disturb_stream, .interest = stream_interest};
static const struct kind accepted_kind = {"accepted", .init = init_tcp, .act = act_on_stream,
                                          .disturb = disturb_stream, .interest = stream_interest};

// The sockets that have dialled a server and await uv_accept(), oldest first. `owed` counts them.
static int* callers_of(struct actor* server) {
  static int callers[MOST_ACTORS][MOST_REQUESTS];
  return callers[server - actors];
}

static void accept_caller(struct actor* server) {
  struct actor* actor = server->owed ? new_actor(&accepted_kind) : NULL;
  if (!actor || CALL(server, uv_accept(&server->uv.stream, &actor->uv.stream)) != 0) return;
  server->is_reading = true;
  int* callers = callers_of(server);
  actor->peer = callers[0];
  memmove(callers, callers + 1, --server->owed * sizeof *callers);
  MUST(uv_fileno(&actor->uv.handle, &actor->fd));
}

static void dial(struct actor* server) {
  if (server->owed == MOST_REQUESTS) return;
  struct sockaddr_in address = address_of(server->fd);
  int caller = callers_of(server)[server->owed++] =
      MUST(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  MUST(connect(caller, (struct sockaddr*)&address, sizeof address));
  MUST(fcntl(caller, F_SETFL, O_NONBLOCK));
  say(server, "is dialled");
}

static void on_connection(uv_stream_t* stream, int status) {
  struct actor* server = (struct actor*)stream;
  say(server, "connection_cb %s", status_name(status));
  server->is_reading = false;
  if (!one_in(3)) accept_caller(server);
  react(server);
}

static void init_server(struct actor* actor) {
  init_tcp(actor);
  actor->fd = MUST(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  bind_to_loopback(actor->fd);
  MUST(uv_tcp_open(&actor->uv.tcp, actor->fd));
  MUST(CALL(actor, uv_listen(&actor->uv.stream, MOST_REQUESTS, on_connection)));
  actor->is_reading = true;
}

static uint32_t server_interest(struct actor* actor) { return actor->is_reading ? EPOLLIN : 0; }

const struct kind server_kind = {"server", .init = init_server, .act = accept_caller,
                                 .disturb = dial, .interest = server_interest};
