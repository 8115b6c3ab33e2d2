// Timers, and idle, prepare, check, async, signal and poll handles.

#include <sys/epoll.h>

#include "scenario.h"

// Timers

static void on_timer(uv_timer_t* timer) {
  say((struct actor*)timer, "timer_cb at %d", (int)uv_now(&loop));
  react((struct actor*)timer);
}

static void init_timer(struct actor* actor) { CALL(actor, uv_timer_init(&loop, &actor->uv.timer)); }

static void act_on_timer(struct actor* actor) {
  uv_timer_t* timer = &actor->uv.timer;
  int delay = PICK(0, 0, 1, 2, 5, 5, 64, 70, 5000), repeat = PICK(0, 0, 0, 1, 5, 70);
  switch (below(8)) {
    case 0:
      CALL(actor, uv_timer_stop(timer));
      break;
    case 1:
      CALL(actor, uv_timer_again(timer));
      break;
    case 2:
      uv_timer_set_repeat(timer, repeat);
      break;
    default:
      CALL(actor, uv_timer_start(timer, one_in(20) ? NULL : on_timer, delay, repeat));
  }
  say(actor, "due_in=%d repeat=%d", (int)uv_timer_get_due_in(timer),
      (int)uv_timer_get_repeat(timer));
}

const struct kind timer_kind = {"timer", .init = init_timer, .act = act_on_timer};

// Idle, prepare and check

#define PHASE_KIND(phase)                                          \
  static void on_##phase(uv_##phase##_t* handle) {                 \
    say((struct actor*)handle, #phase "_cb");                      \
    react((struct actor*)handle);                                  \
  }                                                                \
  static void init_##phase(struct actor* actor) {                  \
    CALL(actor, uv_##phase##_init(&loop, &actor->uv.phase));       \
  }                                                                \
  static void act_on_##phase(struct actor* actor) {                \
    uv_##phase##_cb callback = one_in(20) ? NULL : on_##phase;     \
    if (one_in(2)) {                                               \
      CALL(actor, uv_##phase##_start(&actor->uv.phase, callback)); \
    } else {                                                       \
      CALL(actor, uv_##phase##_stop(&actor->uv.phase));            \
    }                                                              \
  }                                                                \
  const struct kind phase##_kind = {#phase, .init = init_##phase, .act = act_on_##phase}

PHASE_KIND(idle);
PHASE_KIND(prepare);
PHASE_KIND(check);

// Async

static void on_async(uv_async_t* async) {
  struct actor* actor = (struct actor*)async;
  actor->owed = 0;
  say(actor, "async_cb");
  react(actor);
}

static void init_async(struct actor* actor) {
  CALL(actor, uv_async_init(&loop, &actor->uv.async, on_async));
}

static void send_async(struct actor* actor) {
  // Difference: a send from an async callback is served in the next iteration. libuv serves it in
  // this one if the handle is younger than the caller.
  if (is_in_callback_of(&async_kind) && actor->id > calling_actor()->id && !actor->owed) return;
  actor->owed = 1;
  CALL(actor, uv_async_send(&actor->uv.async));
}

const struct kind async_kind = {"async", .init = init_async, .act = send_async,
                                .disturb = send_async};

// Signals

static bool watches(const struct actor* actor, int signum) {
  return actor->kind == &signal_kind && actor->uv.signal.signum == signum;
}

// Difference: libuv keeps a handle one-shot for ever, so here each is always started the same way.
static bool is_one_shot(const struct actor* actor) { return actor->id % 3 == 0; }

static bool is_spent(const struct actor* actor) {
  return is_one_shot(actor) && (actor->owed || actor == calling_actor());
}

static void on_signal(uv_signal_t* signal, int signum) {
  struct actor* actor = (struct actor*)signal;
  actor->owed--;
  say(actor, "signal_cb %d", signum);
  react(actor);
}

static void init_signal(struct actor* actor) {
  CALL(actor, uv_signal_init(&loop, &actor->uv.signal));
}

// Difference: stopping drops the signals that were caught and not yet reported. libuv reports them
// if the handle is started again, and puts off the close callback until it has read them.
static bool may_stop_signal(struct actor* actor) { return !actor->owed; }

static void act_on_signal(struct actor* actor) {
  uv_signal_t* signal = &actor->uv.signal;
  int signum = PICK(SIGUSR1, SIGUSR2);
  if (!may_stop_signal(actor)) return;
  if (one_in(5)) return (void)CALL(actor, uv_signal_stop(signal));
  // Difference: handles on one signal run in the order of starting; in libuv, of their addresses.
  EACH_ACTOR(other) {
    if (other > actor && watches(other, signum)) return;
  }
  if (!is_one_shot(actor)) return (void)CALL(actor, uv_signal_start(signal, on_signal, signum));
  // Difference: libuv stops a one-shot handle even if its callback has started it anew, and leaves
  // the signal uncaught for one that starts while another is spent but has yet to stop.
  EACH_ACTOR(other) {
    if ((other == actor || watches(other, signum)) && is_spent(other)) return;
  }
  CALL(actor, uv_signal_start_oneshot(signal, on_signal, signum));
}

static void raise_signal(struct actor* actor) {
  int signum = actor->uv.signal.signum;
  if (signum == 0 || !may_raise_signal()) return;
  // Difference: handles take turns, so repeats of a signal may be overtaken by a later signal.
  EACH_ACTOR(other) {
    if (watches(other, signum) && (other->owed || is_spent(other))) return;
  }
  EACH_ACTOR(other) { other->owed += watches(other, signum); }
  say(actor, "raise %d", signum);
  MUST(raise(signum));
}

const struct kind signal_kind = {"signal", .init = init_signal, .act = act_on_signal,
                                 .disturb = raise_signal, .may_close = may_stop_signal};

// Poll

static void on_poll(uv_poll_t* poll, int status, int events) {
  struct actor* actor = (struct actor*)poll;
  say(actor, "poll_cb %s %d", status_name(status), events);
  if (one_in(2)) say(actor, "reads %zd", read(actor->fd, (char[256]){0}, 256));
  react(actor);
}

static void init_poll(struct actor* actor) {
  int ends[2];
  MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends));
  actor->fd = ends[0];
  actor->peer = ends[1];
  // With something unread, the peer's closing is an error.
  if (one_in(2)) MUST(write(actor->fd, "?", 1));
  CALL(actor, uv_poll_init(&loop, &actor->uv.poll, actor->fd));
}

static void act_on_poll(struct actor* actor) {
  if (one_in(4)) return (void)CALL(actor, uv_poll_stop(&actor->uv.poll));
  int events = one_in(2) ? UV_READABLE : below(16);
  say(actor, "wants %d", events);
  CALL(actor, uv_poll_start(&actor->uv.poll, events, on_poll));
}

static uint32_t poll_interest(struct actor* actor) {
  return uv_is_active(&actor->uv.handle) ? EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLPRI : 0;
}

const struct kind poll_kind = {"poll", .init = init_poll, .act = act_on_poll,
                               .disturb = disturb_peer, .interest = poll_interest};
