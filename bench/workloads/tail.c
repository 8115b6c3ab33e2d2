// The tail: how late timers fire, and how long jobs wait to start and to be called back.
// Timers and jobs are measured in separate runs, since a timer's wake-ups would hide a job's wait.
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "support.h"

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND };

// A delay's bucket is the top half of it as a float, which is exact to within 1%.
typedef struct {
  uint64_t total;
  uint32_t buckets[1 << 15];
} histogram_t;

typedef union {
  float value;
  uint32_t bits;
} float_bits_t;

static histogram_t lateness, start_wait, callback_wait;

static void record(histogram_t* histogram, uint64_t from, uint64_t to) {
  CHECK(from <= to);
  histogram->buckets[(float_bits_t){.value = to - from + 1}.bits >> 16]++;
  histogram->total++;
}

static float percentile(const histogram_t* histogram, double percent) {
  uint32_t bucket = 0;
  for (uint64_t seen = 0; seen < histogram->total * percent / 100;)
    seen += histogram->buckets[++bucket];
  return (float_bits_t){.bits = bucket << 16}.value;
}

static void report(const char* name, const histogram_t* histogram) {
  static const double percents[] = {50, 99, 99.9};
  CHECK(histogram->total > 0);
  for (size_t i = 0; i < sizeof percents / sizeof *percents; i++)
    printf("%s_p%g %.0f\n", name, percents[i], percentile(histogram, percents[i]));
}

typedef struct {
  uv_work_t request;
  uint64_t queued_at, started_at, finished_at;
} job_t;

static struct {
  void (*task)(void);
  bool (*goes_on)(void);
  bool paced;  // Each job follows a pause of 1 ms, in which the loop and the pool fall asleep.
} load;

static uv_timer_t timer;

static void nothing(void) {}

static void compute_200us(void) {
  for (uint64_t end = uv_hrtime() + 200 * MICROSECOND; uv_hrtime() < end;) continue;
}

static void block_2ms(void) { usleep(2000); }

static void work(uv_work_t* request) {
  job_t* job = (job_t*)request;
  job->started_at = uv_hrtime();
  load.task();
  job->finished_at = uv_hrtime();
}

static void after_work(uv_work_t* request, int status);

static void submit(job_t* job) {
  job->queued_at = uv_hrtime();
  OK(uv_queue_work(uv_default_loop(), &job->request, work, after_work));
}

static void after_pause(uv_timer_t* pause) { submit(pause->data); }

static void after_work(uv_work_t* request, int status) {
  job_t* job = (job_t*)request;
  CHECK(status == 0);
  record(&callback_wait, job->finished_at, uv_hrtime());
  record(&start_wait, job->queued_at, job->started_at);
  if (!load.goes_on()) return;
  if (load.paced) {
    timer.data = job;
    uv_update_time(timer.loop);
    OK(uv_timer_start(&timer, after_pause, 1, 0));
  } else {
    submit(job);
  }
}

static void do_nothing(uv_work_t* request) {}

// Starts the pool's threads first, so that no job is seen to wait for that.
static void prepare(void) {
  uv_work_t first;
  OK(uv_queue_work(uv_default_loop(), &first, do_nothing, NULL));
  run_loop();
  OK(uv_timer_init(uv_default_loop(), &timer));
}

static void run_load(size_t in_flight, void (*task)(void), bool (*goes_on)(void)) {
  job_t* jobs = allocate(in_flight + 1, sizeof *jobs);
  load.task = task;
  load.goes_on = goes_on;
  meter_start();
  for (size_t i = 0; i < in_flight; i++) submit(&jobs[i]);
  run_loop();
}

static bool count_job(void) { return meter_count(1); }

static void measure_jobs(size_t in_flight, void (*task)(void)) {
  prepare();
  run_load(in_flight, task, count_job);
  report("start", &start_wait);
  report("callback", &callback_wait);
}

static uint64_t deadline;

// Lateness counts from the millisecond at which the loop says that the timer is due.
static void restart_timer(uv_timer_cb callback) {
  uv_update_time(timer.loop);
  OK(uv_timer_start(&timer, callback, 1, 0));
  deadline = (uv_now(timer.loop) + 1) * MILLISECOND;
}

static void on_due(uv_timer_t* due) {
  record(&lateness, deadline, uv_hrtime());
  if (meter_count(1)) restart_timer(on_due);
}

static bool timer_is_active(void) { return uv_is_active((uv_handle_t*)&timer); }

static void measure_timer(size_t in_flight, void (*task)(void)) {
  prepare();
  restart_timer(on_due);
  run_load(in_flight, task, timer_is_active);
  report("timer", &lateness);
}

static void spin(void* unused) {
  for (;;) compute_200us();
}

static void occupy_cores(size_t threads_each) {
  cpu_set_t cores;
  uv_thread_t thread;
  OK(sched_getaffinity(0, sizeof cores, &cores));
  for (size_t i = 0; i < threads_each * CPU_COUNT(&cores); i++)
    OK(uv_thread_create(&thread, spin, NULL));
}

WORKLOAD(tail_timer_idle, unused) { measure_timer(0, nothing); }

WORKLOAD(tail_timer_tiny, count) { measure_timer(count, nothing); }

WORKLOAD(tail_timer_long, count) { measure_timer(count, compute_200us); }

WORKLOAD(tail_timer_busy, threads_each) {
  occupy_cores(threads_each);
  tail_timer_idle(1);
}

WORKLOAD(tail_job_idle, unused) {
  load.paced = true;
  measure_jobs(1, nothing);
}

WORKLOAD(tail_job_serial, unused) { measure_jobs(1, nothing); }

WORKLOAD(tail_job_tiny, count) { measure_jobs(count, nothing); }

WORKLOAD(tail_job_long, count) { measure_jobs(count, compute_200us); }

WORKLOAD(tail_job_blocking, count) { measure_jobs(count, block_2ms); }

WORKLOAD(tail_job_busy, threads_each) {
  occupy_cores(threads_each);
  tail_job_idle(1);
}

WORKLOAD(tail_job_busy_serial, threads_each) {
  occupy_cores(threads_each);
  tail_job_serial(1);
}
