// What a scenario is written with.
//
// A scenario uses the API from top to bottom and checks the results. It is run once for each call
// that the library makes in it, with that call failing. It ends early only through a reported
// error, and any error must follow a fault. Then everything must close, with nothing leaked.
// Handles and requests must be `static`.
//
// ../sandbox/ plays the same scenarios on libuv too, so with no fault they must pass there, in the
// same steps.

#ifndef SWEEP_SCENARIO_H
#define SWEEP_SCENARIO_H

#include "../harness/test.h"

#define SCENARIO(name)                                                                          \
  static void play_##name(void);                                                                \
  static struct scenario scenario_##name = {#name, play_##name, NULL};                          \
  __attribute__((constructor)) static void add_##name(void) { add_scenario(&scenario_##name); } \
  TEST(name) { sweep(&scenario_##name); }                                                       \
  static void play_##name(void)

struct scenario {
  const char* name;
  void (*play)(void);
  struct scenario* next;
};

void add_scenario(struct scenario* scenario);
void sweep(const struct scenario* scenario);

// Each call and each wait below is a step, which lasts until the next begins.
void begin_step(const char* what);

// Calls. Each of these yields the call's result, which is not negative.

// A failed call leaves nothing behind, so without the fault it must then succeed.
#define INSIST(call) (IS_REFUSED(#call, call) ? retried(#call, (call)) : last_result)

// The same after a single fault. After a lasting one, the scenario is abandoned.
#define TRY(call) \
  (IS_REFUSED(#call, call) ? (abandon_if_lasting(), retried(#call, (call))) : last_result)

// For a call that uses something up even if it fails.
#define TRY_ONCE(call) (IS_REFUSED(#call, call) ? abandon() : (void)0)

#define IS_REFUSED(text, call) (begin_step(text), was_refused(text, (call)))

extern int64_t last_result;
bool was_refused(const char* call, int64_t result);
int64_t retried(const char* call, int64_t result);
void abandon_if_lasting(void);
_Noreturn void abandon(void);

// Requests and callbacks

#define SUBMIT(request, call) (TRY(call), expect_answer(request))

void expect_answer(void* request);
void count_answer(void* request);  // Fails unless exactly this one was due
int unanswered(void);

// For the status that a callback gets. After an error, AWAIT abandons the scenario.
bool is_good(int64_t status);
bool has_failed(void);

// Runs the loop. After an error, every request must still be answered before its handle closes.
#define AWAIT(condition)                                        \
  do {                                                          \
    begin_step("waiting for " #condition);                      \
    while (has_failed() || !(condition)) take_turn(#condition); \
  } while (0)

void take_turn(const char* awaited);

// Closes the loop's handles, checks that nothing is left, and exits.
_Noreturn void wind_up(void);

// Streams, which all carry the same pattern of bytes

struct flow {
  union {
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
    uv_tty_t tty;
  };
  size_t sent, received;
  bool has_ended;
};

void receive_bytes(struct flow* flow);
void send_bytes(struct flow* flow, size_t count, int pieces, void* passenger);
void try_sending(struct flow* flow, size_t count);
void send_end(struct flow* flow);
void await_end(struct flow* reader, const struct flow* writer);

#endif
