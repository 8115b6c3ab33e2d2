// One-way traffic on streams: bursts, backlogs, back pressure and passed handles.
#include <stdlib.h>
#include <unistd.h>

#include "support.h"

// A round of `count` writes of `length` bytes each, and how far it has come.
static struct {
  uv_stream_t* writer;
  uv_write_t* requests;
  size_t count, length;
  size_t written, received;
} flow;

static void on_written(uv_write_t* request, int status) {
  CHECK(status == 0 && request == &flow.requests[flow.written]);
  flow.written++;
}

static void on_data(uv_stream_t* stream, ssize_t length, const uv_buf_t* buffer) {
  OK(length);
  check_pattern(buffer->base, flow.received, length);
  flow.received += length;
}

static void open_flow(void* writer, void* reader, uv_read_cb on_read, size_t count, size_t length) {
  flow.writer = writer;
  flow.requests = allocate(count, sizeof *flow.requests);
  flow.count = count;
  flow.length = length;
  OK(uv_read_start(reader, lend_buffer, on_read));
}

static void write_round(uv_stream_t* passed) {
  flow.written = flow.received = 0;
  for (size_t i = 0; i < flow.count; i++) {
    uv_buf_t data = pattern_at(i * flow.length, flow.length);
    if (passed)
      OK(uv_write2(&flow.requests[i], flow.writer, &data, 1, passed, on_written));
    else
      OK(uv_write(&flow.requests[i], flow.writer, &data, 1, on_written));
  }
}

static void finish_round(void) {
  while (flow.written < flow.count || flow.received < flow.count * flow.length)
    uv_run(uv_default_loop(), UV_RUN_ONCE);
  CHECK(flow.received == flow.count * flow.length && flow.writer->write_queue_size == 0);
}

static void run_rounds(void) {
  meter_start();
  do {
    write_round(NULL);
    finish_round();
  } while (meter_count(flow.count));
}

static void run_tcp_rounds(size_t count, size_t length) {
  static uv_tcp_t writer, reader;
  open_tcp_pair(&writer, &reader);
  open_flow(&writer, &reader, on_data, count, length);
  run_rounds();
}

WORKLOAD(tcp_write_burst, count) { run_tcp_rounds(count, 64); }

WORKLOAD(tcp_write_bulk, count) { run_tcp_rounds(count, 64 * 1024); }

static size_t fill_socket(uv_stream_t* stream) {
  uv_buf_t filler = pattern_at(0, PATTERN_SPAN);
  size_t total = 0;
  int length;
  while ((length = uv_try_write(stream, &filler, 1)) > 0) total += length;
  CHECK(length == UV_EAGAIN);
  return total;
}

static void discard(uv_handle_t* handle, size_t total) {
  uv_os_fd_t fd;
  uv_buf_t space;
  OK(uv_fileno(handle, &fd));
  lend_buffer(handle, total, &space);
  for (ssize_t length; total > 0; total -= length)
    OK(length = read(fd, space.base, total < space.len ? total : space.len));
}

// Writes queue behind a full socket. Timed from when it has room until all have been received.
WORKLOAD(stream_backlog, count) {
  static uv_pipe_t writer, reader;
  open_pipe_pair(&writer, &reader, false);
  open_flow(&writer, &reader, on_data, count, 32);
  do {
    size_t filler = fill_socket(flow.writer);
    write_round(NULL);
    CHECK(writer.write_queue_size == count * flow.length);
    discard((uv_handle_t*)&reader, filler);
    meter_start();
    finish_round();
    meter_stop();
  } while (meter_count(count));
}

// Through a socket that takes only a few KiB at a time.
static void open_narrow_flow(size_t count, size_t length) {
  static uv_pipe_t writer, reader;
  open_pipe_pair(&writer, &reader, false);
  OK(uv_send_buffer_size((uv_handle_t*)&writer, &(int){4096}));
  open_flow(&writer, &reader, on_data, count, length);
}

WORKLOAD(stream_narrow_writes, count) {
  open_narrow_flow(count, 4096);
  run_rounds();
}

// One write of `count` buffers.
WORKLOAD(stream_narrow_vector, count) {
  enum { PIECE = 64 };
  open_narrow_flow(1, count * PIECE);
  uv_buf_t* pieces = allocate(count, sizeof *pieces);
  for (size_t i = 0; i < count; i++) pieces[i] = pattern_at(i * PIECE, PIECE);
  meter_start();
  do {
    flow.written = flow.received = 0;
    OK(uv_write(flow.requests, flow.writer, pieces, count, on_written));
    finish_round();
  } while (meter_count(count));
}

static size_t handles_received;

static void free_handle(uv_handle_t* handle) { free(handle); }

static void on_handles(uv_stream_t* channel, ssize_t length, const uv_buf_t* buffer) {
  on_data(channel, length, buffer);
  for (; uv_pipe_pending_count((uv_pipe_t*)channel) > 0; handles_received++) {
    CHECK(uv_pipe_pending_type((uv_pipe_t*)channel) == UV_TCP);
    uv_tcp_t* tcp = malloc(sizeof *tcp);
    CHECK(tcp != NULL);
    OK(uv_tcp_init(channel->loop, tcp));
    OK(uv_accept(channel, (uv_stream_t*)tcp));
    uv_close((uv_handle_t*)tcp, free_handle);
  }
}

WORKLOAD(stream_pass_handle, count) {
  static uv_pipe_t writer, reader;
  static uv_tcp_t passed, peer;
  open_pipe_pair(&writer, &reader, true);
  open_tcp_pair(&passed, &peer);
  open_flow(&writer, &reader, on_handles, count, 16);
  meter_start();
  do {
    handles_received = 0;
    write_round((uv_stream_t*)&passed);
    finish_round();
    CHECK(handles_received == count);
  } while (meter_count(count));
}

enum { CHUNK = 64 };
static size_t pauses;

static void read_and_pause(uv_stream_t* stream, ssize_t length, const uv_buf_t* buffer) {
  if (length == 0) return;
  CHECK(length == CHUNK);
  check_pattern(buffer->base, 0, length);
  OK(uv_read_stop(stream));
  pauses++;
}

// Back pressure: each stream pauses after every chunk, and gets the next one while paused.
WORKLOAD(stream_pause_resume, count) {
  uv_pipe_t* writers = allocate(count, sizeof *writers);
  uv_pipe_t* readers = allocate(count, sizeof *readers);
  for (size_t i = 0; i < count; i++) open_pipe_pair(&writers[i], &readers[i], false);
  uv_buf_t chunk = pattern_at(0, CHUNK);
  meter_start();
  do {
    pauses = 0;
    for (size_t i = 0; i < count; i++) {
      CHECK(uv_try_write((uv_stream_t*)&writers[i], &chunk, 1) == CHUNK);
      OK(uv_read_start((uv_stream_t*)&readers[i], lend_buffer, read_and_pause));
    }
    run_loop();
    CHECK(pauses == count);
  } while (meter_count(count));
}
