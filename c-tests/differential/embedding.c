// A host that drives the loop from its own, through uv_backend_fd and uv_backend_timeout.
//
// Difference: libuv wakes a host for nothing more often. So the host turns the loop whether or not
// it was woken, and logs each callback that it would have slept through.

#include <sys/epoll.h>
#include <sys/syscall.h>

#include "scenario.h"

static int host, callbacks;
static bool would_sleep;

void embed_loop(void) {
  host = MUST(epoll_create1(EPOLL_CLOEXEC));
  MUST(epoll_ctl(host, EPOLL_CTL_ADD, uv_backend_fd(&loop), &(struct epoll_event){EPOLLIN, {0}}));
}

static bool is_backend_ready(void) {
  return MUST(syscall(SYS_epoll_pwait, host, &(struct epoll_event){0}, 1, 0, NULL, 0)) > 0;
}

void tell_host_of_callback(const struct actor* actor) {
  bool runs_on_every_turn = actor->kind == &prepare_kind || actor->kind == &check_kind;
  if (would_sleep && !runs_on_every_turn) say(NULL, "the host would have slept through that");
  would_sleep = false;
  callbacks++;
}

void take_turn_as_host(void) {
  uv_update_time(&loop);
  would_sleep = uv_backend_timeout(&loop) != 0 && !is_backend_ready();
  callbacks = 0;
  bool was_stopped = loop.stop_flag || !uv_loop_alive(&loop);
  run(UV_RUN_NOWAIT);
  would_sleep = false;
  if (callbacks > 0 || was_stopped) return;

  // After a turn in which nothing happened, epoll has no changes to hear of.
  int timeout = uv_backend_timeout(&loop);
  say(NULL, "the host sleeps for %d ms", timeout);
  if (!stir() && timeout > 0) advance_clock(timeout);
}
