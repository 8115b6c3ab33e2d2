// Runs one workload and prints one sample, as lines of "name value".
#include "harness.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

workload_t* workloads;
uint64_t meter_operations, meter_next_checkpoint;

static struct {
  uint64_t budget_ns;  // Zero when the run is for a fixed count.
  uint64_t began_at;
  uint64_t wall_ns, cpu_ns, operations;
  bool running, warm, finished;
} meter;

void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  exit(EXIT_FAILURE);
}

void* allocate(size_t count, size_t size) {
  size_t bytes;
  CHECK(!__builtin_mul_overflow(count, size, &bytes));
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
  void* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) fail("cannot allocate %zu bytes: %m", bytes);
  return memory;
}

uint32_t random_below(uint32_t bound) { return (uint64_t)random() * bound >> 31; }

static uint64_t read_clock(clockid_t clock) {
  struct timespec now;
  OK(clock_gettime(clock, &now));
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static uint64_t wall_clock(void) { return read_clock(CLOCK_MONOTONIC); }

static uint64_t nanoseconds(struct timeval time) {
  return time.tv_sec * UINT64_C(1000000000) + time.tv_usec * 1000;
}

static uint64_t children_clock(void) {
  struct rusage usage;
  OK(getrusage(RUSAGE_CHILDREN, &usage));
  return nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
}

// The clocks nest, cheapest innermost, so that each times as little of the others as it can.
void meter_start(void) {
  CHECK(!meter.running && !meter.finished);
  if (meter.began_at == 0) meter.began_at = wall_clock();
  meter.running = true;
  meter.cpu_ns -= children_clock();
  meter.cpu_ns -= read_clock(CLOCK_PROCESS_CPUTIME_ID);
  meter.wall_ns -= wall_clock();
}

void meter_stop(void) {
  if (!meter.running) return;
  meter.wall_ns += wall_clock();
  meter.cpu_ns += read_clock(CLOCK_PROCESS_CPUTIME_ID);
  meter.cpu_ns += children_clock();
  meter.running = false;
}

static void discard_warm_up(void) {
  bool was_running = meter.running;
  meter_stop();
  meter.wall_ns = meter.cpu_ns = meter_operations = 0;
  meter.warm = true;
  if (was_running) meter_start();
}

// The first eighth of the budget is a warm-up, unless one step uses up the whole budget.
bool meter_checkpoint(void) {
  if (meter.finished) return false;
  uint64_t elapsed = wall_clock() - meter.began_at;
  if (elapsed >= meter.budget_ns) {
    meter_stop();
    meter.operations = meter_operations;
    meter.finished = true;
    return false;
  }
  if (!meter.warm && elapsed >= meter.budget_ns / 8) discard_warm_up();
  meter_next_checkpoint = meter_operations + meter_operations / 16 + 1;
  return true;
}

// getrusage would give the peak of the process that started this one, where that is higher.
static uint64_t peak_kib(void) {
  FILE* status = fopen("/proc/self/status", "r");
  CHECK(status != NULL);
  char line[256];
  uint64_t peak;
  do CHECK(fgets(line, sizeof line, status) != NULL);
  while (sscanf(line, "VmHWM: %" SCNu64, &peak) != 1);
  fclose(status);
  return peak;
}

// The file that the calls went to. The driver holds it to the one that it asked for.
static const char* mapped_library(void) {
  Dl_info library;
  CHECK(dladdr(dlsym(RTLD_DEFAULT, LIBRARY_SYMBOL), &library));
  return library.dli_fname;
}

static void allow_all_descriptors(void) {
  struct rlimit limit;
  OK(getrlimit(RLIMIT_NOFILE, &limit));
  limit.rlim_cur = limit.rlim_max;
  OK(setrlimit(RLIMIT_NOFILE, &limit));
}

static uint32_t positive(const char* text) {
  char* end;
  long long value = strtoll(text, &end, 10);
  if (*end != '\0' || value <= 0 || value > UINT32_MAX)
    fail("\"%s\" is not a number from 1 to %" PRIu32, text, UINT32_MAX);
  return value;
}

static _Noreturn void usage(void) {
  fputs("workloads:\n", stderr);
  for (workload_t* each = workloads; each; each = each->next) fprintf(stderr, "  %s\n", each->name);
  fail("usage: %s WORKLOAD SIZE (--ms DURATION | --operations COUNT)", program_invocation_name);
}

int main(int argc, char** argv) {
  if (argc != 5) usage();
  workload_t* workload = workloads;
  while (workload && strcmp(workload->name, argv[1]) != 0) workload = workload->next;
  if (!workload) usage();
  if (strcmp(argv[3], "--ms") == 0)
    meter.budget_ns = positive(argv[4]) * UINT64_C(1000000);
  else if (strcmp(argv[3], "--operations") == 0)
    meter_next_checkpoint = positive(argv[4]);
  else
    usage();

  allow_all_descriptors();
  workload->run(positive(argv[2]));
  CHECK(meter.finished && meter.operations > 0);

  printf("operations %" PRIu64 "\n", meter.operations);
  printf("wall_ns %" PRIu64 "\n", meter.wall_ns);
  printf("cpu_ns %" PRIu64 "\n", meter.cpu_ns);
  printf("peak_kib %" PRIu64 "\n", peak_kib());
  printf("library %s\n", mapped_library());
}
