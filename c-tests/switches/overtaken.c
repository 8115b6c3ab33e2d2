// A real race, which ThreadSanitizer must report although the job ends inside uv_queue_work().

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <uv.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

// Relaxed, so that they fix the order of the accesses without synchronising them.
#define GET(flag) atomic_load_explicit(&flag, memory_order_relaxed)
#define SET(flag) atomic_store_explicit(&flag, true, memory_order_relaxed)
static atomic_bool is_blocking, is_released, is_written;

static __thread bool must_stall;
int contested;

static void block(uv_work_t* work) {
  SET(is_blocking);
  while (!GET(is_released)) uv_sleep(1);
}

static void overtake(uv_work_t* work) {
  contested++;
  SET(is_written);
}

static void let_the_jobs_finish(void) {
  SET(is_released);
  while (!GET(is_written)) uv_sleep(1);
  uv_sleep(50);
}

// The library asks this as it takes the pool's lock, once the job is queued.
__attribute__((no_sanitize("thread"))) pthread_t pthread_self(void) {
  if (must_stall) {
    must_stall = false;
    let_the_jobs_finish();
  }
  return ((pthread_t(*)(void))dlsym(RTLD_NEXT, "pthread_self"))();
}

int main(void) {
  uv_work_t first, second;
  uv_queue_work(uv_default_loop(), &first, block, NULL);
  while (!GET(is_blocking)) uv_sleep(1);
  // For the other workers to park.
  uv_sleep(50);
  must_stall = true;
  uv_queue_work(uv_default_loop(), &second, overtake, NULL);
  let_the_jobs_finish();
  contested++;
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
