// Usage: FAST_SOURCE | pipe | SLOW_SINK
//
// Copies its input with back-pressure. Reading pauses when too much waits to be written and
// resumes when that has drained, so memory stays flat whatever the size of the input.

#include <string.h>

#include "example.h"

enum { HIGH_WATER_MARK = 256 * 1024 };

typedef struct {
  uv_write_t request;
  char bytes[];
} Chunk;

static uv_pipe_t input, output;
static uv_stream_t* const source = (uv_stream_t*)&input;
static uv_stream_t* const sink = (uv_stream_t*)&output;
static size_t chunks_in_flight, copied, pauses;
static enum { FLOWING, PAUSED, ENDED } state;

static void on_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer);

static void flow(void) {
  state = FLOWING;
  MUST(uv_read_start(source, lend_buffer, on_read));
}

static void on_drain(void) {
  if (state == PAUSED) flow();
  if (state == ENDED) uv_close((uv_handle_t*)sink, NULL);
}

static void on_written(uv_write_t* chunk, int status) {
  MUST(status);
  free(chunk);
  if (--chunks_in_flight == 0) on_drain();
}

static void write_chunk(const char* bytes, size_t size) {
  Chunk* chunk = allocate(sizeof *chunk + size);
  uv_buf_t buffer = uv_buf_init(memcpy(chunk->bytes, bytes, size), size);
  MUST(uv_write(&chunk->request, sink, &buffer, 1, on_written));
  chunks_in_flight++;
  copied += size;
}

static void on_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  if (size == UV_EOF) {
    state = ENDED;
    uv_close((uv_handle_t*)source, NULL);
    if (chunks_in_flight == 0) on_drain();
    return;
  }
  MUST(size);
  if (size > 0) write_chunk(buffer->base, size);
  if (uv_stream_get_write_queue_size(sink) >= HIGH_WATER_MARK) {
    state = PAUSED;
    pauses++;
    MUST(uv_read_stop(source));
  }
}

static void open_pipe(uv_pipe_t* pipe, uv_file file) {
  if (uv_guess_handle(file) != UV_NAMED_PIPE) {
    fputs("usage: FAST_SOURCE | pipe | SLOW_SINK\n", stderr);
    exit(2);
  }
  MUST(uv_pipe_init(uv_default_loop(), pipe, 0));
  MUST(uv_pipe_open(pipe, file));
}

int main(void) {
  open_pipe(&input, 0);
  open_pipe(&output, 1);
  flow();
  run_to_the_end();

  uv_rusage_t usage;
  MUST(uv_getrusage(&usage));
  fprintf(stderr, "copied %zu bytes, paused %zu times, peak memory %zu KiB\n", copied, pauses,
          (size_t)usage.ru_maxrss);
}
