// Wake-ups through uv_async_t.
#include <stdatomic.h>

#include "support.h"

enum { PLAN_LENGTH = 4096 };
static uv_async_t* plan[PLAN_LENGTH];
static size_t sent, woken;

// Sending from here, not from on_wake, makes each wake-up an iteration of its own.
static void wake_one(uv_prepare_t* prepare) {
  CHECK(woken == sent);
  OK(uv_async_send(plan[sent++ % PLAN_LENGTH]));
}

static void on_wake(uv_async_t* async) {
  CHECK(async == plan[woken++ % PLAN_LENGTH]);
  if (!meter_count(1)) uv_stop(async->loop);
}

WORKLOAD(async_wake, count) {
  uv_async_t* asyncs = allocate(count, sizeof *asyncs);
  for (size_t i = 0; i < count; i++) OK(uv_async_init(uv_default_loop(), &asyncs[i], on_wake));
  for (size_t i = 0; i < PLAN_LENGTH; i++) plan[i] = &asyncs[random_below(count)];

  uv_prepare_t prepare;
  OK(uv_prepare_init(uv_default_loop(), &prepare));
  OK(uv_prepare_start(&prepare, wake_one));
  meter_start();
  run_loop();
}

// A conversation between the default loop and a loop on another thread.
typedef struct {
  uv_async_t question, answer;
  atomic_size_t asked, answered;
} exchange_t;

static void ask(exchange_t* exchange) {
  atomic_store_explicit(&exchange->asked, exchange->asked + 1, memory_order_release);
  OK(uv_async_send(&exchange->question));
}

static void on_question(uv_async_t* question) {
  exchange_t* exchange = question->data;
  atomic_store_explicit(&exchange->answered, exchange->answered + 1, memory_order_release);
  OK(uv_async_send(&exchange->answer));
}

static void on_answer(uv_async_t* answer) {
  exchange_t* exchange = answer->data;
  CHECK(exchange->answered == exchange->asked);
  if (meter_count(1))
    ask(exchange);
  else
    uv_unref((uv_handle_t*)answer);
}

static void on_quit(uv_async_t* quit) { uv_stop(quit->loop); }

static void run_other_loop(void* loop) { uv_run(loop, UV_RUN_DEFAULT); }

WORKLOAD(async_round_trip, count) {
  static uv_loop_t other;
  static uv_async_t quit;
  OK(uv_loop_init(&other));
  OK(uv_async_init(&other, &quit, on_quit));
  exchange_t* exchanges = allocate(count, sizeof *exchanges);
  for (exchange_t* each = exchanges; each < exchanges + count; each++) {
    each->question.data = each->answer.data = each;
    OK(uv_async_init(&other, &each->question, on_question));
    OK(uv_async_init(uv_default_loop(), &each->answer, on_answer));
  }

  uv_thread_t thread;
  OK(uv_thread_create(&thread, run_other_loop, &other));
  meter_start();
  for (size_t i = 0; i < count; i++) ask(&exchanges[i]);
  run_loop();
  OK(uv_async_send(&quit));
  OK(uv_thread_join(&thread));
}
