// What programs can observe of how the pool shares out and reports its jobs.
#include "harness/test.h"

enum { POOL_SIZE = 4 };

static pthread_t met[POOL_SIZE];
static int met_count, finished;

static void meet_thread(uv_work_t* job) {
  for (int i = 0; i < met_count; i++)
    if (pthread_equal(met[i], pthread_self())) return;
  met[met_count++] = pthread_self();
}

static void again_until_all_are_met(uv_work_t* job, int status) {
  if (met_count < POOL_SIZE)
    CHECK_OK(uv_queue_work(loop, job, meet_thread, again_until_all_are_met));
}

TEST(pool_jobs_one_at_a_time_reach_every_thread) {
  uv_work_t job;
  CHECK_OK(unsetenv("UV_THREADPOOL_SIZE"));
  again_until_all_are_met(&job, 0);
  run_to_end();
  CHECK_EQ(met_count, POOL_SIZE);
}

static void do_nothing(uv_work_t* job) {}
static void count_finished(uv_work_t* job, int status) { finished++; }

TEST(metrics_count_each_finished_job_as_an_event) {
  uv_work_t jobs[50];
  for (size_t i = 0; i < COUNT_OF(jobs); i++)
    CHECK_OK(uv_queue_work(loop, &jobs[i], do_nothing, count_finished));
  run_to_end();
  uv_metrics_t metrics;
  CHECK_OK(uv_metrics_info(loop, &metrics));
  CHECK_EQ(finished, COUNT_OF(jobs));
  CHECK(metrics.events >= COUNT_OF(jobs));
}

static uv_work_t late_job;

static void outwait_a_job(uv_poll_t* poll, int status, int events) {
  CHECK_OK(uv_poll_stop(poll));
  CHECK_OK(uv_queue_work(loop, &late_job, do_nothing, count_finished));
  uv_sleep(20);
}

TEST(metrics_count_a_job_that_finishes_during_the_poll_phase) {
  uv_work_t early_job;
  uv_poll_t poll;
  int ends[2];
  CHECK_OK(pipe(ends));
  close_later(ends[0]);
  close_later(ends[1]);
  CHECK_OK(uv_poll_init(loop, &poll, ends[1]));
  CHECK_OK(uv_poll_start(&poll, UV_WRITABLE, outwait_a_job));
  CHECK_OK(uv_queue_work(loop, &early_job, do_nothing, count_finished));
  uv_sleep(20);
  run_to_end();
  uv_metrics_t metrics;
  CHECK_OK(uv_metrics_info(loop, &metrics));
  CHECK_EQ(finished, 2);
  CHECK(metrics.events >= 3);
  close_now(&poll);
}

static int signals;

static void count_signal(uv_signal_t* handle, int signum) { signals++; }

// ThreadSanitizer runs a handler only when its thread next calls libc.
TEST(pool_asleep_swallows_no_signal) {
  static uv_signal_t watcher;
  uv_work_t job;
  CHECK_OK(uv_queue_work(loop, &job, do_nothing, NULL));
  run_to_end();
  CHECK_OK(uv_signal_init(loop, &watcher));
  CHECK_OK(uv_signal_start(&watcher, count_signal, SIGUSR1));
  uv_sleep(20);

  sigset_t only, before;
  sigemptyset(&only);
  sigaddset(&only, SIGUSR1);
  CHECK_OK(pthread_sigmask(SIG_BLOCK, &only, &before));
  CHECK_OK(kill(getpid(), SIGUSR1));
  uv_sleep(20);
  CHECK_OK(pthread_sigmask(SIG_SETMASK, &before, NULL));
  RUN_UNTIL(signals == 1);
}
