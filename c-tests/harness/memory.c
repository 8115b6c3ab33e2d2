// An allocator for the library that counts and can refuse, and scrambled memory for tests.

#include <malloc.h>
#include <stdatomic.h>

#include "internal.h"

static atomic_long live, allowance, refused;
static atomic_bool rationed;

bool (*vetoes_allocation)(void);

static bool may_allocate(void) {
  if (vetoes_allocation != NULL) return !vetoes_allocation();
  if (!rationed || allowance-- > 0) return true;
  refused++;
  errno = ENOMEM;
  return false;
}

static void* counted(void* block) {
  live += block != NULL;
  return block;
}

static void* counting_malloc(size_t size) { return may_allocate() ? counted(malloc(size)) : NULL; }

static void* counting_calloc(size_t count, size_t size) {
  return may_allocate() ? counted(calloc(count, size)) : NULL;
}

static void* counting_realloc(void* block, size_t size) {
  if (block == NULL) return counting_malloc(size);
  return may_allocate() ? realloc(block, size) : NULL;
}

static void counting_free(void* block) {
  live -= block != NULL;
  free(block);
}

void install_allocator(void) {
  CHECK_OK(uv_replace_allocator(counting_malloc, counting_realloc, counting_calloc, counting_free));
}

long live_allocations(void) { return live; }

void fail_allocations_after(long successes) {
  allowance = successes;
  refused = 0;
  rationed = true;
}

long restore_allocations(void) {
  rationed = false;
  return refused;
}

// Called through a volatile pointer, or the compiler drops the stores that come before a free.
static void* (*volatile const scramble)(void*, int, size_t) = memset;

void* new_scrambled(size_t size) {
  void* memory = malloc(size);
  CHECK(memory != NULL);
  return scramble(memory, 0xa5, size);
}

void free_scrambled(void* memory) { free(scramble(memory, 0xa5, malloc_usable_size(memory))); }

void free_handle(uv_handle_t* handle) { free_scrambled(handle); }
