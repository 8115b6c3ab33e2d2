// Calls on locks, threads, loops and handles.
#include "call.h"

// Threads, and locks that nobody else wants.

static uv_mutex_t mutex;
static uv_rwlock_t rwlock;
static uv_sem_t semaphore;
static uv_cond_t condition;
static uv_key_t key;
static uv_once_t once = UV_ONCE_INIT;
static uint64_t runs;

static void locks(size_t size) {
  OK(uv_mutex_init(&mutex));
  OK(uv_rwlock_init(&rwlock));
  OK(uv_sem_init(&semaphore, 0));
  OK(uv_cond_init(&condition));
  OK(uv_key_create(&key));
}

static void count_run(void) { runs++; }
static void count_thread(void* unused) { runs++; }

static bool runs_thread(void) {
  uv_thread_t thread;
  runs = 0;
  return !uv_thread_create(&thread, count_thread, NULL) && !uv_thread_join(&thread) && runs == 1;
}

// Those that return nothing abort if they fail.
CALL(mutex, locks, (uv_mutex_lock(&mutex), uv_mutex_unlock(&mutex), true))
CALL(rwlock_read, locks, (uv_rwlock_rdlock(&rwlock), uv_rwlock_rdunlock(&rwlock), true))
CALL(rwlock_write, locks, (uv_rwlock_wrlock(&rwlock), uv_rwlock_wrunlock(&rwlock), true))
CALL(cond_signal, locks, (uv_cond_signal(&condition), true))
CALL(sem, locks, (uv_sem_post(&semaphore), uv_sem_trywait(&semaphore) == 0))
CALL(key, locks, (uv_key_set(&key, buffer), uv_key_get(&key) == buffer))
CALL(once, none, (uv_once(&once, count_run), runs == 1))
CALL(thread_create, none, runs_thread())

// Loops and handles.

static uv_tcp_t tcp, peer;

static void connection(size_t size) { open_tcp_pair(&tcp, &peer); }

static void timers(size_t size) {
  uv_timer_t* handles = allocate(size, sizeof *handles);
  for (size_t i = 0; i < size; i++) OK(uv_timer_init(LOOP, &handles[i]));
}

static void count_handle(uv_handle_t* handle, void* count) { ++*(size_t*)count; }

static size_t count_handles(void) {
  size_t count = 0;
  uv_walk(LOOP, count_handle, &count);
  return count;
}

static bool opens_pipe(void) {
  uv_file ends[2];
  return !uv_pipe(ends, UV_NONBLOCK_PIPE, 0) && !close(ends[0]) && !close(ends[1]);
}

CALL(update_time, none, (uv_update_time(LOOP), uv_now(LOOP) > 0))
CALL(metrics_info, none, uv_metrics_info(LOOP, (uv_metrics_t*)buffer) == 0)
CALL(walk, timers, count_handles() == size)
CALL(unref_ref, connection, (uv_unref((void*)&tcp), uv_ref((void*)&tcp), uv_has_ref((void*)&tcp)))
CALL(tcp_getpeername, connection,
     uv_tcp_getpeername(&tcp, (void*)buffer, &(int){sizeof buffer}) == 0)
CALL(tcp_keepalive, connection, uv_tcp_keepalive(&tcp, 1, 60) == 0)
CALL(pipe, none, opens_pipe())
