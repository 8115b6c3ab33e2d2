// The one header that a test includes.
//
// Each test runs in a process, a process group and a temporary directory of its own, with a fresh
// `loop`. When it returns, the harness closes the handles that are left, and fails the test if the
// loop does not close or if a descriptor or any of the library's memory has leaked. So a handle or
// request that outlives the test's body must be `static`, or come from NEW.

#ifndef HARNESS_TEST_H
#define HARNESS_TEST_H

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

// Declaring tests

#define TEST(name) ENTRY(test_##name, .label = #name, .test = test_##name)(void)

// A deliberate difference from libuv. Skipped under --reference.
#define TEST_DIFFERENCE(name, libuv_instead) \
  ENTRY(test_##name, .label = #name, .test = test_##name, .difference = libuv_instead)(void)

// A program for tests to spawn: see role_command. `args` ends in NULL; the result is the exit code.
#define ROLE(name)                                           \
  static int role_##name(char** args);                       \
  REGISTER(role_##name, .label = #name, .role = role_##name) \
  static int role_##name(char** args)

#define ENTRY(function, ...)      \
  static void function(void);     \
  REGISTER(function, __VA_ARGS__) \
  static void function

#define REGISTER(function, ...)                                        \
  __attribute__((constructor)) static void register_##function(void) { \
    static struct entry entry = {__VA_ARGS__};                         \
    register_entry(&entry);                                            \
  }

struct entry {
  const char* label;
  void (*test)(void);
  int (*role)(char** args);
  const char* difference;
  struct entry* next;
};

void register_entry(struct entry* entry);

// Callbacks seldom use all of their parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"

// Skipping

extern bool on_reference, under_emulator, under_sanitizer;

_Noreturn void skip(const char* why);

#define SKIP(why) skip(why)
#define SKIP_UNLESS_ROOT(why) (geteuid() == 0 ? (void)0 : skip("needs root: " why))
#define SKIP_UNDER_EMULATOR(why) (under_emulator ? skip("emulator: " why) : (void)0)
#define SKIP_UNDER_SANITIZER(why) (under_sanitizer ? skip("sanitizer: " why) : (void)0)

#ifdef __GLIBC__
#define ON_MUSL false
#else
#define ON_MUSL true
#endif
#define SKIP_ON_MUSL(why) (ON_MUSL ? skip("musl: " why) : (void)0)

// For a test that makes a mistake on purpose, which UVRS_CHECK would report.
#define MISUSES(what) (getenv("UVRS_CHECK") ? skip("misuse: " what) : (void)0)

// Checks. The first that fails ends the test.

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define CHECK_EQ(a, b) check_eq(__FILE__, __LINE__, #a, (int64_t)(a), (int64_t)(b))
#define CHECK_OK(call) check_eq(__FILE__, __LINE__, #call, (call), 0)
#define CHECK_STR(a, b) check_str(__FILE__, __LINE__, #a, (a), (b))

__attribute__((format(printf, 3, 4))) _Noreturn void fail_at(const char* file, int line,
                                                             const char* format, ...);
void check_eq(const char* file, int line, const char* what, int64_t actual, int64_t expected);
void check_str(const char* file, int line, const char* what, const char* actual,
               const char* expected);

// Callbacks note what happened; CHECK_NOTES compares the notes, joined by spaces, and clears them.
#define CHECK_NOTES(expected) check_str(__FILE__, __LINE__, "the notes", take_notes(), (expected))

__attribute__((format(printf, 1, 2))) void note(const char* format, ...);
const char* take_notes(void);

// The same, after running the loop for as long as the notes could still become `expected`.
#define AWAIT_NOTES(expected) (run_towards_notes(expected), CHECK_NOTES(expected))

void run_towards_notes(const char* expected);

// "ok" for 0, the error's name for a negative status, and otherwise the number.
const char* status_name(int64_t status);

// The loop

extern uv_loop_t* loop;

#define HANDLE(handle) ((uv_handle_t*)(handle))
#define STREAM(handle) ((uv_stream_t*)(handle))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define NEW(type) ((type*)new_scrambled(sizeof(type)))

// Fails if the loop runs out of work first.
#define RUN_UNTIL(condition)                            \
  while (!(condition))                                  \
    if (uv_run(loop, UV_RUN_ONCE) == 0 && !(condition)) \
  FAIL("the loop ran out of work before %s", #condition)

void run_to_end(void);              // UV_RUN_DEFAULT, until nothing is left
void run_turns(int count);          // UV_RUN_NOWAIT, even if only unreferenced handles are left
int run_for(uint64_t millis);       // Returns how many iterations that took
void close_now(void* handle);       // uv_close, then iterates until the close callback
void close_loop(uv_loop_t* which);  // Closes every handle, then the loop

// On a thread of its own. Skips the test where no stack is so small.
void run_on_32_kib_stack(void* (*body)(void*));

// Memory from malloc, full of junk. free_handle and free_scrambled refill it before freeing it.
void* new_scrambled(size_t size);
void free_scrambled(void* memory);
void free_handle(uv_handle_t* handle);

// Descriptors

int count_descriptors(void);
bool is_open(int fd);
int close_later(int fd);  // The harness closes it after the test. Returns `fd`.

void exhaust_descriptors(int spare);  // Leaves only `spare` more to be opened
void restore_descriptors(void);

struct sockaddr_in loopback(int port);
void tcp_socket_pair(int fds[2]);  // Connected over loopback, blocking

// Files

void write_file(const char* path, const char* text);
const char* read_file(const char* path);  // Up to 64 KiB, valid until the next call

// The library's allocator, which the harness replaces in every test

long live_allocations(void);
void fail_allocations_after(long successes);
long restore_allocations(void);  // Returns how many were refused

// Processes

extern int program_argc;
extern char** program_argv;
extern char program_path[];

// The argument vector that runs a ROLE, for uv_spawn or execvp. Valid until the next call.
__attribute__((sentinel)) char** role_command(const char* role, ...);

// Runs `body` in a fork and returns its wait status: 0 if it returned.
int run_in_fork(void (*body)(void));

#endif
