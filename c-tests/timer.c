// Timers.

#include "harness/noting.h"

static uv_timer_t a, b, c;

TEST(timer_fires_once_and_never_early) {
  uint64_t start = uv_now(loop);
  start_timer(&a, "a", note_timer, 15);
  CHECK(uv_is_active(HANDLE(&a)));
  CHECK_EQ(a.timeout, start + 15);
  run_to_end();
  CHECK_NOTES("a");
  CHECK(uv_now(loop) >= start + 15 && !uv_is_active(HANDLE(&a)));
}

TEST(timer_order_is_due_time_then_start) {
  start_timer(&a, "a", note_timer, 5);
  start_timer(&b, "b", note_timer, 5);
  start_timer(&c, "c", note_timer, 2);
  CHECK_OK(uv_timer_start(&a, note_timer, 5, 0));
  run_to_end();
  CHECK_NOTES("c b a");
}

TEST(timer_started_later_for_the_same_moment_fires_later) {
  start_timer(&a, "far", note_timer, 150);
  start_timer(&b, "near", note_timer, 140);
  uv_run(loop, UV_RUN_ONCE);
  CHECK_OK(uv_timer_start(&b, note_timer, uv_timer_get_due_in(&a), 0));
  run_to_end();
  CHECK_NOTES("near far near");
}

enum { CROWD = 3000 };
static uv_timer_t crowd[CROWD];
static unsigned start_order[CROWD], starts, firings;

static void start_at_random(int index, uv_timer_cb callback) {
  start_order[index] = ++starts;
  CHECK_OK(uv_timer_start(&crowd[index], callback, random() % 200, 0));
}

static void check_order_and_churn(uv_timer_t* timer) {
  static uint64_t last_due, last_start;
  uint64_t start = start_order[timer - crowd];
  CHECK(start != 0 && timer->timeout <= uv_now(loop));
  CHECK(timer->timeout > last_due || (timer->timeout == last_due && start > last_start));
  last_due = timer->timeout;
  last_start = start;
  start_order[timer - crowd] = 0;
  if (++firings > CROWD) return;
  int stopped = random() % CROWD;
  CHECK_OK(uv_timer_stop(&crowd[stopped]));
  start_order[stopped] = 0;
  start_at_random(random() % CROWD, check_order_and_churn);
}

TEST(timer_order_holds_while_callbacks_stop_and_restart_others) {
  srandom(1);
  for (int i = 0; i < CROWD; i++) {
    CHECK_OK(uv_timer_init(loop, &crowd[i]));
    start_at_random(i, check_order_and_churn);
  }
  run_to_end();
  for (int i = 0; i < CROWD; i++) CHECK_EQ(start_order[i], 0);
}

TEST(timer_stopped_or_postponed_does_not_end_run_once) {
  start_timer(&a, "stopped", note_timer, 5);
  start_timer(&b, "postponed", note_timer, 10);
  start_timer(&c, "kept", note_timer, 300);
  CHECK_OK(uv_timer_stop(&a));
  CHECK_OK(uv_timer_stop(&a));
  CHECK_OK(uv_timer_start(&b, note_timer, 3600 * 1000, 0));
  uv_run(loop, UV_RUN_ONCE);
  CHECK_NOTES("kept");
}

static void repeat_three_times(uv_timer_t* timer) {
  CHECK(uv_is_active(HANDLE(timer)));
  note("due:%d", (int)uv_timer_get_due_in(timer));
  if (++firings == 1) uv_timer_set_repeat(timer, 7);
  if (firings == 3) CHECK_OK(uv_timer_stop(timer));
}

TEST(timer_is_rearmed_before_its_callback) {
  CHECK_OK(uv_timer_init(loop, &a));
  CHECK_EQ(uv_timer_get_repeat(&a), 0);
  CHECK_OK(uv_timer_start(&a, repeat_three_times, 0, 3));
  CHECK_EQ(uv_timer_get_repeat(&a), 3);
  run_to_end();
  CHECK_NOTES("due:3 due:7 due:7");
}

TEST(timer_that_is_late_does_not_catch_up) {
  CHECK_OK(uv_timer_init(loop, &a));
  CHECK_OK(uv_timer_start(&a, note_timer, 1, 2));
  usleep(20 * 1000);
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("timer");
  CHECK_EQ(uv_timer_get_due_in(&a), 2);
}

TEST(timer_again_restarts_only_a_repeating_timer) {
  CHECK_OK(uv_timer_init(loop, &a));
  CHECK_EQ(uv_timer_again(&a), UV_EINVAL);
  CHECK_OK(uv_timer_start(&a, note_timer, 500, 0));
  CHECK_OK(uv_timer_again(&a));
  CHECK(uv_is_active(HANDLE(&a)));
  CHECK_EQ(uv_timer_get_due_in(&a), 500);
  CHECK_OK(uv_timer_stop(&a));
  uv_timer_set_repeat(&a, 2);
  CHECK_OK(uv_timer_again(&a));
  CHECK_EQ(uv_timer_get_due_in(&a), 2);
  AWAIT_NOTES("timer");
}

TEST(timer_due_in_counts_down_to_zero) {
  CHECK_OK(uv_timer_init(loop, &a));
  CHECK_EQ(uv_timer_get_due_in(&a), 0);
  CHECK_OK(uv_timer_start(&a, note_timer, 2, 0));
  CHECK_EQ(uv_timer_get_due_in(&a), 2);
  usleep(20 * 1000);
  uv_update_time(loop);
  CHECK_EQ(uv_timer_get_due_in(&a), 0);
}

TEST(timer_due_time_saturates) {
  start_timer(&a, "never", note_timer, UINT64_MAX);
  start_timer(&b, "never", note_timer, UINT64_MAX - 1);
  CHECK(a.timeout == UINT64_MAX && b.timeout == UINT64_MAX);
  CHECK(uv_timer_get_due_in(&a) == UINT64_MAX - uv_now(loop));
  CHECK_OK(uv_timer_init(loop, &c));
  CHECK_OK(uv_timer_start(&c, note_timer, 1, UINT64_MAX));
  AWAIT_NOTES("timer");
  check_loop_does_not_spin();
  CHECK_NOTES("");
}

TEST(timer_start_refuses_no_callback_and_a_closing_handle) {
  start_timer(&a, "a", note_timer, 1);
  CHECK_EQ(uv_timer_start(&a, NULL, 1000, 0), UV_EINVAL);
  AWAIT_NOTES("a");
  uv_close(HANDLE(&a), NULL);
  CHECK_EQ(uv_timer_start(&a, note_timer, 0, 0), UV_EINVAL);
  run_to_end();
  CHECK_NOTES("");
}

static void restart_at_once(uv_timer_t* timer) {
  note_timer(timer);
  CHECK_OK(uv_timer_start(timer, restart_at_once, 0, 0));
}

TEST(timer_restarted_with_zero_waits_for_the_next_iteration) {
  start_timer(&a, "a", restart_at_once, 0);
  for (int i = 0; i < 100; i++) {
    uv_run(loop, UV_RUN_ONCE);
    CHECK_NOTES("a");
  }
}

static void cancel_the_others(uv_timer_t* timer) {
  note_timer(timer);
  CHECK_OK(uv_timer_stop(&b));
  uv_close(HANDLE(&c), note_close);
}

TEST(timer_that_is_due_can_be_stopped_or_closed_by_an_earlier_one) {
  start_timer(&a, "a", cancel_the_others, 0);
  start_timer(&b, "b", note_timer, 0);
  start_timer(&c, "c", note_timer, 0);
  run_to_end();
  CHECK_NOTES("a closed:c");
}

static void close_self(uv_timer_t* timer) {
  firings++;
  uv_close(HANDLE(timer), free_handle);
}

TEST(timer_that_repeats_can_close_and_free_itself) {
  for (int i = 0; i < 100; i++) {
    uv_timer_t* timer = NEW(uv_timer_t);
    CHECK_OK(uv_timer_init(loop, timer));
    CHECK_OK(uv_timer_start(timer, close_self, i % 5, 1));
  }
  run_to_end();
  CHECK_EQ(firings, 100);
}

static void postpone_crowd(uint64_t timeout) {
  for (int i = 0; i < CROWD; i++) CHECK_OK(uv_timer_start(&crowd[i], note_timer, timeout, 0));
}

TEST(timer_behind_many_postponed_ones_is_the_first_to_end_run_once) {
  for (int i = 0; i < CROWD; i++) start_timer(&crowd[i], "postponed", note_timer, 5 + i / 100);
  postpone_crowd(3600 * 1000);
  start_timer(&a, "a", note_timer, 60);
  uv_run(loop, UV_RUN_ONCE);
  CHECK_NOTES("a");
}

// Moving a timer within the queue writes to it, which shows how many an iteration moves.
TEST(timer_postponements_are_not_all_paid_for_by_one_iteration) {
  static uv_timer_t before[CROWD];
  start_timer(&a, "ahead", note_timer, 30000);
  for (int i = 0; i < CROWD; i++) start_timer(&crowd[i], "postponed", note_timer, 60000);
  postpone_crowd(3600 * 1000);
  memcpy(before, crowd, sizeof crowd);
  CHECK_OK(uv_timer_stop(&a));
  start_timer(&b, "b", note_timer, 0);
  uv_run(loop, UV_RUN_ONCE);
  CHECK_NOTES("b");
  int moved = 0;
  for (int i = 0; i < CROWD; i++) moved += memcmp(&before[i], &crowd[i], sizeof *crowd) != 0;
  CHECK(moved < CROWD / 10);
}

TEST_DIFFERENCE(timer_cannot_be_started_on_a_closed_loop, "corrupts memory") {
  MISUSES("uses a closed loop");
  uv_loop_t closed;
  uv_timer_t timer;
  CHECK_OK(uv_loop_init(&closed));
  CHECK_OK(uv_loop_close(&closed));
  CHECK_OK(uv_timer_init(&closed, &timer));
  CHECK_EQ(uv_timer_start(&timer, note_timer, 1, 0), UV_EINVAL);
  CHECK(!uv_is_active(HANDLE(&timer)));
}
