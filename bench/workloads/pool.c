// The thread pool, busy and idle.
#include "support.h"

typedef struct {
  uv_work_t request;
  uint64_t result;
} job_t;

static size_t steps_per_job, in_flight;
static uint64_t expected;

// About a nanosecond a step, each waiting for the one before.
static uint64_t compute(void) {
  uint64_t hash = 1;
  for (size_t step = 0; step < steps_per_job; step++) hash = (hash ^ step) * 0x100000001b3;
  return hash;
}

static void work(uv_work_t* request) { ((job_t*)request)->result = compute(); }

static void submit(job_t* job, uv_after_work_cb after) {
  job->result = ~expected;
  in_flight++;
  OK(uv_queue_work(uv_default_loop(), &job->request, work, after));
}

static void check_job(uv_work_t* request, int status) {
  CHECK(status == 0 && ((job_t*)request)->result == expected);
  in_flight--;
}

static void check_and_resubmit(uv_work_t* request, int status) {
  check_job(request, status);
  if (meter_count(1)) submit((job_t*)request, check_and_resubmit);
}

static void run_jobs(job_t* jobs, size_t count, uv_after_work_cb after) {
  for (size_t i = 0; i < count; i++) submit(&jobs[i], after);
  run_loop();
  CHECK(in_flight == 0);
}

// Running the jobs once starts the pool's threads.
static job_t* warm_jobs(size_t count, size_t steps) {
  steps_per_job = steps;
  expected = compute();
  job_t* jobs = allocate(count, sizeof *jobs);
  run_jobs(jobs, count, check_job);
  return jobs;
}

static void keep_in_flight(size_t count, size_t steps) {
  job_t* jobs = warm_jobs(count, steps);
  meter_start();
  run_jobs(jobs, count, check_and_resubmit);
}

WORKLOAD(work_one, steps) { keep_in_flight(1, steps); }

WORKLOAD(work_many, count) { keep_in_flight(count, 1); }

// Jobs long enough that a thread which spins takes its core from one which works.
WORKLOAD(work_long, count) { keep_in_flight(count, 50000); }

static void on_quiet_period(uv_timer_t* timer) {
  if (!meter_count(1)) OK(uv_timer_stop(timer));
}

static void on_settled(uv_timer_t* timer) {
  meter_start();
  OK(uv_timer_start(timer, on_quiet_period, 100, 100));
}

// The CPU time of a loop and a pool with nothing to do, from 5 ms after a run of short waits.
WORKLOAD(idle, count) {
  job_t* jobs = warm_jobs(count, 1);
  for (size_t i = 0; i < count; i++) run_jobs(jobs, 1, check_job);
  uv_timer_t timer;
  OK(uv_timer_init(uv_default_loop(), &timer));
  OK(uv_timer_start(&timer, on_settled, 5, 0));
  run_loop();
}
