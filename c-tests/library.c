// Error names, the allocator and shutting the library down.

#include <limits.h>

#include "harness/noting.h"

TEST(error_names_and_messages_follow_the_map) {
  char text[128];
#define CHECK_ERROR(code, message)                               \
  CHECK_STR(uv_err_name(UV_##code), #code);                      \
  CHECK_STR(uv_strerror(UV_##code), message);                    \
  CHECK_STR(uv_err_name_r(UV_##code, text, sizeof text), #code); \
  CHECK_STR(uv_strerror_r(UV_##code, text, sizeof text), message);
  UV_ERRNO_MAP(CHECK_ERROR)
#undef CHECK_ERROR
  CHECK_STR(uv_strerror(UV_ENOENT), "no such file or directory");
  CHECK_EQ(UV_EOF, -4095);
}

TEST(error_that_is_unknown_is_named_by_its_number) {
  char text[64];
  CHECK_STR(uv_err_name_r(-12345, text, sizeof text), "Unknown system error -12345");
  CHECK_STR(uv_strerror_r(0, text, sizeof text), "Unknown system error 0");
  CHECK_STR(uv_strerror_r(INT_MIN, text, sizeof text), "Unknown system error -2147483648");
}

static void name_unknown_errors(void) {
  CHECK_STR(uv_err_name(-12345), "Unknown system error -12345");
  CHECK_STR(uv_strerror(777), "Unknown system error 777");
}

// In a fork, because the manual says that these two calls leak their text.
TEST(error_that_is_unknown_gets_lasting_text) { CHECK_OK(run_in_fork(name_unknown_errors)); }

TEST(error_text_is_cut_to_fit) {
  char text[] = "########";
  CHECK(uv_err_name_r(UV_ENOENT, text, 0) == text);
  CHECK(uv_strerror_r(UV_ENOENT, text, 0) == text);
  CHECK_STR(text, "########");
  CHECK_STR(uv_err_name_r(UV_ENOENT, text, 4), "ENO");
  CHECK_STR(uv_strerror_r(UV_ENOENT, text, 4), "no ");
  CHECK_STR(uv_strerror_r(-12345, text, 4), "Unk");
  CHECK_STR(uv_err_name_r(UV_ENOENT, text, 1), "");
  CHECK_STR(text + 4, "####");
}

TEST(error_translation_negates_only_errno_values) {
  CHECK_EQ(uv_translate_sys_error(EPIPE), UV_EPIPE);
  CHECK_EQ(uv_translate_sys_error(UV_EPIPE), UV_EPIPE);
  CHECK_EQ(uv_translate_sys_error(UV_EOF), UV_EOF);
  CHECK_EQ(uv_translate_sys_error(0), 0);
}

TEST(allocator_needs_all_four_functions) {
  CHECK_EQ(uv_replace_allocator(NULL, realloc, calloc, free), UV_EINVAL);
  CHECK_EQ(uv_replace_allocator(malloc, NULL, calloc, free), UV_EINVAL);
  CHECK_EQ(uv_replace_allocator(malloc, realloc, NULL, free), UV_EINVAL);
  CHECK_EQ(uv_replace_allocator(malloc, realloc, calloc, NULL), UV_EINVAL);
  fail_allocations_after(0);
  CHECK(uv_loop_new() == NULL);  // The harness's allocator is still the one in use.
}

// dqlite swaps the allocator between loops.
TEST(allocator_holds_nothing_once_the_loop_is_closed) {
  static uv_timer_t timer;
  static uv_signal_t watcher;
  static uv_pipe_t stream;
  static uv_process_t child;
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  start_reading(&stream);
  start_timer(&timer, NULL, note_timer, 3600 * 1000);
  start_signal(&watcher, NULL, SIGUSR1);
  char* args[] = {"true", NULL};
  CHECK_OK(uv_spawn(loop, &child,
                    &(uv_process_options_t){.exit_cb = note_exit, .file = "true", .args = args}));
  AWAIT_NOTES("exit:0");
  close_loop(loop);
  CHECK_EQ(live_allocations(), 0);
  CHECK_OK(uv_loop_init(loop));
}

static void shut_down_twice(void) {
  static uv_signal_t watcher;
  start_signal(&watcher, NULL, SIGUSR1);
  close_loop(loop);
  uv_library_shutdown();
  int reused = open("/dev/null", O_RDONLY);
  uv_library_shutdown();
  CHECK(is_open(reused));
  CHECK_EQ(live_allocations(), 0);
}

TEST(library_shutdown_may_be_repeated) { CHECK_OK(run_in_fork(shut_down_twice)); }

static uv_poll_t watcher;

// No allocator may call into the library, which is in the middle of growing a table.
static void* reenter(size_t size) { return uv_poll_stop(&watcher), NULL; }
static void* reenter_to_grow(void* block, size_t size) { return reenter(size); }

static void break_an_invariant(void) {
  int ends[2];
  CHECK_OK(pipe(ends));
  CHECK_OK(uv_poll_init(loop, &watcher, ends[0]));
  CHECK_EQ(dup2(open("stderr", O_WRONLY | O_CREAT, 0600), 2), 2);
  CHECK_OK(uv_replace_allocator(reenter, reenter_to_grow, calloc, free));
  uv_poll_start(&watcher, UV_READABLE, (uv_poll_cb)(void*)abort);
}

TEST_DIFFERENCE(library_says_what_an_internal_error_was, "has no such message") {
  CHECK_EQ(WTERMSIG(run_in_fork(break_an_invariant)), SIGABRT);
  const char* message = strstr(read_file("stderr"), "uvrs: internal error at src/");
  CHECK(message != NULL && strstr(message, "borrowed") != NULL);
}
