// The soak test: three loads on one loop, each of which checks its own results.

#ifndef SOAK_H
#define SOAK_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

// Callbacks seldom use all of their parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition, "is false"))
#define CHECK_OK(call) check_status(__FILE__, __LINE__, #call, (call))

_Noreturn void fail(const char* file, int line, const char* what, const char* how);
void check_status(const char* file, int line, const char* what, long status);

struct load {
  const char* unit;
  void (*start)(void);
  void (*stop)(void);    // Lets what has begun finish, and closes its handles
  void (*verify)(void);  // Once the loop has ended
  uint64_t done;
};

extern struct load traffic, timers, children;
extern uv_loop_t* loop;
extern bool is_stopping;

enum { CONNECTIONS = 9000, MOST_RECONNECTING = 64, CHILDREN_AT_ONCE = 16 };

#endif
