// Spawns as uvloop does: with a pthread_atfork handler that must run in the child. It is a module
// so that the test program itself does not import pthread_atfork.

#include <pthread.h>
#include <stdlib.h>
#include <uv.h>

static void prepare_child(void) { setenv("SET_IN_CHILD", "9", 1); }

int spawn_with_handler(uv_loop_t* loop, uv_process_t* child, const uv_process_options_t* options) {
  pthread_atfork(NULL, NULL, prepare_child);
  return uv_spawn(loop, child, options);
}

int add_fork_handlers(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  return pthread_atfork(before, in_parent, in_child);
}
