// For the exports that no other workload covers: each is called in a loop, and checked every time.
#ifndef BENCH_CALL_H
#define BENCH_CALL_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

// Defines the workload call_NAME, which runs `set_up(size)` and then times `succeeds`.
// driver/calls.py gives its sizes.
#define CALL(name, set_up, succeeds) \
  WORKLOAD(call_##name, size) {      \
    set_up(size);                    \
    meter_start();                   \
    do CHECK(succeeds);              \
    while (meter_count(1));          \
  }

// For a call that takes a buffer and its length, which it overwrites.
#define INTO_BUFFER \
  buffer, &(size_t) { sizeof buffer }

#define LOOP uv_default_loop()

static char buffer[4096] __attribute__((aligned));

static inline void none(size_t size) {}

#endif
