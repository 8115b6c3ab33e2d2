// UVRS_CHECK: mistakes with handles.

#include <sys/mman.h>

#include "misuse.h"

#define LOST "a handle was freed or overwritten before its close callback\n"

NAMED uv_timer_t* make_timer(void) {
  uv_timer_t* timer = NEW(uv_timer_t);
  CHECK_OK(uv_timer_init(loop, timer));
  return timer;
}

NAMED void close_first(void* handle) {
  uv_close(handle, NULL);
  NO_TAIL_CALL();
}

NAMED void close_again(void* handle) {
  uv_close(handle, note_close);
  NO_TAIL_CALL();
}

TEST_ABORTS(misuse_double_close,
            "a handle was closed twice\n"
            "uvrs:   timer handle 0x*\n"
            "uvrs:   made in\n"
            "uvrs:     uv_timer_init\n"
            "uvrs:     make_timer* (run*+0x*)\n*"
            "uvrs:   closed in\n*close_first*"
            "uvrs:   misused in\n*close_again*"
            "uvrs:   fix: close it once; *\n") {
  uv_timer_t* timer = make_timer();
  close_first(timer);
  close_again(timer);
}

TEST_ABORTS(misuse_close_after_close_callback, "a handle was closed twice, and its memory*") {
  uv_timer_t* timer = make_timer();
  uv_close(HANDLE(timer), free_handle);
  run_to_end();
  close_again(timer);
}

TEST_ABORTS(misuse_double_init, "a handle was initialised again*made in*make_timer*misused in*") {
  uv_timer_init(loop, make_timer());
}

TEST_ABORTS(misuse_init_while_closing, "a handle was initialised again*closed in*close_first*") {
  uv_timer_t* timer = make_timer();
  close_first(timer);
  uv_timer_init(loop, timer);
}

TEST_ABORTS_ON_FREE(misuse_free_of_active_handle,
                    LOST "*timer handle*make_timer*noticed in*uv_run*fix:*") {
  uv_timer_t* timer = make_timer();
  CHECK_OK(uv_timer_start(timer, note_timer, 0, 0));
  free(timer);
  run_to_end();
}

NAMED void close_and_free(uv_timer_t* timer) {
  uv_close(HANDLE(timer), NULL);
  free_scrambled(timer);
}

TEST_ABORTS(misuse_free_among_many, LOST "*noticed after the callback\nuvrs:     close_and_free*") {
  for (int i = 0; i < 10000; i++) CHECK_OK(uv_timer_start(make_timer(), note_timer, 1000000, 0));
  CHECK_OK(uv_timer_start(make_timer(), close_and_free, 0, 0));
  run_to_end();
}

TEST_ABORTS(misuse_handle_given_back_to_the_kernel, LOST "*idle handle*") {
  uv_idle_t* idle = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK_OK(uv_idle_init(loop, idle));
  CHECK_OK(uv_idle_start(idle, note_idle));
  CHECK_OK(munmap(idle, 4096));
  run_to_end();
}

TEST_ABORTS(misuse_overwritten_handle, LOST "*misused in*") {
  uv_timer_stop(memset(make_timer(), 0, sizeof(uv_timer_t)));
}

TEST_ABORTS(misuse_neighbour_of_freed_handle, LOST "*noticed in*uv_timer_init*") {
  static uv_timer_t next;
  free_scrambled(make_timer());
  uv_timer_init(loop, &next);
}

TEST_ABORTS(misuse_moved_handle, "a handle was moved or copied*make_timer*misused in*") {
  uv_timer_t copy = *make_timer();
  uv_timer_start(&copy, note_timer, 0, 0);
}

TEST_ABORTS(misuse_uninitialised_handle, "a handle was used that was never initialised*") {
  uv_read_stop(NEW(uv_stream_t));
}

TEST_ABORTS(misuse_use_after_free, "a handle was used after close, and its memory is gone*") {
  uv_timer_t* timer = make_timer();
  uv_close(HANDLE(timer), free_handle);
  run_to_end();
  uv_timer_again(timer);
}

TEST_WARNS(misuse_use_after_close, "a handle was used after close\n*closed in*close_first*") {
  uv_timer_t* timer = make_timer();
  close_first(timer);
  run_to_end();
  for (volatile int i = 0; i < 3; i++) CHECK_EQ(uv_timer_start(timer, note_timer, 0, 0), UV_EINVAL);
  free(timer);
}

TEST_SILENT(misuse_is_not_stopping_a_closed_handle) {
  static uv_timer_t timer;
  static uv_pipe_t pipe;
  CHECK_OK(uv_timer_init(loop, &timer));
  CHECK_OK(uv_pipe_init(loop, &pipe, 0));
  close_now(&timer);
  close_now(&pipe);
  CHECK_OK(uv_timer_stop(&timer));
  CHECK_OK(uv_read_stop(STREAM(&pipe)));
}

TEST_ABORTS(misuse_stop_after_free, "a handle was used after close, and its memory is gone*") {
  uv_timer_t* timer = make_timer();
  uv_close(HANDLE(timer), free_handle);
  run_to_end();
  uv_timer_stop(timer);
}

TEST_ABORTS(misuse_send_after_close_callback, "a handle was used after close*async handle*") {
  uv_async_t* async = NEW(uv_async_t);
  CHECK_OK(uv_async_init(loop, async, NULL));
  uv_close(HANDLE(async), free_handle);
  run_to_end();
  uv_async_send(async);
}

#define CLOSED_BEHIND(type) \
  "a descriptor was closed behind its handle\nuvrs:   " type " handle 0x*, descriptor 50\n*"

static void open_as_50(uv_pipe_t* pipe) {
  int fds[2];
  CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
  CHECK_EQ(dup2(close_later(fds[0]), 50), 50);
  close_later(fds[1]);
  CHECK_OK(uv_pipe_init(loop, pipe, 0));
  CHECK_OK(uv_pipe_open(pipe, 50));
}

TEST_WARNS(misuse_descriptor_closed_while_reading, CLOSED_BEHIND("pipe")) {
  static uv_pipe_t pipe;
  open_as_50(&pipe);
  start_reading(&pipe);
  run_turns(1);
  CHECK_OK(close(50));
  run_turns(3);
}

TEST_WARNS(misuse_descriptor_closed_and_reused, CLOSED_BEHIND("pipe") "close_again*") {
  static uv_pipe_t pipe;
  open_as_50(&pipe);
  CHECK_EQ(dup2(STDIN_FILENO, 50), 50);
  close_again(&pipe);
}

static void poll_50(uv_poll_t* poll, uv_poll_cb callback) {
  int fds[2];
  CHECK_OK(pipe(fds));
  CHECK_EQ(dup2(close_later(fds[0]), 50), 50);
  close_later(fds[1]);
  CHECK_OK(uv_poll_init(loop, poll, 50));
  CHECK_OK(uv_poll_start(poll, UV_READABLE, callback));
  run_turns(1);
}

static void ignore_events(uv_poll_t* poll, int status, int events) {}

TEST_WARNS(misuse_descriptor_closed_while_polled, CLOSED_BEHIND("poll")) {
  static uv_poll_t poll;
  poll_50(&poll, ignore_events);
  CHECK_OK(close(50));
  run_turns(3);
}

TEST_SILENT(misuse_is_not_closing_a_descriptor_just_before_its_poll_handle_stops) {
  static uv_poll_t poll;
  poll_50(&poll, ignore_events);
  CHECK_OK(close(50));
  CHECK_OK(uv_poll_stop(&poll));
  run_turns(3);
}

TEST_SILENT(misuse_is_not_freeing_or_closing_after_a_failed_spawn) {
  uv_process_options_t options = {.file = "./absent", .args = (char*[]){"absent", NULL}};
  uv_process_t *freed = NEW(uv_process_t), *closed = NEW(uv_process_t);
  CHECK_EQ(uv_spawn(loop, freed, &options), UV_ENOENT);
  CHECK_EQ(uv_spawn(loop, closed, &options), UV_ENOENT);
  free_scrambled(freed);
  uv_close(HANDLE(closed), free_handle);
  run_to_end();
}

TEST_SILENT(misuse_is_not_a_stream_that_a_failed_spawn_left_unopened) {
  static uv_pipe_t pipe;
  static uv_process_t child;
  CHECK_OK(uv_pipe_init(loop, &pipe, 0));
  uv_stdio_container_t stdio[] = {{UV_CREATE_PIPE | UV_READABLE_PIPE, {STREAM(&pipe)}},
                                  {UV_INHERIT_FD, {.fd = -1}}};
  uv_process_options_t options = {.file = "true", .stdio = stdio, .stdio_count = 2};
  CHECK(uv_spawn(loop, &child, &options) < 0);
  run_turns(1);
}

static void init_anew(uv_handle_t* handle) {
  CHECK_OK(uv_timer_stop((uv_timer_t*)handle));
  start_timer((uv_timer_t*)handle, "anew", note_timer, 0);
}

TEST_SILENT(misuse_is_not_reusing_memory_from_the_close_callback_on) {
  static uv_timer_t timer;
  for (int i = 0; i < 3; i++) {
    start_timer(&timer, "first", note_timer, 0);
    uv_close(HANDLE(&timer), init_anew);
    CHECK_OK(uv_timer_stop(&timer));
    AWAIT_NOTES("anew");
    close_now(&timer);
  }
}

TEST_SILENT(misuse_is_not_closing_more_handles_than_are_remembered) {
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < 5000; i++) uv_close(HANDLE(make_timer()), free_handle);
    run_to_end();
  }
}
