// A million timers that fire, start again, and postpone, advance or stop one another.

#include "soak.h"

enum { TIMERS = 1000000, LONGEST_DELAY = 20000 };

static struct timeout {
  uv_timer_t uv;
  uint64_t due, turn;
} timeouts[TIMERS];

static void on_timeout(uv_timer_t* timer);

static void schedule(struct timeout* timeout) {
  static uint64_t turns;
  uint64_t delay = random() % LONGEST_DELAY;
  timeout->due = uv_now(loop) + delay;
  timeout->turn = ++turns;
  CHECK_OK(uv_timer_start(&timeout->uv, on_timeout, delay, 0));
}

static struct { uint64_t due, turn; } latest;

static bool is_after_latest(const struct timeout* timeout) {
  return timeout->due == latest.due ? timeout->turn > latest.turn : timeout->due > latest.due;
}

static void on_timeout(uv_timer_t* timer) {
  struct timeout* timeout = (struct timeout*)timer;
  CHECK(timeout->due <= uv_now(loop));
  CHECK(is_after_latest(timeout));
  latest.due = timeout->due;
  latest.turn = timeout->turn;
  timers.done++;
  schedule(timeout);

  struct timeout* other = &timeouts[random() % TIMERS];
  // One that had been passed over would be hidden by starting it again.
  CHECK(is_after_latest(other));
  if (random() % 2) CHECK_OK(uv_timer_stop(&other->uv));
  schedule(other);
}

static void start(void) {
  for (int i = 0; i < TIMERS; i++) {
    CHECK_OK(uv_timer_init(loop, &timeouts[i].uv));
    schedule(&timeouts[i]);
  }
}

static void stop(void) {
  for (int i = 0; i < TIMERS; i++) uv_close((uv_handle_t*)&timeouts[i], NULL);
}

static void verify(void) {
  for (int i = 0; i < TIMERS; i++) CHECK(is_after_latest(&timeouts[i]));
}

struct load timers = {"timeouts", .start = start, .stop = stop, .verify = verify};
