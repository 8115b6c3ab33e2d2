// Shells that print a number, signal this process and exit with that number, one after another.

#include <unistd.h>

#include "soak.h"

static struct child {
  uv_process_t process;
  uv_pipe_t output;
  char number[4], printed[8];
  size_t printed_size;
  int handles_open;
} running[CHILDREN_AT_ONCE];

static uv_signal_t watcher;
static uint64_t spawned, signals_caught;

static void spawn(struct child* child);

// A real-time signal, because the kernel queues those and so none may be missing.
static int the_signal(void) { return SIGRTMIN + 2; }

static void close_watcher_when_done(void) {
  bool is_done = is_stopping && children.done == spawned && signals_caught == spawned;
  if (is_done) uv_close((uv_handle_t*)&watcher, NULL);
}

static void on_signal(uv_signal_t* signal, int signum) {
  CHECK(++signals_caught <= spawned);
  close_watcher_when_done();
}

static void on_closed(uv_handle_t* handle) {
  struct child* child = handle->data;
  if (--child->handles_open > 0) return;
  CHECK(strcmp(child->printed, child->number) == 0);
  children.done++;
  if (!is_stopping) spawn(child);
  close_watcher_when_done();
}

static void on_child_exit(uv_process_t* process, int64_t status, int signum) {
  struct child* child = process->data;
  CHECK(signum == 0 && status == atoi(child->number));
  uv_close((uv_handle_t*)process, on_closed);
}

static void lend_rest_of_line(uv_handle_t* output, size_t suggested, uv_buf_t* buffer) {
  struct child* child = output->data;
  size_t used = child->printed_size;
  *buffer = uv_buf_init(child->printed + used, sizeof child->printed - 1 - used);
}

static void on_output(uv_stream_t* output, ssize_t count, const uv_buf_t* buffer) {
  if (count == UV_EOF) return uv_close((uv_handle_t*)output, on_closed);
  CHECK_OK(count);
  ((struct child*)output->data)->printed_size += count;
}

static void spawn(struct child* child) {
  *child = (struct child){.process.data = child, .output.data = child, .handles_open = 2};
  char signum[12];
  snprintf(signum, sizeof signum, "%d", the_signal());
  snprintf(child->number, sizeof child->number, "%d", (int)(spawned++ % 100));
  char* script = "printf %s \"$1\"; kill -\"$2\" $PPID; exit \"$1\"";
  uv_stdio_container_t stdio[] = {
      {.flags = UV_IGNORE},
      {.flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t*)&child->output},
      {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
  };
  uv_process_options_t options = {
      .exit_cb = on_child_exit,
      .file = "sh",
      .args = (char*[]){"sh", "-c", script, "sh", child->number, signum, NULL},
      .stdio_count = 3,
      .stdio = stdio,
  };
  CHECK_OK(uv_pipe_init(loop, &child->output, false));
  CHECK_OK(uv_spawn(loop, &child->process, &options));
  CHECK_OK(uv_read_start((uv_stream_t*)&child->output, lend_rest_of_line, on_output));
}

static void start(void) {
  CHECK_OK(uv_signal_init(loop, &watcher));
  CHECK_OK(uv_signal_start(&watcher, on_signal, the_signal()));
  for (int i = 0; i < CHILDREN_AT_ONCE; i++) spawn(&running[i]);
}

// A child that ends is no longer replaced.
static void stop(void) {}

static void verify(void) { CHECK(children.done == spawned && signals_caught == spawned); }

struct load children = {"children", .start = start, .stop = stop, .verify = verify};
