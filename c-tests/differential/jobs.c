// Jobs for the thread pool, in lockstep: the one worker stays in each job until it is let go. It
// passes straight through a file request, while the scenario waits.

#include <semaphore.h>

#include "scenario.h"

enum { MOST_JOBS = 6 };

static struct job {
  union {
    uv_work_t work;
    struct file_request file;
  };
  int id;  // 0 while the slot is free
  bool is_file_request, is_finished, is_cancelled;
} jobs[MOST_JOBS];

static int finished;
static sem_t has_started, may_finish;

// Holds jobs that only tell that the worker has got past the one before. It never runs.
static uv_loop_t side_loop;

static void await(sem_t* semaphore) {
  while (sem_wait(semaphore) != 0) continue;
}

static void tell_of_start(uv_work_t* work) { MUST(sem_post(&has_started)); }

static void wait_to_be_let_go(uv_work_t* work) {
  tell_of_start(work);
  await(&may_finish);
}

static struct job* oldest_unfinished(void) {
  struct job* oldest = NULL;
  for (struct job* job = jobs; job < jobs + MOST_JOBS; job++)
    if (job->id && !job->is_finished && (!oldest || job->id < oldest->id)) oldest = job;
  return oldest;
}

static void count_as_finished(struct job* job) {
  job->is_finished = true;
  finished++;
}

// Returns once the worker is in the next job that holds it, or has nothing left to do.
static void await_worker(void) {
  struct job* next;
  while ((next = oldest_unfinished()) && next->is_file_request) count_as_finished(next);
  if (!next) MUST(uv_queue_work(&side_loop, malloc(sizeof(uv_work_t)), tell_of_start, NULL));
  await(&has_started);
}

static void release(struct job* job) {
  job->id = 0;
  finished--;
  react(NULL);
}

static void after_job(uv_work_t* work, int status) {
  struct job* job = (struct job*)work;
  say(NULL, "job#%d after_work_cb %s", job->id, status_name(status));
  release(job);
}

static void after_file_request(uv_fs_t* request) {
  struct job* job = (struct job*)request;
  say(NULL, "job#%d fs_cb", job->id);
  end_file_request(&job->file);
  release(job);
}

static void queue(struct job* job, bool is_file_request) {
  static int last_id;
  if (last_id == 0) {
    MUST(sem_init(&has_started, 0, 0));
    MUST(sem_init(&may_finish, 0, 0));
    MUST(uv_loop_init(&side_loop));
  }
  *job = (struct job){.id = ++last_id, .is_file_request = is_file_request};
  if (is_file_request) {
    MUST(CALL(NULL, start_file_request(&job->file, after_file_request)));
  } else {
    MUST(CALL(NULL, uv_queue_work(&loop, &job->work, wait_to_be_let_go, after_job)));
  }
  if (oldest_unfinished() == job) await_worker();
}

static void cancel(struct job* job) {
  // Difference: in libuv, cancelling again moves the callback behind those of other jobs.
  if (job->is_cancelled && (finished > 1 || is_in_callback_of(NULL))) return;
  say(NULL, "job#%d is to be cancelled", job->id);
  if (CALL(NULL, uv_cancel((uv_req_t*)job)) != 0 || job->is_cancelled) return;
  job->is_cancelled = true;
  count_as_finished(job);
}

bool finish_job(void) {
  struct job* running = oldest_unfinished();
  if (!running) return false;
  say(NULL, "a job finishes");
  count_as_finished(running);
  MUST(sem_post(&may_finish));
  await_worker();
  return true;
}

bool has_finished_jobs(void) { return finished > 0; }

void act_on_jobs(bool has_files) {
  struct job* job = &jobs[below(MOST_JOBS)];
  if (has_files && one_in(3)) {
    struct file_request request;
    start_file_request(&request, NULL);
    end_file_request(&request);
  } else if (one_in(3)) {
    finish_job();
  } else if (job->id == 0) {
    queue(job, has_files && !one_in(4));
  } else {
    cancel(job);
  }
}
