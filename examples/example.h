// An example gives up on the first error, and says where it was.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#define MUST(result) must(result, #result, __FILE__, __LINE__)

static inline void must(ssize_t result, const char* what, const char* file, int line) {
  if (result >= 0) return;
  fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, uv_strerror(result));
  exit(1);
}

static inline void* allocate(size_t size) {
  void* memory = malloc(size);
  if (!memory) MUST(UV_ENOMEM);
  return memory;
}

// A close callback for a handle that is at the start of its allocation.
static inline void free_handle(uv_handle_t* handle) { free(handle); }

// A write callback for a request likewise, where the reading side notices a broken connection.
static inline void free_write(uv_write_t* request, int status) { free(request); }

// Each read callback directly follows its allocation callback, so one buffer serves all streams.
static inline void lend_buffer(uv_handle_t* handle, size_t suggested_size, uv_buf_t* buffer) {
  static char memory[64 * 1024];
  *buffer = uv_buf_init(memory, sizeof memory);
}

// Runs the default loop until nothing is left to do. Closing it fails if a handle is still open.
static inline void run_to_the_end(void) {
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  MUST(uv_loop_close(uv_default_loop()));
}
