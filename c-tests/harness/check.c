// Checks, skips and notes.

#include <inttypes.h>
#include <stdarg.h>

#include "internal.h"

static char notes[8192];

void fail_at(const char* file, int line, const char* format, ...) {
  va_list args;
  va_start(args, format);
  fprintf(stderr, "%s:%d: ", file, line);
  vfprintf(stderr, format, args);
  va_end(args);
  fprintf(stderr, notes[0] ? "\nnotes so far: %s\n" : "\n", notes);
  _exit(EXIT_FAILURE);
}

void skip(const char* why) {
  fprintf(stderr, "%s\n", why);
  _exit(EXIT_SKIPPED);
}

const char* status_name(int64_t status) {
  static _Thread_local char number[24];
#define NAME(code, message) \
  if (status == UV_##code) return #code;
  UV_ERRNO_MAP(NAME)
#undef NAME
  if (status == 0) return "ok";
  snprintf(number, sizeof number, "%" PRId64, status);
  return number;
}

static void describe(int64_t value, char text[static 64]) {
  snprintf(text, 64, value < 0 ? "%" PRId64 " (%s)" : "%" PRId64, value, status_name(value));
}

void check_eq(const char* file, int line, const char* what, int64_t actual, int64_t expected) {
  if (actual == expected) return;
  char is[64], should_be[64];
  describe(actual, is);
  describe(expected, should_be);
  fail_at(file, line, "%s is %s, not %s", what, is, should_be);
}

void check_str(const char* file, int line, const char* what, const char* actual,
               const char* expected) {
  if (actual == NULL) fail_at(file, line, "%s is NULL, not \"%s\"", what, expected);
  if (strcmp(actual, expected) != 0)
    fail_at(file, line, "%s\n  actual:   \"%s\"\n  expected: \"%s\"", what, actual, expected);
}

void note(const char* format, ...) {
  size_t used = strlen(notes);
  if (used > 0) notes[used++] = ' ';
  va_list args;
  va_start(args, format);
  used += vsnprintf(notes + used, sizeof notes - used, format, args);
  va_end(args);
  CHECK(used < sizeof notes - 1);
}

const char* take_notes(void) {
  static char taken[sizeof notes];
  strcpy(taken, notes);
  notes[0] = '\0';
  return taken;
}

static bool notes_lead_to(const char* expected) {
  size_t length = strlen(notes);
  return length == 0 || (strncmp(notes, expected, length) == 0 && expected[length] == ' ');
}

void run_towards_notes(const char* expected) {
  while (notes_lead_to(expected) && uv_run(loop, UV_RUN_ONCE) != 0) continue;
}
