// A scenario is a seeded sequence of calls on one loop, made from the top level and from callbacks.
// All that it sees goes to a log, and the logs on libuv and on uvrs must be the same.

#ifndef SCENARIO_H
#define SCENARIO_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

// Callbacks seldom use all of their parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PICK(...) ((int[]){__VA_ARGS__}[below(COUNT_OF(((int[]){__VA_ARGS__})))])

// For the scenario's own plumbing, which has no reason to fail.
#define MUST(call) must(#call, (call))

// A handle, and what the scenario knows about it. The handle's address is the actor's.
struct actor {
  union uv_any_handle uv;
  const struct kind* kind;  // NULL while the slot is free
  int id;
  int fd, peer;  // Its descriptor and the far end, or -1
  int owed;      // Callbacks still to come: for sends, signals, connections or requests
  int window;    // How many more bytes the kernel will take, or UNLIMITED
  bool is_reading, is_connecting, is_connected;
  bool is_hidden;  // From the log of uv_walk
};

enum { MOST_ACTORS = 10, UNLIMITED = -1 };

struct kind {
  const char* name;
  void (*init)(struct actor*);
  void (*act)(struct actor*);           // Makes a random call on the handle
  void (*disturb)(struct actor*);       // Optional: does what another process or thread might
  bool (*may_close)(struct actor*);     // Optional
  uint32_t (*interest)(struct actor*);  // The epoll events that it could be waiting for
};

extern const struct kind timer_kind, idle_kind, prepare_kind, check_kind, async_kind, signal_kind,
    poll_kind, socket_kind, pipe_kind, client_kind, server_kind, udp_kind, watcher_kind,
    process_kind, output_kind, terminal_kind;

extern uv_loop_t loop;
extern struct actor actors[MOST_ACTORS];

#define EACH_ACTOR(name) for (struct actor* name = actors; name < actors + MOST_ACTORS; name++)

// scenario.c

void play(unsigned seed);
void run(uv_run_mode mode);

unsigned below(unsigned limit);
bool one_in(unsigned chances);
long must(const char* what, long result);
const char* status_name(long status);

// Logs a line about an actor, or about the loop if that is NULL.
__attribute__((format(printf, 2, 3))) void say(const struct actor* actor, const char* format, ...);

// Logs a call with its result, which it returns.
#define CALL(actor, call) said(actor, #call, (call))
long said(const struct actor* actor, const char* call, long result);

struct actor* new_actor(const struct kind* kind);  // NULL if there is no room
void react(struct actor* actor);                   // Each callback ends with this
bool is_cast(const struct kind* kind);
bool is_owed_to(const struct kind* kind);
bool is_in_callback_of(const struct kind* kind);  // NULL for after-work callbacks
const struct actor* calling_actor(void);

bool stir(void);          // While the loop sleeps: may make something happen, and says if so
void rouse(void);         // Ends a sleep that would last for ever
bool expects_wake(void);  // Whether an async or after-work callback is due

// kernel.c

void advance_clock(unsigned millis);
bool may_raise_signal(void);
void resize_window(struct actor* actor);
uint32_t no_interest(struct actor* actor);  // For a handle whose descriptor is the loop's own

// peer.c

struct sockaddr_in bind_to_loopback(int fd);  // To a free port, which it returns
struct sockaddr_in address_of(int fd);
uv_buf_t some_text(void);
void lend_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer);
void peer_reads(struct actor* actor);
void peer_writes(struct actor* actor);
void peer_closes(struct actor* actor);
void disturb_peer(struct actor* actor);  // Reads, writes, shuts down or closes

// streams.c

void act_on_stream(struct actor* actor);
uint32_t stream_interest(struct actor* actor);

// files.c

struct file_request {
  uv_fs_t uv;
  char room[256];
};

void enter_folder(void);
int start_file_request(struct file_request* request, uv_fs_cb callback);  // A random one
void end_file_request(struct file_request* request);                      // Logs its results

// embedding.c

void embed_loop(void);
void take_turn_as_host(void);
void tell_host_of_callback(const struct actor* actor);

// jobs.c

void act_on_jobs(bool has_files);
bool finish_job(void);  // Returns whether one was running
bool has_finished_jobs(void);

#endif
