// The loop's life cycle, run modes, phases and clock.

#include "harness/noting.h"
#include "harness/seccomp.h"

static uv_timer_t timer, other;
static uv_idle_t idle;
static uv_prepare_t prepare;
static uv_check_t check;
static uv_pipe_t stream;

static void start_idle(uv_idle_cb callback) {
  CHECK_OK(uv_idle_init(loop, &idle));
  CHECK_OK(uv_idle_start(&idle, callback));
}

static void start_check(uv_check_cb callback) {
  CHECK_OK(uv_check_init(loop, &check));
  CHECK_OK(uv_check_start(&check, callback));
}

TEST(loop_without_work_returns_at_once_in_every_mode) {
  CHECK(!uv_loop_alive(loop));
  CHECK_EQ(uv_run(loop, UV_RUN_DEFAULT), 0);
  CHECK_EQ(uv_run(loop, UV_RUN_ONCE), 0);
  CHECK_EQ(uv_run(loop, UV_RUN_NOWAIT), 0);
}

TEST(loop_init_keeps_data) {
  uv_loop_t second;
  uv_loop_set_data(&second, &timer);
  CHECK_OK(uv_loop_init(&second));
  CHECK(second.data == &timer && uv_loop_get_data(&second) == &timer);
  CHECK_OK(uv_loop_close(&second));
  CHECK_EQ(uv_loop_size(), sizeof second);
}

TEST(loop_close_waits_for_every_close_callback) {
  uv_loop_t second;
  CHECK_OK(uv_loop_init(&second));
  CHECK_OK(uv_timer_init(&second, &timer));
  CHECK_EQ(uv_loop_close(&second), UV_EBUSY);
  uv_close(HANDLE(&timer), note_close);
  CHECK_EQ(uv_loop_close(&second), UV_EBUSY);
  CHECK_EQ(uv_run(&second, UV_RUN_NOWAIT), 0);
  CHECK_NOTES("closed:timer");
  CHECK_OK(uv_loop_close(&second));
}

TEST(loop_can_be_made_again_in_the_same_place) {
  int descriptors = count_descriptors();
  for (int round = 0; round < 50; round++) {
    close_loop(loop);
    CHECK_OK(uv_loop_init(loop));
    CHECK_EQ(count_descriptors(), descriptors);
    start_timer(&timer, NULL, note_timer, 0);
    AWAIT_NOTES("timer");
  }
}

TEST(loop_default_is_shared_and_comes_back_after_a_close) {
  for (int round = 0; round < 2; round++) {
    uv_loop_t* shared = uv_default_loop();
    CHECK(shared != NULL && shared != loop && shared == uv_default_loop());
    CHECK_OK(uv_timer_init(shared, &timer));
    CHECK_OK(uv_timer_start(&timer, note_timer, 1, 0));
    CHECK_OK(uv_run(shared, UV_RUN_DEFAULT));
    CHECK_NOTES("timer");
    close_loop(shared);
  }
}

TEST(loop_new_and_delete_use_the_allocator) {
  long before = live_allocations();
  uv_loop_t* made = uv_loop_new();
  CHECK(made != NULL && live_allocations() > before);
  CHECK_OK(uv_run(made, UV_RUN_DEFAULT));
  uv_loop_delete(made);
  CHECK_EQ(live_allocations(), before);
  fail_allocations_after(0);
  CHECK(uv_loop_new() == NULL);
}

TEST(loop_is_alive_for_active_handles_requests_and_closing_handles) {
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  CHECK(!uv_loop_alive(loop));
  start_timer(&timer, NULL, note_timer, 1000);
  CHECK(uv_loop_alive(loop));
  CHECK_EQ(loop->active_handles, 1);
  CHECK_OK(uv_timer_stop(&timer));
  CHECK_EQ(loop->active_handles, 0);

  CHECK_OK(write_text(&stream, "x"));
  CHECK(uv_loop_alive(loop));
  CHECK_EQ(loop->active_reqs.count, 1);
  AWAIT_NOTES("write:ok");
  CHECK_EQ(loop->active_reqs.count, 0);
  CHECK(!uv_loop_alive(loop));

  uv_unref(HANDLE(&timer));
  uv_close(HANDLE(&timer), NULL);
  CHECK(uv_loop_alive(loop));
}

TEST(loop_run_once_blocks_and_nowait_does_not) {
  start_timer(&timer, "soon", note_timer, 20);
  start_timer(&other, "late", note_timer, 3600 * 1000);
  CHECK(uv_run(loop, UV_RUN_ONCE) != 0);
  CHECK_NOTES("soon");
  CHECK(uv_run(loop, UV_RUN_NOWAIT) != 0);
  CHECK_NOTES("");
}

static void start_one_of_each_phase(void) {
  static uv_timer_t closing;
  int peer = close_later(open_pipe(&stream, SOCK_STREAM, 0));
  start_check(note_check);
  CHECK_OK(uv_timer_init(loop, &closing));
  uv_close(HANDLE(&closing), note_close);
  start_reading(&stream);
  put(peer, "io");
  CHECK_OK(uv_prepare_init(loop, &prepare));
  CHECK_OK(uv_prepare_start(&prepare, note_prepare));
  start_idle(note_idle);
  CHECK_OK(write_text(&stream, "pending"));
}

TEST(loop_phases_end_with_timers_in_a_single_iteration) {
  start_timer(&timer, NULL, note_timer, 0);
  start_one_of_each_phase();
  uv_run(loop, UV_RUN_ONCE);
  CHECK_NOTES("write:ok idle prepare read:io check closed:timer timer");
}

static void stop_loop(uv_timer_t* fired) {
  note("stop");
  uv_stop(loop);
}

static void start_stopping_timer(uv_timer_t* fired) {
  note_timer(fired);
  start_timer(&other, NULL, stop_loop, 0);
}

TEST(loop_phases_start_with_timers_in_default_mode) {
  start_timer(&timer, NULL, start_stopping_timer, 0);
  start_one_of_each_phase();
  CHECK(uv_run(loop, UV_RUN_DEFAULT) != 0);
  CHECK_NOTES("timer write:ok idle prepare read:io check closed:timer stop");
}

static void write_again(uv_write_t* request, int status) {
  note("w");
  if (!uv_is_closing(HANDLE(&stream)))
    CHECK_OK(uv_write(request, STREAM(&stream), &(uv_buf_t){"x", 1}, 1, write_again));
}

TEST(loop_runs_pending_callbacks_eight_more_times_after_polling) {
  static uv_write_t request;
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  start_idle(note_idle);
  start_check(note_check);
  CHECK_OK(uv_write(&request, STREAM(&stream), &(uv_buf_t){"x", 1}, 1, write_again));
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("w idle w w w w w w w w check");
}

static void stop_from_idle(uv_idle_t* handle) {
  note("idle");
  uv_idle_stop(handle);
  uv_stop(loop);
}

TEST(loop_stop_finishes_the_iteration_without_blocking_and_is_then_forgotten) {
  start_idle(stop_from_idle);
  start_check(note_check);
  CHECK(uv_run(loop, UV_RUN_DEFAULT) != 0);
  CHECK_NOTES("idle check");
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("check");
}

TEST(loop_that_is_dead_or_stopped_runs_no_overdue_timer) {
  start_timer(&timer, NULL, note_timer, 0);
  uv_unref(HANDLE(&timer));
  CHECK_EQ(uv_run(loop, UV_RUN_DEFAULT), 0);
  uv_ref(HANDLE(&timer));
  uv_stop(loop);
  CHECK(uv_run(loop, UV_RUN_DEFAULT) != 0);
  CHECK_NOTES("");
  run_to_end();
  CHECK_NOTES("timer");
}

TEST(loop_time_moves_only_when_updated) {
  uint64_t start = uv_now(loop);
  usleep(10 * 1000);
  CHECK_EQ(uv_now(loop), start);
  uv_update_time(loop);
  uint64_t updated = uv_now(loop);
  CHECK(updated > start && updated <= uv_hrtime() / 1000000);
  usleep(10 * 1000);
  run_to_end();  // Even a loop with no work refreshes it.
  CHECK(uv_now(loop) > updated);
}

static void note_visit(uv_handle_t* handle, void* argument) {
  CHECK(argument == &timer);
  note("%s", name_of(handle));
}

TEST(loop_walk_shows_only_the_users_handles_oldest_first) {
  static uv_signal_t signal;
  static uv_async_t async;
  uv_walk(loop, note_visit, &timer);
  CHECK_NOTES("");
  start_signal(&signal, NULL, SIGUSR1);
  CHECK_OK(uv_timer_init(loop, &timer));
  CHECK_OK(uv_async_init(loop, &async, NULL));
  uv_close(HANDLE(&timer), NULL);
  uv_walk(loop, note_visit, &timer);
  CHECK_NOTES("signal timer async");
  run_turns(1);
  uv_walk(loop, note_visit, &timer);
  CHECK_NOTES("signal async");
}

static void add_a_handle(uv_handle_t* handle, void* argument) {
  note_visit(handle, argument);
  CHECK_OK(uv_idle_init(loop, &idle));
}

TEST(loop_walk_skips_handles_made_during_the_walk) {
  CHECK_OK(uv_timer_init(loop, &timer));
  uv_walk(loop, add_a_handle, &timer);
  CHECK_NOTES("timer");
  uv_walk(loop, note_visit, &timer);
  CHECK_NOTES("timer idle");
}

static void unref_self(uv_timer_t* fired) { uv_unref(HANDLE(fired)); }

static void use_a_loop_of_its_own(void* fired) {
  uv_loop_t own;
  uv_timer_t own_timer;
  uv_signal_t own_signal;
  for (int round = 0; round < 50; round++) {
    CHECK_OK(uv_loop_init(&own));
    CHECK_OK(uv_signal_init(&own, &own_signal));
    CHECK_OK(uv_signal_start(&own_signal, note_signal, SIGUSR1));
    uv_unref(HANDLE(&own_signal));
    CHECK_OK(uv_timer_init(&own, &own_timer));
    CHECK_OK(uv_timer_start(&own_timer, unref_self, 0, 0));
    CHECK_OK(uv_run(&own, UV_RUN_DEFAULT));
    *(int*)fired += !uv_has_ref(HANDLE(&own_timer));
    close_loop(&own);
  }
}

TEST(loop_in_each_of_several_threads) {
  uv_thread_t threads[4];
  int fired[4] = {0};
  for (int i = 0; i < 4; i++)
    CHECK_OK(uv_thread_create(&threads[i], use_a_loop_of_its_own, &fired[i]));
  for (int i = 0; i < 4; i++) {
    CHECK_OK(uv_thread_join(&threads[i]));
    CHECK_EQ(fired[i], 50);
  }
}

static void do_no_work(uv_work_t* work) {}
static void note_work(uv_work_t* work, int status) { note("work:%s", status_name(status)); }

TEST_DIFFERENCE(loop_runs_timers_and_jobs_where_epoll_ctl_is_refused, "aborts once it runs") {
  uv_loop_t own;
  uv_timer_t timer = {0};
  uv_work_t work;
  refuse_syscall(SYS_epoll_ctl, EPERM);
  CHECK_OK(uv_loop_init(&own));
  CHECK_OK(uv_queue_work(&own, &work, do_no_work, note_work));
  uv_run(&own, UV_RUN_DEFAULT);
  CHECK_OK(uv_timer_init(&own, &timer));
  CHECK_OK(uv_timer_start(&timer, note_timer, 2, 0));
  uv_run(&own, UV_RUN_DEFAULT);
  CHECK_NOTES("work:ok timer");
  close_loop(&own);
}
