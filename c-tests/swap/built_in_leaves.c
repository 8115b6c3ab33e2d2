// The functions that built_in.c calls across files.

#include <stdint.h>

uint64_t uv_now(const void* loop) { return loop != 0; }
int uv_rwlock_init(void* lock) { return lock == 0; }
