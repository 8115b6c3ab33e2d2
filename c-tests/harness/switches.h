// Tests of the switches for test builds. The library reads those as it loads, so the body of such a
// test runs in a fresh copy of this program, with the usual fixture.

#ifndef HARNESS_SWITCHES_H
#define HARNESS_SWITCHES_H

#include "internal.h"
#include "noting.h"

// `setting` is "NAME=value".
#define TEST_WITH(setting, name)                                         \
  TEST_DIFFERENCE(name, "has no " setting) { run_with(setting, #name); } \
  SCENE(name)

// A body for run_with.
#define SCENE(name)                 \
  static void scene_##name(void);   \
  ROLE(name) {                      \
    run_with_fixture(scene_##name); \
    return 0;                       \
  }                                 \
  static void scene_##name(void)

// Fails if the scene does. Returns what it printed, on stdout or stderr, as read_file does.
const char* run_with(const char* setting, const char* scene);

// The same for a scene that may die. Returns its wait status; what it printed is in "scene-output".
int status_with(const char* setting, const char* scene);

// `pattern` is as for the shell, and its stars take line ends too.
void check_matches(const char* text, const char* pattern);

#endif
