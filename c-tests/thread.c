// Threads: their lives, stacks, names, priorities, CPUs and keys.

#include <sys/resource.h>
#include <sys/syscall.h>

#include "harness/test.h"

static uv_thread_t thread;
static uv_sem_t gate;

static void wait_at_gate(void* unused) { uv_sem_wait(&gate); }

static void start_waiting_thread(void) {
  CHECK_OK(uv_sem_init(&gate, 0));
  CHECK_OK(uv_thread_create(&thread, wait_at_gate, NULL));
}

static void end_waiting_thread(void) {
  uv_sem_post(&gate);
  CHECK_OK(uv_thread_join(&thread));
}

static void run_on_thread(uv_thread_cb entry, void* argument) {
  CHECK_OK(uv_thread_create(&thread, entry, argument));
  CHECK_OK(uv_thread_join(&thread));
}

static void recognise_self(void* recognised) {
  uv_thread_t self = uv_thread_self();
  *(bool*)recognised = uv_thread_equal(&self, &thread);
}

TEST(thread_finds_its_id_stored_when_it_starts) {
  SKIP_ON_MUSL("stores it only after starting the thread");
  for (int round = 0; round < 200; round++) {
    bool recognised = false;
    thread = uv_thread_self();
    run_on_thread(recognise_self, &recognised);
    CHECK(recognised);
  }
  uv_thread_t self = uv_thread_self();
  CHECK(!uv_thread_equal(&self, &thread));
}

TEST(thread_cannot_join_itself) {
  SKIP_ON_MUSL("waits for ever");
  SKIP_UNDER_SANITIZER("reports the join");
  uv_thread_t self = uv_thread_self();
  CHECK_EQ(uv_thread_join(&self), -EDEADLK);
}

TEST(thread_that_is_detached_cannot_be_joined) {
  SKIP_ON_MUSL("crashes on purpose");
  SKIP_UNDER_SANITIZER("reports the join");
  start_waiting_thread();
  CHECK_OK(uv_thread_detach(&thread));
  CHECK_EQ(uv_thread_join(&thread), UV_EINVAL);
}

static void measure_stack(void* size) {
  pthread_attr_t attributes;
  CHECK_OK(pthread_getattr_np(pthread_self(), &attributes));
  CHECK_OK(pthread_attr_getstacksize(&attributes, size));
  pthread_attr_destroy(&attributes);
}

// glibc reuses a larger stack, so each test asks for sizes in rising order.
static size_t stack_given(unsigned flags, size_t wanted) {
  size_t size = 0;
  CHECK_OK(
      uv_thread_create_ex(&thread, &(uv_thread_options_t){flags, wanted}, measure_stack, &size));
  CHECK_OK(uv_thread_join(&thread));
  return ON_MUSL ? size - size % getpagesize() : size;  // It adds what is left of a page
}

TEST(thread_stack_is_rounded_up) {
  SKIP_UNDER_SANITIZER("enlarges stacks");
  CHECK_EQ(stack_given(UV_THREAD_HAS_STACK_SIZE, 1), MAX(PTHREAD_STACK_MIN, 8192));
  CHECK_EQ(stack_given(UV_THREAD_HAS_STACK_SIZE, (1 << 20) + 1), (1 << 20) + getpagesize());
}

TEST(thread_stack_follows_the_limit_by_default) {
  SKIP_UNDER_SANITIZER("enlarges stacks");
  SKIP_UNDER_EMULATOR("ignores the limit");
  struct rlimit limit;
  CHECK_OK(getrlimit(RLIMIT_STACK, &limit));
  limit.rlim_cur = (1 << 20) + 1;
  CHECK_OK(setrlimit(RLIMIT_STACK, &limit));
  CHECK_EQ(stack_given(UV_THREAD_NO_FLAGS, 4 << 20), 1 << 20);
  CHECK_EQ(stack_given(UV_THREAD_HAS_STACK_SIZE, 0), 1 << 20);
  limit.rlim_cur = RLIM_INFINITY;
  if (setrlimit(RLIMIT_STACK, &limit) == 0) CHECK_EQ(stack_given(UV_THREAD_NO_FLAGS, 0), 2 << 20);
}

TEST(thread_that_cannot_be_made_is_an_error) {
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, (size_t)1 << 60};
  CHECK_EQ(uv_thread_create_ex(&thread, &options, wait_at_gate, NULL), UV_EAGAIN);
}

TEST_DIFFERENCE(thread_refuses_what_cannot_work, "gives the smallest stack, and calls NULL") {
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, SIZE_MAX};
  CHECK_EQ(uv_thread_create_ex(&thread, &options, wait_at_gate, NULL), UV_EINVAL);
  CHECK_EQ(uv_thread_create(&thread, NULL, NULL), UV_EINVAL);
}

TEST(thread_name_is_cut_to_fit) {
  char name[32];
  uv_thread_t self = uv_thread_self();
  CHECK_OK(uv_thread_setname("first"));
  start_waiting_thread();
  CHECK_OK(uv_thread_setname("%s\xff 0123456789abcdef"));
  CHECK_OK(uv_thread_getname(&self, name, sizeof name));
  CHECK_STR(name, "%s\xff 0123456789a");
  CHECK_OK(uv_thread_getname(&thread, name, 3));
  CHECK_STR(name, "fi");
  CHECK_EQ(uv_thread_setname(NULL), UV_EINVAL);
  CHECK_EQ(uv_thread_getname(&self, NULL, 16), UV_EINVAL);
  CHECK_EQ(uv_thread_getname(&self, name, 0), UV_EINVAL);
  end_waiting_thread();
}

static void lower_own_priority(void* priority) {
  CHECK_OK(uv_thread_setpriority(uv_thread_self(), UV_THREAD_PRIORITY_LOWEST));
  CHECK_OK(uv_thread_getpriority(uv_thread_self(), priority));
  CHECK_EQ(getpriority(PRIO_PROCESS, syscall(SYS_gettid)), *(int*)priority);
}

TEST(thread_priority_is_its_own_nice_value) {
  int before = MIN(getpriority(PRIO_PROCESS, 0), 3), priority = 0;
  if (setpriority(PRIO_PROCESS, 0, before) != 0) SKIP("the suite's nice value is too high");
  run_on_thread(lower_own_priority, &priority);
  CHECK_EQ(priority, 4);
  CHECK_EQ(getpriority(PRIO_PROCESS, 0), before);
  CHECK_EQ(uv_thread_setpriority(uv_thread_self(), 3), UV_EINVAL);
  CHECK_EQ(uv_thread_setpriority(uv_thread_self(), -3), UV_EINVAL);
  CHECK_EQ(uv_thread_getpriority(uv_thread_self(), NULL), UV_EINVAL);
}

TEST(thread_priority_spans_a_real_time_policy) {
  start_waiting_thread();
  if (pthread_setschedparam(thread, SCHED_RR, &(struct sched_param){.sched_priority = 1}) != 0)
    SKIP("real-time scheduling is not allowed");
  for (int level = UV_THREAD_PRIORITY_LOWEST, priority; level <= UV_THREAD_PRIORITY_HIGHEST;
       level++) {
    CHECK_OK(uv_thread_setpriority(thread, level));
    CHECK_OK(uv_thread_getpriority(thread, &priority));
    note("%d", priority);
  }
  CHECK_NOTES("1 25 50 74 99");
  end_waiting_thread();
}

TEST(thread_affinity_confines_it) {
  char all[CPU_SETSIZE], one[CPU_SETSIZE] = {0}, seen[CPU_SETSIZE];
  uv_thread_t self = uv_thread_self();
  CHECK_EQ(uv_cpumask_size(), CPU_SETSIZE);
  CHECK_OK(uv_thread_getaffinity(&self, all, sizeof all));
  CHECK_EQ(uv_thread_setaffinity(&self, one, NULL, sizeof one), UV_EINVAL);

  int last = (char*)memrchr(all, 1, sizeof all) - all;
  one[last] = 1;
  CHECK_OK(uv_thread_setaffinity(&self, one, seen, sizeof one));
  CHECK_OK(memcmp(seen, all, sizeof all));
  CHECK_OK(uv_thread_getaffinity(&self, seen, sizeof seen));
  CHECK_OK(memcmp(seen, one, sizeof one));
  CHECK_EQ(uv_thread_getcpu(), last);
  CHECK_EQ(uv_available_parallelism(), 1);

  CHECK_EQ(uv_thread_getaffinity(&self, seen, sizeof seen - 1), UV_EINVAL);
  CHECK_EQ(uv_thread_setaffinity(&self, all, NULL, sizeof all - 1), UV_EINVAL);
}

static void use_key(void* key) {
  CHECK(uv_key_get(key) == NULL);
  uv_key_set(key, "theirs");
  CHECK_STR(uv_key_get(key), "theirs");
}

TEST(thread_key_has_a_value_in_each_thread) {
  uv_key_t key;
  CHECK_OK(uv_key_create(&key));
  uv_key_set(&key, "ours");
  run_on_thread(use_key, &key);
  CHECK_STR(uv_key_get(&key), "ours");
}

TEST(thread_keys_run_out_until_one_is_deleted) {
  uv_key_t key, spare;
  CHECK_OK(uv_key_create(&spare));
  int status;
  do status = uv_key_create(&key);
  while (status == 0);
  CHECK_EQ(status, UV_EAGAIN);
  uv_key_delete(&spare);
  CHECK_OK(uv_key_create(&key));
}
