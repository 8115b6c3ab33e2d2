// Child processes, in lockstep: each waits to be told to exit, and the scenario waits until it has.

#include <sys/wait.h>

#include "scenario.h"

static char script[] = "echo >&3; read status <&3; echo bye; exit $status";
static bool has_failed_to_spawn;

// The socket that each child has as descriptor 3. A child whose handle is closed lives on with it.
static int* line_to(struct actor* actor) {
  static int lines[MOST_ACTORS];
  return &lines[actor - actors];
}

static bool may_die(struct actor* actor) {
  // Difference: libuv looks for exits once for each SIGCHLD, that of a failed spawn too. So it may
  // find, an iteration sooner, one that came about during the batch.
  if (is_in_callback_of(&process_kind) || (has_failed_to_spawn && calling_actor())) return false;
  return may_raise_signal() && uv_is_active(&actor->uv.handle) && !actor->owed;
}

static void await_death(struct actor* actor) {
  while (waitid(P_PID, actor->uv.process.pid, &(siginfo_t){0}, WEXITED | WNOWAIT) != 0)
    MUST(errno == EINTR ? 0 : -1);
  MUST(close(*line_to(actor)));
  actor->owed = 1;
}

static void on_child_exit(uv_process_t* process, int64_t status, int signum) {
  struct actor* actor = (struct actor*)process;
  actor->owed = 0;
  say(actor, "exit_cb %d %d active=%d", (int)status, signum, uv_is_active(&actor->uv.handle));
  react(actor);
}

static void init_process(struct actor* actor) {
  int ends[2];
  MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  uv_stdio_container_t stdio[4] = {[3] = {UV_INHERIT_FD, .data.fd = ends[1]}};
  uv_process_options_t options = {.exit_cb = on_child_exit,
                                  .file = "/bin/sh",
                                  .args = (char*[]){"sh", "-c", script, NULL},
                                  .env = (char*[]){NULL},
                                  .stdio = stdio,
                                  .stdio_count = COUNT_OF(stdio)};
  if (one_in(10)) options.file = "/missing";
  if (one_in(10)) options.cwd = "/dev/null";
  if (one_in(4)) options.flags = UV_PROCESS_DETACHED;
  struct actor* output = one_in(2) ? new_actor(&output_kind) : NULL;
  if (output)
    stdio[1] = (uv_stdio_container_t){UV_CREATE_PIPE | UV_WRITABLE_PIPE, {&output->uv.stream}};

  int status = CALL(actor, uv_spawn(&loop, &actor->uv.process, &options));
  if (output) CALL(output, uv_fileno(&output->uv.handle, &output->fd));
  MUST(close(ends[1]));
  // By then the child holds none of the scenario's other descriptors.
  MUST(read(ends[0], (char[1]){0}, 1));
  *line_to(actor) = ends[0];
  if (status == 0) return;
  MUST(close(ends[0]));
  has_failed_to_spawn = true;
  // Difference: uv_walk does not show a handle that failed to spawn, which may just be freed.
  actor->is_hidden = true;
}

static void act_on_process(struct actor* actor) {
  // Difference: once the child is reaped, or if it never ran, libuv signals some other process.
  if (!may_die(actor)) return;
  int signum = PICK(0, 0, SIGWINCH, SIGTERM, SIGKILL, 1000);
  CALL(actor, uv_process_kill(&actor->uv.process, signum));
  if (signum == SIGTERM || signum == SIGKILL) await_death(actor);
}

static void tell_to_exit(struct actor* actor) {
  if (!may_die(actor)) return;
  say(actor, "exits");
  MUST(write(*line_to(actor), one_in(2) ? "0\n" : "7\n", 2));
  await_death(actor);
}

// Difference: libuv hangs if an exit callback closes another child that has exited, and wakes for
// nothing if anything else does.
static bool may_close_process(struct actor* actor) { return !actor->owed; }

const struct kind process_kind = {"process",
                                  .init = init_process,
                                  .act = act_on_process,
                                  .disturb = tell_to_exit,
                                  .may_close = may_close_process,
                                  .interest = no_interest};
