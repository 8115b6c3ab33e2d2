// Exits while a job runs, which the library's destructor waits for.

#include <stdio.h>
#include <uv.h>

static uv_sem_t started;

static void work(uv_work_t* job) {
  uv_sem_post(&started);
  uv_sleep(50);
  puts("finished");
}

int main(void) {
  static uv_work_t job;
  uv_sem_init(&started, 0);
  uv_queue_work(uv_default_loop(), &job, work, NULL);
  uv_sem_wait(&started);
}
