// An allocator may wait for other threads that use the library: gevent's takes the GIL.

#include "harness/noting.h"

static _Thread_local bool is_watched;
static int waits;

static void do_nothing(uv_work_t* job) {}

// Hangs if the allocating thread holds any of the locks that these calls take.
static void use_shared_state(void* unused) {
  uv_loop_t own;
  uv_signal_t watcher;
  uv_work_t job;
  char title[8];
  CHECK_OK(uv_loop_init(&own));
  CHECK_OK(uv_signal_init(&own, &watcher));
  CHECK_OK(uv_signal_start(&watcher, note_signal, SIGUSR2));
  CHECK_OK(uv_queue_work(&own, &job, do_nothing, NULL));
  uv_cancel((uv_req_t*)&job);
  uv_get_process_title(title, sizeof title);
  close_loop(&own);
}

static void wait_for_another_thread(void) {
  if (!is_watched) return;
  uv_thread_t thread;
  CHECK_OK(uv_thread_create(&thread, use_shared_state, NULL));
  CHECK_OK(uv_thread_join(&thread));
  waits++;
}

static void* patient_malloc(size_t size) { return wait_for_another_thread(), malloc(size); }
static void* patient_realloc(void* old, size_t size) {
  return wait_for_another_thread(), realloc(old, size);
}
static void* patient_calloc(size_t count, size_t size) {
  return wait_for_another_thread(), calloc(count, size);
}
static void patient_free(void* block) { wait_for_another_thread(), free(block); }

ROLE(patient_allocator) {
  uv_signal_t watcher;
  uv_process_t child;
  uv_work_t job;
  char* command[] = {"true", NULL};
  CHECK_OK(uv_replace_allocator(patient_malloc, patient_realloc, patient_calloc, patient_free));
  is_watched = true;
  uv_setup_args(program_argc, program_argv);
  CHECK_OK(uv_set_process_title("title"));
  loop = uv_loop_new();
  CHECK_OK(uv_queue_work(loop, &job, do_nothing, NULL));
  start_signal(&watcher, NULL, SIGUSR1);
  raise(SIGUSR1);
  AWAIT_NOTES("signal:USR1");
  CHECK_OK(
      uv_spawn(loop, &child,
               &(uv_process_options_t){.exit_cb = note_exit, .file = "true", .args = command}));
  AWAIT_NOTES("exit:0");
  close_loop(loop);
  is_watched = false;
  free(loop);
  CHECK(waits > 0);
  return 0;
}

static void run_with_patient_allocator(void) {
  char** command = role_command("patient_allocator", NULL);
  CHECK_OK(execvp(command[0], command));
}

TEST(allocator_is_never_called_under_a_lock) { CHECK_OK(run_in_fork(run_with_patient_allocator)); }
