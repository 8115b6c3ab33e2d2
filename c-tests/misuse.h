// Tests of UVRS_CHECK: a scene makes a mistake, and the test looks at the report.

#ifndef MISUSE_H
#define MISUSE_H

#include "harness/switches.h"

// Keeps a function a frame of its own, so that a report can name it.
#define NAMED __attribute__((noinline)) static
#define NO_TAIL_CALL() __asm__ volatile("")

#define TEST_ABORTS(name, pattern) TEST_ABORTS_UNLESS((void)0, name, pattern)

// For a scene whose mistake is a plain free().
#define TEST_ABORTS_ON_FREE(name, pattern) \
  TEST_ABORTS_UNLESS(SKIP_ON_MUSL("its free() leaves the memory as it was"), name, pattern)

#define TEST_ABORTS_UNLESS(skip, name, pattern)                        \
  TEST_DIFFERENCE(name, "has no UVRS_CHECK") {                         \
    skip;                                                              \
    SKIP_UNDER_SANITIZER("it may see the mistake first");              \
    int status = status_with("UVRS_CHECK=1", #name);                   \
    check_matches(read_file("scene-output"), "uvrs: error: " pattern); \
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);         \
  }                                                                    \
  SCENE(name)

// The scene goes on to its end, with one warning however often it makes the mistake.
#define TEST_WARNS(name, pattern)                         \
  TEST_DIFFERENCE(name, "has no UVRS_CHECK") {            \
    const char* output = run_with("UVRS_CHECK=1", #name); \
    check_matches(output, "uvrs: warning: " pattern);     \
    CHECK(strstr(output + 1, "uvrs: warning") == NULL);   \
  }                                                       \
  SCENE(name)

#define TEST_SILENT(name)                                                                        \
  TEST_DIFFERENCE(name, "has no UVRS_CHECK") { CHECK_STR(run_with("UVRS_CHECK=1", #name), ""); } \
  SCENE(name)

#endif
