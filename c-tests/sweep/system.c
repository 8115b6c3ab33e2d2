// Questions about the machine and the process, and threads.

#include <limits.h>

#include "scenario.h"

static char text[PATH_MAX];

#define TEXT \
  text, &(size_t) { sizeof text }

SCENARIO(machine) {
  uv_cpu_info_t* cpus;
  uv_utsname_t names;
  double seconds, loads[3];
  int count;
  TRY(uv_cpu_info(&cpus, &count));
  CHECK(count > 0);
  uv_free_cpu_info(cpus, count);
  TRY(uv_uptime(&seconds));
  TRY(uv_os_uname(&names));
  TRY(uv_os_gethostname(TEXT));
  uv_loadavg(loads);
  CHECK(uv_available_parallelism() > 0);
  CHECK(uv_get_total_memory() > 0 && uv_get_free_memory() > 0);
  CHECK(uv_get_available_memory() <= uv_get_total_memory());
}

SCENARIO(this_process) {
  uv_passwd_t user;
  uv_group_t group;
  uv_env_item_t* variables;
  size_t resident;
  int count, priority;
  TRY(uv_os_get_passwd2(&user, 0));
  uv_os_free_passwd(&user);
  TRY(uv_os_get_group(&group, 0));
  uv_os_free_group(&group);
  TRY(uv_os_setenv("HOME", "/home"));
  TRY(uv_os_homedir(TEXT));
  CHECK_STR(text, "/home");
  TRY(uv_os_environ(&variables, &count));
  uv_os_free_environ(variables, count);
  TRY(uv_chdir("/"));
  TRY(uv_cwd(TEXT));
  CHECK_STR(text, "/");
  TRY(uv_exepath(TEXT));
  TRY(uv_resident_set_memory(&resident));
  TRY(uv_os_getpriority(0, &priority));
  TRY(uv_os_setpriority(0, priority));
  uv_get_constrained_memory();
  TRY(uv_setup_args(program_argc, program_argv) != program_argv ? 0 : UV_ENOMEM);
  TRY(uv_set_process_title("sweep"));
}

SCENARIO(clocks_and_usage) {
  uv_rusage_t usage;
  TRY(uv_clock_gettime(UV_CLOCK_REALTIME, &(uv_timespec64_t){0}));
  TRY(uv_gettimeofday(&(uv_timeval64_t){0}));
  TRY(uv_getrusage(&usage));
  TRY(uv_getrusage_thread(&usage));
  uint64_t start = uv_hrtime();
  uv_sleep(1);
  CHECK(uv_hrtime() - start >= 1000 * 1000);
}

SCENARIO(environment) {
  uv_passwd_t user;
  TRY(uv_os_unsetenv("HOME"));
  TRY(uv_os_homedir(TEXT));
  TRY(uv_os_tmpdir(TEXT));
  TRY(uv_os_get_passwd(&user));
  uv_os_free_passwd(&user);
}

SCENARIO(stdio_inheritance) {
  int fd = close_later(dup(STDIN_FILENO));
  TRY((uv_disable_stdio_inheritance(), fcntl(fd, F_GETFD) == FD_CLOEXEC ? 0 : UV_UNKNOWN));
}

static void on_random(uv_random_t* request, int status, void* bytes, size_t count) {
  count_answer(request), is_good(status);
}

SCENARIO(odds_and_ends) {
  static uv_random_t request;
  uv_lib_t library;
  CHECK_EQ(uv_dlopen("./missing.so", &library), -1);
  CHECK(strlen(uv_dlerror(&library)) > strlen("no error"));
  uv_dlclose(&library);
  TRY(uv_random(NULL, NULL, text, 16, 0, NULL));
  SUBMIT(&request, uv_random(loop, &request, text, 16, 0, on_random));
}

static void post_twice(void* semaphore) { uv_sem_post(semaphore), uv_sem_post(semaphore); }

SCENARIO(threads) {
  static char cpus[CPU_SETSIZE];
  uv_thread_t thread, self = uv_thread_self();
  uv_mutex_t plain, recursive;
  uv_rwlock_t rwlock;
  uv_cond_t condition;
  uv_barrier_t barrier;
  uv_sem_t semaphore;
  uv_key_t key;
  int priority;
  TRY(uv_mutex_init(&plain));
  TRY(uv_mutex_init_recursive(&recursive));
  TRY(uv_rwlock_init(&rwlock));
  TRY(uv_cond_init(&condition));
  TRY(uv_barrier_init(&barrier, 1));
  TRY(uv_key_create(&key));
  TRY(uv_sem_init(&semaphore, 0));
  TRY(uv_thread_create(&thread, post_twice, &semaphore));
  uv_sem_wait(&semaphore);
  CHECK_OK(uv_thread_join(&thread));
  TRY(uv_sem_trywait(&semaphore));
  TRY(uv_thread_setname("sweep"));
  TRY(uv_thread_getname(&self, text, sizeof text));
  CHECK_STR(text, "sweep");
  TRY(uv_thread_getaffinity(&self, cpus, sizeof cpus));
  TRY(uv_thread_setaffinity(&self, cpus, NULL, sizeof cpus));
  TRY(uv_thread_getpriority(self, &priority));
  TRY(uv_thread_getcpu());
}

SCENARIO(threads_waiting) {
  static uv_sem_t semaphore;
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, 1 << 18};
  uv_thread_t thread;
  uv_mutex_t mutex;
  uv_cond_t condition;
  TRY(uv_mutex_init(&mutex));
  TRY(uv_cond_init(&condition));
  uv_mutex_lock(&mutex);
  CHECK_EQ(uv_cond_timedwait(&condition, &mutex, 1000), UV_ETIMEDOUT);
  TRY(uv_sem_init(&semaphore, 0));
  TRY(uv_thread_create_ex(&thread, &options, post_twice, &semaphore));
  TRY(uv_thread_detach(&thread));
  uv_sem_wait(&semaphore);
  TRY(uv_thread_setpriority(uv_thread_self(), UV_THREAD_PRIORITY_LOWEST));
}
