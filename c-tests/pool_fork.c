// The thread pool across fork(), exit() and shutdown, whatever it is doing at the time.

#include <sys/time.h>

#include "pool.h"

static uv_work_t jobs[16];
static atomic_bool is_fed = true;
static atomic_int forks;

static void write_late(uv_work_t* job) {
  uv_sleep(20);
  write_file(job->data, "written");
}

static void exit_with_jobs_in_flight(void) {
  CHECK_OK(uv_loop_fork(loop));
  set_pool_size("1");
  queue_job("running", write_late);
  queue_job("queued", write_late);
  exit(0);
}

TEST(pool_finishes_its_jobs_at_exit) {
  SKIP_UNDER_SANITIZER("exits with memory in use");
  CHECK_OK(run_in_fork(exit_with_jobs_in_flight));
  CHECK_STR(read_file("running"), "written");
  CHECK_STR(read_file("queued"), "written");
}

static void use_pool_in_child(void) {
  CHECK_OK(uv_loop_fork(loop));
  queue_job("child", count_job);
  AWAIT_NOTES("child:ok");
}

TEST(pool_works_on_both_sides_of_a_fork) {
  SKIP_UNDER_EMULATOR("cannot start threads after a fork");
  queue_job(NULL, count_job);
  run_to_end();
  CHECK_OK(run_in_fork(use_pool_in_child));
  queue_job("parent", count_job);
  AWAIT_NOTES("parent:ok");
}

static void wait_for_ever(void* unused) { pause(); }

// The new thread takes over a lost worker's ID.
static void start_a_thread_and_exit(void) {
  uv_thread_t thread;
  CHECK_OK(uv_thread_create(&thread, wait_for_ever, NULL));
  exit(0);
}

TEST_DIFFERENCE(pool_is_not_joined_by_a_forked_child, "hangs or crashes in exit") {
  SKIP_UNDER_EMULATOR("cannot start threads after a fork");
  queue_job(NULL, count_job);
  run_to_end();
  CHECK_OK(run_in_fork(start_a_thread_and_exit));
}

static void await_cancellations(void) {
  CHECK_OK(uv_loop_fork(loop));
  run_to_end();
  CHECK_NOTES("running:ECANCELED queued:ECANCELED");
}

TEST_DIFFERENCE(pool_cancels_in_a_child_the_jobs_of_its_parent, "waits for them for ever") {
  set_pool_size("1");
  queue_job("running", block_job);
  uv_sem_wait(&job_started);
  queue_job("queued", count_job);
  CHECK_OK(run_in_fork(await_cancellations));
  release_jobs(1);
  AWAIT_NOTES("running:ok queued:ok");
}

static void exit_from_job(uv_work_t* job) { exit(7); }

static void exit_on_a_worker(void) {
  CHECK_OK(uv_loop_fork(loop));
  queue_job(NULL, exit_from_job);
  run_to_end();
}

TEST_DIFFERENCE(pool_job_may_call_exit, "aborts") {
  SKIP_UNDER_SANITIZER("exits with memory in use");
  CHECK_EQ(WEXITSTATUS(run_in_fork(exit_on_a_worker)), 7);
}

static void shut_down_from_job(uv_work_t* job) { uv_library_shutdown(); }

TEST_DIFFERENCE(pool_job_outlives_a_shutdown_that_it_calls, "aborts") {
  SKIP_UNDER_SANITIZER("forgets a thread that has tried to join itself");
  queue_job("caller", shut_down_from_job);
  AWAIT_NOTES("caller:ok");
  queue_job("next", count_job);
  AWAIT_NOTES("next:ok");
}

TEST_DIFFERENCE(pool_starts_again_after_a_shutdown, "aborts") {
  for (int round = 0; round < 3; round++) {
    queue_job("job", count_job);
    AWAIT_NOTES("job:ok");
    uv_library_shutdown();
  }
}

static void take_a_moment(uv_work_t* job) {
  jobs_run++;
  uv_sleep(1);
}

static void queue_again(uv_work_t* job, int status) {
  CHECK_OK(status);
  if (is_fed) CHECK_OK(uv_queue_work(job->loop, job, job->work_cb, queue_again));
}

static void feed_pool(uv_loop_t* feeder, uv_work_cb work) {
  for (size_t i = 0; i < COUNT_OF(jobs); i++)
    CHECK_OK(uv_queue_work(feeder, &jobs[i], work, queue_again));
  uv_run(feeder, UV_RUN_DEFAULT);
}

static void feed_pool_for_ever(void* unused) {
  static uv_loop_t own;
  CHECK_OK(uv_loop_init(&own));
  feed_pool(&own, take_a_moment);
}

ROLE(exit_while_pool_is_fed) {
  uv_thread_t thread;
  CHECK_OK(uv_thread_create(&thread, feed_pool_for_ever, NULL));
  while (jobs_run < 50) uv_sleep(1);
  exit(0);
}

static void become_role(void) {
  char** command = role_command("exit_while_pool_is_fed", NULL);
  CHECK_OK(execvp(command[0], command));
}

TEST_DIFFERENCE(pool_lets_exit_end_while_another_thread_goes_on_submitting, "may abort") {
  SKIP_UNDER_SANITIZER("exits with memory in use");
  CHECK_OK(run_in_fork(become_role));
}

static void fork_and_wait(int signum) {
  static atomic_bool is_forking;
#if !defined(__GLIBC__) || __GLIBC_MINOR__ < 36
  // libc holds a lock while fork handlers run, so two of these at once could deadlock.
  if (atomic_exchange(&is_forking, true)) return;
#endif
  int saved = errno, status;
  pid_t child = fork();
  if (child == 0) _exit(0);
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  atomic_store(&is_forking, false);
  if (++forks >= 300) is_fed = false;
  errno = saved;
}

// A timer of CPU time signals whichever thread is running, so some signals find the pool's lock
// held.
TEST(pool_allows_a_fork_from_a_signal_handler) {
  SKIP_UNDER_SANITIZER("its own locks do not allow this");
  SKIP_UNDER_EMULATOR("forks too slowly");
  if (getenv("UVRS_CHECK") || getenv("UVRS_TRACE")) SKIP("libc's own locks may be held");
  CHECK_OK(uv_queue_work(loop, jobs, count_job, NULL));
  run_to_end();
  struct sigaction action = {.sa_handler = fork_and_wait, .sa_flags = SA_RESTART};
  CHECK_OK(sigaction(SIGPROF, &action, NULL));
  CHECK_OK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL));
  feed_pool(loop, count_job);
  CHECK_OK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL));
  CHECK(forks >= 300);
}

static union {
  uv_fs_t file;
  uv_getaddrinfo_t address;
  uv_getnameinfo_t name;
  uv_random_t random;
} requests[60];

static int unanswered;

static void on_file(uv_fs_t* request) {
  CHECK(request->result >= 0 || (request->result == UV_ECANCELED && request->ptr == NULL));
  uv_fs_req_cleanup(request);
  unanswered--;
}

static void on_address(uv_getaddrinfo_t* request, int status, struct addrinfo* found) {
  CHECK(status == 0 || (status == UV_EAI_CANCELED && found == NULL));
  uv_freeaddrinfo(found);
  unanswered--;
}

static void on_name(uv_getnameinfo_t* request, int status, const char* host, const char* port) {
  CHECK(status == 0 || status == UV_EAI_CANCELED);
  unanswered--;
}

static void on_random(uv_random_t* request, int status, void* bytes, size_t length) {
  CHECK(status == 0 || status == UV_ECANCELED);
  unanswered--;
}

static int start_request(size_t i) {
  static char bytes[COUNT_OF(requests)][4096];
  struct sockaddr_in address = loopback(1);
  struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST};
  switch (i % 6) {
    case 0:
      return uv_fs_scandir(loop, &requests[i].file, "/", 0, on_file);
    case 1:
      return uv_fs_realpath(loop, &requests[i].file, ".", on_file);
    case 2:
      return uv_fs_stat(loop, &requests[i].file, ".", on_file);
    case 3:
      return uv_getaddrinfo(loop, &requests[i].address, on_address, "127.0.0.1", NULL, &numeric);
    case 4:
      return uv_getnameinfo(loop, &requests[i].name, on_name, (struct sockaddr*)&address,
                            NI_NUMERICHOST | NI_NUMERICSERV);
    default:
      return uv_random(loop, &requests[i].random, bytes[i], sizeof *bytes, 0, on_random);
  }
}

static void hear_every_request(void) {
  CHECK_OK(uv_loop_fork(loop));
  run_to_end();
  CHECK_EQ(unanswered, 0);
}

TEST_DIFFERENCE(pool_child_hears_of_every_kind_of_job_that_a_fork_interrupts, "waits for ever") {
  SKIP_UNDER_SANITIZER("may fork with its allocator locked");
  for (int round = 0; round < 50; round++) {
    for (size_t i = 0; i < COUNT_OF(requests); i++, unanswered++) CHECK_OK(start_request(i));
    CHECK_OK(run_in_fork(hear_every_request));
    run_to_end();
  }
}
