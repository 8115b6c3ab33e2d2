// Wherever libuv copes with a refused system call, uvrs must too.

#ifndef SANDBOX_H
#define SANDBOX_H

#include "../sweep/scenario.h"

enum { MOST_SYSCALLS = 1024, NO_SYSCALL = -1 };

// What to refuse in one run. The filter goes on at the first step from `first_step` that begins
// with no request in flight, so that no other thread races with it.
struct refusal {
  int syscall, error, first_step;
};

// The player maps this from a file, and so needs no system call to report.
struct run {
  struct refusal refusal;
  char scenario[64];
  bool is_on_libuv;
  _Atomic int mark;   // Twice the step last begun, and one more once its call has succeeded
  int safe_mark;      // The last that was reached with no request in flight
  int filtered_from;  // The step at which the filter went on
  char step[200];     // The text of the step last begun
};

#define RUN_FILE "run"

// survey.c

// Runs `become_player` in a child, and marks each system call that its threads and forks make
// after its own exec and before any other. Returns its wait status.
int survey(void (*become_player)(void), bool is_made[MOST_SYSCALLS]);

// Generated from <sys/syscall.h>. NULL for a call that is newer than that.
extern const char* const syscall_names[MOST_SYSCALLS];

#endif
