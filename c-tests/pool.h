// What the tests of the thread pool share.

#ifndef POOL_H
#define POOL_H

#include <stdatomic.h>

#include "harness/noting.h"

extern atomic_int jobs_run;
extern uv_sem_t job_started;

// Sets UV_THREADPOOL_SIZE, or with NULL unsets it. Call it before any job blocks.
void set_pool_size(const char* size);

// Only a job with a name is noted, as in "name:ok".
uv_req_t* queue_job(const char* name, uv_work_cb work);

void count_job(uv_work_t* job);

// Posts `job_started`, and waits for release_jobs().
void block_job(uv_work_t* job);
void release_jobs(int count);

#endif
