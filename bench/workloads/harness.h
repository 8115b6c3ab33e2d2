// What every workload shares: its registration, its checks and the meter.
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct workload {
  const char* name;
  void (*run)(size_t size);
  struct workload* next;
} workload_t;

extern workload_t* workloads;

// Defines a workload. It runs alone in its process, whose exit frees what it made.
// driver/catalogue.py gives its sizes and its target.
#define WORKLOAD(id, size)                                       \
  static void id(size_t);                                        \
  __attribute__((constructor)) static void register_##id(void) { \
    static workload_t entry = {#id, id, NULL};                   \
    entry.next = workloads;                                      \
    workloads = &entry;                                          \
  }                                                              \
  static void id(size_t size)

_Noreturn void fail(const char* format, ...) __attribute__((cold, format(printf, 1, 2)));

#define CHECK(condition) \
  ((condition) ? (void)0 : fail("%s:%d: %s is false", __FILE__, __LINE__, #condition))

// Checks a result that is negative on error.
#define OK(call)                                                                   \
  do {                                                                             \
    long result_ = (call);                                                         \
    if (result_ < 0) fail("%s:%d: %s is %ld", __FILE__, __LINE__, #call, result_); \
  } while (0)

// Zeroed memory whose pages are present, so that no page fault is timed.
void* allocate(size_t count, size_t size);

// The same sequence in every run. For set-up: it is too slow for a timed loop.
uint32_t random_below(uint32_t bound);

// Only what happens between these two is timed. They may be called many times.
void meter_start(void);
void meter_stop(void);

extern uint64_t meter_operations, meter_next_checkpoint;
bool meter_checkpoint(void);

// Counts finished operations and says whether to do more. Once it has said no, the meter stands
// still, so work in flight can drain. The clock is read only now and then.
static inline bool meter_count(uint64_t operations) {
  meter_operations += operations;
  return meter_operations < meter_next_checkpoint || meter_checkpoint();
}

#endif
