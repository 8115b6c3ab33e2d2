// Runs the loads for a given time, and fails if one stalls, or if memory or descriptors grow.

#include <dirent.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "soak.h"

enum { SAMPLES = 10, SHORTEST_SECONDS = 10, SECONDS_TO_DRAIN = 60 };

// How far a sample may lie above the highest in the first half of the run.
enum { MEMORY_SLACK_PERCENT = 5, DESCRIPTOR_SLACK = 2 * MOST_RECONNECTING + 2 * CHILDREN_AT_ONCE };

uv_loop_t* loop;
bool is_stopping;

static struct load* const loads[] = {&traffic, &timers, &children};
#define EACH_LOAD(index) for (unsigned index = 0; index < sizeof loads / sizeof *loads; index++)

void fail(const char* file, int line, const char* what, const char* how) {
  fprintf(stderr, "%s:%d: %s %s\n", file, line, what, how);
  exit(1);
}

void check_status(const char* file, int line, const char* what, long status) {
  if (status < 0) fail(file, line, what, uv_err_name(status));
}

// The library's allocator, which counts the blocks that it holds.

static _Atomic long live_blocks;

static void* counted(void* block) {
  live_blocks += block != NULL;
  return block;
}

static void* counting_malloc(size_t size) { return counted(malloc(size)); }

static void* counting_calloc(size_t count, size_t size) { return counted(calloc(count, size)); }

static void* counting_realloc(void* block, size_t size) {
  return block ? realloc(block, size) : counting_malloc(size);
}

static void counting_free(void* block) {
  live_blocks -= block != NULL;
  free(block);
}

static int count_descriptors(void) {
  DIR* folder = opendir("/proc/self/fd");
  CHECK(folder);
  int count = 0;
  for (struct dirent* entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
  closedir(folder);
  return count - 1;
}

static void allow_descriptors(rlim_t count) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  limit.rlim_cur = count;
  if (setrlimit(RLIMIT_NOFILE, &limit) == 0) return;
  fprintf(stderr, "The soak test needs `ulimit -Hn` to be at least %lu.\n", (unsigned long)count);
  exit(1);
}

static void take_sample(uv_timer_t* sampler) {
  static int samples, most_descriptors;
  static size_t most_memory;
  static uint64_t done_before[sizeof loads / sizeof *loads];

  size_t memory;
  CHECK_OK(uv_resident_set_memory(&memory));
  int descriptors = count_descriptors();
  printf("%3d%%  %zu KiB  %d descriptors", 100 * ++samples / SAMPLES, memory >> 10, descriptors);
  EACH_LOAD(i) printf("  %" PRIu64 " %s", loads[i]->done, loads[i]->unit);
  putchar('\n');

  if (samples <= SAMPLES / 2) {
    if (memory > most_memory) most_memory = memory;
    if (descriptors > most_descriptors) most_descriptors = descriptors;
  } else {
    CHECK(memory <= most_memory + most_memory * MEMORY_SLACK_PERCENT / 100);
    CHECK(descriptors <= most_descriptors + DESCRIPTOR_SLACK);
  }
  if (samples % (SAMPLES / 2) == 0) {
    EACH_LOAD(i) {
      CHECK(loads[i]->done > done_before[i]);
      done_before[i] = loads[i]->done;
    }
  }
  if (samples == SAMPLES) {
    is_stopping = true;
    uv_close((uv_handle_t*)sampler, NULL);
    EACH_LOAD(i) loads[i]->stop();
    alarm(SECONDS_TO_DRAIN);
  }
}

int main(int argc, char** argv) {
  int seconds = argc == 2 ? atoi(argv[1]) : 0;
  if (seconds < SHORTEST_SECONDS) {
    fprintf(stderr, "usage: %s SECONDS (at least %d)\n", argv[0], SHORTEST_SECONDS);
    return 2;
  }
  setlinebuf(stdout);
  alarm(2 * seconds + SECONDS_TO_DRAIN);
  allow_descriptors(2 * CONNECTIONS + 1000);
  CHECK_OK(uv_replace_allocator(counting_malloc, counting_realloc, counting_calloc, counting_free));
  int descriptors_before = count_descriptors();

  uv_loop_t own_loop;
  CHECK_OK(uv_loop_init(loop = &own_loop));
  EACH_LOAD(i) loads[i]->start();
  uv_timer_t sampler;
  uint64_t interval = seconds * UINT64_C(1000) / SAMPLES;
  CHECK_OK(uv_timer_init(loop, &sampler));
  CHECK_OK(uv_timer_start(&sampler, take_sample, interval, interval));
  uv_run(loop, UV_RUN_DEFAULT);

  EACH_LOAD(i) loads[i]->verify();
  CHECK_OK(uv_loop_close(loop));
  uv_library_shutdown();
  CHECK(live_blocks == 0);
  CHECK(count_descriptors() == descriptors_before);
  puts("Memory and descriptors stayed flat, and none is left over.");
  return 0;
}
