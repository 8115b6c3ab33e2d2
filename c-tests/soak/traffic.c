// Clients send random messages to an echo server on loopback and compare checksums. Now and then
// one shuts down and connects anew.

#include "soak.h"

enum { LONGEST_MESSAGE = 2 << 10, LONG_MESSAGE = 256 << 10, MESSAGES_PER_CONNECTION = 200 };

static struct client {
  uv_tcp_t tcp;
  uv_connect_t connect;
  uv_write_t write;
  uv_shutdown_t shutdown;
  size_t awaited;
  uint64_t expected_sum, sum;
  bool is_writing, is_leaving;
} clients[CONNECTIONS];

struct echo {
  uv_write_t write;
  char bytes[];
};

static uv_tcp_t server;
static struct sockaddr_in address;
static char noise[2 * LONG_MESSAGE];
static int clients_open, accepted, reconnecting;
static bool is_under_way;
static uint64_t bytes_sent, bytes_echoed;

// FNV-1a, which does not mind where the bytes were split.
static uint64_t checksum(uint64_t sum, const char* bytes, size_t count) {
  for (size_t i = 0; i < count; i++) sum = (sum ^ (uint8_t)bytes[i]) * UINT64_C(0x100000001B3);
  return sum;
}

static void lend_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char room[64 << 10];
  *buffer = uv_buf_init(room, sizeof room);
}

// The server

static void free_connection(uv_handle_t* connection) { free(connection); }

static void free_echo(uv_write_t* write, int status) {
  CHECK_OK(status);
  free(write);
}

static void echo_back(uv_stream_t* connection, ssize_t count, const uv_buf_t* buffer) {
  if (count == UV_EOF) return uv_close((uv_handle_t*)connection, free_connection);
  CHECK_OK(count);
  if (count == 0) return;
  struct echo* echo = malloc(sizeof *echo + count);
  uv_buf_t copy = uv_buf_init(memcpy(echo->bytes, buffer->base, count), count);
  CHECK_OK(uv_write(&echo->write, connection, &copy, 1, free_echo));
  bytes_echoed += count;
}

static void on_connection(uv_stream_t* listener, int status) {
  CHECK_OK(status);
  uv_tcp_t* connection = malloc(sizeof *connection);
  CHECK_OK(uv_tcp_init(loop, connection));
  CHECK_OK(uv_accept(listener, (uv_stream_t*)connection));
  CHECK_OK(uv_read_start((uv_stream_t*)connection, lend_buffer, echo_back));
  accepted++;
  if (is_under_way) reconnecting--;
}

// The clients

static void connect_client(struct client* client);
static void carry_on(struct client* client);

static void on_client_closed(uv_handle_t* handle) {
  clients_open--;
  if (!is_stopping) return connect_client((struct client*)handle);
  if (clients_open == 0) uv_close((uv_handle_t*)&server, NULL);
}

static void on_shutdown(uv_shutdown_t* shutdown, int status) { CHECK_OK(status); }

static void on_sent(uv_write_t* write, int status) {
  CHECK_OK(status);
  struct client* client = (struct client*)write->handle;
  client->is_writing = false;
  carry_on(client);
}

static void on_echo(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  struct client* client = (struct client*)stream;
  if (count == UV_EOF && client->is_leaving)
    return uv_close((uv_handle_t*)stream, on_client_closed);
  CHECK_OK(count);
  CHECK((size_t)count <= client->awaited);
  if (count == 0) return;
  client->sum = checksum(client->sum, buffer->base, count);
  client->awaited -= count;
  carry_on(client);
}

static void send_message(struct client* client) {
  size_t size = 1 + random() % (random() % 1000 ? LONGEST_MESSAGE : LONG_MESSAGE);
  uv_buf_t message = uv_buf_init(noise + random() % LONG_MESSAGE, size);
  client->expected_sum = checksum(client->expected_sum, message.base, size);
  client->awaited = size;
  client->is_writing = true;
  bytes_sent += size;
  CHECK_OK(uv_write(&client->write, (uv_stream_t*)client, &message, 1, on_sent));
}

static void carry_on(struct client* client) {
  if (client->is_writing || client->awaited > 0) return;
  CHECK(client->sum == client->expected_sum);
  traffic.done++;
  bool may_reconnect = reconnecting < MOST_RECONNECTING;
  client->is_leaving = is_stopping || (may_reconnect && random() % MESSAGES_PER_CONNECTION == 0);
  if (!client->is_leaving) return send_message(client);
  reconnecting++;
  CHECK_OK(uv_shutdown(&client->shutdown, (uv_stream_t*)client, on_shutdown));
}

static void on_connect(uv_connect_t* connect, int status) {
  CHECK_OK(status);
  CHECK_OK(uv_read_start(connect->handle, lend_buffer, on_echo));
  if (is_under_way) send_message((struct client*)connect->handle);
}

static void connect_client(struct client* client) {
  *client = (struct client){0};
  clients_open++;
  CHECK_OK(uv_tcp_init(loop, &client->tcp));
  CHECK_OK(uv_tcp_connect(&client->connect, &client->tcp, (struct sockaddr*)&address, on_connect));
}

static void start(void) {
  for (size_t i = 0; i < sizeof noise; i++) noise[i] = random();
  CHECK_OK(uv_ip4_addr("127.0.0.1", 0, &address));
  CHECK_OK(uv_tcp_init(loop, &server));
  CHECK_OK(uv_tcp_bind(&server, (struct sockaddr*)&address, 0));
  CHECK_OK(uv_listen((uv_stream_t*)&server, SOMAXCONN, on_connection));
  CHECK_OK(uv_tcp_getsockname(&server, (struct sockaddr*)&address, &(int){sizeof address}));
  // A server accepts one connection in each iteration, so all connect while iterations are short.
  for (int i = 0; i < CONNECTIONS; i++) {
    connect_client(&clients[i]);
    while (accepted <= i || loop->active_reqs.count > 0) uv_run(loop, UV_RUN_ONCE);
  }
  is_under_way = true;
  for (int i = 0; i < CONNECTIONS; i++) send_message(&clients[i]);
}

// Each client leaves after its next echo.
static void stop(void) {}

static void verify(void) { CHECK(bytes_echoed == bytes_sent); }

struct load traffic = {"messages", .start = start, .stop = stop, .verify = verify};
