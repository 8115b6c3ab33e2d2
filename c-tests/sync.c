// Mutexes, read-write locks, semaphores, conditions, barriers and uv_once.

#include <stdatomic.h>
#include <sys/time.h>

#include "harness/test.h"

enum { THREADS = 4, ROUNDS = 2000, MILLISECOND = 1000 * 1000 };

static uv_thread_t threads[THREADS];
static uv_mutex_t mutex;
static uv_rwlock_t rwlock;
static uv_sem_t semaphore;
static uv_cond_t condition;
static uv_barrier_t barrier;
static int count;

static void start_threads(int how_many, uv_thread_cb entry) {
  for (int i = 0; i < how_many; i++) CHECK_OK(uv_thread_create(&threads[i], entry, NULL));
}

static void join_threads(int how_many) {
  for (int i = 0; i < how_many; i++) CHECK_OK(uv_thread_join(&threads[i]));
}

static void run_threads(int how_many, uv_thread_cb entry) {
  start_threads(how_many, entry);
  join_threads(how_many);
}

// Loses counts unless a lock is held.
static void count_slowly(void) {
  int before = count;
  if (before % 256 == 0) sched_yield();
  count = before + 1;
}

static void count_under_mutex(void* unused) {
  for (int round = 0; round < ROUNDS; round++) {
    uv_mutex_lock(&mutex);
    count_slowly();
    uv_mutex_unlock(&mutex);
  }
}

TEST(mutex_excludes_other_threads) {
  CHECK_OK(uv_mutex_init(&mutex));
  run_threads(THREADS, count_under_mutex);
  CHECK_EQ(count, THREADS * ROUNDS);
  CHECK_OK(uv_mutex_trylock(&mutex));
  CHECK_EQ(uv_mutex_trylock(&mutex), UV_EBUSY);
  uv_mutex_unlock(&mutex);
  uv_mutex_destroy(&mutex);
}

static void try_mutex(void* unused) {
  int status = uv_mutex_trylock(&mutex);
  note("%s", status_name(status));
  if (status == 0) uv_mutex_unlock(&mutex);
}

TEST(mutex_that_is_recursive_counts_its_locks) {
  CHECK_OK(uv_mutex_init_recursive(&mutex));
  uv_mutex_lock(&mutex);
  CHECK_OK(uv_mutex_trylock(&mutex));
  for (int held = 2; held > 0; held--) {
    uv_mutex_unlock(&mutex);
    run_threads(1, try_mutex);
  }
  CHECK_NOTES("EBUSY ok");
}

static void try_rwlock(void* unused) {
  int reading = uv_rwlock_tryrdlock(&rwlock);
  if (reading == 0) uv_rwlock_rdunlock(&rwlock);
  int writing = uv_rwlock_trywrlock(&rwlock);
  if (writing == 0) uv_rwlock_wrunlock(&rwlock);
  note("%s/%s", status_name(reading), status_name(writing));
}

TEST(rwlock_admits_many_readers_or_one_writer) {
  CHECK_OK(uv_rwlock_init(&rwlock));
  uv_rwlock_rdlock(&rwlock);
  run_threads(1, try_rwlock);
  uv_rwlock_rdunlock(&rwlock);
  uv_rwlock_wrlock(&rwlock);
  run_threads(1, try_rwlock);
  uv_rwlock_wrunlock(&rwlock);
  run_threads(1, try_rwlock);
  CHECK_NOTES("ok/EBUSY EBUSY/EBUSY ok/ok");
  uv_rwlock_destroy(&rwlock);
}

static void lock_twice(void) {
  dup2(open("stderr", O_WRONLY | O_CREAT, 0644), STDERR_FILENO);
  CHECK_OK(uv_rwlock_init(&rwlock));
  uv_rwlock_wrlock(&rwlock);
  uv_rwlock_wrlock(&rwlock);
}

TEST_DIFFERENCE(rwlock_that_can_never_be_taken_is_named, "aborts without a word") {
  SKIP_ON_MUSL("does not notice, and waits for ever");
  CHECK_EQ(WTERMSIG(run_in_fork(lock_twice)), SIGABRT);
  CHECK(strstr(read_file("stderr"), "uvrs: uv_rwlock_wrlock failed: this thread holds") != NULL);
}

TEST(semaphore_counts) {
  CHECK_EQ(uv_sem_init(&semaphore, UINT_MAX), UV_EINVAL);
  CHECK_OK(uv_sem_init(&semaphore, 2));
  uv_sem_wait(&semaphore);
  CHECK_OK(uv_sem_trywait(&semaphore));
  CHECK_EQ(uv_sem_trywait(&semaphore), UV_EAGAIN);
  uv_sem_post(&semaphore);
  CHECK_OK(uv_sem_trywait(&semaphore));
  uv_sem_destroy(&semaphore);
}

static atomic_int alarms;

static void post_on_fifth(int signum) {
  if (++alarms == 5) uv_sem_post(&semaphore);
}

TEST(semaphore_wait_outlasts_signals) {
  CHECK_OK(uv_sem_init(&semaphore, 0));
  CHECK_OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = post_on_fifth}, NULL));
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL));
  uv_sem_wait(&semaphore);
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
  CHECK(alarms >= 5);
  CHECK_EQ(uv_sem_trywait(&semaphore), UV_EAGAIN);
}

static void init_condition(void) {
  CHECK_OK(uv_mutex_init(&mutex));
  CHECK_OK(uv_cond_init(&condition));
  CHECK_OK(uv_sem_init(&semaphore, 0));
}

static void wait_for_count(void* unused) {
  uv_mutex_lock(&mutex);
  uv_sem_post(&semaphore);
  while (count == 0) uv_cond_wait(&condition, &mutex);
  count++;
  uv_mutex_unlock(&mutex);
}

static void signal_count(void* unused) {
  uv_sleep(20);  // A wait that ends too early has ended by now.
  uv_mutex_lock(&mutex);
  count++;
  uv_cond_signal(&condition);
  uv_mutex_unlock(&mutex);
}

TEST(condition_broadcast_wakes_every_waiter) {
  init_condition();
  start_threads(THREADS, wait_for_count);
  for (int i = 0; i < THREADS; i++) uv_sem_wait(&semaphore);
  uv_mutex_lock(&mutex);
  count = 1;
  uv_cond_broadcast(&condition);
  uv_mutex_unlock(&mutex);
  join_threads(THREADS);
  CHECK_EQ(count, 1 + THREADS);
  uv_cond_destroy(&condition);
}

static void check_signal_comes_within(uint64_t timeout) {
  init_condition();
  uv_mutex_lock(&mutex);
  start_threads(1, signal_count);
  while (count == 0) CHECK_OK(uv_cond_timedwait(&condition, &mutex, timeout));
  uv_mutex_unlock(&mutex);
  join_threads(1);
}

TEST(condition_signal_ends_a_timed_wait) { check_signal_comes_within(3600000ull * MILLISECOND); }

TEST_DIFFERENCE(condition_takes_the_longest_timeout, "wraps around and times out at once") {
  check_signal_comes_within(UINT64_MAX);
}

TEST(condition_times_out_holding_the_mutex) {
  init_condition();
  uv_mutex_lock(&mutex);
  CHECK_EQ(uv_cond_timedwait(&condition, &mutex, 0), UV_ETIMEDOUT);
  uint64_t start = uv_hrtime();
  CHECK_EQ(uv_cond_timedwait(&condition, &mutex, 20 * MILLISECOND), UV_ETIMEDOUT);
  CHECK(uv_hrtime() - start >= 20 * MILLISECOND);
  CHECK_EQ(uv_mutex_trylock(&mutex), UV_EBUSY);
}

static atomic_int arrivals, chosen;

static void keep_in_step(void* unused) {
  for (int round = 1; round <= 50; round++) {
    arrivals++;
    chosen += uv_barrier_wait(&barrier);
    CHECK(arrivals >= round * THREADS);
  }
}

TEST(barrier_holds_all_and_chooses_one) {
  CHECK_EQ(uv_barrier_init(&barrier, 0), UV_EINVAL);
  CHECK_OK(uv_barrier_init(&barrier, THREADS));
  run_threads(THREADS, keep_in_step);
  CHECK_EQ(chosen, 50);
  uv_barrier_destroy(&barrier);
}

static void count_after_a_while(void) {
  uv_sleep(10);
  count++;
}

static void count_once(void* unused) {
  static uv_once_t guard = UV_ONCE_INIT;
  uv_once(&guard, count_after_a_while);
  CHECK_EQ(count, 1);
}

TEST(once_finishes_before_any_caller_returns) { run_threads(THREADS, count_once); }
