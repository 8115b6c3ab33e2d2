// A correct program that hands plain memory to other threads and back, for ThreadSanitizer.
// With an argument it has a real race, which must still be reported.

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { ROUNDS = 200 };

static uv_loop_t* loop;
static uv_work_t work;
static uv_fs_t request;
static uv_async_t async;
static int steps, message;
static char path[] = ".";

// Relaxed, so that it fixes the order of the racing accesses without synchronising them.
static atomic_bool is_held;

static void step(uv_work_t* work) {
  while (atomic_load_explicit(&is_held, memory_order_relaxed)) uv_sleep(1);
  steps++;
}

static void after_step(uv_work_t* work, int status);

static void after_scan(uv_fs_t* request) {
  uv_dirent_t entry;
  while (uv_fs_scandir_next(request, &entry) == 0) steps += entry.name[0] == '\0';
  uv_fs_req_cleanup(request);
  if (++steps < ROUNDS && uv_queue_work(loop, &work, step, after_step) != 0) abort();
}

static void after_step(uv_work_t* work, int status) {
  steps++;
  if (uv_fs_scandir(loop, &request, path, 0, after_scan) != 0) abort();
}

static void send_message(void* unused) {
  message = 42;
  uv_async_send(&async);
}

static void on_message(uv_async_t* async) {
  if (message != 42) abort();
  uv_unref((uv_handle_t*)async);
}

static void doze(uv_work_t* work) { uv_sleep(5); }

// The worker has to wake this loop, which is closed straight afterwards.
static int close_after_waking(void) {
  uv_loop_t brief;
  return uv_loop_init(&brief) || uv_queue_work(&brief, &work, doze, NULL) ||
         uv_run(&brief, UV_RUN_DEFAULT) || uv_loop_close(&brief);
}

int main(int argc, char** argv) {
  uv_thread_t sender;
  is_held = argc > 1;
  loop = uv_default_loop();
  if (uv_async_init(loop, &async, on_message) != 0) abort();
  if (uv_thread_create(&sender, send_message, NULL) != 0) abort();
  if (uv_queue_work(loop, &work, step, after_step) != 0) abort();
  if (argc > 1) steps++;
  atomic_store_explicit(&is_held, false, memory_order_relaxed);
  uv_run(loop, UV_RUN_DEFAULT);
  return uv_thread_join(&sender) != 0 || steps < ROUNDS || close_after_waking() != 0;
}
