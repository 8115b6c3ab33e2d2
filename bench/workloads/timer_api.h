// The calls that timer.c makes, on libuv's API or on libev's, so that both do the same work.
#ifndef BENCH_TIMER_API_H
#define BENCH_TIMER_API_H

#include "harness.h"

#ifndef ON_LIBEV
#include <uv.h>

typedef uv_timer_t timeout_t;
static void on_timeout(timeout_t* timer);

static inline void timeout_init(timeout_t* timer) { OK(uv_timer_init(uv_default_loop(), timer)); }
static inline void timeout_start(timeout_t* timer, uint32_t ms) {
  OK(uv_timer_start(timer, on_timeout, ms, 0));
}
static inline void timeout_restart(timeout_t* timer, uint32_t ms) { timeout_start(timer, ms); }
static inline void timeout_stop(timeout_t* timer) { OK(uv_timer_stop(timer)); }
static inline uint64_t timeout_due_in(timeout_t* timer) { return uv_timer_get_due_in(timer); }
static inline void loop_update_time(void) { uv_update_time(uv_default_loop()); }
static inline void loop_iterate(void) { uv_run(uv_default_loop(), UV_RUN_NOWAIT); }
static inline void loop_run(void) { uv_run(uv_default_loop(), UV_RUN_DEFAULT); }

#else
#include <ev.h>

typedef ev_timer timeout_t;
static void on_timeout(timeout_t* timer);
static struct ev_loop* loop;

static inline void forward_timeout(struct ev_loop* from, ev_timer* timer, int events) {
  on_timeout(timer);
}

static inline void timeout_init(timeout_t* timer) {
  loop = EV_DEFAULT;
  ev_init(timer, forward_timeout);
}
static inline void timeout_start(timeout_t* timer, uint32_t ms) {
  ev_timer_set(timer, ms * 1e-3, 0);
  ev_timer_start(loop, timer);
}
// libev's fastest way to move an active timer.
static inline void timeout_restart(timeout_t* timer, uint32_t ms) {
  timer->repeat = ms * 1e-3;
  ev_timer_again(loop, timer);
}
static inline void timeout_stop(timeout_t* timer) { ev_timer_stop(loop, timer); }
static inline uint64_t timeout_due_in(timeout_t* timer) {
  return ev_timer_remaining(loop, timer) * 1e3 + 0.5;
}
static inline void loop_update_time(void) { ev_now_update(loop); }
static inline void loop_iterate(void) { ev_run(loop, EVRUN_NOWAIT); }
static inline void loop_run(void) { ev_run(loop, 0); }

#endif
#endif
