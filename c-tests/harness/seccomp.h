// Seccomp filters, for tests of how the library copes in a sandbox.
//
// A filter applies to every thread of the process, is inherited by its children, and cannot be
// lifted. Each of these skips the test where filters are unavailable. `number` is a SYS_ constant.

#ifndef HARNESS_SECCOMP_H
#define HARNESS_SECCOMP_H

#include <sys/syscall.h>

#include "test.h"

void refuse_syscall(int number, int error);
void trap_syscall(int number);     // Raises SIGSYS
void kill_on_syscall(int number);  // The process dies of SIGSYS

// Only the calls in which the low 32 bits of an argument (from 0), under `mask`, equal `value`.
void refuse_syscall_if(int number, int argument, uint32_t mask, uint32_t value, int error);
void kill_on_syscall_if(int number, int argument, uint32_t mask, uint32_t value);

// For a test that installs its filters in a child, from which it cannot skip.
void skip_without_seccomp(void);

#endif
