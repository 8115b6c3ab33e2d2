// Finds out which system calls a program makes, by tracing it.

#include <sys/ptrace.h>

#include "sandbox.h"

// After <sys/ptrace.h>, whose names it would otherwise clash with.
#include <linux/ptrace.h>

static void record(pid_t task, bool is_made[]) {
  struct ptrace_syscall_info call;
  if (ptrace(PTRACE_GET_SYSCALL_INFO, task, sizeof call, &call) < 0) return;  // It was killed.
  if (call.op != PTRACE_SYSCALL_INFO_ENTRY) return;
  CHECK(call.entry.nr < MOST_SYSCALLS);
  is_made[call.entry.nr] = true;
}

int survey(void (*become_player)(void), bool is_made[MOST_SYSCALLS]) {
  int status;
  pid_t player = fork();
  CHECK(player >= 0);
  if (player == 0) {
    CHECK_OK(ptrace(PTRACE_TRACEME, 0, 0, 0));
    become_player();
  }
  CHECK_EQ(waitpid(player, &status, 0), player);
  CHECK_OK(ptrace(PTRACE_SETOPTIONS, player, 0,
                  PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                      PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL));
  CHECK_OK(ptrace(PTRACE_SYSCALL, player, 0, 0));
  for (;;) {
    pid_t task = waitpid(-1, &status, __WALL);
    CHECK(task > 0);
    if (!WIFSTOPPED(status)) {
      if (task == player) return status;
      continue;
    }
    long signum = WSTOPSIG(status), event = status >> 16;
    bool is_in_call = signum == (SIGTRAP | 0x80);
    if (is_in_call) record(task, is_made);
    // A new task starts with a SIGSTOP.
    if (is_in_call || event != 0 || signum == SIGSTOP) signum = 0;
    ptrace(event == PTRACE_EVENT_EXEC ? PTRACE_DETACH : PTRACE_SYSCALL, task, 0, signum);
  }
}
