// Async handles.

#include <stdatomic.h>

#include "harness/noting.h"

static uv_async_t a, b;

static void init_async(uv_async_t* async, const char* name, uv_async_cb callback) {
  async->data = (void*)name;
  CHECK_OK(uv_async_init(loop, async, callback));
}

TEST(async_sends_are_merged_and_wake_only_their_handle) {
  init_async(&a, "a", note_async);
  init_async(&b, "b", note_async);
  for (int i = 0; i < 5; i++) CHECK_OK(uv_async_send(&b));
  CHECK_NOTES("");
  run_turns(3);
  CHECK_NOTES("b");
  check_loop_does_not_spin();
}

TEST(async_without_a_callback_still_wakes_the_loop) {
  init_async(&a, NULL, NULL);
  CHECK_OK(uv_async_send(&a));
  CHECK(uv_run(loop, UV_RUN_ONCE) != 0);
}

static void send_again(uv_async_t* async) {
  note_async(async);
  CHECK_OK(uv_async_send(async));
}

TEST(async_sent_from_its_callback_runs_in_the_next_iteration) {
  init_async(&a, "a", send_again);
  CHECK_OK(uv_async_send(&a));
  for (int i = 0; i < 5; i++) {
    uv_run(loop, UV_RUN_ONCE);
    CHECK_NOTES("a");
  }
}

TEST(async_closed_with_a_send_pending_is_not_called) {
  uv_async_t* closed = NEW(uv_async_t);
  init_async(closed, "closed", note_async);
  init_async(&a, "a", note_async);
  CHECK_OK(uv_async_send(closed));
  CHECK_OK(uv_async_send(&a));
  uv_close(HANDLE(closed), free_handle);
  run_turns(3);
  CHECK_NOTES("a");
}

static uv_async_t* rivals[3];

static void close_all_rivals(uv_async_t* async) {
  note("called");
  for (size_t i = 0; i < COUNT_OF(rivals); i++) uv_close(HANDLE(rivals[i]), free_handle);
}

TEST(async_callback_may_close_others_of_the_same_batch) {
  for (size_t i = 0; i < COUNT_OF(rivals); i++) {
    init_async(rivals[i] = NEW(uv_async_t), NULL, close_all_rivals);
    CHECK_OK(uv_async_send(rivals[i]));
  }
  run_to_end();
  CHECK_NOTES("called");
}

TEST(async_send_after_close_is_ignored) {
  init_async(&a, "a", note_async);
  uv_close(HANDLE(&a), note_close);
  CHECK_OK(uv_async_send(&a));
  run_turns(2);
  CHECK_NOTES("closed:a");
}

static void send_from_handler(int signum) { uv_async_send(&a); }

TEST(async_send_works_in_a_signal_handler_and_never_allocates) {
  init_async(&a, "a", note_async);
  signal(SIGUSR1, send_from_handler);
  fail_allocations_after(0);
  CHECK_OK(raise(SIGUSR1));
  CHECK_EQ(restore_allocations(), 0);
  AWAIT_NOTES("a");
}

enum { SENDERS = 4, HANDLES = 64, POSTS = 200 };
static uv_async_t mailboxes[HANDLES];
static atomic_int posted[HANDLES];
static int collected[HANDLES], total_collected;

static void collect(uv_async_t* async) {
  int index = async - mailboxes, count = posted[index];
  total_collected += count - collected[index];
  collected[index] = count;
}

static void post_to_all(void* unused) {
  for (int i = 0; i < HANDLES * POSTS; i++) {
    posted[i % HANDLES]++;
    CHECK_OK(uv_async_send(&mailboxes[i % HANDLES]));
  }
}

TEST(async_loses_no_send_among_many_threads_and_handles) {
  uv_thread_t threads[SENDERS];
  for (int i = 0; i < HANDLES; i++) init_async(&mailboxes[i], NULL, collect);
  for (int i = 0; i < SENDERS; i++) CHECK_OK(uv_thread_create(&threads[i], post_to_all, NULL));
  RUN_UNTIL(total_collected == SENDERS * HANDLES * POSTS);
  for (int i = 0; i < SENDERS; i++) CHECK_OK(uv_thread_join(&threads[i]));
}

static _Alignas(128) atomic_uint published, seen;
static atomic_bool finished;

// Stores to cache lines that the loop has just read are slow, which widens the race.
static atomic_uint ballast[24][1040];

static void see_published(uv_async_t* async) {
  unsigned latest = atomic_load_explicit(&published, memory_order_acquire);
  for (size_t i = 0; i < COUNT_OF(ballast); i++)
    atomic_load_explicit(ballast[i], memory_order_relaxed);
  seen = latest;
}

// The second send of each round races the wake-up that the first began. Losing it hangs the test.
static void publish_between_two_sends(void* unused) {
  uint64_t end = uv_hrtime() + 200 * 1000 * 1000;
  for (unsigned round = 1; uv_hrtime() < end; round++) {
    CHECK_OK(uv_async_send(&a));
    for (uint64_t until = uv_hrtime() + round * 37 % (round % 2 ? 3000 : 30000);
         uv_hrtime() < until;)
      continue;
    for (size_t i = 0; i < COUNT_OF(ballast); i++)
      atomic_store_explicit(ballast[i], round, memory_order_relaxed);
    atomic_store_explicit(&published, round, memory_order_release);
    CHECK_OK(uv_async_send(&a));
    while (seen != round) continue;
  }
  finished = true;
  CHECK_OK(uv_async_send(&a));
}

TEST_DIFFERENCE(async_merged_send_still_publishes_earlier_stores,
                "now and then loses that wake-up") {
  uv_thread_t thread;
  init_async(&a, NULL, see_published);
  CHECK_OK(uv_thread_create(&thread, publish_between_two_sends, NULL));
  RUN_UNTIL(finished);
  CHECK_OK(uv_thread_join(&thread));
}

static void close_and_free(uv_async_t* async) { uv_close(HANDLE(async), free_handle); }
static void send_once(void* async) { CHECK_OK(uv_async_send(async)); }

TEST(async_can_be_freed_before_the_send_that_woke_it_returns) {
  for (int round = 0; round < 300; round++) {
    uv_thread_t thread;
    uv_async_t* async = NEW(uv_async_t);
    init_async(async, NULL, close_and_free);
    CHECK_OK(uv_thread_create(&thread, send_once, async));
    run_to_end();
    CHECK_OK(uv_thread_join(&thread));
  }
}

static uv_async_t crowd[1000];
static size_t next_in_crowd;

static void expect_next_in_crowd(uv_async_t* handle) { CHECK(handle == &crowd[next_in_crowd++]); }

TEST(async_large_batch_runs_oldest_first_with_or_without_memory) {
  for (size_t i = 0; i < COUNT_OF(crowd); i++)
    CHECK_OK(uv_async_init(loop, &crowd[i], expect_next_in_crowd));
  for (int starved = 0; starved < 2; starved++) {
    next_in_crowd = 0;
    for (size_t i = 0; i < COUNT_OF(crowd); i++) uv_async_send(&crowd[i * 377 % COUNT_OF(crowd)]);
    if (starved) fail_allocations_after(0);
    RUN_UNTIL(next_in_crowd == COUNT_OF(crowd));
  }
  restore_allocations();
}
