// Spawning `true` and waiting for its exit.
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
