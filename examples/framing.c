// Usage: framing [--fixed]
//
// A protocol of one message a line, with a planted bug: the receiver takes one read for one
// message. That holds in a quiet test and fails on a real network, or under UVRS_FAULTS.

#include <string.h>

#include "example.h"

enum { MESSAGES = 100 };

static uv_pipe_t sender, receiver;
static char sent[64];
static int received;

static void send_next(void) {
  int size = snprintf(sent, sizeof sent, "transfer %d coins to savings\n", 1000 + received);
  uv_buf_t line = uv_buf_init(sent, size);
  MUST(uv_write(allocate(sizeof(uv_write_t)), (uv_stream_t*)&sender, &line, 1, free_write));
}

static void on_message(const char* text, int size) {
  int expected = strlen(sent) - 1;
  if (size != expected || memcmp(text, sent, size) != 0) {
    fprintf(stderr, "sent \"%.*s\" but received \"%.*s\"\n", expected, sent, size, text);
    exit(1);
  }
  if (++received < MESSAGES) {
    send_next();
  } else {
    uv_close((uv_handle_t*)&sender, NULL);
    uv_close((uv_handle_t*)&receiver, NULL);
  }
}

// Wrong: a stream keeps the order of bytes, but not the boundaries of writes.
static void read_hopefully(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  MUST(size);
  if (size > 0) on_message(buffer->base, size - 1);
}

// Right: a message ends at its newline, however many reads that takes.
static void read_lines(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  static char line[sizeof sent];
  static size_t length;
  MUST(size);
  for (ssize_t i = 0; i < size; i++) {
    if (buffer->base[i] == '\n') {
      on_message(line, length);
      length = 0;
    } else {
      if (length == sizeof line) MUST(UV_EMSGSIZE);
      line[length++] = buffer->base[i];
    }
  }
}

int main(int argc, char** argv) {
  int fixed = argc == 2 && strcmp(argv[1], "--fixed") == 0;
  if (argc > 1 && !fixed) {
    fputs("usage: framing [--fixed]\n", stderr);
    return 2;
  }

  uv_os_sock_t ends[2];
  MUST(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0));
  MUST(uv_pipe_init(uv_default_loop(), &sender, 0));
  MUST(uv_pipe_init(uv_default_loop(), &receiver, 0));
  MUST(uv_pipe_open(&sender, ends[0]));
  MUST(uv_pipe_open(&receiver, ends[1]));

  MUST(uv_read_start((uv_stream_t*)&receiver, lend_buffer, fixed ? read_lines : read_hopefully));
  send_next();
  run_to_the_end();
  printf("%d messages arrived whole\n", received);
}
