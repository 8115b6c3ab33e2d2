// Loading shared libraries.

#include "harness/test.h"

TEST(dl_finds_symbols) {
  uv_lib_t library;
  double (*floor_of)(double);
  CHECK_OK(uv_dlopen("libm.so.6", &library));
  CHECK_STR(uv_dlerror(&library), "no error");
  CHECK_OK(uv_dlsym(&library, "floor", (void**)&floor_of));
  CHECK(floor_of(2.5) == 2);
  CHECK_EQ(uv_dlsym(&library, "first_missing", (void**)&floor_of), -1);
  CHECK_EQ(uv_dlsym(&library, "second_missing", (void**)&floor_of), -1);
  CHECK(floor_of == NULL && strstr(uv_dlerror(&library), "second_missing") != NULL);
  uv_dlclose(&library);
  uv_dlclose(&library);
}

TEST(dl_opens_the_program_itself) {
  uv_lib_t program;
  pid_t (*own_id)(void);
  CHECK_OK(uv_dlopen(NULL, &program));
  CHECK_OK(uv_dlsym(&program, "getpid", (void**)&own_id));
  CHECK_EQ(own_id(), getpid());
  uv_dlclose(&program);
}

TEST(dl_keeps_its_message_until_closed) {
  uv_lib_t library, other;
  CHECK_EQ(uv_dlopen("./missing.so", &library), -1);
  CHECK_EQ(uv_dlopen("./other.so", &other), -1);
  uv_dlclose(&other);
  CHECK(strstr(uv_dlerror(&library), "./missing.so") != NULL);
  uv_dlclose(&library);
  CHECK_STR(uv_dlerror(&library), "no error");
}

TEST_DIFFERENCE(dl_admits_failure_without_memory, "says \"no error\"") {
  uv_lib_t library;
  fail_allocations_after(0);
  CHECK_EQ(uv_dlopen("./missing.so", &library), -1);
  CHECK(strstr(uv_dlerror(&library), "memory") != NULL);
  uv_dlclose(&library);
}
