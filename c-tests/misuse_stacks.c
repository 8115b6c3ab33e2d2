// UVRS_CHECK: objects on the stack, and stacks that a program leaves or swaps.

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

#include "misuse.h"

#define RETURNED(object) \
  "a handle or request is on the stack of a function that has returned\n*" object "*"

static uv_timer_t timer;

NAMED void start_local_timer(void) {
  uv_timer_t local;
  start_timer(&local, NULL, note_timer, 0);
  NO_TAIL_CALL();
}

TEST_ABORTS(misuse_handle_on_a_returned_frame, RETURNED("timer handle*start_local_timer")) {
  start_local_timer();
  run_to_end();
}

// So deep that later calls leave the dead frame as it was.
NAMED void descend(void (*bottom)(void)) {
  char room[100 << 10];
  __asm__ volatile("" : : "r"(room) : "memory");
  bottom();
  NO_TAIL_CALL();
}

TEST_ABORTS(misuse_handle_on_an_untouched_frame, RETURNED("timer handle*start_local_timer")) {
  descend(start_local_timer);
  run_to_end();
}

NAMED void shut_down_locally(uv_pipe_t* pipe) {
  uv_shutdown_t request;
  CHECK_OK(uv_shutdown(&request, STREAM(pipe), NULL));
}

TEST_ABORTS(misuse_request_on_a_returned_frame, RETURNED("shutdown request*shut_down_locally")) {
  static uv_pipe_t pipe;
  close_later(open_pipe(&pipe, SOCK_STREAM, 0));
  shut_down_locally(&pipe);
  run_to_end();
}

static void on_another_thread(uv_thread_cb body) {
  uv_thread_t thread;
  CHECK_OK(uv_thread_create(&thread, body, NULL));
  CHECK_OK(uv_thread_join(&thread));
}

static void run_loop(void* unused) { run_to_end(); }

TEST_SILENT(misuse_is_not_a_handle_on_a_frame_that_is_waiting) {
  uv_timer_t local;
  start_timer(&local, "fired", note_timer, 0);
  on_another_thread(run_loop);
  close_now(&local);
  CHECK_NOTES("fired");
}

static jmp_buf escape;

static void jump_out(uv_timer_t* timer) { longjmp(escape, 1); }

static void run_and_jump_out(void) {
  CHECK_OK(uv_timer_start(&timer, jump_out, 0, 0));
  uv_run(loop, UV_RUN_DEFAULT);
  FAIL("the timer did not fire");
}

static void use_loop(void* unused) {
  CHECK_OK(uv_timer_start(&timer, note_timer, 0, 0));
  run_to_end();
  CHECK_NOTES("timer");
}

static void use_loop_here(void) { use_loop(NULL); }

TEST_SILENT(misuse_is_not_running_again_after_longjmp) {
  CHECK_OK(uv_timer_init(loop, &timer));
  for (volatile int i = 0; i < 2; i++)
    if (!setjmp(escape)) run_and_jump_out();
  descend(use_loop_here);
  if (!setjmp(escape)) descend(run_and_jump_out);
  use_loop_here();
}

TEST_DIFFERENCE(misuse_is_not_handing_over_a_loop_after_longjmp, "has no UVRS_CHECK") {
  SKIP_UNDER_EMULATOR("/proc shows the emulator's stack");
  SKIP_UNDER_SANITIZER("it may keep locals off the stack");
  CHECK_STR(run_with("UVRS_CHECK=1", "hand_over_after_longjmp"), "");
}

SCENE(hand_over_after_longjmp) {
  CHECK_OK(uv_timer_init(loop, &timer));
  if (!setjmp(escape)) descend(run_and_jump_out);
  on_another_thread(use_loop);
}

static atomic_bool is_handed_back;

static void use_loop_and_hand_back(void* unused) {
  use_loop(NULL);
  is_handed_back = true;
}

// The thread that has left uv_run neither sleeps nor reuses that part of its stack.
TEST_SILENT(misuse_is_not_handing_over_a_loop_after_longjmp_and_spinning) {
  static uv_thread_t thread;
  CHECK_OK(uv_timer_init(loop, &timer));
  if (!setjmp(escape)) descend(run_and_jump_out);
  CHECK_OK(uv_thread_create(&thread, use_loop_and_hand_back, NULL));
  while (!is_handed_back) continue;
  CHECK_OK(uv_thread_join(&thread));
}

TEST_SILENT(misuse_is_not_abandoning_a_loop_after_longjmp) {
  static uv_loop_t abandoned;
  CHECK_OK(uv_loop_init(&abandoned));
  CHECK_OK(uv_timer_init(&abandoned, &timer));
  CHECK_OK(uv_timer_start(&timer, jump_out, 0, 0));
  if (!setjmp(escape)) uv_run(&abandoned, UV_RUN_DEFAULT);
  CHECK_OK(uv_timer_init(loop, &timer));
  _exit(0);  // The fixture would find the loop's descriptors
}

// It unwinds the stack as an exception does.
static void end_thread(uv_timer_t* timer) { pthread_exit(NULL); }

TEST_SILENT(misuse_is_not_taking_over_from_a_thread_that_ended_in_a_callback) {
  start_timer(&timer, NULL, end_thread, 0);
  on_another_thread(run_loop);
  use_loop_here();
}

static void coroutine(void) {
  uv_timer_t local;
  start_timer(&local, NULL, note_timer, 0);
  close_now(&local);
  _exit(0);
}

TEST_DIFFERENCE(misuse_is_not_calling_from_a_coroutine, "has no UVRS_CHECK") {
  SKIP_UNDER_SANITIZER("it must be told of a change of stacks");
  CHECK_STR(run_with("UVRS_CHECK=1", "enter_coroutine"), "");
}

SCENE(enter_coroutine) {
  static _Alignas(16) uintptr_t stack[1 << 15];
  uintptr_t* top = stack + (1 << 15) - 8;
  top[-1] = 1;  // A function that never returns may have any return address.
#ifdef __x86_64__
  __asm__ volatile("mov %0, %%rsp; jmp *%1" : : "r"(top - 1), "r"(coroutine) : "memory");
#else
  __asm__ volatile("mov sp, %0; mov x30, 1; br %1" : : "r"(top), "r"(coroutine) : "x30", "memory");
#endif
}

NAMED void write_local_text(void) {
  static uv_pipe_t pipe;
  char text[] = "text";
  close_later(open_pipe(&pipe, SOCK_STREAM, 0));
  CHECK_OK(write_text(&pipe, text));
}

TEST_DIFFERENCE(misuse_buffer_on_an_untouched_frame, "has no UVRS_CHECK") {
  SKIP_UNDER_SANITIZER("it may keep locals off the stack");
  check_matches(run_with("UVRS_CHECK=1", "local_buffer"),
                "*a write's buffer was changed or freed*");
}

SCENE(local_buffer) {
  descend(write_local_text);
  run_to_end();
}
