// Making the library's allocations and its calls of libc fail.

#ifndef SWEEP_FAULTS_H
#define SWEEP_FAULTS_H

#include <stdbool.h>

// Added to an error that cannot keep coming, such as EAGAIN from a descriptor that is ready.
enum { BRIEF = 1 << 16 };

enum { MOST_CALLS = 256 };

struct call {
  const char* name;
  int errors[20];  // Up to the first zero
  int index;
  struct call* next;
};

struct fault {
  const struct call* call;  // NULL for a run without faults
  int nth;                  // From 1
  int error;
  bool lasts;  // Every later call fails too
};

// Everything that can be made to fail.
extern struct call* calls;

// Starts counting afresh, here and in the processes that this one forks.
void set_fault(struct fault fault);
void enable_fault(bool is_enabled);

int times_called(const struct call* call);
int times_failed(void);

#endif
