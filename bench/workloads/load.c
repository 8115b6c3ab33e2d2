// Loading the library. This is a program of its own, since the others have it loaded already.
#include <dlfcn.h>

#include "harness.h"

static void* open_library(int flags) { return dlopen("libuv.so.1", RTLD_NOW | flags); }

// Maps, relocates and initialises the library, binds `count` calls, and unloads it.
WORKLOAD(load, count) {
  meter_start();
  do {
    void* library = open_library(RTLD_LOCAL);
    if (library == NULL) fail("%s", dlerror());
    for (size_t i = 0; i < count; i++) {
      unsigned (*version)(void) = dlsym(library, "uv_version");
      CHECK(version != NULL && version() >> 16 == 1);
    }
    CHECK(dlclose(library) == 0);
  } while (meter_count(1));

  CHECK(open_library(RTLD_NOLOAD) == NULL);  // Had it stayed, only the first load was real.
  CHECK(open_library(RTLD_GLOBAL) != NULL);  // The harness reports which one it is.
}
