// Idle, prepare and check handles, which differ only in when they run.

#include "harness/noting.h"

#define PHASE_TESTS(kind)                                                          \
  static uv_##kind##_t kind##s[3];                                                 \
                                                                                   \
  static void start_##kind(int index, const char* name, uv_##kind##_cb callback) { \
    kind##s[index].data = (void*)name;                                             \
    CHECK_OK(uv_##kind##_init(loop, &kind##s[index]));                             \
    CHECK_OK(uv_##kind##_start(&kind##s[index], callback));                        \
  }                                                                                \
                                                                                   \
  TEST(kind##_handles_run_once_an_iteration_latest_first) {                        \
    start_##kind(0, "a", note_##kind);                                             \
    start_##kind(1, "b", note_##kind);                                             \
    run_turns(2);                                                                  \
    CHECK_NOTES("b a b a");                                                        \
    CHECK_OK(uv_##kind##_stop(&kind##s[1]));                                       \
    CHECK_OK(uv_##kind##_stop(&kind##s[1]));                                       \
    run_turns(1);                                                                  \
    CHECK_NOTES("a");                                                              \
  }                                                                                \
                                                                                   \
  static void kind##_meddle(uv_##kind##_t* self) {                                 \
    note("meddler");                                                               \
    CHECK_OK(uv_##kind##_stop(self));                                              \
    CHECK_OK(uv_##kind##_start(self, note_##kind));                                \
    uv_close(HANDLE(&kind##s[0]), NULL);                                           \
    start_##kind(2, "new", note_##kind);                                           \
  }                                                                                \
                                                                                   \
  TEST(kind##_callback_may_restart_close_and_start_handles) {                      \
    start_##kind(0, "closed", note_##kind);                                        \
    start_##kind(1, "restarted", kind##_meddle);                                   \
    run_turns(1);                                                                  \
    CHECK_NOTES("meddler");                                                        \
    run_turns(1);                                                                  \
    CHECK_NOTES("new restarted");                                                  \
  }                                                                                \
                                                                                   \
  TEST(kind##_start_needs_a_callback_and_keeps_the_first) {                        \
    CHECK_OK(uv_##kind##_init(loop, &kind##s[0]));                                 \
    CHECK_EQ(uv_##kind##_start(&kind##s[0], NULL), UV_EINVAL);                     \
    CHECK(!uv_is_active(HANDLE(&kind##s[0])));                                     \
    CHECK_OK(uv_##kind##_start(&kind##s[0], note_##kind));                         \
    CHECK_OK(uv_##kind##_start(&kind##s[0], kind##_meddle));                       \
    run_turns(1);                                                                  \
    CHECK_NOTES(#kind);                                                            \
  }                                                                                \
                                                                                   \
  TEST_DIFFERENCE(kind##_start_refuses_a_closing_handle, "starts it") {            \
    CHECK_OK(uv_##kind##_init(loop, &kind##s[0]));                                 \
    uv_close(HANDLE(&kind##s[0]), NULL);                                           \
    CHECK_EQ(uv_##kind##_start(&kind##s[0], note_##kind), UV_EINVAL);              \
  }

PHASE_TESTS(idle)
PHASE_TESTS(prepare)
PHASE_TESTS(check)

TEST(prepare_and_check_let_the_loop_sleep) {
  static uv_timer_t timer;
  start_prepare(0, NULL, note_prepare);
  start_check(0, NULL, note_check);
  start_timer(&timer, NULL, note_timer, 20);
  uv_run(loop, UV_RUN_ONCE);
  CHECK_NOTES("prepare check timer");
}
