// What the parts of the harness share.

#ifndef HARNESS_INTERNAL_H
#define HARNESS_INTERNAL_H

#include "test.h"

enum { EXIT_SKIPPED = 77 };

// The program that runs this one, if it was built for another processor.
extern const char* emulator;

// If set, this alone decides which allocations fail.
extern bool (*vetoes_allocation)(void);

void run_with_fixture(void (*test)(void));
void install_allocator(void);
void remember_descriptors(void);
void check_no_descriptor_leaked(void);

#endif
