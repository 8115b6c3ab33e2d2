// Jobs for the thread pool, in lockstep: the one worker stays in each job until it is let go.

#include <semaphore.h>

#include "scenario.h"

enum { MOST_JOBS = 6 };

static struct job {
  uv_work_t uv;
  int id;  // 0 while the slot is free
  bool is_cancelled;
} jobs[MOST_JOBS];

static int unfinished, finished;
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

static void after_job(uv_work_t* work, int status) {
  struct job* job = (struct job*)work;
  say(NULL, "job#%d after_work_cb %s", job->id, status_name(status));
  job->id = 0;
  finished--;
  react(NULL);
}

static void queue(struct job* job) {
  static int last_id;
  if (last_id == 0) {
    MUST(sem_init(&has_started, 0, 0));
    MUST(sem_init(&may_finish, 0, 0));
    MUST(uv_loop_init(&side_loop));
  }
  *job = (struct job){.id = ++last_id};
  MUST(CALL(NULL, uv_queue_work(&loop, &job->uv, wait_to_be_let_go, after_job)));
  if (unfinished++ == 0) await(&has_started);
}

static void cancel(struct job* job) {
  // Difference: in libuv, cancelling again moves the callback behind those of other jobs.
  if (job->is_cancelled && (finished > 1 || is_in_callback_of(NULL))) return;
  say(NULL, "job#%d is to be cancelled", job->id);
  if (CALL(NULL, uv_cancel((uv_req_t*)job)) != 0 || job->is_cancelled) return;
  job->is_cancelled = true;
  unfinished--;
  finished++;
}

bool finish_job(void) {
  if (unfinished == 0) return false;
  say(NULL, "a job finishes");
  finished++;
  if (--unfinished == 0)
    MUST(uv_queue_work(&side_loop, malloc(sizeof(uv_work_t)), tell_of_start, NULL));
  MUST(sem_post(&may_finish));
  await(&has_started);
  return true;
}

bool has_finished_jobs(void) { return finished > 0; }

void act_on_jobs(void) {
  struct job* job = &jobs[below(MOST_JOBS)];
  if (one_in(3)) {
    finish_job();
  } else if (job->id == 0) {
    queue(job);
  } else {
    cancel(job);
  }
}
