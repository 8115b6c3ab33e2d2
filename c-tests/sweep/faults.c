// Stands between the library and libc. The dynamic linker prefers this program's definitions.

#include "faults.h"

#include <dlfcn.h>
#include <link.h>
#include <linux/futex.h>
#include <netdb.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../harness/internal.h"

struct call* calls;

static struct fault fault;
static atomic_bool is_enabled;
static struct { atomic_int called[MOST_CALLS], failed; } * counts;

static void add_call(struct call* call) {
  call->index = calls ? calls->index + 1 : 0;
  call->next = calls;
  CHECK(call->index < MOST_CALLS);
  calls = call;
}

// Counts the call, and sets errno if it is to fail.
static bool fails(const struct call* call) {
  if (!is_enabled) return false;
  int nth = ++counts->called[call->index];
  if (call != fault.call || nth < fault.nth || (nth > fault.nth && !fault.lasts)) return false;
  counts->failed++;
  errno = fault.error;
  return true;
}

static uintptr_t library_start, library_end;

static int find_library(struct dl_phdr_info* object, size_t size, void* unused) {
  if (strstr(object->dlpi_name, "libuv.so") == NULL) return 0;
  library_start = object->dlpi_addr;
  for (const ElfW(Phdr)* it = object->dlpi_phdr; it < object->dlpi_phdr + object->dlpi_phnum; it++)
    if (it->p_type == PT_LOAD) library_end = library_start + it->p_vaddr + it->p_memsz;
  return 1;
}

// The scenarios' own calls never fail.
static bool is_in_library(void* caller) {
  return (uintptr_t)caller >= library_start && (uintptr_t)caller < library_end;
}

// Every function here takes at most six integers or pointers, so one signature serves for all.
#define PARAMETERS long a, long b, long c, long d, long e, long f
#define REAL(name) real_##name()(a, b, c, d, e, f)
#define IS_DUE(name) (is_in_library(__builtin_return_address(0)) && fails(&name##_call))

typedef long function(PARAMETERS);

#define FALLIBLE(function, ...)                                                      \
  static struct call function##_call = {.name = #function, .errors = {__VA_ARGS__}}; \
  __attribute__((constructor)) static void add_##function(void) { add_call(&function##_call); }

// The real function is found at start-up, because a signal handler may be the first to call it.
#define INTERPOSE(name)                                                         \
  static function* real_##name(void) {                                          \
    static function* real;                                                      \
    if (real == NULL) real = (function*)dlsym(RTLD_NEXT, #name);                \
    return real;                                                                \
  }                                                                             \
  __attribute__((constructor)) static void find_##name(void) { real_##name(); } \
  long interposed_##name(PARAMETERS) __asm__(#name);                            \
  long interposed_##name(PARAMETERS)

#define FAILS_WITH(result, name, ...) \
  FALLIBLE(name, __VA_ARGS__)         \
  INTERPOSE(name) { return IS_DUE(name) ? (result) : REAL(name); }

#define RETURNS_MINUS_ONE(...) FAILS_WITH(-1, __VA_ARGS__)
#define RETURNS_ZERO(...) FAILS_WITH(0, __VA_ARGS__)
#define RETURNS_ERROR(...) FAILS_WITH(fault.error, __VA_ARGS__)

#include "errors.h"

// The library goes straight to the kernel to sleep, where libc's wrapper does too much, and in a
// child that has yet to exec.
FALLIBLE(close, BRIEF + EINTR, BRIEF + EINPROGRESS, EIO, ENOSPC, EDQUOT)
FALLIBLE(copy_file_range, WRITING, ENOMEM, EOPNOTSUPP, EOVERFLOW, ETXTBSY, EXDEV)
FALLIBLE(statx, INTERRUPTED, LOOKING_UP, EPERM, ENOSYS, EOPNOTSUPP, EINVAL)
FALLIBLE(futex_wait, BRIEF + EINTR, BRIEF + EAGAIN)
FALLIBLE(child_set_up, EMFILE, ENFILE, ENOMEM, EACCES, EPERM, EAGAIN, EIO)
INTERPOSE(syscall) {
  // The descriptor is released whatever the result. A child closes its stdio without looking.
  if (a == SYS_close && (int)b > STDERR_FILENO) {
    long result = REAL(syscall);
    if (result != 0 && is_enabled && is_in_library(__builtin_return_address(0)))
      FAIL("the library closed descriptor %d, which was not open", (int)b);
    return IS_DUE(close) ? -1 : result;
  }
  if (a == SYS_copy_file_range && IS_DUE(copy_file_range)) return -1;
  if (a == SYS_statx && IS_DUE(statx)) return -1;
  bool waits = a == SYS_futex && ((int)c & FUTEX_CMD_MASK) == FUTEX_WAIT;
  bool sets_up = a == SYS_fcntl || a == SYS_dup3 || a == SYS_openat || a == SYS_chdir ||
                 a == SYS_setgroups || a == SYS_setgid || a == SYS_setuid || a == SYS_setsid;
  return (waits && IS_DUE(futex_wait)) || (sets_up && IS_DUE(child_set_up)) ? -1 : REAL(syscall);
}

FALLIBLE(allocation, ENOMEM)
static bool allocation_fails(void) { return fails(&allocation_call); }

void set_fault(struct fault new_fault) {
  if (counts == NULL)
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(counts != MAP_FAILED);
  memset(counts, 0, sizeof *counts);
  CHECK(dl_iterate_phdr(find_library, NULL));
  fault = new_fault;
  vetoes_allocation = allocation_fails;
}

void enable_fault(bool on) { is_enabled = on; }
int times_called(const struct call* call) { return counts->called[call->index]; }
int times_failed(void) { return counts->failed; }
