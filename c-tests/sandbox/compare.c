// Refuses each system call that a scenario makes, and compares how far the two libraries get.

#include <sys/mman.h>
#include <sys/prctl.h>

#include "../harness/internal.h"
#include "../harness/seccomp.h"
#include "sandbox.h"

// How long a run may stay in one step. It is only ever blamed for a hang after the long wait.
enum { SHORT_WAIT_MILLIS = 200, LONG_WAIT_MILLIS = 5000 };

enum { ROUNDS = 3 };  // In each of which uvrs must fall short, to be blamed

enum library { UVRS, LIBUV };

struct outcome {
  struct run run;
  int status;
  bool has_hung;
};

static struct run* run;
static const char* scenario;
static char* folders[2];
static int failures;

static void become_player(void) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setpgid(0, 0);
  int output = open("output", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  CHECK(dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0);
  CHECK_OK(setenv("LD_LIBRARY_PATH", folders[run->is_on_libuv ? LIBUV : UVRS], true));
  char** command = role_command("player", NULL);
  execv(command[0], command);
  FAIL("cannot start the player: %s", strerror(errno));
}

static void prepare(enum library library, struct refusal refusal) {
  *run = (struct run){.refusal = refusal, .is_on_libuv = library == LIBUV};
  snprintf(run->scenario, sizeof run->scenario, "%s", scenario);
}

static struct outcome play(enum library library, struct refusal refusal, int wait_millis) {
  struct timespec wait = {wait_millis / 1000, wait_millis % 1000 * 1000000L};
  struct outcome outcome = {0};
  sigset_t child_exit;
  sigemptyset(&child_exit);
  sigaddset(&child_exit, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_exit, NULL);

  prepare(library, refusal);
  pid_t player = fork();
  CHECK(player >= 0);
  if (player == 0) become_player();
  setpgid(player, player);
  // The player's forks take steps too, and become this process's children if they outlive it.
  for (int seen = 0, status, ended; (ended = waitpid(-player, &status, WNOHANG)) >= 0;) {
    if (ended == player) outcome.status = status;
    if (ended != 0 || sigtimedwait(&child_exit, NULL, &wait) > 0) continue;
    if (seen != 0 && seen == run->mark) outcome.has_hung = true, kill(-player, SIGKILL);
    seen = run->mark;
  }
  outcome.run = *run;
  return outcome;
}

static bool falls_short(const struct outcome* uvrs, const struct outcome* libuv) {
  return uvrs->status != 0 && (libuv->status == 0 || uvrs->run.safe_mark < libuv->run.safe_mark);
}

static void report(const struct outcome* uvrs) {
  struct refusal refusal = uvrs->run.refusal;
  const char* name = syscall_names[refusal.syscall];
  printf("With %s (number %d) refused with %s from step %d on, only libuv gets past step %d:\n",
         name ? name : "a system call", refusal.syscall, status_name(-refusal.error),
         uvrs->run.filtered_from, uvrs->run.mark / 2);
  printf("  %s\n", uvrs->run.step);
  if (WIFSIGNALED(uvrs->status))
    printf("  %s\n", uvrs->has_hung ? "Hung" : strsignal(WTERMSIG(uvrs->status)));
  if (*read_file("output")) printf("  %s", read_file("output"));
  failures++;
}

// A step at which libuv fails hides those after it, so the next run puts the filter on past that.
static void compare(int syscall, int error) {
  for (struct refusal refusal = {syscall, error, 1};;) {
    struct outcome uvrs = play(UVRS, refusal, SHORT_WAIT_MILLIS);
    if (uvrs.status == 0) return;
    struct outcome libuv = play(LIBUV, refusal, SHORT_WAIT_MILLIS);
    // Threads and children run at their own pace, so one run may get further by luck.
    for (int round = 1; falls_short(&uvrs, &libuv); round++) {
      if (round == ROUNDS) return report(&uvrs);
      libuv = play(LIBUV, refusal, SHORT_WAIT_MILLIS);
      uvrs = play(UVRS, refusal, round == 1 ? LONG_WAIT_MILLIS : SHORT_WAIT_MILLIS);
    }
    if (libuv.status == 0) return;
    if (libuv.run.filtered_from == 0) FAIL("libuv fails with no filter, at %s", libuv.run.step);
    refusal.first_step = libuv.run.safe_mark / 2 + 1;
  }
}

// libc cannot do without these, and whether it notices depends on how threads happen to run.
static bool is_vital(int syscall) {
  static const int vital[] = {SYS_exit, SYS_exit_group, SYS_rt_sigreturn, SYS_futex,
                              SYS_rseq, SYS_brk,        SYS_mmap,         SYS_mprotect};
  for (size_t i = 0; i < COUNT_OF(vital); i++)
    if (syscall == vital[i]) return true;
  return false;
}

// Returns how many steps the scenario took.
static int survey_on(enum library library, bool is_made[]) {
  prepare(library, (struct refusal){.syscall = NO_SYSCALL});
  int status = survey(become_player, is_made);
  if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
    SKIP(strtok(strdup(read_file("output")), "\n"));
  if (status != 0)
    FAIL("with no filter, %s fails at %s\n%s", library == UVRS ? "uvrs" : "libuv", run->step,
         read_file("output"));
  return run->mark / 2;
}

void sweep(const struct scenario* chosen) {
  bool is_made[MOST_SYSCALLS] = {0};
  skip_without_seccomp();
  CHECK_OK(prctl(PR_SET_CHILD_SUBREAPER, 1));
  scenario = chosen->name;
  folders[UVRS] = getenv("LD_LIBRARY_PATH");
  folders[LIBUV] = getenv("REFERENCE_FOLDER");
  CHECK(folders[UVRS] != NULL && folders[LIBUV] != NULL);
  int file = close_later(open(RUN_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  CHECK_OK(ftruncate(file, sizeof *run));
  run = mmap(NULL, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(run != MAP_FAILED);

  CHECK_EQ(survey_on(UVRS, is_made), survey_on(LIBUV, is_made));
  for (int syscall = 0; syscall < MOST_SYSCALLS; syscall++) {
    if (!is_made[syscall] || is_vital(syscall)) continue;
    compare(syscall, EPERM);
    compare(syscall, ENOSYS);
  }
  CHECK_EQ(failures, 0);
}
