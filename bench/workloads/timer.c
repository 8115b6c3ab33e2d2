// Timers: mass expiry, and the idle timeouts that a server pushes back on every message.
#include "timer_api.h"

enum { MINUTE = 60 * 1000, HOUR = 60 * MINUTE };

static size_t fired;
static uintptr_t latest_duration;

static void on_timeout(timeout_t* timer) {
  CHECK((uintptr_t)timer->data >= latest_duration);
  latest_duration = (uintptr_t)timer->data;
  fired++;
}

static timeout_t* make_timers(size_t count) {
  timeout_t* timers = allocate(count, sizeof *timers);
  for (size_t i = 0; i < count; i++) timeout_init(&timers[i]);
  return timers;
}

// Durations are random, with about 4,000 timers due in each millisecond.
WORKLOAD(timer_expire, count) {
  timeout_t* timers = make_timers(count);
  for (size_t i = 0; i < count; i++)
    timers[i].data = (void*)(uintptr_t)random_below(count / 4000 + 1);

  meter_start();
  do {
    fired = latest_duration = 0;
    loop_update_time();
    for (size_t i = 0; i < count; i++) timeout_start(&timers[i], (uintptr_t)timers[i].data);
    loop_run();
    CHECK(fired == count);
  } while (meter_count(count));
}

typedef struct {
  uint32_t timer, ms;
} restart_t;

static uint32_t same_duration(void) { return 10 * MINUTE; }
static uint32_t random_duration(void) { return MINUTE + random_below(HOUR - MINUTE); }

static void stop_then_start(timeout_t* timer, uint32_t ms) {
  timeout_stop(timer);
  timeout_start(timer, ms);
}

// Each timer of the batch is due when the last restart of it said.
static void check_batch(timeout_t* timers, const restart_t* batch, size_t length) {
  for (size_t i = 0; i < length; i++) timers[batch[i].timer].data = (void*)(uintptr_t)batch[i].ms;
  for (size_t i = 0; i < length; i++) {
    timeout_t* timer = &timers[batch[i].timer];
    CHECK(timeout_due_in(timer) == (uintptr_t)timer->data);
  }
}

// Restarts timers in random order. Inlined, so that the timed loop holds only the library's calls.
__attribute__((always_inline)) static inline void run_restarts(
    size_t count, uint32_t (*duration)(void), void (*restart)(timeout_t*, uint32_t), bool iterate) {
  timeout_t* timers = make_timers(count);
  for (size_t i = 0; i < count; i++) timeout_start(&timers[i], duration() - 1);

  // The plan reaches most timers, and is too long for a branch predictor to learn.
  size_t length = 1 << 16;
  while (length < 2 * count) length *= 2;
  restart_t* plan = allocate(length, sizeof *plan);
  for (size_t i = 0; i < length; i++) plan[i] = (restart_t){random_below(count), duration()};

  const size_t batch_length = iterate ? 16 : 1024;
  const restart_t* batch;
  size_t next = 0;
  meter_start();
  do {
    if (iterate) loop_iterate();
    batch = &plan[next];
    next = (next + batch_length) & (length - 1);
    for (size_t i = 0; i < batch_length; i++) restart(&timers[batch[i].timer], batch[i].ms);
  } while (meter_count(batch_length));

  check_batch(timers, batch, batch_length);
  CHECK(fired == 0);
}

WORKLOAD(timer_restart_same, count) { run_restarts(count, same_duration, timeout_restart, false); }

WORKLOAD(timer_restart_random, count) {
  run_restarts(count, random_duration, timeout_restart, false);
}

WORKLOAD(timer_restart_few, count) { timer_restart_random(count); }

WORKLOAD(timer_stop_start, count) { run_restarts(count, random_duration, stop_then_start, false); }

// Here the clock moves, and the loop has to find its next timeout between restarts.
WORKLOAD(timer_iterate_same, count) { run_restarts(count, same_duration, timeout_restart, true); }

WORKLOAD(timer_iterate_random, count) {
  run_restarts(count, random_duration, timeout_restart, true);
}
