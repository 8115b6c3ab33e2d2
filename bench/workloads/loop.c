// The loop itself, and the handles that watch descriptors and signals for it.
#include <signal.h>
#include <sys/eventfd.h>

#include "support.h"

static size_t calls, iterations;

static void on_idle(uv_idle_t* idle) { calls++; }

static void on_counting_idle(uv_idle_t* idle) {
  calls++;
  iterations++;
  if (!meter_count(1)) uv_stop(idle->loop);
}

WORKLOAD(loop_iterate, count) {
  uv_idle_t* idles = allocate(count, sizeof *idles);
  for (size_t i = 0; i < count; i++) {
    OK(uv_idle_init(uv_default_loop(), &idles[i]));
    OK(uv_idle_start(&idles[i], i == 0 ? on_counting_idle : on_idle));
  }
  meter_start();
  run_loop();
  CHECK(calls == iterations * count);
}

WORKLOAD(loop_init, count) {
  uv_loop_t* loops = allocate(count, sizeof *loops);
  meter_start();
  do {
    for (size_t i = 0; i < count; i++) OK(uv_loop_init(&loops[i]));
    for (size_t i = 0; i < count; i++) OK(uv_loop_close(&loops[i]));
  } while (meter_count(count));
}

static void on_writable(uv_poll_t* poll, int status, int events) {
  CHECK(status == 0 && events == UV_WRITABLE);
  OK(uv_poll_stop(poll));
  calls++;
}

// As a wrapped client library does: watch a descriptor until it is ready, then stop.
WORKLOAD(poll_churn, count) {
  uv_poll_t* polls = allocate(count, sizeof *polls);
  for (size_t i = 0; i < count; i++) OK(uv_poll_init(uv_default_loop(), &polls[i], eventfd(0, 0)));
  meter_start();
  do {
    calls = 0;
    for (size_t i = 0; i < count; i++) OK(uv_poll_start(&polls[i], UV_WRITABLE, on_writable));
    run_loop();
    CHECK(calls == count);
  } while (meter_count(count));
}

static size_t signal_watchers;

static void on_signal(uv_signal_t* signal, int number) {
  CHECK(number == SIGUSR1);
  if (++calls < signal_watchers) return;
  calls = 0;
  if (meter_count(1))
    OK(raise(SIGUSR1));
  else
    uv_stop(signal->loop);
}

WORKLOAD(signal_deliver, count) {
  signal_watchers = count;
  uv_signal_t* signals = allocate(count, sizeof *signals);
  for (size_t i = 0; i < count; i++) {
    OK(uv_signal_init(uv_default_loop(), &signals[i]));
    OK(uv_signal_start(&signals[i], on_signal, SIGUSR1));
  }
  meter_start();
  OK(raise(SIGUSR1));
  run_loop();
  CHECK(calls == 0);
}
