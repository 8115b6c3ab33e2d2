// Stands in for a libuv that is linked into a program. Macros spoil it in one way or another.

#include <stdint.h>

uint64_t uv_now(const void* loop);
int uv_rwlock_init(void* lock);

#ifndef VERSION
#define VERSION 0x012e00
#endif

unsigned uv_version(void) { return VERSION; }
const char* uv_version_string(void) { return "built-in"; }

// libuv makes these two calls from one source file to another.
int uv_fs_poll_start(void* handle) { return (int)uv_now(handle) + 1; }
int uv_loop_init(void* loop) { return uv_rwlock_init(loop) + 2; }

// Shorter than a jump on x86-64, so it needs the padding after it.
void uv_unref(void) {}

// Not part of the API, so uvrs need not have it.
int uv__internal(void) { return 3; }

#ifdef UNKNOWN_EXPORT
int uv_from_the_future(void) { return 4; }
#endif

#ifdef SHARED_ENTRY
int uv_tcp_bind(void) __attribute__((alias("uv_tcp_open")));
#endif

#ifdef __aarch64__
#define SHORT_BODY "bti c"
#else
#define SHORT_BODY "ret"
#endif
#define FUNCTION(name, body) \
  ".globl " name "\n.type " name ", %function\n" name ": " body "\n.size " name ", . - " name "\n"

// What follows uv_ref at once is code with no name, or another function that looks like padding.
#ifdef CODE_TOO_CLOSE
__asm__(".text\n.p2align 4\n" FUNCTION("uv_ref", SHORT_BODY) "ret; ret; ret; ret; ret");
#endif
#ifdef ENTRY_TOO_CLOSE
__asm__(".text\n.p2align 4\n" FUNCTION("uv_ref", SHORT_BODY)
            FUNCTION("uv_stop", "nop; nop; nop; nop; nop; ret"));
#endif

// What gives away a libuv that is not exported.
#if defined(IMPORTS) || defined(TEXT)
#include <sys/epoll.h>
#include <sys/inotify.h>
void* imports[] = {epoll_pwait, inotify_rm_watch};
#endif
#ifdef TEXT
const char* text = "libuv-worker";
#endif

// What the C library's start-up files would do.
#ifdef OWN_INIT
void __gmon_start__(void) __attribute__((weak));
void _init(void) {
  if (__gmon_start__) __gmon_start__();
}
#endif

#define FAILS(name) \
  int name(void) { return -1000 - __COUNTER__; }

// clang-format off
FAILS(uv_async_send) FAILS(uv_cancel) FAILS(uv_check_stop) FAILS(uv_close) FAILS(uv_fs_event_stop)
FAILS(uv_fs_stat) FAILS(uv_idle_stop) FAILS(uv_is_active) FAILS(uv_loop_close) FAILS(uv_loop_fork)
FAILS(uv_pipe_open) FAILS(uv_poll_stop) FAILS(uv_prepare_stop) FAILS(uv_process_kill)
FAILS(uv_read_stop) FAILS(uv_run) FAILS(uv_signal_stop) FAILS(uv_tcp_open) FAILS(uv_timer_again)
FAILS(uv_timer_init) FAILS(uv_timer_start) FAILS(uv_udp_open) FAILS(uv_walk)
