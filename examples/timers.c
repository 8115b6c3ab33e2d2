// JavaScript's timers on uv_timer_t: the order in which they fire, then 100,000 at once.

#include "example.h"

typedef struct {
  uv_timer_t timer;
  void (*callback)(void* argument);
  void* argument;
} Timeout;

static void clear_timeout(Timeout* timeout) { uv_close((uv_handle_t*)timeout, free_handle); }

static void fire(uv_timer_t* timer) {
  Timeout* timeout = (Timeout*)timer;
  timeout->callback(timeout->argument);
  // One that neither repeats nor was refreshed is spent, unless the callback has cleared it.
  if (!uv_is_active((uv_handle_t*)timer) && !uv_is_closing((uv_handle_t*)timer))
    clear_timeout(timeout);
}

static Timeout* set_timeout(void (*callback)(void*), uint64_t delay, void* argument) {
  Timeout* timeout = allocate(sizeof *timeout);
  *timeout = (Timeout){.callback = callback, .argument = argument};
  MUST(uv_timer_init(uv_default_loop(), &timeout->timer));
  MUST(uv_timer_start(&timeout->timer, fire, delay, 0));
  return timeout;
}

static Timeout* set_interval(void (*callback)(void*), uint64_t period, void* argument) {
  Timeout* interval = set_timeout(callback, period, argument);
  uv_timer_set_repeat(&interval->timer, period);
  return interval;
}

static void refresh(Timeout* timeout, uint64_t delay) {
  MUST(uv_timer_start(&timeout->timer, fire, delay, 0));
}

// Timers fire by due time, and those due together in the order in which they were set.

static Timeout* ticker;

static void say(void* text) { puts(text); }

static void tick(void* unused) {
  static int ticks;
  printf("every 15 ms, tick %d\n", ++ticks);
  if (ticks == 3) clear_timeout(ticker);
}

static void show_the_order(void) {
  set_timeout(say, 20, "after 20 ms");
  set_timeout(say, 10, "after 10 ms, set first");
  set_timeout(say, 10, "after 10 ms, set second");
  set_timeout(say, 0, "at once");
  ticker = set_interval(tick, 15, NULL);
  clear_timeout(set_timeout(say, 5, "never"));
  run_to_the_end();
}

// A server gives each connection an idle timeout, and pushes it back whenever data arrives.
// Here one connection in a thousand stays silent, and only those time out.

enum { CONNECTIONS = 100000, ONE_SILENT_IN = 1000, IDLE_MS = 100, TRAFFIC_MS = 10, ROUNDS = 20 };

static Timeout* idle_timeouts[CONNECTIONS];
static Timeout* traffic;
static int refreshes, timed_out;

static void drop_connection(void* slot) {
  *(Timeout**)slot = NULL;
  timed_out++;
}

static void receive_traffic(void* unused) {
  static int rounds;
  for (int i = 0; i < CONNECTIONS; i++) {
    if (i % ONE_SILENT_IN == 0) continue;
    refresh(idle_timeouts[i], IDLE_MS);
    refreshes++;
  }
  if (++rounds < ROUNDS) return;

  clear_timeout(traffic);
  for (int i = 0; i < CONNECTIONS; i++)
    if (idle_timeouts[i]) clear_timeout(idle_timeouts[i]);
}

static void show_idle_timeouts(void) {
  for (int i = 0; i < CONNECTIONS; i++)
    idle_timeouts[i] = set_timeout(drop_connection, IDLE_MS, &idle_timeouts[i]);
  traffic = set_interval(receive_traffic, TRAFFIC_MS, NULL);
  run_to_the_end();
  printf("%d idle timeouts, %d refreshes, %d timed out\n", CONNECTIONS, refreshes, timed_out);
}

int main(void) {
  show_the_order();
  show_idle_timeouts();
}
