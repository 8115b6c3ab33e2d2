/* Generated from the library's source by `make headers`. */

/* The declarations and error messages come from libuv, under the MIT licence: see LICENSE.
 * Copyright (c) 2015-present libuv project contributors.
 * Copyright Joyent, Inc. and other Node contributors. All rights reserved. */

/* The API of libuv 1.52.1, as uvrs implements it.
 *
 * - A function that returns int gives 0 or a count, or else a negative code from uv/errno.h.
 * - You allocate handles and requests. A handle stays in place until its close callback, and a
 *   request until its callback. A call that returns an error makes no callback.
 * - Every handle starts with the fields of uv_handle_t, and every request with those of uv_req_t.
 *   Fields named private_ are the library's own.
 * - A loop, its handles and its requests belong to one thread, unless a comment says otherwise.
 *
 * In a strict mode such as -std=c89, define _GNU_SOURCE, or _POSIX_C_SOURCE as 200112L or more. */

#ifndef UV_H
#define UV_H

#include "uv/errno.h"
#include "uv/unix.h"
#include "uv/version.h"

#ifndef UV_EXTERN
#define UV_EXTERN __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct uv__io_s uv__io_t;
typedef struct uv_async_s uv_async_t;
typedef struct uv_buf_t uv_buf_t;
typedef struct uv_check_s uv_check_t;
typedef struct uv_connect_s uv_connect_t;
typedef struct uv_cpu_info_s uv_cpu_info_t;
typedef struct uv_dir_s uv_dir_t;
typedef struct uv_dirent_s uv_dirent_t;
typedef struct uv_env_item_s uv_env_item_t;
typedef struct uv_fs_event_s uv_fs_event_t;
typedef struct uv_fs_poll_s uv_fs_poll_t;
typedef struct uv_fs_s uv_fs_t;
typedef struct uv_getaddrinfo_s uv_getaddrinfo_t;
typedef struct uv_getnameinfo_s uv_getnameinfo_t;
typedef struct uv_group_s uv_group_t;
typedef struct uv_handle_s uv_handle_t;
typedef struct uv_idle_s uv_idle_t;
typedef struct uv_interface_address_s uv_interface_address_t;
typedef struct uv_loop_s uv_loop_t;
typedef struct uv_metrics_s uv_metrics_t;
typedef struct uv_passwd_s uv_passwd_t;
typedef struct uv_pipe_s uv_pipe_t;
typedef struct uv_poll_s uv_poll_t;
typedef struct uv_prepare_s uv_prepare_t;
typedef struct uv_process_options_s uv_process_options_t;
typedef struct uv_process_s uv_process_t;
typedef struct uv_random_s uv_random_t;
typedef struct uv_req_s uv_req_t;
typedef struct uv_shutdown_s uv_shutdown_t;
typedef struct uv_signal_s uv_signal_t;
typedef struct uv_statfs_s uv_statfs_t;
typedef struct uv_stdio_container_s uv_stdio_container_t;
typedef struct uv_stream_s uv_stream_t;
typedef struct uv_tcp_s uv_tcp_t;
typedef struct uv_thread_options_s uv_thread_options_t;
typedef struct uv_timer_s uv_timer_t;
typedef struct uv_tty_s uv_tty_t;
typedef struct uv_udp_s uv_udp_t;
typedef struct uv_udp_send_s uv_udp_send_t;
typedef struct uv_utsname_s uv_utsname_t;
typedef struct uv_work_s uv_work_t;
typedef struct uv_write_s uv_write_t;

/* ==== The library ============================================================================= */

typedef void *(*uv_malloc_func)(size_t size);

typedef void *(*uv_realloc_func)(void *ptr, size_t size);

typedef void *(*uv_calloc_func)(size_t count, size_t size);

typedef void (*uv_free_func)(void *ptr);

/* The version of libuv that this library implements, a byte for each part: 0x013401. */
UV_EXTERN unsigned int uv_version(void);

/* The same as text: "1.52.1". */
UV_EXTERN const char *uv_version_string(void);

/* Finishes the thread pool's jobs, joins its threads and frees global state, as exit() also does. */
UV_EXTERN void uv_library_shutdown(void);

/* Makes the library allocate through these functions, which must be thread-safe. Call it while
 * the library holds no memory. UV_EINVAL if any is NULL. */
UV_EXTERN int uv_replace_allocator(uv_malloc_func malloc_func,
                                   uv_realloc_func realloc_func,
                                   uv_calloc_func calloc_func,
                                   uv_free_func free_func);

/* ==== Errors ================================================================================== */

/* The message for an error code, such as "broken pipe". */
UV_EXTERN const char *uv_strerror(int err);

/* Stores as much of uv_strerror() as fits in `buf`, terminated, and returns `buf`. */
UV_EXTERN char *uv_strerror_r(int err, char *buf, size_t buflen);

/* The name of an error code, such as "EPIPE". */
UV_EXTERN const char *uv_err_name(int err);

/* Stores as much of uv_err_name() as fits in `buf`, terminated, and returns `buf`. */
UV_EXTERN char *uv_err_name_r(int err, char *buf, size_t buflen);

/* The library's code for an `errno`. A code that is the library's already is unchanged. */
UV_EXTERN int uv_translate_sys_error(int sys_errno);

/* ==== Buffers and descriptors ================================================================= */

/* A range of the caller's memory. It has the layout of `struct iovec`. */
struct uv_buf_t {
  char *base;
  size_t len;
};

/* An open file. */
typedef int uv_file;

/* A file descriptor, as the system knows it. */
typedef int uv_os_fd_t;

/* A socket, as the system knows it. */
typedef int uv_os_sock_t;

/* Describes `len` bytes at `base`. */
UV_EXTERN uv_buf_t uv_buf_init(char *base, unsigned int len);

/* The system's handle for a descriptor, which is the descriptor itself. */
UV_EXTERN uv_os_fd_t uv_get_osfhandle(int fd);

/* The descriptor for a system's handle, which is the handle itself. */
UV_EXTERN int uv_open_osfhandle(uv_os_fd_t os_fd);

/* ==== The loop ================================================================================ */

/* An event loop. It belongs to one thread at a time. */
struct uv_loop_s {
  /* Yours. The library never changes it. */
  void *data;
  /* How many active, referenced handles there are. Read-only. */
  unsigned int active_handles;
  void *private_0[2];
  struct {
    /* How many requests await their callback. Read-only. */
    unsigned int count;
    unsigned int private_0;
  } active_reqs;
  void *private_1[1];
  /* Whether uv_stop() has been called. Read-only. */
  unsigned int stop_flag;
  void *private_2[55];
  pthread_mutex_t private_3;
  /* How many times a timer has been started. Read-only. */
  uint64_t timer_counter;
  /* What uv_now() returns. Read-only. */
  uint64_t time;
  void *private_4[37];
};

/* An option for uv_loop_configure(). */
typedef enum {
  /* Block the signal given as the next argument, which must be SIGPROF, while waiting. */
  UV_LOOP_BLOCK_SIGNAL = 0,
  /* Measure time spent waiting, for uv_metrics_idle_time(). */
  UV_METRICS_IDLE_TIME = 1,
  /* Accepted and ignored. */
  UV_LOOP_USE_IO_URING_SQPOLL = 2
} uv_loop_option;

/* How far uv_run() goes. */
typedef enum {
  /* Until nothing keeps the loop alive, or uv_stop() is called. */
  UV_RUN_DEFAULT = 0,
  /* One iteration, which waits if nothing is ready. */
  UV_RUN_ONCE = 1,
  /* One iteration, which does not wait. */
  UV_RUN_NOWAIT = 2
} uv_run_mode;

/* Called by uv_walk() for each handle. */
typedef void (*uv_walk_cb)(uv_handle_t *handle, void *arg);

/* What uv_metrics_info() reports. */
struct uv_metrics_s {
  /* Iterations of the loop. */
  uint64_t loop_count;
  /* Events that the loop has processed. */
  uint64_t events;
  /* Those that were ready before the loop began to wait. Needs UV_METRICS_IDLE_TIME. */
  uint64_t events_waiting;
  uint64_t *reserved[13];
};

/* Initialises a loop. Its memory is yours, and must stay in place until uv_loop_close() succeeds.
 * It holds two descriptors: UV_EMFILE or UV_ENFILE without them, UV_ENOMEM without memory.
 *
 * A loop, with its handles and requests, belongs to one thread at a time, where all callbacks
 * run. Only uv_async_send() and uv_metrics_idle_time() are safe from other threads. */
UV_EXTERN int uv_loop_init(uv_loop_t *loop);

/* Releases all that a loop holds, after which you may free it. Never call it from its callbacks.
 * UV_EBUSY, with nothing changed, while it has requests, or handles whose close callback has not
 * run: close them, as with uv_walk(), and run the loop first. */
UV_EXTERN int uv_loop_close(uv_loop_t *loop);

/* Allocates and initialises a loop, or returns NULL. Deprecated: use uv_loop_init(). */
UV_EXTERN uv_loop_t *uv_loop_new(void);

/* Closes and frees a loop from uv_loop_new(), unless it is busy. Deprecated: use uv_loop_close(). */
UV_EXTERN void uv_loop_delete(uv_loop_t *loop);

/* sizeof(uv_loop_t). */
UV_EXTERN size_t uv_loop_size(void);

/* Sets an option, before the loop first runs. UV_ENOSYS for an unknown one, and UV_EINVAL for
 * UV_LOOP_BLOCK_SIGNAL with any signal but SIGPROF. */
UV_EXTERN int uv_loop_configure(uv_loop_t *loop,
                                uv_loop_option option,
                                ...);

/* Makes a loop the child's own. Call it after fork(), before anything else that uses the loop.
 * uv_backend_fd() must be asked for again, and the parent's pool jobs end with UV_ECANCELED.
 * UV_EMFILE, UV_ENFILE or UV_ENOMEM if the loop cannot be reopened, or the error of an fs_event
 * handle whose path can no longer be watched. */
UV_EXTERN int uv_loop_fork(uv_loop_t *loop);

/* Whether there are active, referenced handles, active requests or closing handles. */
UV_EXTERN int uv_loop_alive(const uv_loop_t *loop);

/* `loop->data`. */
UV_EXTERN void *uv_loop_get_data(const uv_loop_t *loop);

/* Sets `loop->data`. */
UV_EXTERN void uv_loop_set_data(uv_loop_t *loop, void *data);

/* A loop for the whole process, in the library's memory, or NULL if uv_loop_init() fails. It is
 * initialised when first asked for, and again after uv_loop_close(); such a call must not race. */
UV_EXTERN uv_loop_t *uv_default_loop(void);

/* Runs the loop on this thread. Returns non-zero if it is still alive, or UV_EINVAL for an unknown
 * mode. Never call it from a callback of the same loop.
 *
 * UV_RUN_DEFAULT first runs the timers that are due. Then each iteration has these phases:
 *
 * 1. Pending: callbacks of writes, sends and connects that finished or failed at once.
 * 2. Idle handles.
 * 3. Prepare handles.
 * 4. Poll: wait, update uv_now(), and call back for I/O; then for finished pool jobs and async
 *    sends; and last for signals and child exits.
 * 5. Pending again, up to 8 times while there is more.
 * 6. Check handles.
 * 7. Close callbacks, latest first.
 * 8. Update uv_now(), and run the timers that are due.
 *
 * The wait ends at the first event or timer. There is none under UV_RUN_NOWAIT, after uv_stop(),
 * or while an idle handle is started, a handle is closing or a callback is pending. */
UV_EXTERN int uv_run(uv_loop_t *loop,
                     uv_run_mode mode);

/* Makes uv_run() return at the end of this iteration, or at once if it is not running yet. It does
 * not wake a loop from another thread: use uv_async_send() for that. */
UV_EXTERN void uv_stop(uv_loop_t *loop);

/* The loop's time in milliseconds, from an arbitrary start. Timers count from it. It changes only
 * after the loop's wait, before its timers, and in uv_update_time(). */
UV_EXTERN uint64_t uv_now(const uv_loop_t *loop);

/* Brings uv_now() up to date, as after a callback that took long. */
UV_EXTERN void uv_update_time(uv_loop_t *loop);

/* A descriptor that turns readable when the loop has something to do, for embedding it in another.
 * It is the loop's: only poll it, for up to uv_backend_timeout(), and then call uv_run() with
 * UV_RUN_NOWAIT. */
UV_EXTERN int uv_backend_fd(const uv_loop_t *loop);

/* How many milliseconds an embedder may wait on uv_backend_fd(), or -1 for no limit. It is never
 * later than the first timer, and changes nothing in the loop. */
UV_EXTERN int uv_backend_timeout(const uv_loop_t *loop);

/* Calls `walk_cb` for each handle before returning, oldest first, closing ones too. It may close
 * them. Handles that it makes are not visited. */
UV_EXTERN void uv_walk(uv_loop_t *loop,
                       uv_walk_cb walk_cb,
                       void *arg);

/* Stores the loop's counters in `metrics`. */
UV_EXTERN int uv_metrics_info(uv_loop_t *loop, uv_metrics_t *metrics);

/* Nanoseconds that the loop has waited since UV_METRICS_IDLE_TIME was set. Safe from any thread. */
UV_EXTERN uint64_t uv_metrics_idle_time(uv_loop_t *loop);

/* Programs test for this option with #ifdef. */
#define UV_LOOP_USE_IO_URING_SQPOLL UV_LOOP_USE_IO_URING_SQPOLL

/* ==== Handles ================================================================================= */

/* Expands XX(NAME, name) for each type of handle: UV_NAME is the type of a uv_name_t. */
#define UV_HANDLE_TYPE_MAP(XX) \
  XX(ASYNC, async) \
  XX(CHECK, check) \
  XX(FS_EVENT, fs_event) \
  XX(FS_POLL, fs_poll) \
  XX(HANDLE, handle) \
  XX(IDLE, idle) \
  XX(NAMED_PIPE, pipe) \
  XX(POLL, poll) \
  XX(PREPARE, prepare) \
  XX(PROCESS, process) \
  XX(STREAM, stream) \
  XX(TCP, tcp) \
  XX(TIMER, timer) \
  XX(TTY, tty) \
  XX(UDP, udp) \
  XX(SIGNAL, signal)

/* The type of a handle, or of what a descriptor refers to. */
typedef enum {
  UV_UNKNOWN_HANDLE = 0,
  UV_ASYNC = 1,
  UV_CHECK = 2,
  UV_FS_EVENT = 3,
  UV_FS_POLL = 4,
  UV_HANDLE = 5,
  UV_IDLE = 6,
  UV_NAMED_PIPE = 7,
  UV_POLL = 8,
  UV_PREPARE = 9,
  UV_PROCESS = 10,
  UV_STREAM = 11,
  UV_TCP = 12,
  UV_TIMER = 13,
  UV_TTY = 14,
  UV_UDP = 15,
  UV_SIGNAL = 16,
  UV_FILE = 17,
  UV_HANDLE_TYPE_MAX = 18
} uv_handle_type;

/* Called once a handle is closed. The handle's memory may then be freed. */
typedef void (*uv_close_cb)(uv_handle_t *handle);

/* The start of every handle. Any handle may be cast to it. */
struct uv_handle_s {
  /* Yours. The library never changes it. */
  void *data;
  /* Read-only. */
  uv_loop_t *loop;
  /* Read-only. */
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
};

/* The size of a type's struct, or (size_t) -1 if it has none. */
UV_EXTERN size_t uv_handle_size(uv_handle_type type);

/* The name of a type, such as "tcp", or NULL if it has none. */
UV_EXTERN const char *uv_handle_type_name(uv_handle_type type);

/* `handle->type`. */
UV_EXTERN uv_handle_type uv_handle_get_type(const uv_handle_t *handle);

/* `handle->loop`. */
UV_EXTERN uv_loop_t *uv_handle_get_loop(const uv_handle_t *handle);

/* `handle->data`. */
UV_EXTERN void *uv_handle_get_data(const uv_handle_t *handle);

/* Sets `handle->data`. */
UV_EXTERN void uv_handle_set_data(uv_handle_t *handle, void *data);

/* Stops a handle, closes its descriptor and cancels its requests. Every handle that was initialised
 * must be closed, once. `close_cb`, which may be NULL, never runs inside this call, but in the
 * loop's closing phase, after the requests have been called back with UV_ECANCELED. Only then may
 * the handle's memory be freed or reused. */
UV_EXTERN void uv_close(uv_handle_t *handle,
                        uv_close_cb close_cb);

/* Whether the handle has been started, or for a stream, is reading or listening. */
UV_EXTERN int uv_is_active(const uv_handle_t *handle);

/* Whether uv_close() has been called. */
UV_EXTERN int uv_is_closing(const uv_handle_t *handle);

/* Lets the handle keep the loop alive while it is active, as it does at first. */
UV_EXTERN void uv_ref(uv_handle_t *handle);

/* Lets the loop end even though the handle is active. References are not counted. */
UV_EXTERN void uv_unref(uv_handle_t *handle);

/* Whether the handle is referenced. */
UV_EXTERN int uv_has_ref(const uv_handle_t *handle);

/* Stores the handle's descriptor in `fd`. UV_EINVAL for a type that never has one, and UV_EBADF
 * if it has none yet or is closing. */
UV_EXTERN int uv_fileno(const uv_handle_t *handle,
                        uv_os_fd_t *fd);

/* Gets the socket's send buffer size if `*value` is 0, and otherwise sets it. Linux doubles what
 * you set. UV_ENOTSUP unless it is a TCP, pipe or UDP handle, and UV_EBADF without a socket. */
UV_EXTERN int uv_send_buffer_size(uv_handle_t *handle,
                                  int *value);

/* The same for the receive buffer. */
UV_EXTERN int uv_recv_buffer_size(uv_handle_t *handle, int *value);

/* Prints a line for each handle: R if referenced, A if active, its type and its address.
 * NULL means the default loop, and stderr. */
UV_EXTERN void uv_print_all_handles(uv_loop_t *loop, FILE *stream);

/* The same for active handles only. */
UV_EXTERN void uv_print_active_handles(uv_loop_t *loop, FILE *stream);

/* ==== Requests ================================================================================ */

/* Expands XX(NAME, name) for each type of request: UV_NAME is the type of a uv_name_t. */
#define UV_REQ_TYPE_MAP(XX) \
  XX(REQ, req) \
  XX(CONNECT, connect) \
  XX(WRITE, write) \
  XX(SHUTDOWN, shutdown) \
  XX(UDP_SEND, udp_send) \
  XX(FS, fs) \
  XX(WORK, work) \
  XX(GETADDRINFO, getaddrinfo) \
  XX(GETNAMEINFO, getnameinfo) \
  XX(RANDOM, random)

/* The type of a request. */
typedef enum {
  UV_UNKNOWN_REQ = 0,
  UV_REQ = 1,
  UV_CONNECT = 2,
  UV_WRITE = 3,
  UV_SHUTDOWN = 4,
  UV_UDP_SEND = 5,
  UV_FS = 6,
  UV_WORK = 7,
  UV_GETADDRINFO = 8,
  UV_GETNAMEINFO = 9,
  UV_RANDOM = 10,
  UV_REQ_TYPE_MAX = 11
} uv_req_type;

/* The start of every request. Any request may be cast to it. */
struct uv_req_s {
  /* Yours. The library never changes it. */
  void *data;
  /* Read-only. */
  uv_req_type type;
  void *private_0[6];
};

/* The size of a type's struct, or (size_t) -1 if it has none. */
UV_EXTERN size_t uv_req_size(uv_req_type type);

/* The name of a type, such as "write", or NULL if it has none. */
UV_EXTERN const char *uv_req_type_name(uv_req_type type);

/* `req->type`. */
UV_EXTERN uv_req_type uv_req_get_type(const uv_req_t *req);

/* `req->data`. */
UV_EXTERN void *uv_req_get_data(const uv_req_t *req);

/* Sets `req->data`. */
UV_EXTERN void uv_req_set_data(uv_req_t *req, void *data);

/* Cancels a request that is queued for the thread pool. Its callback still runs, with
 * UV_ECANCELED. UV_EBUSY if it has started, UV_EINVAL for a type that cannot be cancelled.
 *
 * As in libuv 1.53, it also gives up what a uv_write_t has not sent: see uv_write_nwritten(). The
 * callback may overtake those of earlier writes. A write that has finished is left alone, with 0. */
UV_EXTERN int uv_cancel(uv_req_t *req);

/* ==== Timers ================================================================================== */

/* Calls back after a delay, once or repeatedly. */
struct uv_timer_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  void *private_1[4];
  /* When it is due, on uv_now()'s scale. Read-only. */
  uint64_t timeout;
  void *private_2[2];
};

typedef void (*uv_timer_cb)(uv_timer_t *handle);

/* Initialises a timer, stopped. It cannot fail. The memory is yours, and must stay in place until
 * uv_close() has called back. */
UV_EXTERN int uv_timer_init(uv_loop_t *loop,
                            uv_timer_t *handle);

/* Starts or restarts a timer: `cb` runs `timeout` ms after uv_now(), and then every `repeat` ms
 * unless that is 0. UV_EINVAL if `cb` is NULL, or the timer is closing.
 *
 * `cb` runs in the loop's timer phase, never early and never inside this call; a timeout of 0 given
 * in a timer's callback waits for the next iteration. Timers that are due together fire in the
 * order that they were started. A repeating one is restarted just before `cb`, and does not make
 * up for missed intervals. */
UV_EXTERN int uv_timer_start(uv_timer_t *handle,
                             uv_timer_cb cb,
                             uint64_t timeout,
                             uint64_t repeat);

/* Stops a timer, even one that is due: its callback will not run. It cannot fail, and stopping a
 * stopped timer is harmless. The timer still needs uv_close(). */
UV_EXTERN int uv_timer_stop(uv_timer_t *handle);

/* Restarts a repeating timer with its interval as the timeout, and leaves any other alone.
 * UV_EINVAL if it was never started, or repeats and is closing. */
UV_EXTERN int uv_timer_again(uv_timer_t *handle);

/* Sets the interval that applies after the timer next fires. */
UV_EXTERN void uv_timer_set_repeat(uv_timer_t *handle, uint64_t repeat);

/* The interval, in milliseconds. */
UV_EXTERN uint64_t uv_timer_get_repeat(const uv_timer_t *handle);

/* Milliseconds from uv_now() until the timer is due, or 0 if that has passed. */
UV_EXTERN uint64_t uv_timer_get_due_in(const uv_timer_t *handle);

/* ==== Idle, prepare and check handles ========================================================= */

/* Calls back on every iteration, and keeps the loop from waiting. */
struct uv_idle_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  void *private_1[3];
};

typedef void (*uv_idle_cb)(uv_idle_t *handle);

/* Calls back on every iteration, just before the loop waits. */
struct uv_prepare_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  void *private_1[3];
};

typedef void (*uv_prepare_cb)(uv_prepare_t *handle);

/* Calls back on every iteration, just after the loop has handled I/O. */
struct uv_check_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  void *private_1[3];
};

typedef void (*uv_check_cb)(uv_check_t *handle);

/* Initialises an idle handle, stopped. */
UV_EXTERN int uv_idle_init(uv_loop_t *loop, uv_idle_t *idle);

/* Runs `cb` on every iteration, and keeps the loop from waiting.
 * A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing. */
UV_EXTERN int uv_idle_start(uv_idle_t *idle,
                            uv_idle_cb cb);

/* Stops an idle handle. */
UV_EXTERN int uv_idle_stop(uv_idle_t *idle);

/* Initialises a prepare handle, stopped. */
UV_EXTERN int uv_prepare_init(uv_loop_t *loop, uv_prepare_t *prepare);

/* Runs `cb` on every iteration, just before the loop waits.
 * A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing. */
UV_EXTERN int uv_prepare_start(uv_prepare_t *prepare,
                               uv_prepare_cb cb);

/* Stops a prepare handle. */
UV_EXTERN int uv_prepare_stop(uv_prepare_t *prepare);

/* Initialises a check handle, stopped. */
UV_EXTERN int uv_check_init(uv_loop_t *loop, uv_check_t *check);

/* Runs `cb` on every iteration, just after the loop has handled I/O.
 * A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing. */
UV_EXTERN int uv_check_start(uv_check_t *check,
                             uv_check_cb cb);

/* Stops a check handle. */
UV_EXTERN int uv_check_stop(uv_check_t *check);

/* ==== Waking the loop from another thread ===================================================== */

/* Lets any thread have a callback run on the loop's thread. */
struct uv_async_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  void *private_1[4];
};

typedef void (*uv_async_cb)(uv_async_t *handle);

/* Initialises an async handle, which is active until closed. `async_cb` may be NULL. */
UV_EXTERN int uv_async_init(uv_loop_t *loop, uv_async_t *handle, uv_async_cb async_cb);

/* Has the callback run on the loop's thread, where it sees all that you wrote before this call.
 * Safe from any thread and from a signal handler. Sends that come close together share a callback. */
UV_EXTERN int uv_async_send(uv_async_t *handle);

/* ==== Polling a descriptor ==================================================================== */

/* The part of a handle that watches its descriptor. */
struct uv__io_s {
  void *private_0[6];
  /* The descriptor, or -1. Read-only. */
  int fd;
  unsigned char private_1;
};

/* Called while any of `events` holds. A negative `status` has also stopped the handle. */
typedef void (*uv_poll_cb)(uv_poll_t *handle, int status, int events);

/* Reports when a descriptor that you read and write yourself is ready. */
struct uv_poll_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  uv_poll_cb poll_cb;
  uv__io_t io_watcher;
};

/* What a poll handle can watch for. */
enum uv_poll_event {
  UV_READABLE = 1,
  UV_WRITABLE = 2,
  /* The peer has shut down its writing side. */
  UV_DISCONNECT = 4,
  /* Urgent data, or a change to a sysfs file. */
  UV_PRIORITIZED = 8
};

/* Initialises a poll handle, and makes `fd` non-blocking. The descriptor stays yours to close,
 * once the handle is stopped. UV_EEXIST if the loop is watching it already, UV_EPERM for a regular
 * file, and UV_EBADF if it is not open. */
UV_EXTERN int uv_poll_init(uv_loop_t *loop,
                           uv_poll_t *handle,
                           int fd);

/* The same as uv_poll_init(). */
UV_EXTERN int uv_poll_init_socket(uv_loop_t *loop, uv_poll_t *handle, uv_os_sock_t socket);

/* Runs `cb` on every iteration in which one of `events`, from `uv_poll_event`, holds. Replaces an
 * earlier start; no events means stop. UV_EEXIST if another handle is watching the descriptor, and
 * UV_EINVAL for unknown events, a NULL `cb` or a closing handle. */
UV_EXTERN int uv_poll_start(uv_poll_t *handle,
                            int events,
                            uv_poll_cb cb);

/* Stops a poll handle, and drops any event that it has yet to report. */
UV_EXTERN int uv_poll_stop(uv_poll_t *handle);

/* ==== Signals ================================================================================= */

typedef void (*uv_signal_cb)(uv_signal_t *handle, int signum);

/* Turns a signal into a callback on the loop's thread. */
struct uv_signal_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  uv_signal_cb signal_cb;
  /* The signal being watched, or 0. Read-only. */
  int signum;
  unsigned char private_1;
  void *private_2[5];
};

/* Initialises a signal handle, stopped. */
UV_EXTERN int uv_signal_init(uv_loop_t *loop, uv_signal_t *handle);

/* Runs `signal_cb`, in the poll phase, once for each `signum` that the process catches. Any number
 * of handles, in any loops, may watch the same signal. UV_EINVAL for one that cannot be caught, a
 * NULL callback or a closing handle. */
UV_EXTERN int uv_signal_start(uv_signal_t *handle,
                              uv_signal_cb signal_cb,
                              int signum);

/* Like uv_signal_start(), UV_EINVAL included, but the handle stops after one signal. */
UV_EXTERN int uv_signal_start_oneshot(uv_signal_t *handle, uv_signal_cb signal_cb, int signum);

/* Stops a signal handle. A signal that nothing watches returns to its default action. */
UV_EXTERN int uv_signal_stop(uv_signal_t *handle);

/* ==== Streams ================================================================================= */

/* Supplies `buf` for a read. The read callback follows at once, with the same buffer.
 * An empty buffer makes the read fail with UV_ENOBUFS. */
typedef void (*uv_alloc_cb)(uv_handle_t *handle, size_t suggested_size, uv_buf_t *buf);

/* Reports `nread` bytes in `buf`, nothing (0), the end (UV_EOF) or another error.
 * The buffer is yours again in every case. Reading stops at the end, and after any error but
 * UV_ENOBUFS; the stream still needs uv_close(). */
typedef void (*uv_read_cb)(uv_stream_t *stream, ssize_t nread, const uv_buf_t *buf);

/* A channel of bytes. A uv_tcp_t, uv_pipe_t or uv_tty_t may be cast to it.
 *
 * Use a stream only on its loop's thread. Callbacks run there, from uv_run(), and never before the
 * call that asked for them returns. A request that was refused gets no callback; any other gets
 * exactly one, and is yours to free or reuse from then on. uv_close() closes the descriptor at
 * once, and unfinished requests get UV_ECANCELED before the close callback. Besides the errors
 * named below, a call can return UV_ENOMEM or that of its system call. */
struct uv_stream_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  /* Bytes that have been accepted and not yet written. Read-only. */
  size_t write_queue_size;
  uv_alloc_cb alloc_cb;
  uv_read_cb read_cb;
  void *private_1[2];
  uv__io_t io_watcher;
  void *private_2[7];
};

/* `status` is 0, UV_ECANCELED, or an error such as UV_ECONNREFUSED or UV_ETIMEDOUT. After an error,
 * the writes that were queued get UV_ECANCELED. */
typedef void (*uv_connect_cb)(uv_connect_t *req, int status);

/* A request to connect a stream. */
struct uv_connect_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  uv_connect_cb cb;
  uv_stream_t *handle;
  void *private_1[2];
};

/* Announces a connection for uv_accept(), or an error that has ended listening. */
typedef void (*uv_connection_cb)(uv_stream_t *server, int status);

/* `status` is 0 once the kernel has every byte, UV_ECANCELED, or an error such as UV_EPIPE or
 * UV_ECONNRESET. Writes are called back in the order that they were made. */
typedef void (*uv_write_cb)(uv_write_t *req, int status);

/* A request to write to a stream. */
struct uv_write_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  uv_write_cb cb;
  /* The handle to pass, until it has been sent. */
  uv_stream_t *send_handle;
  uv_stream_t *handle;
  void *private_1[13];
};

/* `status` is 0, UV_ECANCELED, or an error such as UV_ENOTCONN or, for a FIFO, UV_ENOTSOCK. */
typedef void (*uv_shutdown_cb)(uv_shutdown_t *req, int status);

/* A request to end a stream's writing side. */
struct uv_shutdown_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  uv_stream_t *handle;
  uv_shutdown_cb cb;
};

/* Starts listening. `cb` runs for each connection, and should call uv_accept(). An unbound TCP
 * handle gets a free IPv4 port. While the process is out of descriptors, new connections are
 * closed unannounced. UV_EADDRINUSE if the address is taken; UV_EINVAL for a closing handle, a
 * terminal, or a pipe that is unbound or for IPC. */
UV_EXTERN int uv_listen(uv_stream_t *stream,
                        int backlog,
                        uv_connection_cb cb);

/* Gives an initialised `client` the connection that `server` announced, or the handle that an IPC
 * pipe received. A server announces no more until this is called. UV_EAGAIN if there is none;
 * UV_EINVAL if `client` is closing or a terminal; UV_EBUSY if it has a descriptor already, in
 * which case the connection is closed. */
UV_EXTERN int uv_accept(uv_stream_t *server,
                        uv_stream_t *client);

/* Starts reading, until uv_read_stop(), the end or an error. Each read calls `alloc_cb` and then
 * `read_cb`, in the poll phase. UV_EALREADY if it is reading, UV_ENOTCONN if it is not readable,
 * UV_EINVAL if it is closing or an argument is NULL. */
UV_EXTERN int uv_read_start(uv_stream_t *stream,
                            uv_alloc_cb alloc_cb,
                            uv_read_cb read_cb);

/* Stops reading, if it is. What has not been read stays with the kernel. It cannot fail. */
UV_EXTERN int uv_read_stop(uv_stream_t *stream);

/* Writes `bufs`, after all earlier writes. The array is copied, but `req` and the bytes must stay
 * as they are until `cb`, which may be NULL, is due. With nothing queued, the kernel has what it
 * will take before this returns. Writing to a peer that has gone raises SIGPIPE, unless that is
 * ignored. UV_EBADF if the stream has no descriptor or is closing; UV_EPIPE if it is not writable,
 * as after uv_shutdown(); UV_EINVAL if `nbufs` is 0. Errors of the write itself go to `cb`. */
UV_EXTERN int uv_write(uv_write_t *req,
                       uv_stream_t *handle,
                       const uv_buf_t *bufs,
                       unsigned int nbufs,
                       uv_write_cb cb);

/* Like uv_write(), and passes a TCP, pipe or UDP handle over an IPC pipe. At least one byte must
 * go with it. The peer gets a duplicate: the handle stays yours, and must stay open until `cb`
 * runs. UV_EINVAL if the pipe is not for IPC, UV_EBADF if `send_handle` has no descriptor. */
UV_EXTERN int uv_write2(uv_write_t *req,
                        uv_stream_t *handle,
                        const uv_buf_t *bufs,
                        unsigned int nbufs,
                        uv_stream_t *send_handle,
                        uv_write_cb cb);

/* In a write's callback, how many of its bytes were written: fewer than all if it failed or was
 * cancelled. From libuv 1.53. */
UV_EXTERN size_t uv_write_nwritten(const uv_write_t *req);

/* Writes what can be written now, and returns how many bytes that was. It keeps nothing. UV_EAGAIN
 * if the kernel takes none, or a connect or a write is queued; otherwise the errors of uv_write()
 * and of its callback. */
UV_EXTERN int uv_try_write(uv_stream_t *handle,
                           const uv_buf_t *bufs,
                           unsigned int nbufs);

/* Like uv_try_write(), and passes a handle as uv_write2() does, if any byte goes. UV_EINVAL if the
 * stream is not a pipe, UV_EBADF if `send_handle` has no descriptor. */
UV_EXTERN int uv_try_write2(uv_stream_t *handle,
                            const uv_buf_t *bufs,
                            unsigned int nbufs,
                            uv_stream_t *send_handle);

/* Refuses further writes, and ends the writing side once those queued are done. `req` must last
 * until `cb`, which may be NULL, is due. UV_ENOTCONN if the stream is not writable, is closing or
 * has been shut down. */
UV_EXTERN int uv_shutdown(uv_shutdown_t *req,
                          uv_stream_t *handle,
                          uv_shutdown_cb cb);

/* Whether the stream can be read. */
UV_EXTERN int uv_is_readable(const uv_stream_t *handle);

/* Whether the stream can be written. */
UV_EXTERN int uv_is_writable(const uv_stream_t *handle);

/* `stream->write_queue_size`. */
UV_EXTERN size_t uv_stream_get_write_queue_size(const uv_stream_t *stream);

/* Makes writes finish before they return. Their callbacks still run from the loop. UV_EBADF if the
 * stream has no descriptor. */
UV_EXTERN int uv_stream_set_blocking(uv_stream_t *handle,
                                     int blocking);

/* ==== TCP ===================================================================================== */

/* A TCP connection or server. */
struct uv_tcp_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  size_t write_queue_size;
  uv_alloc_cb alloc_cb;
  uv_read_cb read_cb;
  void *private_1[2];
  uv__io_t io_watcher;
  void *private_2[7];
};

/* Flags for uv_tcp_bind(). */
enum uv_tcp_flags {
  /* Refuse IPv4 connections to an IPv6 address. */
  UV_TCP_IPV6ONLY = 1,
  /* Share the port, and its connections, with other sockets that set this flag. */
  UV_TCP_REUSEPORT = 2
};

/* Initialises a TCP handle. It gets its socket when it is bound, connected or accepted. It cannot
 * fail. */
UV_EXTERN int uv_tcp_init(uv_loop_t *loop,
                          uv_tcp_t *handle);

/* Like uv_tcp_init(), and makes the socket now if `flags` is AF_INET or AF_INET6. UV_EINVAL for
 * anything else but AF_UNSPEC; UV_EMFILE or UV_EAFNOSUPPORT if there can be no socket. After a
 * failure, the handle needs no uv_close(). */
UV_EXTERN int uv_tcp_init_ex(uv_loop_t *loop,
                             uv_tcp_t *handle,
                             unsigned int flags);

/* Gives the handle a stream socket of yours, which it makes non-blocking and, unless it is 0, 1 or
 * 2, will close. After a failure it is still yours: UV_EBADF if it is not open, UV_EEXIST if the
 * loop is watching it, UV_EBUSY if the handle has another, UV_EINVAL if the handle is closing. */
UV_EXTERN int uv_tcp_open(uv_tcp_t *handle,
                          uv_os_sock_t sock);

/* Turns Nagle's algorithm off, or on again. A handle with no socket keeps the setting for later. */
UV_EXTERN int uv_tcp_nodelay(uv_tcp_t *handle,
                             int enable);

/* uv_tcp_keepalive_ex() with 10 probes, a second apart. UV_EINVAL as there. */
UV_EXTERN int uv_tcp_keepalive(uv_tcp_t *handle, int enable, unsigned int delay);

/* Probes a connection that has been idle for `idle` seconds, `cnt` times, `intvl` seconds apart. A
 * handle with no socket keeps the setting for later. With a socket, a figure of 0 gives UV_EINVAL,
 * and turns probing on with the timing unchanged. */
UV_EXTERN int uv_tcp_keepalive_ex(uv_tcp_t *handle,
                                  int on,
                                  unsigned int idle,
                                  unsigned int intvl,
                                  unsigned int cnt);

/* Has an effect only on Windows. */
UV_EXTERN int uv_tcp_simultaneous_accepts(uv_tcp_t *handle, int enable);

/* Binds to an address, which is copied, with any of `uv_tcp_flags`. UV_EADDRINUSE is reported
 * later, by uv_listen(), the connect callback or uv_tcp_getsockname(). UV_EACCES for a privileged
 * port; UV_EADDRNOTAVAIL for an address that is not local; UV_EINVAL for one that is not IP, for
 * UV_TCP_IPV6ONLY without IPv6, or if the handle is bound or closing. */
UV_EXTERN int uv_tcp_bind(uv_tcp_t *handle,
                          const struct sockaddr *addr,
                          unsigned int flags);

/* Starts connecting. `addr` is copied, and `req` must last until `cb` runs. Writes may be queued
 * meanwhile. UV_EALREADY if it is connecting; UV_EINVAL if it is closing or the address is not IP;
 * UV_ENETUNREACH if there is no route. UV_ECONNREFUSED always goes to `cb`. */
UV_EXTERN int uv_tcp_connect(uv_connect_t *req,
                             uv_tcp_t *handle,
                             const struct sockaddr *addr,
                             uv_connect_cb cb);

/* Stores what fits of the local address in the `*namelen` bytes at `name`, and its whole length in
 * `*namelen`. UV_EBADF if there is no socket, UV_EADDRINUSE if binding failed so. */
UV_EXTERN int uv_tcp_getsockname(const uv_tcp_t *handle,
                                 struct sockaddr *name,
                                 int *namelen);

/* The same for the peer's address. UV_ENOTCONN if there is no peer. */
UV_EXTERN int uv_tcp_getpeername(const uv_tcp_t *handle,
                                 struct sockaddr *name,
                                 int *namelen);

/* Like uv_close(), but the peer sees a reset. UV_EINVAL while a uv_shutdown() is under way, and
 * UV_EBADF without a socket; the handle is then still open. */
UV_EXTERN int uv_tcp_close_reset(uv_tcp_t *handle,
                                 uv_close_cb close_cb);

/* The same for two connected local sockets. UV_EMFILE, or UV_EPROTONOSUPPORT for a bad protocol. */
UV_EXTERN int uv_socketpair(int type,
                            int protocol,
                            uv_os_sock_t socket_vector[2],
                            int flags0,
                            int flags1);

/* ==== Pipes and local sockets ================================================================= */

/* A local socket, a pipe or a FIFO. */
struct uv_pipe_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  size_t write_queue_size;
  uv_alloc_cb alloc_cb;
  uv_read_cb read_cb;
  void *private_1[2];
  uv__io_t io_watcher;
  void *private_2[7];
  /* Whether it carries handles as well as bytes. */
  int ipc;
  /* The path that it is bound to, and removes when closed. Read-only. */
  const char *pipe_fname;
};

/* Flags for uv_pipe_bind2() and uv_pipe_connect2(). */
enum {
  /* Fail with UV_EINVAL on a name that is too long, which is otherwise cut short. */
  UV_PIPE_NO_TRUNCATE = 1
};

/* Initialises a pipe handle. With `ipc`, it can carry other handles, and cannot listen. It cannot
 * fail. */
UV_EXTERN int uv_pipe_init(uv_loop_t *loop,
                           uv_pipe_t *handle,
                           int ipc);

/* Gives the handle a descriptor of yours, as uv_tcp_open() does and with its errors: UV_EBADF,
 * UV_EEXIST, UV_EBUSY and UV_EINVAL. It is readable and writable as it was opened. A regular file
 * counts as always ready. */
UV_EXTERN int uv_pipe_open(uv_pipe_t *handle,
                           uv_file file);

/* Binds to a path, which is copied and cut to 108 bytes. Closing the handle removes the file,
 * unless it has been renamed or replaced. UV_EADDRINUSE if the file exists; UV_EACCES if its
 * directory is missing or forbidden; UV_EINVAL if the handle has a descriptor or is closing. */
UV_EXTERN int uv_pipe_bind(uv_pipe_t *handle,
                           const char *name);

/* Like uv_pipe_bind(), with UV_PIPE_NO_TRUNCATE as a flag. A name that starts with NUL is
 * abstract. UV_EINVAL for an unknown flag, or a NUL within a path. */
UV_EXTERN int uv_pipe_bind2(uv_pipe_t *handle,
                            const char *name,
                            size_t namelen,
                            unsigned int flags);

/* Connects to a path. `req` must last until `cb` runs. Every failure goes to `cb`, such as
 * UV_ENOENT, UV_ECONNREFUSED, UV_EACCES, and UV_EAGAIN if the server's backlog is full. */
UV_EXTERN void uv_pipe_connect(uv_connect_t *req,
                               uv_pipe_t *handle,
                               const char *name,
                               uv_connect_cb cb);

/* Connects to a name as uv_pipe_bind2() takes it. It returns UV_EINVAL for a bad name or flag or a
 * closing handle, and UV_EALREADY if it is connecting. Other failures go to `cb`. */
UV_EXTERN int uv_pipe_connect2(uv_connect_t *req,
                               uv_pipe_t *handle,
                               const char *name,
                               size_t namelen,
                               unsigned int flags,
                               uv_connect_cb cb);

/* Stores the socket's name in `buffer` and its length in `*size`, or the size needed with
 * UV_ENOBUFS. An abstract name is not terminated. UV_EBADF if there is no descriptor, UV_ENOTSOCK
 * if it is not a socket. */
UV_EXTERN int uv_pipe_getsockname(const uv_pipe_t *handle,
                                  char *buffer,
                                  size_t *size);

/* The same for the peer's name. UV_ENOTCONN if there is no peer. */
UV_EXTERN int uv_pipe_getpeername(const uv_pipe_t *handle, char *buffer, size_t *size);

/* Has an effect only on Windows. */
UV_EXTERN void uv_pipe_pending_instances(uv_pipe_t *handle, int count);

/* How many handles an IPC pipe has received that await uv_accept(). Ask in the read callback.
 * Those that are left are closed with the pipe. */
UV_EXTERN int uv_pipe_pending_count(uv_pipe_t *handle);

/* The type of the first of them, or UV_UNKNOWN_HANDLE. */
UV_EXTERN uv_handle_type uv_pipe_pending_type(uv_pipe_t *handle);

/* Opens a bound socket's file to all users: UV_READABLE, UV_WRITABLE or both, or else UV_EINVAL.
 * UV_EBADF if there is no socket, UV_ENOENT if it has no file. */
UV_EXTERN int uv_pipe_chmod(uv_pipe_t *handle,
                            int flags);

/* Makes a pipe, closed on exec: `fds[0]` reads and `fds[1]` writes, and both are yours to close. A
 * flag is 0 or UV_NONBLOCK_PIPE. Any thread may call it. UV_EMFILE if there are no descriptors. */
UV_EXTERN int uv_pipe(uv_file fds[2],
                      int read_flags,
                      int write_flags);

/* ==== Terminals =============================================================================== */

/* A terminal. */
struct uv_tty_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  size_t write_queue_size;
  uv_alloc_cb alloc_cb;
  uv_read_cb read_cb;
  void *private_1[2];
  uv__io_t io_watcher;
  void *private_2[15];
};

/* How a terminal treats what passes through it. */
typedef enum {
  /* As it was found. */
  UV_TTY_MODE_NORMAL = 0,
  /* Input arrives byte by byte, without echo. */
  UV_TTY_MODE_RAW = 1,
  /* Binary-safe in both directions. */
  UV_TTY_MODE_IO = 2,
  /* The same as UV_TTY_MODE_RAW, except on Windows. */
  UV_TTY_MODE_RAW_VT = 3
} uv_tty_mode_t;

/* Whether a Windows console understands escape sequences. */
typedef enum {
  UV_TTY_SUPPORTED = 0,
  UV_TTY_UNSUPPORTED = 1
} uv_tty_vtermstate_t;

/* Initialises a handle on a terminal, which it reopens so that other processes are not affected.
 * `fd` then stays yours to close. Where that is impossible, writes block, and the handle will
 * close `fd` unless it is 0, 1 or 2. `readable` is ignored. UV_EINVAL for a file or a closed
 * descriptor; the handle then needs no uv_close(). */
UV_EXTERN int uv_tty_init(uv_loop_t *loop,
                          uv_tty_t *handle,
                          uv_file fd,
                          int readable);

/* Sets the terminal's mode. The mode last set is applied again, and that cannot fail. It waits for
 * pending output only if it changes a serial line's character size or parity. Closing the handle
 * that first changed the mode restores it. UV_EINVAL for an unknown mode, UV_ENOTTY if it is no
 * terminal, UV_EIO after a hang-up. */
UV_EXTERN int uv_tty_set_mode(uv_tty_t *handle,
                              uv_tty_mode_t mode);

/* Restores every terminal whose mode was changed. Call it before exiting. Safe on any thread and
 * in a signal handler, but it gives UV_EBUSY while a mode is being saved or restored. */
UV_EXTERN int uv_tty_reset_mode(void);

/* Stores the terminal's size, in characters. UV_ENOTTY if it is no terminal, UV_EBADF if it is
 * closing. */
UV_EXTERN int uv_tty_get_winsize(uv_tty_t *handle,
                                 int *width,
                                 int *height);

/* Has an effect only on Windows. */
UV_EXTERN void uv_tty_set_vterm_state(uv_tty_vtermstate_t state);

/* UV_ENOTSUP, except on Windows. */
UV_EXTERN int uv_tty_get_vterm_state(uv_tty_vtermstate_t *state);

/* What a descriptor refers to: UV_TTY, UV_NAMED_PIPE, UV_TCP, UV_UDP, UV_FILE or UV_UNKNOWN_HANDLE. */
UV_EXTERN uv_handle_type uv_guess_handle(uv_file file);

#ifdef __cplusplus
/* C++ does not turn an int into an enum by itself. */
extern "C++" inline int uv_tty_set_mode(uv_tty_t *handle, int mode) {
  return uv_tty_set_mode(handle, static_cast<uv_tty_mode_t>(mode));
}
#endif

/* ==== UDP ===================================================================================== */

/* Reports a datagram of `nread` bytes from `addr`, nothing (0, with a NULL `addr`) or an error.
 * The buffer is yours again unless `flags` has UV_UDP_MMSG_CHUNK. `addr` lasts only for the call. */
typedef void (*uv_udp_recv_cb)(uv_udp_t *handle,
                               ssize_t nread,
                               const uv_buf_t *buf,
                               const struct sockaddr *addr,
                               unsigned int flags);

/* A socket that sends and receives datagrams. Threads, callbacks and closing are as for streams. */
struct uv_udp_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  /* Bytes in the sends that await their callback. Read-only. */
  size_t send_queue_size;
  /* How many sends await their callback. Read-only. */
  size_t send_queue_count;
  uv_alloc_cb alloc_cb;
  uv_udp_recv_cb recv_cb;
  uv__io_t io_watcher;
  void *private_1[4];
};

/* Flags that a UDP handle is set up with, and that its receive callback gets. */
enum uv_udp_flags {
  /* When binding to an IPv6 address, refuse IPv4 traffic. */
  UV_UDP_IPV6ONLY = 1,
  /* The datagram was longer than the buffer, and the rest of it is lost. */
  UV_UDP_PARTIAL = 2,
  /* Let other sockets that set this flag bind to the address. The last gets the traffic. */
  UV_UDP_REUSEADDR = 4,
  /* The buffer is a piece of yours: do not free it. */
  UV_UDP_MMSG_CHUNK = 8,
  /* There are no more pieces, and the whole buffer is yours again. */
  UV_UDP_MMSG_FREE = 16,
  /* When binding, ask for every ICMP error. In the callback, this is one, sent by `addr`.
   * It is never a UV_UDP_MMSG_CHUNK. */
  UV_UDP_LINUX_RECVERR = 32,
  /* Share the port, and its traffic, with other sockets that set this flag. */
  UV_UDP_REUSEPORT = 64,
  /* For uv_udp_init_ex(): receive a datagram for each 64 KiB of buffer, up to 20 at once. */
  UV_UDP_RECVMMSG = 256
};

/* `status` is 0, UV_ECANCELED, or an error such as UV_EMSGSIZE or UV_ENETUNREACH. */
typedef void (*uv_udp_send_cb)(uv_udp_send_t *req, int status);

/* A request to send a datagram. */
struct uv_udp_send_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  uv_udp_t *handle;
  uv_udp_send_cb cb;
  void *private_1[30];
};

/* What to do about a multicast group. */
typedef enum {
  UV_LEAVE_GROUP = 0,
  UV_JOIN_GROUP = 1
} uv_membership;

/* Initialises a UDP handle. It gets its socket when it is bound or first used. */
UV_EXTERN int uv_udp_init(uv_loop_t *loop, uv_udp_t *handle);

/* Like uv_udp_init(), and makes the socket now if the low byte of `flags` is AF_INET or AF_INET6.
 * UV_UDP_RECVMMSG may be added. UV_EINVAL for anything else but AF_UNSPEC. */
UV_EXTERN int uv_udp_init_ex(uv_loop_t *loop,
                             uv_udp_t *handle,
                             unsigned int flags);

/* uv_udp_open_ex() with UV_UDP_REUSEADDR. */
UV_EXTERN int uv_udp_open(uv_udp_t *handle, uv_os_sock_t sock);

/* Gives the handle a datagram socket of yours, of any family, which it makes non-blocking and will
 * close. `flags` may have UV_UDP_REUSEADDR and UV_UDP_REUSEPORT, or else UV_EINVAL. UV_EBUSY if
 * the handle has a socket, UV_EEXIST if the loop is watching this one, UV_ENOTSOCK if it is none. */
UV_EXTERN int uv_udp_open_ex(uv_udp_t *handle,
                             uv_os_sock_t sock,
                             unsigned int flags);

/* Binds to an address. `flags` may have UV_UDP_IPV6ONLY, UV_UDP_REUSEADDR, UV_UDP_REUSEPORT and
 * UV_UDP_LINUX_RECVERR. UV_EADDRINUSE, UV_EADDRNOTAVAIL, UV_EACCES, or UV_EINVAL if it is bound. */
UV_EXTERN int uv_udp_bind(uv_udp_t *handle,
                          const struct sockaddr *addr,
                          unsigned int flags);

/* Makes `addr` the only peer, after which sends take no address. NULL undoes that. UV_EISCONN if
 * it is connected already, and for NULL, UV_ENOTCONN if it is not. */
UV_EXTERN int uv_udp_connect(uv_udp_t *handle,
                             const struct sockaddr *addr);

/* Stores the local address as uv_tcp_getsockname() does. UV_EBADF if there is no socket. */
UV_EXTERN int uv_udp_getsockname(const uv_udp_t *handle,
                                 struct sockaddr *name,
                                 int *namelen);

/* The same for the peer. UV_ENOTCONN if the socket has none. */
UV_EXTERN int uv_udp_getpeername(const uv_udp_t *handle,
                                 struct sockaddr *name,
                                 int *namelen);

/* Joins or leaves a multicast group. `interface_addr` is as for uv_udp_set_multicast_interface().
 * UV_EINVAL for a bad address, UV_ENODEV if no interface will do. */
UV_EXTERN int uv_udp_set_membership(uv_udp_t *handle,
                                    const char *multicast_addr,
                                    const char *interface_addr,
                                    uv_membership membership);

/* The same for only what `source_addr` sends to the group. */
UV_EXTERN int uv_udp_set_source_membership(uv_udp_t *handle,
                                           const char *multicast_addr,
                                           const char *interface_addr,
                                           const char *source_addr,
                                           uv_membership membership);

/* Sets whether this machine hears the multicast that the handle sends. UV_EBADF without a socket. */
UV_EXTERN int uv_udp_set_multicast_loop(uv_udp_t *handle,
                                        int on);

/* Sets how many hops multicast may take: 0 to 255, or else UV_EINVAL. UV_EBADF without a socket. */
UV_EXTERN int uv_udp_set_multicast_ttl(uv_udp_t *handle,
                                       int ttl);

/* Picks the interface that multicast leaves by: an IPv4 address, an IPv6 address with a zone such
 * as "::%eth0", or NULL to let the routes choose. UV_EINVAL for other text, UV_EBADF without a
 * socket. */
UV_EXTERN int uv_udp_set_multicast_interface(uv_udp_t *handle,
                                             const char *interface_addr);

/* Allows or forbids sending to broadcast addresses. UV_EBADF without a socket. */
UV_EXTERN int uv_udp_set_broadcast(uv_udp_t *handle, int on);

/* Sets how many hops a datagram may take: 1 to 255, or else UV_EINVAL. UV_EBADF without a socket. */
UV_EXTERN int uv_udp_set_ttl(uv_udp_t *handle,
                             int ttl);

/* Sends `bufs` as one datagram to `addr`, which must be NULL if the handle is connected
 * (UV_EISCONN) and only then (UV_EDESTADDRREQ). The bytes, but not the array or the address, must
 * last until `send_cb`, which may be NULL. UV_EINVAL if the handle is closing or `nbufs` is 0. */
UV_EXTERN int uv_udp_send(uv_udp_send_t *req,
                          uv_udp_t *handle,
                          const uv_buf_t *bufs,
                          unsigned int nbufs,
                          const struct sockaddr *addr,
                          uv_udp_send_cb send_cb);

/* Sends a datagram now and returns its length, or UV_EAGAIN if it would have to wait. Otherwise
 * the errors are those of uv_udp_send() and its callback. */
UV_EXTERN int uv_udp_try_send(uv_udp_t *handle,
                              const uv_buf_t *bufs,
                              unsigned int nbufs,
                              const struct sockaddr *addr);

/* Sends up to `count` datagrams now, in order, and returns how many went, or why the first did
 * not, such as UV_EAGAIN. UV_EINVAL unless the handle has its socket already and `flags` is 0. */
UV_EXTERN int uv_udp_try_send2(uv_udp_t *handle,
                               unsigned int count,
                               uv_buf_t **bufs,
                               unsigned int *nbufs,
                               struct sockaddr **addrs,
                               unsigned int flags);

/* Starts receiving. A handle with no socket is first bound to a free IPv4 port. UV_EALREADY if it
 * is receiving, UV_EINVAL if it is closing or a callback is NULL. */
UV_EXTERN int uv_udp_recv_start(uv_udp_t *handle,
                                uv_alloc_cb alloc_cb,
                                uv_udp_recv_cb recv_cb);

/* Stops receiving. Called for a UV_UDP_MMSG_CHUNK, it discards the chunks after that one, and the
 * UV_UDP_MMSG_FREE callback still follows. */
UV_EXTERN int uv_udp_recv_stop(uv_udp_t *handle);

/* Whether the handle was initialised with UV_UDP_RECVMMSG. */
UV_EXTERN int uv_udp_using_recvmmsg(const uv_udp_t *handle);

/* `handle->send_queue_size`. */
UV_EXTERN size_t uv_udp_get_send_queue_size(const uv_udp_t *handle);

/* `handle->send_queue_count`. */
UV_EXTERN size_t uv_udp_get_send_queue_count(const uv_udp_t *handle);

/* ==== Name lookup ============================================================================= */

/* A request for the addresses of a host and a service. */
struct uv_getaddrinfo_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  /* Read-only. */
  uv_loop_t *loop;
  void *private_1[9];
  /* The result, for uv_freeaddrinfo(). */
  struct addrinfo *addrinfo;
  /* 0, or why there is no result. */
  int retcode;
};

/* `res` is yours to pass to uv_freeaddrinfo(). It is NULL if `status` is an error, such as
 * UV_EAI_NONAME, UV_EAI_AGAIN or, after uv_cancel(), UV_EAI_CANCELED. */
typedef void (*uv_getaddrinfo_cb)(uv_getaddrinfo_t *req,
                                  int status,
                                  struct addrinfo *res);

/* A request for the names of an address and its port. */
struct uv_getnameinfo_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  /* Read-only. */
  uv_loop_t *loop;
  void *private_1[22];
  /* Read-only. */
  int flags;
  /* The name of the address. */
  char host[1025];
  /* The name of the port. */
  char service[32];
  /* 0, or why there is no result. */
  int retcode;
};

/* The names are inside `req`. They are NULL if `status` is an error. */
typedef void (*uv_getnameinfo_cb)(uv_getnameinfo_t *req,
                                  int status,
                                  const char *hostname,
                                  const char *service);

/* getaddrinfo(3) on the thread pool. `node` is UTF-8, and goes to the resolver as Punycode. Either
 * it or `service` may be NULL, as may `hints`; none need outlive the call. With no callback, it
 * blocks and leaves the result in `req->addrinfo`. UV_EINVAL if both names are NULL, or `node` is
 * empty, not UTF-8 or over 255 bytes as Punycode. */
UV_EXTERN int uv_getaddrinfo(uv_loop_t *loop,
                             uv_getaddrinfo_t *req,
                             uv_getaddrinfo_cb getaddrinfo_cb,
                             const char *node,
                             const char *service,
                             const struct addrinfo *hints);

/* Frees the result of uv_getaddrinfo(). NULL is ignored. */
UV_EXTERN void uv_freeaddrinfo(struct addrinfo *ai);

/* getnameinfo(3) on the thread pool, for an IPv4 or IPv6 address, or else UV_EINVAL. With no
 * callback, it blocks and leaves the result in `req->host` and `req->service`. The lookup can give
 * UV_EAI_NONAME or UV_EAI_AGAIN. */
UV_EXTERN int uv_getnameinfo(uv_loop_t *loop,
                             uv_getnameinfo_t *req,
                             uv_getnameinfo_cb getnameinfo_cb,
                             const struct sockaddr *addr,
                             int flags);

/* ==== Addresses and interfaces ================================================================ */

/* Enough for any interface's name or identifier, with its terminator. */
#define UV_IF_NAMESIZE 17

/* One address of a network interface. */
struct uv_interface_address_s {
  char *name;
  /* The hardware address, or zeros. */
  char phys_addr[6];
  /* Whether it is a loopback interface. */
  int is_internal;
  union {
    struct sockaddr_in address4;
    struct sockaddr_in6 address6;
  } address;
  union {
    struct sockaddr_in netmask4;
    struct sockaddr_in6 netmask6;
  } netmask;
};

/* Makes an address of a dotted quad and a port. UV_EINVAL for any other text. */
UV_EXTERN int uv_ip4_addr(const char *ip, int port, struct sockaddr_in *addr);

/* The same for IPv6. A zone, as in "fe80::1%eth0", sets the scope if there is such an interface. */
UV_EXTERN int uv_ip6_addr(const char *ip,
                          int port,
                          struct sockaddr_in6 *addr);

/* Writes an address, without its port, as text. UV_ENOSPC if `size` bytes are too few. */
UV_EXTERN int uv_ip4_name(const struct sockaddr_in *src, char *dst, size_t size);

/* The same for IPv6. The zone is left out. */
UV_EXTERN int uv_ip6_name(const struct sockaddr_in6 *src, char *dst, size_t size);

/* The same for either family. UV_EAFNOSUPPORT for any other. */
UV_EXTERN int uv_ip_name(const struct sockaddr *src, char *dst, size_t size);

/* Writes the 4 (AF_INET) or 16 (AF_INET6) bytes at `src` as text. UV_ENOSPC if `size` bytes are
 * too few. */
UV_EXTERN int uv_inet_ntop(int af,
                           const void *src,
                           char *dst,
                           size_t size);

/* Reads text into the 4 (AF_INET) or 16 (AF_INET6) bytes at `dst`. An IPv6 zone is ignored.
 * UV_EINVAL for bad text, UV_EAFNOSUPPORT for another family. */
UV_EXTERN int uv_inet_pton(int af,
                           const char *src,
                           void *dst);

/* Stores an interface's name in the `*size` bytes at `buffer`, and its length in `*size`.
 * With UV_ENOBUFS, `*size` is the size needed; UV_IF_NAMESIZE is always enough. */
UV_EXTERN int uv_if_indextoname(unsigned int ifindex, char *buffer, size_t *size);

/* The same for the text that stands for the interface in an IPv6 zone, which is its name. */
UV_EXTERN int uv_if_indextoiid(unsigned int ifindex, char *buffer, size_t *size);

/* Lists the IP addresses of the interfaces that are up, for uv_free_interface_addresses(). */
UV_EXTERN int uv_interface_addresses(uv_interface_address_t **addresses,
                                     int *count);

/* Frees what uv_interface_addresses() gave. */
UV_EXTERN void uv_free_interface_addresses(uv_interface_address_t *addresses, int count);

/* ==== Child processes ========================================================================= */

/* Reports the child's exit status, or the signal that ended it. It runs once, in the poll phase,
 * and output may still be waiting in the child's pipes. It never runs if you reap the child yourself. */
typedef void (*uv_exit_cb)(uv_process_t *handle, int64_t exit_status, int term_signal);

/* A child process. Use it only on its loop's thread.
 *
 * It needs uv_close(), usually in the exit callback. Closing it sooner neither kills the child nor
 * reaps it, so waitpid() is then up to you. */
struct uv_process_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  uv_exit_cb exit_cb;
  /* 0 if uv_spawn() failed. Read-only. */
  int pid;
  void *private_1[3];
};

typedef uid_t uv_uid_t;

typedef gid_t uv_gid_t;

/* What uv_spawn() is to run, and how. */
struct uv_process_options_s {
  uv_exit_cb exit_cb;
  /* The program. Without a slash, it is looked up on the child's PATH. */
  const char *file;
  /* Its arguments, from argv[0] to a NULL. */
  char **args;
  /* Its environment, ending in NULL. NULL inherits ours. */
  char **env;
  /* Its working directory. NULL inherits ours. */
  const char *cwd;
  /* Any of `uv_process_flags`. */
  unsigned int flags;
  int stdio_count;
  /* What becomes its descriptors 0, 1, 2 and so on. */
  uv_stdio_container_t *stdio;
  /* Used with UV_PROCESS_SETUID. */
  uv_uid_t uid;
  /* Used with UV_PROCESS_SETGID. */
  uv_gid_t gid;
};

/* Flags for uv_spawn(). Those for Windows are accepted and ignored. */
enum uv_process_flags {
  UV_PROCESS_SETUID = 1,
  UV_PROCESS_SETGID = 2,
  UV_PROCESS_WINDOWS_VERBATIM_ARGUMENTS = 4,
  /* Make the child the leader of a new session. */
  UV_PROCESS_DETACHED = 8,
  UV_PROCESS_WINDOWS_HIDE = 16,
  UV_PROCESS_WINDOWS_HIDE_CONSOLE = 32,
  UV_PROCESS_WINDOWS_HIDE_GUI = 64,
  UV_PROCESS_WINDOWS_FILE_PATH_EXACT_NAME = 128
};

/* Where one of a child's descriptors comes from. */
typedef enum {
  /* /dev/null for descriptors 0 to 2, and nothing for the rest. */
  UV_IGNORE = 0,
  /* A new socket, whose other end opens the initialised uv_pipe_t in `data.stream`. */
  UV_CREATE_PIPE = 1,
  /* A duplicate of `data.fd`, which stays yours. */
  UV_INHERIT_FD = 2,
  /* A duplicate of the descriptor of `data.stream`. */
  UV_INHERIT_STREAM = 4,
  /* With UV_CREATE_PIPE: the child reads. */
  UV_READABLE_PIPE = 16,
  /* With UV_CREATE_PIPE: the child writes. */
  UV_WRITABLE_PIPE = 32,
  /* For uv_pipe() and uv_socketpair(): this end does not block. */
  UV_NONBLOCK_PIPE = 64,
  UV_OVERLAPPED_PIPE = 64
} uv_stdio_flags;

/* One of a child's descriptors. */
struct uv_stdio_container_s {
  uv_stdio_flags flags;
  union {
    /* For UV_CREATE_PIPE and UV_INHERIT_STREAM. */
    uv_stream_t *stream;
    /* For UV_INHERIT_FD. */
    int fd;
  } data;
};

typedef pid_t uv_pid_t;

/* Initialises `handle`, and returns once the program is running. Nothing in `options` need outlive
 * the call. The library then handles SIGCHLD, until the last process handle closes.
 *
 * UV_ENOENT if `file` or `cwd` does not exist; UV_EACCES if it may not be used; UV_EPERM if the
 * user or group is refused; UV_EAGAIN or UV_EMFILE at the system's limits; UV_EBADF for an
 * inherited descriptor above 2 that is closed; UV_EINVAL for an unknown flag or a bad container.
 * After a failure there is no exit callback, and the handle may be closed or simply freed. The
 * pipes in `stdio` are yours to close either way. */
UV_EXTERN int uv_spawn(uv_loop_t *loop,
                       uv_process_t *handle,
                       const uv_process_options_t *options);

/* Sends a signal to the child, or with 0 only checks. UV_ESRCH if it never started or its exit has
 * been seen, UV_EINVAL for an unknown signal, UV_EPERM if it has changed its user. */
UV_EXTERN int uv_process_kill(uv_process_t *handle,
                              int signum);

/* `handle->pid`. */
UV_EXTERN uv_pid_t uv_process_get_pid(const uv_process_t *handle);

/* Sends a signal to any process, as kill() does, from any thread. UV_ESRCH, UV_EPERM or UV_EINVAL. */
UV_EXTERN int uv_kill(int pid,
                      int signum);

/* Keeps inherited descriptors from children: 0 to 15, and those that follow without a gap. */
UV_EXTERN void uv_disable_stdio_inheritance(void);

/* ==== The thread pool ========================================================================= */

/* Runs on one of the pool's threads. */
typedef void (*uv_work_cb)(uv_work_t *req);

/* Runs on the loop's thread afterwards, with 0 or UV_ECANCELED. */
typedef void (*uv_after_work_cb)(uv_work_t *req, int status);

/* A function of yours to run on the thread pool. */
struct uv_work_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  uv_loop_t *loop;
  uv_work_cb work_cb;
  uv_after_work_cb after_work_cb;
  void *private_1[5];
};

/* Runs `work_cb` on the thread pool, then `after_work_cb`, which may be NULL, on the loop's thread.
 * `req` must stay in place until then. The pool has UV_THREADPOOL_SIZE threads, 4 by default, and
 * starts jobs in order. UV_EINVAL if `work_cb` is NULL, UV_EAGAIN if no thread can be started. */
UV_EXTERN int uv_queue_work(uv_loop_t *loop,
                            uv_work_t *req,
                            uv_work_cb work_cb,
                            uv_after_work_cb after_work_cb);

/* ==== Files =================================================================================== */

/* Times for uv_fs_utime() and its kin: the present, and the time that the file has already. */
#define UV_FS_UTIME_NOW (INFINITY)
#define UV_FS_UTIME_OMIT (NAN)

/* For uv_fs_symlink() on Windows. */
#define UV_FS_SYMLINK_DIR 1

/* For uv_fs_symlink() on Windows. */
#define UV_FS_SYMLINK_JUNCTION 2

/* uv_fs_copyfile() fails with UV_EEXIST if the destination exists. */
#define UV_FS_COPYFILE_EXCL 1

/* uv_fs_copyfile() shares the source's blocks if the file system can. */
#define UV_FS_COPYFILE_FICLONE 2

/* uv_fs_copyfile() shares the source's blocks, or fails. */
#define UV_FS_COPYFILE_FICLONE_FORCE 4

/* Which call a file request is for. */
typedef enum {
  UV_FS_UNKNOWN = -1,
  UV_FS_CUSTOM = 0,
  UV_FS_OPEN = 1,
  UV_FS_CLOSE = 2,
  UV_FS_READ = 3,
  UV_FS_WRITE = 4,
  UV_FS_SENDFILE = 5,
  UV_FS_STAT = 6,
  UV_FS_LSTAT = 7,
  UV_FS_FSTAT = 8,
  UV_FS_FTRUNCATE = 9,
  UV_FS_UTIME = 10,
  UV_FS_FUTIME = 11,
  UV_FS_ACCESS = 12,
  UV_FS_CHMOD = 13,
  UV_FS_FCHMOD = 14,
  UV_FS_FSYNC = 15,
  UV_FS_FDATASYNC = 16,
  UV_FS_UNLINK = 17,
  UV_FS_RMDIR = 18,
  UV_FS_MKDIR = 19,
  UV_FS_MKDTEMP = 20,
  UV_FS_RENAME = 21,
  UV_FS_SCANDIR = 22,
  UV_FS_LINK = 23,
  UV_FS_SYMLINK = 24,
  UV_FS_READLINK = 25,
  UV_FS_CHOWN = 26,
  UV_FS_FCHOWN = 27,
  UV_FS_REALPATH = 28,
  UV_FS_COPYFILE = 29,
  UV_FS_LCHOWN = 30,
  UV_FS_OPENDIR = 31,
  UV_FS_READDIR = 32,
  UV_FS_CLOSEDIR = 33,
  UV_FS_STATFS = 34,
  UV_FS_MKSTEMP = 35,
  UV_FS_LUTIME = 36
} uv_fs_type;

/* Called on the loop's thread when the work is done or cancelled. */
typedef void (*uv_fs_cb)(uv_fs_t *req);

/* A moment, counted from the start of 1970. */
typedef struct {
  long tv_sec;
  long tv_nsec;
} uv_timespec_t;

/* What stat(2) reports, the same on every platform. */
typedef struct {
  uint64_t st_dev;
  uint64_t st_mode;
  uint64_t st_nlink;
  uint64_t st_uid;
  uint64_t st_gid;
  uint64_t st_rdev;
  uint64_t st_ino;
  uint64_t st_size;
  uint64_t st_blksize;
  uint64_t st_blocks;
  /* 0 on Linux. */
  uint64_t st_flags;
  /* 0 on Linux. */
  uint64_t st_gen;
  uv_timespec_t st_atim;
  uv_timespec_t st_mtim;
  uv_timespec_t st_ctim;
  /* Zero if the file system does not keep it. */
  uv_timespec_t st_birthtim;
} uv_stat_t;

/* One call on the file system.
 *
 * Given a callback, a uv_fs_*() function returns 0 and does its work on the thread pool. Without
 * one, it does the work at once and returns `result`, and the loop may be NULL. Either way, call
 * uv_fs_req_cleanup() afterwards. Paths are copied; buffers must last until the callback. A NULL
 * request or path gives UV_EINVAL, and no callback. The system call's errors go in `result`: for a
 * path, most often UV_ENOENT, UV_EACCES, UV_ENOTDIR or UV_EEXIST, and for a file, UV_EBADF. */
struct uv_fs_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  uv_fs_type fs_type;
  uv_loop_t *loop;
  uv_fs_cb cb;
  /* A count, a descriptor or 0, or a negative error code. */
  ssize_t result;
  /* What the call found, if it says so. */
  void *ptr;
  /* The path that the call was given. */
  const char *path;
  /* What uv_fs_stat(), uv_fs_lstat() or uv_fs_fstat() found. */
  uv_stat_t statbuf;
  /* The second path of a call that takes two. */
  const char *new_path;
  void *private_1[2];
  /* Always NULL. */
  uv_buf_t *bufs;
  void *private_2[17];
};

/* What statfs(2) reports. */
struct uv_statfs_s {
  uint64_t f_type;
  uint64_t f_bsize;
  uint64_t f_blocks;
  uint64_t f_bfree;
  uint64_t f_bavail;
  uint64_t f_files;
  uint64_t f_ffree;
  uint64_t f_frsize;
  uint64_t f_spare[3];
};

/* open(2), with UV_FS_O_* flags. The result is a descriptor that is yours to close, and is closed
 * on exec. UV_ENOENT, UV_EACCES, UV_EEXIST, UV_EISDIR and UV_EMFILE are the usual errors. */
UV_EXTERN int uv_fs_open(uv_loop_t *loop,
                         uv_fs_t *req,
                         const char *path,
                         int flags,
                         int mode,
                         uv_fs_cb cb);

/* Creates and opens a file whose name is `tpl` with its final XXXXXX replaced. The result is the
 * descriptor, and `req->path` the name, which is empty after a failure. */
UV_EXTERN int uv_fs_mkstemp(uv_loop_t *loop,
                            uv_fs_t *req,
                            const char *tpl,
                            uv_fs_cb cb);

/* close(2). The descriptor is released even after an error, other than UV_EBADF or UV_ECANCELED. */
UV_EXTERN int uv_fs_close(uv_loop_t *loop,
                          uv_fs_t *req,
                          uv_file file,
                          uv_fs_cb cb);

/* Reads into the first 1024 of `bufs` from `offset`, or from the file's position if that is
 * negative. The result is the count, which is 0 at the end. The array itself need not outlive the
 * call. UV_EINVAL if it is empty, UV_ESPIPE for an offset in a pipe, UV_EINTR after a signal. */
UV_EXTERN int uv_fs_read(uv_loop_t *loop,
                         uv_fs_t *req,
                         uv_file file,
                         const uv_buf_t *bufs,
                         unsigned int nbufs,
                         int64_t offset,
                         uv_fs_cb cb);

/* Writes all of `bufs` at `offset`, or at the file's position if that is negative. The result is
 * the count. It falls short if an error, such as UV_ENOSPC, follows some progress, and where a
 * call without a callback would pass 2 GiB. The array itself need not outlive the call. */
UV_EXTERN int uv_fs_write(uv_loop_t *loop,
                          uv_fs_t *req,
                          uv_file file,
                          const uv_buf_t *bufs,
                          unsigned int nbufs,
                          int64_t offset,
                          uv_fs_cb cb);

/* Writes up to `length` bytes of `in_fd`, from `in_offset` on, to any `out_fd`, and waits while
 * that is full. The result is the count, which can fall short as uv_fs_write()'s does. If the
 * reader of a pipe or socket goes away meanwhile, it is the error. */
UV_EXTERN int uv_fs_sendfile(uv_loop_t *loop,
                             uv_fs_t *req,
                             uv_file out_fd,
                             uv_file in_fd,
                             int64_t in_offset,
                             size_t length,
                             uv_fs_cb cb);

/* Like uv_fs_stat(), for an open file. */
UV_EXTERN int uv_fs_fstat(uv_loop_t *loop, uv_fs_t *req, uv_file file, uv_fs_cb cb);

/* ftruncate(2). */
UV_EXTERN int uv_fs_ftruncate(uv_loop_t *loop,
                              uv_fs_t *req,
                              uv_file file,
                              int64_t offset,
                              uv_fs_cb cb);

/* fsync(2). */
UV_EXTERN int uv_fs_fsync(uv_loop_t *loop, uv_fs_t *req, uv_file file, uv_fs_cb cb);

/* fdatasync(2). */
UV_EXTERN int uv_fs_fdatasync(uv_loop_t *loop, uv_fs_t *req, uv_file file, uv_fs_cb cb);

/* fchmod(2). */
UV_EXTERN int uv_fs_fchmod(uv_loop_t *loop, uv_fs_t *req, uv_file file, int mode, uv_fs_cb cb);

/* fchown(2). */
UV_EXTERN int uv_fs_fchown(uv_loop_t *loop,
                           uv_fs_t *req,
                           uv_file file,
                           uv_uid_t uid,
                           uv_gid_t gid,
                           uv_fs_cb cb);

/* Like uv_fs_utime(), for an open file. */
UV_EXTERN int uv_fs_futime(uv_loop_t *loop,
                           uv_fs_t *req,
                           uv_file file,
                           double atime,
                           double mtime,
                           uv_fs_cb cb);

/* Stores a file's status in `req->statbuf`, and points `req->ptr` at that. */
UV_EXTERN int uv_fs_stat(uv_loop_t *loop, uv_fs_t *req, const char *path, uv_fs_cb cb);

/* Like uv_fs_stat(), for a symbolic link itself. */
UV_EXTERN int uv_fs_lstat(uv_loop_t *loop, uv_fs_t *req, const char *path, uv_fs_cb cb);

/* Points `req->ptr` at a uv_statfs_t for the file system that holds `path`. */
UV_EXTERN int uv_fs_statfs(uv_loop_t *loop, uv_fs_t *req, const char *path, uv_fs_cb cb);

/* access(2). */
UV_EXTERN int uv_fs_access(uv_loop_t *loop, uv_fs_t *req, const char *path, int mode, uv_fs_cb cb);

/* chmod(2). */
UV_EXTERN int uv_fs_chmod(uv_loop_t *loop, uv_fs_t *req, const char *path, int mode, uv_fs_cb cb);

/* chown(2). */
UV_EXTERN int uv_fs_chown(uv_loop_t *loop,
                          uv_fs_t *req,
                          const char *path,
                          uv_uid_t uid,
                          uv_gid_t gid,
                          uv_fs_cb cb);

/* lchown(2). */
UV_EXTERN int uv_fs_lchown(uv_loop_t *loop,
                           uv_fs_t *req,
                           const char *path,
                           uv_uid_t uid,
                           uv_gid_t gid,
                           uv_fs_cb cb);

/* Sets the times of last access and modification, each in seconds since 1970, or UV_FS_UTIME_NOW
 * or UV_FS_UTIME_OMIT. */
UV_EXTERN int uv_fs_utime(uv_loop_t *loop,
                          uv_fs_t *req,
                          const char *path,
                          double atime,
                          double mtime,
                          uv_fs_cb cb);

/* Like uv_fs_utime(), for a symbolic link itself. */
UV_EXTERN int uv_fs_lutime(uv_loop_t *loop,
                           uv_fs_t *req,
                           const char *path,
                           double atime,
                           double mtime,
                           uv_fs_cb cb);

/* unlink(2). UV_EISDIR for a directory. */
UV_EXTERN int uv_fs_unlink(uv_loop_t *loop, uv_fs_t *req, const char *path, uv_fs_cb cb);

/* rename(2). UV_EXDEV between file systems, UV_ENOTEMPTY over a directory that has entries. */
UV_EXTERN int uv_fs_rename(uv_loop_t *loop,
                           uv_fs_t *req,
                           const char *path,
                           const char *new_path,
                           uv_fs_cb cb);

/* link(2). */
UV_EXTERN int uv_fs_link(uv_loop_t *loop,
                         uv_fs_t *req,
                         const char *path,
                         const char *new_path,
                         uv_fs_cb cb);

/* Makes `new_path` a symbolic link to `path`. The flags matter only on Windows. */
UV_EXTERN int uv_fs_symlink(uv_loop_t *loop,
                            uv_fs_t *req,
                            const char *path,
                            const char *new_path,
                            int flags,
                            uv_fs_cb cb);

/* Points `req->ptr` at the target of a symbolic link, as a string. UV_EINVAL for any other file. */
UV_EXTERN int uv_fs_readlink(uv_loop_t *loop,
                             uv_fs_t *req,
                             const char *path,
                             uv_fs_cb cb);

/* Points `req->ptr` at the absolute path with every link resolved, as a string. UV_ENOENT if a
 * part is missing, UV_ELOOP for a cycle of links. */
UV_EXTERN int uv_fs_realpath(uv_loop_t *loop,
                             uv_fs_t *req,
                             const char *path,
                             uv_fs_cb cb);

/* Copies a file or what a FIFO gives, and its mode, with UV_FS_COPYFILE_* flags. After a failure,
 * the destination is removed, unless it existed and still has its old contents. UV_EISDIR for a
 * directory, UV_EINVAL for a device or an unknown flag. */
UV_EXTERN int uv_fs_copyfile(uv_loop_t *loop,
                             uv_fs_t *req,
                             const char *path,
                             const char *new_path,
                             int flags,
                             uv_fs_cb cb);

/* Frees what a finished request holds, including `path` and what `ptr` points at. It may be called
 * twice, with NULL, or on a request that is all zero. */
UV_EXTERN void uv_fs_req_cleanup(uv_fs_t *req);

/* `req->fs_type`. */
UV_EXTERN uv_fs_type uv_fs_get_type(const uv_fs_t *req);

/* `req->result`. */
UV_EXTERN ssize_t uv_fs_get_result(const uv_fs_t *req);

/* The `errno` of a request that failed. */
UV_EXTERN int uv_fs_get_system_error(const uv_fs_t *req);

/* `req->ptr`. */
UV_EXTERN void *uv_fs_get_ptr(const uv_fs_t *req);

/* `req->path`. */
UV_EXTERN const char *uv_fs_get_path(const uv_fs_t *req);

/* `&req->statbuf`. */
UV_EXTERN uv_stat_t *uv_fs_get_statbuf(uv_fs_t *req);

/* ==== Directories ============================================================================= */

/* What a directory's entry is. Some file systems always say UV_DIRENT_UNKNOWN. */
typedef enum {
  UV_DIRENT_UNKNOWN = 0,
  UV_DIRENT_FILE = 1,
  UV_DIRENT_DIR = 2,
  UV_DIRENT_LINK = 3,
  UV_DIRENT_FIFO = 4,
  UV_DIRENT_SOCKET = 5,
  UV_DIRENT_CHAR = 6,
  UV_DIRENT_BLOCK = 7
} uv_dirent_type_t;

/* An entry of a directory. */
struct uv_dirent_s {
  const char *name;
  uv_dirent_type_t type;
};

/* A directory that uv_fs_opendir() has opened. */
struct uv_dir_s {
  /* Your array, for uv_fs_readdir() to fill. */
  uv_dirent_t *dirents;
  /* How many entries it can hold. */
  size_t nentries;
  void *reserved[4];
  void *private_0[1];
};

/* mkdir(2). UV_EEXIST if the path exists, UV_ENOENT if its parent does not. */
UV_EXTERN int uv_fs_mkdir(uv_loop_t *loop, uv_fs_t *req, const char *path, int mode, uv_fs_cb cb);

/* Makes a directory whose name is `tpl` with its final XXXXXX replaced. `req->path` is the name.
 * UV_EINVAL if it does not end so. */
UV_EXTERN int uv_fs_mkdtemp(uv_loop_t *loop,
                            uv_fs_t *req,
                            const char *tpl,
                            uv_fs_cb cb);

/* rmdir(2). UV_ENOTEMPTY if the directory has entries. */
UV_EXTERN int uv_fs_rmdir(uv_loop_t *loop, uv_fs_t *req, const char *path, uv_fs_cb cb);

/* Lists a whole directory, without "." and "..", in strcmp() order. The result is the count, and
 * uv_fs_scandir_next() gives the entries. The flags are unused. */
UV_EXTERN int uv_fs_scandir(uv_loop_t *loop,
                            uv_fs_t *req,
                            const char *path,
                            int flags,
                            uv_fs_cb cb);

/* Stores the next entry that uv_fs_scandir() found, or returns UV_EOF. Its name lasts until the
 * next call, or uv_fs_req_cleanup(). */
UV_EXTERN int uv_fs_scandir_next(uv_fs_t *req,
                                 uv_dirent_t *ent);

/* Points `req->ptr` at a uv_dir_t, which lasts until uv_fs_closedir(). */
UV_EXTERN int uv_fs_opendir(uv_loop_t *loop, uv_fs_t *req, const char *path, uv_fs_cb cb);

/* Stores up to `dir->nentries` more entries in `dir->dirents`, without "." and "..". The result is
 * the count, which is 0 at the end. The names last until uv_fs_req_cleanup(), which sets them to
 * NULL, and so must come before uv_fs_closedir(). */
UV_EXTERN int uv_fs_readdir(uv_loop_t *loop,
                            uv_fs_t *req,
                            uv_dir_t *dir,
                            uv_fs_cb cb);

/* Closes and frees `dir`, unless the request is cancelled. */
UV_EXTERN int uv_fs_closedir(uv_loop_t *loop, uv_fs_t *req, uv_dir_t *dir, uv_fs_cb cb);

/* ==== Watching files ========================================================================== */

/* Reports changes to a file, or to the entries of a directory, as the kernel announces them. */
struct uv_fs_event_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  void *private_1[5];
};

/* `filename` is the directory's entry, or else the last part of the watched path. It is never NULL.
 * When changes may have been missed, the watched path itself is reported with both UV_RENAME and
 * UV_CHANGE: look at the files again. */
typedef void (*uv_fs_event_cb)(uv_fs_event_t *handle,
                               const char *filename,
                               int events,
                               int status);

/* What happened to a watched file. */
enum uv_fs_event {
  /* It was created, moved or removed. */
  UV_RENAME = 1,
  /* Its contents or attributes changed. */
  UV_CHANGE = 2
};

/* Flags for uv_fs_event_start(). None has any effect on Linux. */
enum uv_fs_event_flags {
  UV_FS_EVENT_WATCH_ENTRY = 1,
  UV_FS_EVENT_STAT = 2,
  UV_FS_EVENT_RECURSIVE = 4
};

/* Reports changes to a file by looking at it regularly, which works on any file system. */
struct uv_fs_poll_s {
  void *data;
  uv_loop_t *loop;
  uv_handle_type type;
  uv_close_cb close_cb;
  void *private_0[7];
  unsigned int flags;
  void *private_1[1];
};

/* Called when the file has changed, or the error in `status` has. `prev` is the last status that
 * was read, and `curr` is all zero after an error. Both last only for the call. */
typedef void (*uv_fs_poll_cb)(uv_fs_poll_t *handle,
                              int status,
                              const uv_stat_t *prev,
                              const uv_stat_t *curr);

/* Initialises an fs_event handle, stopped. */
UV_EXTERN int uv_fs_event_init(uv_loop_t *loop, uv_fs_event_t *handle);

/* Watches a file, or a directory and its entries but not theirs. `path` is copied. UV_ENOENT or
 * UV_EACCES for the path, UV_ENOSPC or UV_EMFILE at inotify's limits, UV_EINVAL if the handle is
 * active or closing. */
UV_EXTERN int uv_fs_event_start(uv_fs_event_t *handle,
                                uv_fs_event_cb cb,
                                const char *path,
                                unsigned int flags);

/* Stops an fs_event handle. Changes that it has yet to report are dropped. */
UV_EXTERN int uv_fs_event_stop(uv_fs_event_t *handle);

/* Stores the watched path in `buffer` and its length in `*size`, or the size needed with
 * UV_ENOBUFS. UV_EINVAL if the handle is stopped. */
UV_EXTERN int uv_fs_event_getpath(uv_fs_event_t *handle, char *buffer, size_t *size);

/* Initialises an fs_poll handle, stopped. */
UV_EXTERN int uv_fs_poll_init(uv_loop_t *loop, uv_fs_poll_t *handle);

/* Looks at `path`, which is copied and need not exist, every `interval` ms. An active handle is
 * left as it is. UV_EINVAL if the handle is closing. */
UV_EXTERN int uv_fs_poll_start(uv_fs_poll_t *handle,
                               uv_fs_poll_cb poll_cb,
                               const char *path,
                               unsigned int interval);

/* Stops an fs_poll handle. */
UV_EXTERN int uv_fs_poll_stop(uv_fs_poll_t *handle);

/* Like uv_fs_event_getpath(). */
UV_EXTERN int uv_fs_poll_getpath(uv_fs_poll_t *handle, char *buffer, size_t *size);

/* ==== Threads ================================================================================= */

typedef pthread_t uv_thread_t;

/* What a new thread runs. */
typedef void (*uv_thread_cb)(void *arg);

/* Options for uv_thread_create_ex(). */
struct uv_thread_options_s {
  /* Any of `uv_thread_create_flags`. */
  unsigned int flags;
  /* Used with UV_THREAD_HAS_STACK_SIZE. 0 asks for the default. */
  size_t stack_size;
};

/* Which fields of a uv_thread_options_t are set. */
typedef enum {
  UV_THREAD_NO_FLAGS = 0,
  UV_THREAD_HAS_STACK_SIZE = 1
} uv_thread_create_flags;

/* Priorities for uv_thread_setpriority(). */
enum {
  UV_THREAD_PRIORITY_HIGHEST = 2,
  UV_THREAD_PRIORITY_ABOVE_NORMAL = 1,
  UV_THREAD_PRIORITY_NORMAL = 0,
  UV_THREAD_PRIORITY_BELOW_NORMAL = -1,
  UV_THREAD_PRIORITY_LOWEST = -2
};

/* Names a pointer of which every thread has its own. */
typedef pthread_key_t uv_key_t;

/* Runs `entry(arg)` on a new thread, whose stack is as large as the main thread's. */
UV_EXTERN int uv_thread_create(uv_thread_t *tid, uv_thread_cb entry, void *arg);

/* The same with options. A stack size is rounded up to whole pages and to the system's minimum. */
UV_EXTERN int uv_thread_create_ex(uv_thread_t *tid,
                                  const uv_thread_options_t *params,
                                  uv_thread_cb entry,
                                  void *arg);

/* Waits for a thread to end, and frees what it held. */
UV_EXTERN int uv_thread_join(uv_thread_t *tid);

/* Lets a thread free what it holds when it ends. It can no longer be joined. */
UV_EXTERN int uv_thread_detach(uv_thread_t *tid);

/* The calling thread. */
UV_EXTERN uv_thread_t uv_thread_self(void);

/* Whether the two are the same thread. */
UV_EXTERN int uv_thread_equal(const uv_thread_t *t1, const uv_thread_t *t2);

/* Names the calling thread. The system keeps the first 15 bytes. */
UV_EXTERN int uv_thread_setname(const char *name);

/* Stores as much of a thread's name as fits in `size` bytes, terminated. */
UV_EXTERN int uv_thread_getname(uv_thread_t *tid, char *name, size_t size);

/* A thread's scheduling priority. For the calling thread, unless it is real-time, its nice value. */
UV_EXTERN int uv_thread_getpriority(uv_thread_t tid,
                                    int *priority);

/* Takes one of UV_THREAD_PRIORITY_*. Unless a thread is real-time, only its own call affects it. */
UV_EXTERN int uv_thread_setpriority(uv_thread_t tid,
                                    int priority);

/* Sets `cpumask[i]` to 1 if the thread may run on CPU i, and else to 0. UV_EINVAL if `mask_size`
 * is less than uv_cpumask_size(). */
UV_EXTERN int uv_thread_getaffinity(uv_thread_t *tid,
                                    char *cpumask,
                                    size_t mask_size);

/* Confines a thread to the CPUs whose bytes are not 0. `oldmask`, if not NULL, gets the former set. */
UV_EXTERN int uv_thread_setaffinity(uv_thread_t *tid,
                                    char *cpumask,
                                    char *oldmask,
                                    size_t mask_size);

/* The number of the CPU that the calling thread is on. */
UV_EXTERN int uv_thread_getcpu(void);

/* The size of a mask of CPUs, which has one byte for each. */
UV_EXTERN int uv_cpumask_size(void);

/* Makes a key, whose value starts as NULL in every thread. */
UV_EXTERN int uv_key_create(uv_key_t *key);

/* Gives up a key. What its values point at is not freed. */
UV_EXTERN void uv_key_delete(uv_key_t *key);

/* The calling thread's value for the key. */
UV_EXTERN void *uv_key_get(uv_key_t *key);

/* Sets the calling thread's value for the key. */
UV_EXTERN void uv_key_set(uv_key_t *key, void *value);

/* ==== Synchronisation ========================================================================= */

/* The first value of a uv_once_t. */
#define UV_ONCE_INIT PTHREAD_ONCE_INIT

typedef pthread_mutex_t uv_mutex_t;

typedef pthread_rwlock_t uv_rwlock_t;

typedef sem_t uv_sem_t;

typedef pthread_cond_t uv_cond_t;

typedef pthread_barrier_t uv_barrier_t;

/* The guard of uv_once(). Initialise it with UV_ONCE_INIT. */
typedef pthread_once_t uv_once_t;

/* Initialises a mutex that its holder must not lock again. */
UV_EXTERN int uv_mutex_init(uv_mutex_t *handle);

/* Initialises a mutex that its holder may lock again, and then unlocks as many times. */
UV_EXTERN int uv_mutex_init_recursive(uv_mutex_t *handle);

/* Ends the life of a mutex that nobody holds. */
UV_EXTERN void uv_mutex_destroy(uv_mutex_t *handle);

/* Waits for the mutex and takes it. */
UV_EXTERN void uv_mutex_lock(uv_mutex_t *handle);

/* Takes the mutex, or returns UV_EBUSY. */
UV_EXTERN int uv_mutex_trylock(uv_mutex_t *handle);

/* Releases a mutex that this thread holds. */
UV_EXTERN void uv_mutex_unlock(uv_mutex_t *handle);

/* Initialises a lock for many readers or one writer. */
UV_EXTERN int uv_rwlock_init(uv_rwlock_t *rwlock);

/* Ends the life of a lock that nobody holds. */
UV_EXTERN void uv_rwlock_destroy(uv_rwlock_t *rwlock);

/* Waits until there is no writer, and takes the lock for reading. */
UV_EXTERN void uv_rwlock_rdlock(uv_rwlock_t *rwlock);

/* Takes the lock for reading, or returns UV_EBUSY. */
UV_EXTERN int uv_rwlock_tryrdlock(uv_rwlock_t *rwlock);

/* Releases a lock that was taken for reading. */
UV_EXTERN void uv_rwlock_rdunlock(uv_rwlock_t *rwlock);

/* Waits until nobody holds the lock, and takes it for writing. */
UV_EXTERN void uv_rwlock_wrlock(uv_rwlock_t *rwlock);

/* Takes the lock for writing, or returns UV_EBUSY. */
UV_EXTERN int uv_rwlock_trywrlock(uv_rwlock_t *rwlock);

/* Releases a lock that was taken for writing. */
UV_EXTERN void uv_rwlock_wrunlock(uv_rwlock_t *rwlock);

/* Initialises a semaphore with a count of `value`. */
UV_EXTERN int uv_sem_init(uv_sem_t *sem, unsigned int value);

/* Ends the life of a semaphore that nobody waits for. */
UV_EXTERN void uv_sem_destroy(uv_sem_t *sem);

/* Adds one to the count. A signal handler may call it. */
UV_EXTERN void uv_sem_post(uv_sem_t *sem);

/* Waits until the count is above zero, whatever signals arrive, and takes one from it. */
UV_EXTERN void uv_sem_wait(uv_sem_t *sem);

/* Takes one from the count, or returns UV_EAGAIN. */
UV_EXTERN int uv_sem_trywait(uv_sem_t *sem);

/* Initialises a condition variable. Setting the time of day does not affect its timeouts. */
UV_EXTERN int uv_cond_init(uv_cond_t *cond);

/* Ends the life of a condition variable that nobody waits for. */
UV_EXTERN void uv_cond_destroy(uv_cond_t *cond);

/* Wakes at least one waiting thread, if there is any. */
UV_EXTERN void uv_cond_signal(uv_cond_t *cond);

/* Wakes every waiting thread. */
UV_EXTERN void uv_cond_broadcast(uv_cond_t *cond);

/* Releases `mutex`, waits to be woken, and takes it again. It may wake for no reason. */
UV_EXTERN void uv_cond_wait(uv_cond_t *cond, uv_mutex_t *mutex);

/* Like uv_cond_wait(), but returns UV_ETIMEDOUT after `timeout` nanoseconds. */
UV_EXTERN int uv_cond_timedwait(uv_cond_t *cond, uv_mutex_t *mutex, uint64_t timeout);

/* Initialises a barrier for `count` threads. UV_EINVAL if that is 0. */
UV_EXTERN int uv_barrier_init(uv_barrier_t *barrier, unsigned int count);

/* Ends the life of a barrier, once the threads that it has released have left it. */
UV_EXTERN void uv_barrier_destroy(uv_barrier_t *barrier);

/* Waits until `count` threads wait. Returns 1 to one of them, and 0 to the rest. */
UV_EXTERN int uv_barrier_wait(uv_barrier_t *barrier);

/* Runs `callback` on the first call with this `guard`. Every call returns after it has finished. */
UV_EXTERN void uv_once(uv_once_t *guard,
                       void (*callback)(void));

/* ==== Clocks ================================================================================== */

/* A clock for uv_clock_gettime(). */
typedef enum {
  /* Counts from some moment in the past, and never goes back. */
  UV_CLOCK_MONOTONIC = 0,
  /* Counts from 1970, and can be set. */
  UV_CLOCK_REALTIME = 1
} uv_clock_id;

typedef struct {
  int64_t tv_sec;
  int32_t tv_nsec;
} uv_timespec64_t;

typedef struct {
  long tv_sec;
  long tv_usec;
} uv_timeval_t;

typedef struct {
  int64_t tv_sec;
  int32_t tv_usec;
} uv_timeval64_t;

/* Nanoseconds since some moment in the past, on the clock that timers use. It never goes back. */
UV_EXTERN uint64_t uv_hrtime(void);

/* Reads a clock. UV_EFAULT if `ts` is NULL. */
UV_EXTERN int uv_clock_gettime(uv_clock_id clock_id, uv_timespec64_t *ts);

/* Stores the time since 1970. */
UV_EXTERN int uv_gettimeofday(uv_timeval64_t *tv);

/* Blocks the calling thread for `msec` milliseconds, whatever signals arrive. */
UV_EXTERN void uv_sleep(unsigned int msec);

/* ==== This process ============================================================================ */

/* Lets the process title take over the memory of main()'s arguments. Call it once, at the start,
 * and use the copy that it returns, which lasts until uv_library_shutdown(). */
UV_EXTERN char **uv_setup_args(int argc,
                               char **argv);

/* Stores the title, terminated. UV_ENOBUFS if it does not fit, or without uv_setup_args(). */
UV_EXTERN int uv_get_process_title(char *buffer,
                                   size_t size);

/* Sets what `ps` shows, cut to the length of the original command line. UV_ENOBUFS without
 * uv_setup_args(). */
UV_EXTERN int uv_set_process_title(const char *title);

/* Stores as much of the program's path as fits in `*size` bytes, terminated, and sets `*size` to
 * the length stored. */
UV_EXTERN int uv_exepath(char *buffer,
                         size_t *size);

/* Stores the working directory in `*size` bytes, terminated, and sets `*size` to its length. If
 * it does not fit, returns UV_ENOBUFS and sets `*size` to the size needed. */
UV_EXTERN int uv_cwd(char *buffer,
                     size_t *size);

/* Changes the working directory. */
UV_EXTERN int uv_chdir(const char *dir);

/* This process's ID. */
UV_EXTERN uv_pid_t uv_os_getpid(void);

/* Its parent's ID. */
UV_EXTERN uv_pid_t uv_os_getppid(void);

/* Priorities for uv_os_setpriority(). Any value between the extremes will do. */
#define UV_PRIORITY_LOW 19
#define UV_PRIORITY_BELOW_NORMAL 10
#define UV_PRIORITY_NORMAL 0
#define UV_PRIORITY_ABOVE_NORMAL -7
#define UV_PRIORITY_HIGH -14
#define UV_PRIORITY_HIGHEST -20

/* What a process or thread has used, as in getrusage(2). */
typedef struct {
  uv_timeval_t ru_utime;
  uv_timeval_t ru_stime;
  /* In kilobytes. */
  uint64_t ru_maxrss;
  uint64_t ru_ixrss;
  uint64_t ru_idrss;
  uint64_t ru_isrss;
  uint64_t ru_minflt;
  uint64_t ru_majflt;
  uint64_t ru_nswap;
  uint64_t ru_inblock;
  uint64_t ru_oublock;
  uint64_t ru_msgsnd;
  uint64_t ru_msgrcv;
  uint64_t ru_nsignals;
  uint64_t ru_nvcsw;
  uint64_t ru_nivcsw;
} uv_rusage_t;

/* Stores the nice value of a process. 0 is the caller. */
UV_EXTERN int uv_os_getpriority(uv_pid_t pid, int *priority);

/* Sets the nice value of a process, from UV_PRIORITY_HIGHEST to UV_PRIORITY_LOW. */
UV_EXTERN int uv_os_setpriority(uv_pid_t pid, int priority);

/* Stores what this process has used. */
UV_EXTERN int uv_getrusage(uv_rusage_t *rusage);

/* Stores what the calling thread has used. */
UV_EXTERN int uv_getrusage_thread(uv_rusage_t *rusage);

/* Stores how many of this process's bytes are in memory. */
UV_EXTERN int uv_resident_set_memory(size_t *rss);

/* ==== The environment and users =============================================================== */

/* An environment variable. */
struct uv_env_item_s {
  char *name;
  char *value;
};

/* Copies every variable. Free the result with uv_os_free_environ(). */
UV_EXTERN int uv_os_environ(uv_env_item_t **envitems, int *count);

/* Frees what uv_os_environ() returned. */
UV_EXTERN void uv_os_free_environ(uv_env_item_t *envitems, int count);

/* Stores a variable's value, or returns UV_ENOENT. `size` works as for uv_cwd(). */
UV_EXTERN int uv_os_getenv(const char *name, char *buffer, size_t *size);

/* Sets a variable. UV_EINVAL if the name is empty or has a '='. Not thread-safe. */
UV_EXTERN int uv_os_setenv(const char *name, const char *value);

/* Removes a variable, if it is set. Not thread-safe. */
UV_EXTERN int uv_os_unsetenv(const char *name);

/* Stores $HOME, or if that is not set, the effective user's home. `size` works as for uv_cwd(). */
UV_EXTERN int uv_os_homedir(char *buffer,
                            size_t *size);

/* Stores the first of $TMPDIR, $TMP, $TEMP and $TEMPDIR that is set, or "/tmp", without a closing
 * slash. `size` works as for uv_cwd(). */
UV_EXTERN int uv_os_tmpdir(char *buffer,
                           size_t *size);

/* A user's account. */
struct uv_passwd_s {
  char *username;
  unsigned long uid;
  unsigned long gid;
  char *shell;
  char *homedir;
};

/* A group of users. */
struct uv_group_s {
  char *groupname;
  unsigned long gid;
  /* User names, up to a NULL. */
  char **members;
};

/* Describes the effective user. Free the result with uv_os_free_passwd(). */
UV_EXTERN int uv_os_get_passwd(uv_passwd_t *pwd);

/* Describes the user `uid`, or returns UV_ENOENT. Free the result with uv_os_free_passwd(). */
UV_EXTERN int uv_os_get_passwd2(uv_passwd_t *pwd,
                                uv_uid_t uid);

/* Frees the strings in `pwd`, which may be NULL, and sets them to NULL. */
UV_EXTERN void uv_os_free_passwd(uv_passwd_t *pwd);

/* Describes the group `gid`, or returns UV_ENOENT. Free the result with uv_os_free_group(). */
UV_EXTERN int uv_os_get_group(uv_group_t *grp,
                              uv_uid_t gid);

/* Frees the name and members of `grp`, which may be NULL, and sets them to NULL. */
UV_EXTERN void uv_os_free_group(uv_group_t *grp);

/* ==== The machine ============================================================================= */

/* Room for what uv_os_gethostname() stores. */
#define UV_MAXHOSTNAMESIZE (MAXHOSTNAMELEN + 1)

/* The names of the kernel and the hardware, as in uname(2). */
struct uv_utsname_s {
  char sysname[256];
  char release[256];
  char version[256];
  char machine[256];
};

/* How a CPU has spent its time since boot, in milliseconds. */
struct uv_cpu_times_s {
  uint64_t user;
  uint64_t nice;
  uint64_t sys;
  uint64_t idle;
  uint64_t irq;
};

/* One logical CPU. */
struct uv_cpu_info_s {
  const char *model;
  /* In MHz, or 0 if the system does not say. */
  int speed;
  struct uv_cpu_times_s cpu_times;
};

/* Stores the machine's name. `size` works as for uv_cwd(); UV_MAXHOSTNAMESIZE is always enough. */
UV_EXTERN int uv_os_gethostname(char *buffer,
                                size_t *size);

/* Stores the names of the kernel and the hardware. */
UV_EXTERN int uv_os_uname(uv_utsname_t *buffer);

/* Stores the seconds since the machine started. */
UV_EXTERN int uv_uptime(double *uptime);

/* Stores three load averages: over 1, 5 and 15 minutes. */
UV_EXTERN void uv_loadavg(double *avg);

/* Describes each CPU that is online. Free the result with uv_free_cpu_info(). */
UV_EXTERN int uv_cpu_info(uv_cpu_info_t **cpu_infos, int *count);

/* Frees what uv_cpu_info() returned. */
UV_EXTERN void uv_free_cpu_info(uv_cpu_info_t *cpu_infos, int count);

/* How many threads can run at once, given affinity and control groups. At least 1. */
UV_EXTERN unsigned int uv_available_parallelism(void);

/* The machine's memory, in bytes. */
UV_EXTERN uint64_t uv_get_total_memory(void);

/* The bytes that the machine could give out without swapping. */
UV_EXTERN uint64_t uv_get_free_memory(void);

/* The tightest limit, in bytes, that its control group, RLIMIT_AS and RLIMIT_DATA put on this
 * process. UINT64_MAX if the group could set one but does not, and 0 if none is known. */
UV_EXTERN uint64_t uv_get_constrained_memory(void);

/* The bytes left under the limit of this process's control group, or else uv_get_free_memory(). */
UV_EXTERN uint64_t uv_get_available_memory(void);

/* ==== Random bytes ============================================================================ */

/* A request for random bytes. */
struct uv_random_s {
  void *data;
  uv_req_type type;
  void *private_0[6];
  /* Read-only. */
  uv_loop_t *loop;
  void *private_1[9];
};

/* Reports that all of `buf` is filled, or an error. */
typedef void (*uv_random_cb)(uv_random_t *req, int status, void *buf, size_t buflen);

/* Fills `buf` with bytes fit for cryptography: on the thread pool, or at once if `cb` is NULL,
 * when `loop` and `req` may be NULL too. `flags` must be 0. UV_E2BIG for 2 GiB or more. */
UV_EXTERN int uv_random(uv_loop_t *loop,
                        uv_random_t *req,
                        void *buf,
                        size_t buflen,
                        unsigned int flags,
                        uv_random_cb cb);

/* ==== Shared libraries ======================================================================== */

/* A shared library. */
typedef struct {
  void *handle;
  char *errmsg;
} uv_lib_t;

/* Loads a shared library, or with NULL opens the program itself. Returns 0, or -1 with a message
 * for uv_dlerror(). Either way, call uv_dlclose() afterwards. */
UV_EXTERN int uv_dlopen(const char *filename,
                        uv_lib_t *lib);

/* Stores a symbol's address, which can be NULL. Returns 0, or -1 with a message for uv_dlerror(). */
UV_EXTERN int uv_dlsym(uv_lib_t *lib,
                       const char *name,
                       void **ptr);

/* Unloads the library, if it was loaded, and frees its message. */
UV_EXTERN void uv_dlclose(uv_lib_t *lib);

/* The message of the last failure, or "no error". */
UV_EXTERN const char *uv_dlerror(const uv_lib_t *lib);

/* ==== UTF-16 and WTF-8 ======================================================================== */

/* The length of UTF-16 text in WTF-8, without a NUL. A `utf16_len` of -1 reads up to a zero. */
UV_EXTERN size_t uv_utf16_length_as_wtf8(const uint16_t *utf16,
                                         ssize_t utf16_len);

/* Converts UTF-16 to terminated WTF-8, and sets `*wtf8_len_ptr` to the length of the whole result.
 * If `wtf8_ptr` is NULL, it only measures. If `*wtf8_ptr` is NULL, it allocates the result, which
 * you free. Otherwise `*wtf8_ptr` can hold `*wtf8_len_ptr` bytes and a NUL, and a result that
 * is cut to fit gives UV_ENOBUFS. */
UV_EXTERN int uv_utf16_to_wtf8(const uint16_t *utf16,
                               ssize_t utf16_len,
                               char **wtf8_ptr,
                               size_t *wtf8_len_ptr);

/* The length of WTF-8 text in UTF-16, with its closing zero, or -1 if it is not WTF-8. */
UV_EXTERN ssize_t uv_wtf8_length_as_utf16(const char *wtf8);

/* Converts WTF-8 to terminated UTF-16. `utf16_len` is the capacity, which uv_wtf8_length_as_utf16()
 * gives; with less, the result is cut. A byte that is not WTF-8 becomes U+FFFD. */
UV_EXTERN void uv_wtf8_to_utf16(const char *wtf8,
                                uint16_t *utf16,
                                size_t utf16_len);

/* ==== Room for any handle or request ========================================================== */

union uv_any_handle {
  uv_async_t async;
  uv_check_t check;
  uv_fs_event_t fs_event;
  uv_fs_poll_t fs_poll;
  uv_handle_t handle;
  uv_idle_t idle;
  uv_pipe_t pipe;
  uv_poll_t poll;
  uv_prepare_t prepare;
  uv_process_t process;
  uv_stream_t stream;
  uv_tcp_t tcp;
  uv_timer_t timer;
  uv_tty_t tty;
  uv_udp_t udp;
  uv_signal_t signal;
};

union uv_any_req {
  uv_req_t req;
  uv_connect_t connect;
  uv_write_t write;
  uv_shutdown_t shutdown;
  uv_udp_send_t udp_send;
  uv_fs_t fs;
  uv_work_t work;
  uv_getaddrinfo_t getaddrinfo;
  uv_getnameinfo_t getnameinfo;
  uv_random_t random;
};

#ifdef __cplusplus
}
#endif

#endif /* UV_H */
