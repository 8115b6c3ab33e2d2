// uv_random, at once and on the thread pool.

#include <sys/time.h>

#include "harness/seccomp.h"

static char bytes[8 << 20];

// No generator gives 16 zeros in a row.
static bool is_filled(size_t length) {
  return memmem(bytes, length, (char[16]){0}, 16) == NULL && bytes[length] == 0;
}

static void interrupt(int signum) {}

TEST(random_fills_the_whole_buffer_despite_signals) {
  CHECK_OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL));
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL));
  CHECK_OK(uv_random(NULL, NULL, bytes, sizeof bytes - 1, 0, NULL));
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
  CHECK(is_filled(sizeof bytes - 1));
}

TEST(random_reads_the_device_where_the_kernel_lacks_the_call) {
  refuse_syscall(SYS_getrandom, ENOSYS);
  CHECK_OK(uv_random(NULL, NULL, bytes, 100000, 0, NULL));
  CHECK(is_filled(100000));
}

TEST_DIFFERENCE(random_reads_the_device_where_the_call_is_forbidden, "fails") {
  refuse_syscall(SYS_getrandom, EPERM);
  CHECK_OK(uv_random(NULL, NULL, bytes, 1000, 0, NULL));
  CHECK(is_filled(1000));
}

static void note_random(uv_random_t* request, int status, void* buffer, size_t length) {
  CHECK(request->loop == loop && request->type == UV_RANDOM && buffer == bytes);
  note("%s:%s:%zu", (char*)request->data, status_name(status), length);
  free_scrambled(request);
}

TEST(random_calls_back_from_the_pool) {
  for (size_t length = 0; length <= 1000; length += 1000) {
    uv_random_t* request = NEW(uv_random_t);
    request->data = "mine";
    CHECK_OK(uv_random(loop, request, bytes, length, 0, note_random));
    run_to_end();
    CHECK(is_filled(length));
  }
  CHECK_NOTES("mine:ok:0 mine:ok:1000");
  CHECK_EQ(uv_req_size(UV_RANDOM), sizeof(uv_random_t));
}

TEST(random_refuses_bad_arguments) {
  uv_random_t request;
  CHECK_EQ(uv_random(loop, &request, bytes, 1, 1, note_random), UV_EINVAL);
  CHECK_EQ(uv_random(loop, &request, bytes, 1u << 31, 1, note_random), UV_E2BIG);
  CHECK_EQ(uv_random(NULL, NULL, bytes, SIZE_MAX, 0, NULL), UV_E2BIG);
  CHECK(!uv_loop_alive(loop));
}
