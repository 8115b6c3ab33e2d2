// Runs a scenario once for each fault, each time in a process and a directory of its own.

#include <stdatomic.h>
#include <sys/mman.h>

#include "../harness/internal.h"
#include "faults.h"
#include "scenario.h"

enum {
  MOST_TURNS = 500,  // Any more is a spin.
  MOST_SECONDS = 20,
  MOST_FAILURES_SHOWN = 5,
  OUTAGE_MILLIS = 10,
};

int64_t last_result;

static struct scenario* scenarios;
static const struct scenario* scenario;
static struct fault fault;
static long allocations_at_start;
static int turns;
static bool error_was_reported, outage_is_over;

// One run

void begin_step(const char* what) {}

static void check_cause(const char* what, int64_t status) {
  if (times_failed() == 0) FAIL("%s gave %s with no fault", what, status_name(status));
}

bool was_refused(const char* call, int64_t result) {
  last_result = result;
  if (result >= 0) return false;
  check_cause(call, result);
  enable_fault(false);
  return true;
}

int64_t retried(const char* call, int64_t result) {
  if (result < 0) FAIL("%s gave %s when tried again", call, status_name(result));
  enable_fault(!outage_is_over);
  return result;
}

void abandon(void) {
  enable_fault(!outage_is_over);
  error_was_reported = true;
  wind_up();
}

void abandon_if_lasting(void) {
  if (fault.lasts) abandon();
}

bool is_good(int64_t status) {
  if (status >= 0) return true;
  check_cause("a callback", status);
  error_was_reported = true;
  return false;
}

bool has_failed(void) { return error_was_reported; }

static const char* awaiting = "a call to return";

static void on_alarm(int signum) { FAIL("hung, waiting for %s", awaiting); }

void take_turn(const char* awaited) {
  if (has_failed() && unanswered() == 0) wind_up();
  awaiting = has_failed() ? "the other requests after an error" : awaited;
  if (!uv_loop_alive(loop)) FAIL("the loop ran out of work before %s", awaiting);
  if (++turns > MOST_TURNS) FAIL("spun, waiting for %s", awaiting);
  uv_run(loop, UV_RUN_ONCE);
}

void wind_up(void) {
  awaiting = "the loop to close";
  if (loop != NULL) close_loop(loop);
  uv_library_shutdown();
  enable_fault(false);
  CHECK_EQ(unanswered(), 0);
  CHECK_EQ(live_allocations(), allocations_at_start);
  check_no_descriptor_leaked();
  _exit(EXIT_SUCCESS);
}

// The library may wait out a lasting fault, as a server does that cannot accept.
static void end_outage_soon(uv_timer_t* timer) {
  static int ticks;
  if (times_failed() == 0 || ++ticks < 2) return;
  outage_is_over = true;
  enable_fault(false);
  uv_timer_stop(timer);
}

static void play(void) {
  static uv_loop_t own_loop;
  static uv_timer_t outage;
  char directory[] = "run-XXXXXX";
  CHECK(mkdtemp(directory) != NULL && chdir(directory) == 0);
  signal(SIGALRM, on_alarm);
  alarm(MOST_SECONDS);
  remember_descriptors();
  allocations_at_start = live_allocations();

  loop = NULL;
  enable_fault(true);
  TRY(uv_loop_init(&own_loop));
  loop = &own_loop;
  if (fault.lasts) {
    CHECK_OK(uv_timer_init(loop, &outage));
    CHECK_OK(uv_timer_start(&outage, end_outage_soon, OUTAGE_MILLIS, OUTAGE_MILLIS));
    uv_unref(HANDLE(&outage));
  }
  scenario->play();
  AWAIT(unanswered() == 0);
  wind_up();
}

// All the runs

static int runs, failures;
static atomic_int* total_runs;
static int terminal;

// The runner keeps a test's own output to itself unless the test fails.
__attribute__((constructor)) static void prepare_to_report(void) {
  terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  total_runs = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

// Returns whether the run got as far as the fault.
static bool run_with(struct fault chosen) {
  set_fault(fault = chosen);
  int status = run_in_fork(play);
  if (status != 0 && fault.call == NULL) FAIL("%s fails with no fault", scenario->name);
  if (status != 0) {
    printf("  %s, when %s number %d%s failed with %s\n",
           WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "That was", fault.call->name,
           fault.nth, fault.lasts ? " and all after it" : "", status_name(-abs(fault.error)));
    if (++failures == MOST_FAILURES_SHOWN) FAIL("and perhaps more");
  }
  runs += times_failed() > 0;
  return times_failed() > 0;
}

static void sweep_call(const struct call* call) {
  for (const int* listed = call->errors; *listed != 0; listed++) {
    bool is_brief = *listed > BRIEF;
    struct fault next = {.call = call, .error = is_brief ? *listed - BRIEF : *listed};
    for (next.nth = 1; run_with(next); next.nth++)
      if (!is_brief) run_with((struct fault){call, next.nth, next.error, .lasts = true});
  }
}

// Plays the scenario with no fault, and marks the calls that it makes.
static void survey(const struct scenario* chosen, bool is_made[]) {
  scenario = chosen;
  run_with((struct fault){0});
  for (const struct call* call = calls; call != NULL; call = call->next)
    is_made[call->index] |= times_called(call) > 0;
}

void sweep(const struct scenario* chosen) {
  bool is_made[MOST_CALLS] = {0};
  survey(chosen, is_made);
  for (const struct call* call = calls; call != NULL; call = call->next)
    if (is_made[call->index]) sweep_call(call);
  int so_far = atomic_fetch_add(total_runs, runs) + runs;
  dprintf(terminal, "%-18s %5d runs, %5d so far\n", chosen->name, runs, so_far);
  CHECK_EQ(failures, 0);
}

void add_scenario(struct scenario* added) {
  added->next = scenarios;
  scenarios = added;
}

TEST(scenarios_reach_every_call) {
  bool is_made[MOST_CALLS] = {0};
  for (const struct scenario* it = scenarios; it != NULL; it = it->next) survey(it, is_made);
  for (const struct call* call = calls; call != NULL; call = call->next)
    if (!is_made[call->index]) note("%s", call->name);
  CHECK_NOTES("");
}
