// Plays one scenario under one filter, on whichever library is loaded, up to the first error.

#include <dlfcn.h>
#include <libgen.h>
#include <sys/mman.h>

#include "../harness/seccomp.h"
#include "sandbox.h"

enum { MOST_TURNS = 500 };  // Any more is a spin.

int64_t last_result;

static struct scenario* scenarios;
static struct run* run;

void add_scenario(struct scenario* added) {
  added->next = scenarios;
  scenarios = added;
}

// A request that is accepted may yet fail, so only its answer counts as success.
static void reach(int mark) {
  run->mark = mark;
  if (unanswered() == 0) run->safe_mark = mark;
}

void begin_step(const char* what) {
  int step = run->mark / 2 + 1;
  reach(2 * step);
  snprintf(run->step, sizeof run->step, "%s", what);
  if (run->refusal.syscall == NO_SYSCALL || run->filtered_from != 0) return;
  if (step < run->refusal.first_step || unanswered() > 0) return;
  run->filtered_from = step;
  refuse_syscall(run->refusal.syscall, run->refusal.error);
}

bool was_refused(const char* call, int64_t result) {
  if (result < 0) FAIL("it gave %s", status_name(result));
  last_result = result;
  reach(run->mark | 1);
  return false;
}

bool is_good(int64_t status) {
  if (status < 0) FAIL("a callback got %s", status_name(status));
  return true;
}

// An error ends the run, so none is ever recovered from.
bool has_failed(void) { return false; }
int64_t retried(const char* call, int64_t result) { abort(); }
void abandon_if_lasting(void) { abort(); }
void abandon(void) { abort(); }

void take_turn(const char* awaited) {
  static int turns;
  if (!uv_loop_alive(loop)) FAIL("the loop ran out of work before %s", awaited);
  if (++turns > MOST_TURNS) FAIL("spun, waiting for %s", awaited);
  uv_run(loop, UV_RUN_ONCE);
}

void wind_up(void) {
  begin_step("closing the loop");
  close_loop(loop);
  begin_step("uv_library_shutdown()");
  uv_library_shutdown();
  begin_step("the end");
  _exit(EXIT_SUCCESS);
}

// A refused getpid or clone yields -1, and kill(-1) would signal every process of this user.
static void forbid_signals_to_groups(void) {
  uint32_t sign = UINT32_C(1) << 31;
  refuse_syscall_if(SYS_kill, 0, sign, sign, EINVAL);
  CHECK(kill(-getpgrp(), 0) == -1 && errno == EINVAL);
}

ROLE(player) {
  static uv_loop_t own_loop;
  char directory[] = "run-XXXXXX";
  Dl_info library;
  int file = open(RUN_FILE, O_RDWR);
  run = mmap(NULL, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(run != MAP_FAILED && close(file) == 0);
  CHECK(mkdtemp(directory) != NULL && chdir(directory) == 0);
  CHECK(dladdr(uv_version_string(), &library));
  CHECK_STR(dirname(strdup(library.dli_fname)), getenv("LD_LIBRARY_PATH"));
  on_reference = run->is_on_libuv;
  struct scenario* scenario = scenarios;
  while (strcmp(scenario->name, run->scenario) != 0) scenario = scenario->next;

  forbid_signals_to_groups();
  // As container runtimes do. Otherwise what libuv needs would depend on the kernel's settings.
  refuse_syscall(SYS_io_uring_setup, ENOSYS);
  TRY(uv_loop_init(&own_loop));
  loop = &own_loop;
  scenario->play();
  AWAIT(unanswered() == 0);
  wind_up();
}
