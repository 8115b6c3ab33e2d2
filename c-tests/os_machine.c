// The machine's CPUs, memory and clocks, and what this process uses of them.

#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/time.h>

#include "harness/test.h"

enum { MEGABYTE = 1 << 20 };

static uint64_t nanoseconds(clockid_t clock) {
  struct timespec now;
  CHECK_OK(clock_gettime(clock, &now));
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

TEST(time_readings_lie_between_the_systems) {
  uv_timespec64_t now;
  uv_timeval64_t day;
  uint64_t before = nanoseconds(CLOCK_MONOTONIC), first = uv_hrtime();
  CHECK_OK(uv_clock_gettime(UV_CLOCK_MONOTONIC, &now));
  uint64_t second = now.tv_sec * 1000000000ull + now.tv_nsec;
  CHECK(before <= first && first <= second && second <= nanoseconds(CLOCK_MONOTONIC));

  before = nanoseconds(CLOCK_REALTIME) / 1000;
  CHECK_OK(uv_clock_gettime(UV_CLOCK_REALTIME, &now));
  CHECK_OK(uv_gettimeofday(&day));
  first = now.tv_sec * 1000000ull + now.tv_nsec / 1000;
  second = day.tv_sec * 1000000ull + day.tv_usec;
  CHECK(before <= first && first <= second && second <= nanoseconds(CLOCK_REALTIME) / 1000);

  CHECK_EQ(uv_clock_gettime(1337, &now), UV_EINVAL);
  CHECK_EQ(uv_clock_gettime(1337, NULL), UV_EFAULT);
  CHECK_EQ(uv_gettimeofday(NULL), UV_EINVAL);
}

static void interrupt(int signum) {}

TEST(time_sleep_outlasts_signals) {
  CHECK_OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL));
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL));
  uint64_t start = uv_hrtime();
  uv_sleep(30);
  CHECK(uv_hrtime() - start >= 30 * 1000 * 1000);
  CHECK_OK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
}

TEST(machine_uptime_and_load_are_the_kernels) {
  double before = atof(read_file("/proc/uptime")), uptime;
  CHECK_OK(uv_uptime(&uptime));
  CHECK(before <= uptime && uptime <= atof(read_file("/proc/uptime")));

  // The averages change every five seconds, so not twice within these three readings.
  char earlier[64], ours[64];
  double loads[3];
  snprintf(earlier, sizeof earlier, "%.63s", read_file("/proc/loadavg"));
  uv_loadavg(loads);
  int length = snprintf(ours, sizeof ours, "%.2f %.2f %.2f ", loads[0], loads[1], loads[2]);
  CHECK(!strncmp(ours, earlier, length) || !strncmp(ours, read_file("/proc/loadavg"), length));
}

static uint64_t first_cpu_idle_millis(void) {
  unsigned long long idle;
  CHECK_EQ(sscanf(strchr(read_file("/proc/stat"), '\n'), " cpu%*u %*u %*u %*u %llu", &idle), 1);
  return idle * 10;
}

TEST(machine_cpus_are_described) {
  uv_cpu_info_t* cpus;
  int count;
  uint64_t before = first_cpu_idle_millis();
  CHECK_OK(uv_cpu_info(&cpus, &count));
  CHECK(before <= cpus->cpu_times.idle && cpus->cpu_times.idle <= first_cpu_idle_millis());
  CHECK_EQ(count, get_nprocs());
  for (int i = 0; i < count; i++) CHECK(cpus[i].model[0] != '\0' && cpus[i].speed >= 0);
  const char* model = strstr(read_file("/proc/cpuinfo"), "model name\t: ");
  if (model != NULL) CHECK(strstr(model, cpus->model) == model + strlen("model name\t: "));
  CHECK(uv_available_parallelism() >= 1 && uv_available_parallelism() <= (unsigned)count);
  uv_free_cpu_info(cpus, count);
}

TEST(machine_memory_figures_agree) {
  unsigned long long kilobytes;
  CHECK_EQ(sscanf(read_file("/proc/meminfo"), "MemTotal: %llu", &kilobytes), 1);
  uint64_t total = uv_get_total_memory();
  CHECK_EQ(total, kilobytes * 1024);
  CHECK(uv_get_free_memory() > 0 && uv_get_free_memory() < total);
  CHECK(uv_get_available_memory() <= total);
  if (uv_get_constrained_memory() > 0)
    CHECK(uv_get_available_memory() <= uv_get_constrained_memory());
}

static void limit_data(void) {
  CHECK_OK(setrlimit(RLIMIT_DATA, &(struct rlimit){32 * MEGABYTE, 32 * MEGABYTE}));
  CHECK_EQ(uv_get_constrained_memory(), 32 * MEGABYTE);
  CHECK_OK(setrlimit(RLIMIT_AS, &(struct rlimit){31 * MEGABYTE, 31 * MEGABYTE}));
  CHECK_EQ(uv_get_constrained_memory(), 31 * MEGABYTE);
}

TEST(machine_memory_is_constrained_by_resource_limits) {
  SKIP_UNDER_EMULATOR("ignores the limits");
  SKIP_UNDER_SANITIZER("needs more memory");
  CHECK_OK(run_in_fork(limit_data));
}

TEST(machine_figures_need_no_descriptor) {
  double uptime = 0, loads[3] = {NAN, NAN, NAN};
  size_t resident;
  uv_cpu_info_t* cpus;
  int count;
  exhaust_descriptors(0);
  CHECK(uv_get_free_memory() > 0 && uv_get_free_memory() < uv_get_total_memory());
  CHECK(uv_uptime(&uptime) == 0 && uptime > 0);
  uv_loadavg(loads);
  CHECK(loads[0] >= 0 && loads[1] >= 0 && loads[2] >= 0);
  CHECK(uv_available_parallelism() >= 1);
  CHECK_EQ(uv_resident_set_memory(&resident), UV_EMFILE);
  CHECK_EQ(uv_cpu_info(&cpus, &count), UV_EMFILE);
  restore_descriptors();
}

TEST_DIFFERENCE(machine_memory_is_available_when_no_limit_can_be_read, "says that none is") {
  exhaust_descriptors(0);
  CHECK(uv_get_available_memory() > 0);
  restore_descriptors();
}

static void touch_memory(void* unused) {
  void* memory = mmap(NULL, 32 * MEGABYTE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  madvise(memory, 32 * MEGABYTE, MADV_NOHUGEPAGE);
  memset(memory, 1, 32 * MEGABYTE);
}

TEST(machine_usage_is_counted_by_process_and_by_thread) {
  SKIP_UNDER_EMULATOR("counts its own memory");
  size_t before, after;
  uv_thread_t thread;
  CHECK_OK(uv_resident_set_memory(&before));
  CHECK_OK(uv_thread_create(&thread, touch_memory, NULL));
  CHECK_OK(uv_thread_join(&thread));
  CHECK_OK(uv_resident_set_memory(&after));
  CHECK(after > before + 16 * MEGABYTE);

  uv_rusage_t ours, all;
  struct rusage later;
  CHECK_OK(uv_getrusage_thread(&ours));
  CHECK_OK(uv_getrusage(&all));
  CHECK_OK(getrusage(RUSAGE_SELF, &later));
  CHECK(all.ru_minflt >= ours.ru_minflt + 32 * MEGABYTE / getpagesize());
  CHECK(all.ru_minflt <= (uint64_t)later.ru_minflt && all.ru_nvcsw <= (uint64_t)later.ru_nvcsw);
  CHECK(all.ru_maxrss > 16 * 1024 && all.ru_maxrss <= (uint64_t)later.ru_maxrss);
  CHECK(all.ru_utime.tv_usec + all.ru_stime.tv_usec > 0);
  CHECK(!timercmp(&all.ru_stime, &later.ru_stime, >));
}
