// Tests of UVRS_FAULTS. Each kind of fault has so many chances to show that any seed would do.

#ifndef FAULTS_H
#define FAULTS_H

#include "harness/switches.h"

#define TEST_FAULTS(name) TEST_DIFFERENCE(name, "has no UVRS_FAULTS")

#define FAULTY(kinds, name)                         \
  TEST_FAULTS(name) {                               \
    CHECK_OK(setenv("UVRS_FAULT_KINDS", kinds, 1)); \
    run_with("UVRS_FAULTS=1", #name);               \
  }                                                 \
  SCENE(name)

#endif
