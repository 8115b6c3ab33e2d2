// Spawning `true` and waiting for its exit.
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static size_t running;

static void spawn(uv_process_t* process);

static void on_closed(uv_handle_t* process) {
  running--;
  if (meter_count(1)) spawn((uv_process_t*)process);
}

static void on_exited(uv_process_t* process, int64_t status, int signal) {
  CHECK(status == 0 && signal == 0);
  uv_close((uv_handle_t*)process, on_closed);
}

// The environment is empty, or the child would search LD_LIBRARY_PATH, which differs by library.
static void spawn(uv_process_t* process) {
  uv_process_options_t options = {
      .file = "/bin/true",
      .args = (char*[]){"true", NULL},
      .env = (char*[]){NULL},
      .exit_cb = on_exited,
  };
  OK(uv_spawn(uv_default_loop(), process, &options));
  running++;
}

WORKLOAD(spawn_small, count) {
  uv_process_t* processes = allocate(count, sizeof *processes);
  meter_start();
  for (size_t i = 0; i < count; i++) spawn(&processes[i]);
  run_loop();
  CHECK(running == 0);
}

WORKLOAD(spawn_large, mebibytes) {
  allocate(mebibytes, 1 << 20);
  spawn_small(1);
}

static void on_early_exit(uv_process_t* process, int64_t status, int signal) {
  fail("a child that should wait has exited");
}

// The others wait for the end of their input, which comes when this process exits.
WORKLOAD(spawn_among_many, count) {
  uv_file ends[2];
  OK(uv_pipe(ends, 0, 0));
  uv_process_options_t options = {
      .file = "/bin/cat",
      .args = (char*[]){"cat", NULL},
      .env = (char*[]){NULL},
      .exit_cb = on_early_exit,
      .stdio = &(uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = ends[0]},
      .stdio_count = 1,
  };
  uv_process_t* others = allocate(count, sizeof *others);
  for (size_t i = 0; i < count; i++) {
    OK(uv_spawn(uv_default_loop(), &others[i], &options));
    uv_unref((uv_handle_t*)&others[i]);
  }
  spawn_small(1);

  // Reaping them keeps their exits out of the next sample.
  OK(close(ends[1]));
  for (size_t i = 0; i < count; i++) OK(wait(NULL));
}
