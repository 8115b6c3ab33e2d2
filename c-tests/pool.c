// The thread pool: uv_queue_work, uv_cancel, and what programs assume of its threads.

#include <dirent.h>
#include <dlfcn.h>
#include <libgen.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "harness/seccomp.h"
#include "pool.h"

atomic_int jobs_run;
uv_sem_t job_started;
static uv_sem_t released;

void set_pool_size(const char* size) {
  CHECK_OK(size ? setenv("UV_THREADPOOL_SIZE", size, 1) : unsetenv("UV_THREADPOOL_SIZE"));
  CHECK_OK(uv_sem_init(&job_started, 0));
  CHECK_OK(uv_sem_init(&released, 0));
}

void count_job(uv_work_t* job) { jobs_run++; }

void block_job(uv_work_t* job) {
  uv_sem_post(&job_started);
  uv_sem_wait(&released);
}

static void finish(uv_work_t* job, int status) {
  CHECK(job->loop == loop && job->type == UV_WORK);
  if (job->data != NULL) note("%s:%s", (char*)job->data, status_name(status));
  free_scrambled(job);
}

uv_req_t* queue_job(const char* name, uv_work_cb work) {
  uv_work_t* job = NEW(uv_work_t);
  job->data = (void*)name;
  CHECK_OK(uv_queue_work(loop, job, work, finish));
  return (uv_req_t*)job;
}

static void occupy(int workers) {
  for (int i = 0; i < workers; i++) queue_job(NULL, block_job);
  for (int i = 0; i < workers; i++) uv_sem_wait(&job_started);
}

void release_jobs(int count) {
  while (count-- > 0) uv_sem_post(&released);
}

static int count_workers(void) {
  int count = 0;
  DIR* threads = opendir("/proc/self/task");
  for (struct dirent* entry; (entry = readdir(threads)) != NULL;) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
    count += entry->d_name[0] != '.' && strcmp(read_file(path), "libuv-worker\n") == 0;
  }
  closedir(threads);
  return count;
}

static void inspect_thread(uv_work_t* job) {
  pthread_attr_t attributes;
  size_t stack;
  CHECK(syscall(SYS_gettid) != getpid());
  CHECK_STR(read_file("/proc/thread-self/comm"), "libuv-worker\n");
  CHECK_OK(pthread_getattr_np(pthread_self(), &attributes));
  CHECK_OK(pthread_attr_getstacksize(&attributes, &stack));
  CHECK(stack >= 8 << 20);
  pthread_attr_destroy(&attributes);
}

TEST(pool_runs_a_job_on_a_named_thread_with_a_large_stack) {
  CHECK_OK(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}));
  queue_job("job", inspect_thread);
  CHECK_EQ(uv_loop_close(loop), UV_EBUSY);
  CHECK_NOTES("");
  run_to_end();
  CHECK_NOTES("job:ok");
}

TEST(pool_needs_only_the_work_callback) {
  uv_work_t job;
  CHECK_EQ(uv_queue_work(loop, &job, NULL, finish), UV_EINVAL);
  CHECK(!uv_loop_alive(loop));
  CHECK_OK(uv_queue_work(loop, &job, count_job, NULL));
  run_to_end();
  CHECK_EQ(jobs_run, 1);
}

static void check_size(const char* setting, int size) {
  set_pool_size(setting);
  occupy(size);
  CHECK_OK(setenv("UV_THREADPOOL_SIZE", "99", 1));  // Too late
  uv_req_t* extra = queue_job("extra", count_job);
  run_for(10);
  CHECK_OK(uv_cancel(extra));
  release_jobs(size);
  run_to_end();
  CHECK_NOTES("extra:ECANCELED");
  CHECK_EQ(count_workers(), size);
}

TEST(pool_has_four_threads_by_default) { check_size(NULL, 4); }
TEST(pool_has_as_many_threads_as_asked_for) { check_size("37", 37); }
TEST(pool_has_at_least_one_thread) { check_size("0", 1); }

// A thread that is still starting may hold a sanitizer's locks, which a fork would never release.
TEST(pool_threads_have_all_started_once_a_job_is_queued) {
  set_pool_size("64");
  cpu_set_t one_core = {0};
  CPU_SET(sched_getcpu(), &one_core);
  CHECK_OK(sched_setaffinity(0, sizeof one_core, &one_core));
  // The workers inherit this, and under it no new thread takes the core from its maker.
  CHECK_OK(pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0}));
  queue_job(NULL, count_job);
  CHECK_EQ(count_workers(), 64);
  run_to_end();
}

static void count_new_thread(uv_work_t* job) {
  static _Thread_local bool is_counted;
  jobs_run += !is_counted;
  is_counted = true;
}

// luv indexes an array by worker.
TEST(pool_keeps_the_same_threads_between_bursts) {
  set_pool_size("3");
  for (int burst = 0; burst < 5; burst++) {
    for (int i = 0; i < 500; i++) queue_job(NULL, count_new_thread);
    run_to_end();
    uv_sleep(5);
  }
  CHECK(jobs_run >= 1 && jobs_run <= 3);
}

TEST(pool_starts_blocked_jobs_however_idle_it_was) {
  set_pool_size("8");
  for (int round = 0; round < 200; round++) {
    occupy(1 + round % 8);
    release_jobs(1 + round % 8);
    run_to_end();
    if (round % 50 == 0) uv_sleep(2);
  }
  CHECK_EQ(uv_sem_trywait(&job_started), UV_EAGAIN);
}

static uv_work_t batch[2000];

static void check_turn(uv_work_t* job) { CHECK_EQ(job - batch, jobs_run++); }

TEST(pool_starts_jobs_in_order) {
  set_pool_size("3");
  occupy(2);
  for (size_t i = 0; i < COUNT_OF(batch); i++)
    CHECK_OK(uv_queue_work(loop, &batch[i], check_turn, NULL));
  RUN_UNTIL(jobs_run == COUNT_OF(batch));
  release_jobs(2);
  run_to_end();
}

static void queue_again(uv_work_t* job, int status) {
  if (jobs_run < 1000) CHECK_OK(uv_queue_work(job->loop, job, count_job, queue_again));
}

TEST(pool_job_may_be_queued_again_from_its_callback) {
  queue_again(&(uv_work_t){.loop = loop}, 0);
  run_to_end();
  CHECK_EQ(jobs_run, 1000);
}

// Both threads consider spinning here, as the loop does for async sends and signals.
TEST(pool_jobs_in_quick_succession_make_no_call_that_libuv_lacks) {
  SKIP_UNDER_SANITIZER("it makes such calls itself");
  kill_on_syscall(SYS_sched_getaffinity);
  kill_on_syscall_if(SYS_clock_gettime, 0, ~0u, CLOCK_THREAD_CPUTIME_ID);
  queue_again(&(uv_work_t){.loop = loop}, 0);
  run_to_end();
  CHECK_EQ(jobs_run, 1000);
}

static void check_home(uv_work_t* job, int status) {
  CHECK_EQ(status, 0);
  CHECK_EQ((intptr_t)job->data, syscall(SYS_gettid));
}

static void use_pool_from_own_loop(void* jobs) {
  uv_loop_t own;
  CHECK_OK(uv_loop_init(&own));
  for (uv_work_t* job = jobs; job < (uv_work_t*)jobs + 500; job++) {
    job->data = (void*)(intptr_t)syscall(SYS_gettid);
    CHECK_OK(uv_queue_work(&own, job, count_job, check_home));
  }
  close_loop(&own);
}

TEST(pool_serves_many_loops_at_once) {
  uv_thread_t threads[4];
  for (int i = 0; i < 4; i++)
    CHECK_OK(uv_thread_create(&threads[i], use_pool_from_own_loop, &batch[500 * i]));
  for (int i = 0; i < 4; i++) CHECK_OK(uv_thread_join(&threads[i]));
  CHECK_EQ(jobs_run, 2000);
}

static void note_random(uv_random_t* request, int status, void* buffer, size_t length) {
  note("random:%s", status_name(status));
}

TEST(pool_cancels_only_jobs_that_have_not_started) {
  uv_random_t random;
  char byte;
  set_pool_size("1");
  uv_req_t* running = queue_job("running", block_job);
  uv_sem_wait(&job_started);
  queue_job("first", count_job);
  uv_req_t* middle = queue_job("middle", count_job);
  queue_job("last", count_job);
  CHECK_OK(uv_random(loop, &random, &byte, 1, 0, note_random));
  CHECK_EQ(uv_cancel(running), UV_EBUSY);
  CHECK_OK(uv_cancel(middle));
  CHECK_OK(uv_cancel((uv_req_t*)&random));
  CHECK_NOTES("");
  AWAIT_NOTES("middle:ECANCELED random:ECANCELED");
  release_jobs(1);
  AWAIT_NOTES("running:ok first:ok last:ok");
  CHECK_EQ(jobs_run, 2);
}

TEST(pool_cannot_cancel_what_is_finished_or_not_its_own) {
  static uv_pipe_t stream;
  uv_shutdown_t shutdown;
  CHECK_OK(uv_queue_work(loop, batch, count_job, NULL));
  run_to_end();
  CHECK_EQ(uv_cancel((uv_req_t*)batch), UV_EBUSY);
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  CHECK_OK(uv_shutdown(&shutdown, STREAM(&stream), note_shutdown));
  CHECK_EQ(uv_cancel((uv_req_t*)&shutdown), UV_EINVAL);
  AWAIT_NOTES("shutdown:ok");
}

static int jobs_cancelled;

static void count_if_cancelled(uv_work_t* job, int status) {
  jobs_cancelled += status == UV_ECANCELED;
}

TEST(pool_job_either_runs_or_is_cancelled) {
  int withdrawn = 0;
  for (size_t i = 0; i < COUNT_OF(batch); i++) {
    CHECK_OK(uv_queue_work(loop, &batch[i], count_job, count_if_cancelled));
    if (i % 3 == 2) withdrawn += uv_cancel((uv_req_t*)&batch[i - 1]) == 0;
  }
  run_to_end();
  CHECK_EQ(jobs_cancelled, withdrawn);
  CHECK_EQ(jobs_run + jobs_cancelled, COUNT_OF(batch));
}

TEST(pool_allocates_nothing_for_a_job) {
  queue_job(NULL, count_job);
  run_to_end();
  fail_allocations_after(0);
  for (int i = 0; i < 1000; i++) queue_job(NULL, count_job);
  run_to_end();
  CHECK_EQ(restore_allocations(), 0);
}

static void hold_lookup(void) { block_job(NULL); }

static void count_lookup(uv_getnameinfo_t* request, int status, const char* host,
                         const char* port) {
  jobs_run += status == UV_EAI_NONAME;
}

ROLE(slow_lookups) {
  uv_getnameinfo_t lookups[6];
  struct sockaddr_in address = loopback(1);
  void (**during_lookup)(void) = dlsym(RTLD_DEFAULT, "during_lookup");
  CHECK(during_lookup != NULL);
  *during_lookup = hold_lookup;
  loop = uv_default_loop();
  set_pool_size("4");
  for (size_t i = 0; i < COUNT_OF(lookups); i++)
    CHECK_OK(uv_getnameinfo(loop, &lookups[i], count_lookup, (struct sockaddr*)&address,
                            NI_NUMERICHOST | NI_NUMERICSERV));
  for (int i = 0; i < 2; i++) uv_sem_wait(&job_started);
  queue_job("overtaking", count_job);
  AWAIT_NOTES("overtaking:ok");
  CHECK_EQ(uv_sem_trywait(&job_started), UV_EAGAIN);
  occupy(2);
  CHECK_OK(uv_cancel((uv_req_t*)&lookups[2]));
  release_jobs(2 + 5);
  run_to_end();
  CHECK_EQ(jobs_run, 1 + 5);
  return 0;
}

static void run_with_slow_lookups(void) {
  char module[PATH_MAX + 32];
  strcat(dirname(strcpy(module, program_path)), "/modules/slow_lookup.so");
  CHECK_OK(setenv("LD_PRELOAD", module, 1));
  char** command = role_command("slow_lookups", NULL);
  CHECK_OK(execvp(command[0], command));
}

TEST(pool_gives_lookups_at_most_half_its_threads) {
  SKIP_UNDER_SANITIZER("must be the first library");
  CHECK_OK(run_in_fork(run_with_slow_lookups));
}

static void note_lookup(uv_getnameinfo_t* request, int status, const char* host, const char* port) {
  note("lookup");
}

TEST(pool_lets_lookups_and_other_jobs_take_turns) {
  static uv_getnameinfo_t lookups[3];
  struct sockaddr_in address = loopback(1);
  set_pool_size("1");
  occupy(1);
  queue_job("a", count_job);
  for (size_t i = 0; i < COUNT_OF(lookups); i++)
    CHECK_OK(uv_getnameinfo(loop, &lookups[i], note_lookup, (struct sockaddr*)&address,
                            NI_NUMERICHOST | NI_NUMERICSERV));
  queue_job("b", count_job);
  queue_job("c", count_job);
  release_jobs(1);
  AWAIT_NOTES("a:ok lookup b:ok c:ok lookup lookup");
}

TEST(pool_reports_a_finished_job_at_once_however_long_its_backlog) {
  set_pool_size("1");
  occupy(1);
  for (int i = 0; i < 64; i++) queue_job("job", block_job);
  run_turns(1);
  for (int i = 0; i < 64; i++) {
    release_jobs(1);
    uv_sem_wait(&job_started);
    CHECK_EQ(poll(&(struct pollfd){uv_backend_fd(loop), POLLIN, 0}, 1, 0), 1);
    uv_run(loop, UV_RUN_NOWAIT);
    CHECK_NOTES(i == 0 ? "" : "job:ok");
  }
  release_jobs(1);
  AWAIT_NOTES("job:ok");
}

static void leave_address_space(rlim_t bytes) {
  struct rlimit limit;
  CHECK_OK(getrlimit(RLIMIT_AS, &limit));
  limit.rlim_cur = atol(read_file("/proc/self/statm")) * getpagesize() + bytes;
  CHECK_OK(setrlimit(RLIMIT_AS, &limit));
}

TEST_DIFFERENCE(pool_makes_do_with_the_threads_that_it_can_get, "aborts") {
  SKIP_UNDER_SANITIZER("needs more address space");
  SKIP_UNDER_EMULATOR("ignores the limit");
  set_pool_size("4");
  leave_address_space(4 << 20);
  CHECK_EQ(uv_queue_work(loop, batch, count_job, NULL), UV_EAGAIN);
  CHECK(!uv_loop_alive(loop));
  leave_address_space(12 << 20);
  for (int i = 0; i < 10; i++) queue_job(NULL, count_job);
  run_to_end();
  CHECK_EQ(jobs_run, 10);
  CHECK_EQ(count_workers(), 1);
}
