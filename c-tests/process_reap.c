// Noticing exits: with SIGCHLD blocked, and among many children.

#include "harness/noting.h"
#include "harness/seccomp.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

static uv_process_t children[8];

static void spawn_sleepers(size_t count) {
  char* args[] = {"sleep", "60", NULL};
  uv_process_options_t options = {.file = args[0], .args = args, .exit_cb = note_exit};
  for (size_t i = 0; i < count; i++) CHECK_OK(uv_spawn(loop, &children[i], &options));
}

static void wait_without_reaping(pid_t pid) {
  while (waitid(P_PID, pid, &(siginfo_t){0}, WEXITED | WNOWAIT) != 0) CHECK_EQ(errno, EINTR);
}

static void kill_and_await(size_t index) {
  CHECK_OK(uv_process_kill(&children[index], SIGTERM));
  AWAIT_NOTES("killed:TERM");
}

TEST_DIFFERENCE(reap_works_with_sigchld_blocked_and_leaves_it_pending, "never calls exit_cb") {
  int pidfd = (int)syscall(SYS_pidfd_open, getpid(), 0);
  if (pidfd < 0) SKIP("the kernel has no pidfds");
  CHECK_OK(close(pidfd));
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  CHECK_OK(sigprocmask(SIG_BLOCK, &set, NULL));
  spawn_sleepers(4);
  kill_and_await(1);
  kill_and_await(0);
  CHECK_OK(uv_process_kill(&children[2], SIGTERM));
  CHECK_EQ(waitpid(children[2].pid, NULL, 0), children[2].pid);
  check_loop_does_not_spin();
  CHECK_NOTES("");
  CHECK_EQ(sigtimedwait(&set, NULL, &(struct timespec){0}), SIGCHLD);
}

TEST(reap_looks_past_a_zombie_of_the_programs_and_leaves_it) {
  pid_t foreign = fork();
  if (foreign == 0) _exit(7);
  wait_without_reaping(foreign);
  spawn_sleepers(COUNT_OF(children));
  for (size_t i = 0; i < COUNT_OF(children); i++) kill_and_await(i);
  int status;
  CHECK_EQ(waitpid(foreign, &status, 0), foreign);
  CHECK_EQ(WEXITSTATUS(status), 7);
}

TEST(reap_works_where_a_sandbox_kills_for_waitid) {
  kill_on_syscall(SYS_waitid);
  spawn_sleepers(COUNT_OF(children));
  for (size_t i = 0; i < COUNT_OF(children); i++) kill_and_await(i);
}

TEST(reap_works_where_waitid_is_refused) {
  refuse_syscall(SYS_waitid, EPERM);
  spawn_sleepers(COUNT_OF(children));
  for (size_t i = 0; i < COUNT_OF(children); i++) kill_and_await(i);
}
