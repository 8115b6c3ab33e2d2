// Plays scenarios, each in a process of its own, and prints their logs.

#include <dlfcn.h>
#include <sched.h>
#include <sys/wait.h>

#include "scenario.h"

enum { SECONDS_BEFORE_A_HANG = 20 };

static bool is_running_on(const char* library) {
  Dl_info found;
  return dladdr(uv_version_string(), &found) && strcmp(found.dli_fname, library) == 0;
}

// On one core loopback packets stay in order.
static void stay_on_this_core(void) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(MUST(sched_getcpu()), &cores);
  MUST(sched_setaffinity(0, sizeof cores, &cores));
}

static int play_in_child(unsigned seed) {
  if (MUST(fork()) == 0) {
    alarm(SECONDS_BEFORE_A_HANG);
    stay_on_this_core();
    play(seed);
    exit(0);
  }
  int status;
  MUST(wait(&status));
  return status;
}

int main(int argc, char** argv) {
  if (argc != 4 || !is_running_on(argv[1])) {
    fprintf(stderr, "usage: LD_LIBRARY_PATH=DIR %s DIR/libuv.so.1 FIRST_SEED COUNT\n", argv[0]);
    return 2;
  }
  unsigned first = strtoul(argv[2], NULL, 10), count = strtoul(argv[3], NULL, 10);
  // So that a scenario that crashes leaves its whole log.
  if (count == 1) setlinebuf(stdout);
  signal(SIGPIPE, SIG_IGN);
  setenv("UV_THREADPOOL_SIZE", "1", true);
  for (unsigned seed = first; seed - first < count; seed++) {
    int status = play_in_child(seed);
    if (status != 0) {
      fprintf(stderr, "Seed %u failed on %s: %s\n", seed, argv[1],
              WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
      return 1;
    }
  }
  return 0;
}
