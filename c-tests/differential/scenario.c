// Choosing what happens next, and the calls that suit any handle or the loop itself.

#include "scenario.h"

#include <stdarg.h>

enum { STEPS = 250 };

static const struct kind* const kinds[] = {
    &timer_kind,  &idle_kind, &prepare_kind, &check_kind,   &async_kind,
    &signal_kind, &poll_kind, &socket_kind,  &pipe_kind,    &client_kind,
    &server_kind, &udp_kind,  &watcher_kind, &process_kind, &terminal_kind,
};

uv_loop_t loop;
struct actor actors[MOST_ACTORS];

static unsigned seed;
static unsigned short random_state[3];
static int steps_left = STEPS;
static const struct actor* caller;
static uv_async_t alarm_bell;
static bool is_alarm_ringing;

// Each scenario keeps to a few kinds, which then meet far more often than if all took part.
static const struct kind* cast[4];
static bool has_jobs, has_files;

unsigned below(unsigned limit) { return nrand48(random_state) / 16 % limit; }

bool one_in(unsigned chances) { return below(chances) == 0; }

long must(const char* what, long result) {
  if (result >= 0) return result;
  fprintf(stderr, "%s returned %ld (errno: %s)\n", what, result, strerror(errno));
  fflush(stdout);
  _exit(1);
}

const char* status_name(long status) {
  static char number[24];
  if (status < 0) return uv_err_name(status);
  snprintf(number, sizeof number, "%ld", status);
  return number;
}

void say(const struct actor* actor, const char* format, ...) {
  printf("%u %s", seed, caller ? "    " : "");
  if (actor) printf("%s#%d ", actor->kind->name, actor->id);
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
}

long said(const struct actor* actor, const char* call, long result) {
  say(actor, "%.*s = %s", (int)strcspn(call, "("), call, status_name(result));
  return result;
}

const struct actor* calling_actor(void) { return caller; }

bool is_in_callback_of(const struct kind* kind) { return caller && caller->kind == kind; }

bool is_cast(const struct kind* kind) {
  for (unsigned i = 0; i < COUNT_OF(cast); i++)
    if (cast[i] == kind) return true;
  return false;
}

static bool is_open(const struct actor* actor) {
  return actor->kind && !uv_is_closing(&actor->uv.handle);
}

struct actor* new_actor(const struct kind* kind) {
  static int last_id;
  EACH_ACTOR(actor) {
    if (actor->kind) continue;
    *actor = (struct actor){.kind = kind, .id = ++last_id, .fd = -1, .peer = -1};
    actor->window = UNLIMITED;
    memset(&actor->uv, 0xA5, sizeof actor->uv);
    kind->init(actor);
    return actor;
  }
  return NULL;
}

static struct actor* any_open_actor(void) {
  unsigned start = below(MOST_ACTORS);
  for (unsigned i = 0; i < MOST_ACTORS; i++)
    if (is_open(&actors[(start + i) % MOST_ACTORS])) return &actors[(start + i) % MOST_ACTORS];
  return NULL;
}

static void on_close(uv_handle_t* handle) {
  struct actor* actor = (struct actor*)handle;
  say(actor, "close_cb");
  if (actor->peer >= 0) {
    peer_reads(actor);
    MUST(close(actor->peer));
  }
  react(actor);
  actor->kind = NULL;
  memset(&actor->uv, 0xA5, sizeof actor->uv);
}

static void close_actor(struct actor* actor) {
  if (actor->kind->may_close && !actor->kind->may_close(actor)) return;
  say(actor, "uv_close");
  uv_close(&actor->uv.handle, on_close);
  if (actor->kind == &poll_kind) MUST(close(actor->fd));
  actor->fd = -1;
}

// Difference: a timer that is due stays active until its own turn. libuv stops them all first.
static bool timers_may_be_due(void) { return is_in_callback_of(&timer_kind); }

static void describe(uv_handle_t* handle, void* unused) {
  if (handle == (uv_handle_t*)&alarm_bell || ((struct actor*)handle)->is_hidden) return;
  bool is_known = handle->type != UV_TIMER || !timers_may_be_due();
  say((struct actor*)handle, "active=%d ref=%d closing=%d", is_known ? uv_is_active(handle) : -1,
      uv_has_ref(handle), uv_is_closing(handle));
}

static bool uses_descriptors(void) {
  for (unsigned i = 0; i < COUNT_OF(cast); i++)
    if (cast[i]->interest) return true;
  return false;
}

static void describe_loop(void) {
  uv_metrics_t metrics;
  MUST(uv_metrics_info(&loop, &metrics));
  say(NULL, "now=%d iteration=%d requests=%u", (int)uv_now(&loop), (int)metrics.loop_count,
      loop.active_reqs.count);
  if (timers_may_be_due()) return;
  say(NULL, "alive=%d handles=%u", uv_loop_alive(&loop), loop.active_handles);
  // Difference: both say 0 while epoll has changes to hear of, but uvrs has fewer of those.
  if (!uses_descriptors() && metrics.loop_count > 0)
    say(NULL, "uv_backend_timeout = %d", uv_backend_timeout(&loop));
}

static void act_on_loop(void) {
  switch (below(8)) {
    case 0:
      say(NULL, "uv_stop");
      return uv_stop(&loop);
    case 1:
      return uv_walk(&loop, describe, NULL);
    case 2:
      say(NULL, "uv_update_time");
      return uv_update_time(&loop);
    case 3:
    case 4:
      return advance_clock(PICK(1, 2, 5, 70));
    default:
      return describe_loop();
  }
}

static void act_on(struct actor* actor) {
  uv_handle_t* handle = &actor->uv.handle;
  unsigned choice = below(24);
  if (choice == 0) {
    close_actor(actor);
  } else if (choice == 1) {
    (uv_has_ref(handle) ? uv_unref : uv_ref)(handle);
    describe(handle, NULL);
  } else if (choice < 9 && actor->kind->disturb) {
    actor->kind->disturb(actor);
  } else {
    actor->kind->act(actor);
  }
}

static void step(struct actor* favourite) {
  steps_left--;
  struct actor* actor = favourite && is_open(favourite) && one_in(2) ? favourite : any_open_actor();
  if (!actor || one_in(16)) {
    const struct kind* kind = cast[below(COUNT_OF(cast))];
    // Difference: async handles run oldest first. libuv puts one that is made in an async or
    // after-work callback ahead of the older ones that it has yet to visit.
    if (kind != &async_kind || !(is_in_callback_of(&async_kind) || is_in_callback_of(NULL)))
      new_actor(kind);
  } else if (one_in(8)) {
    act_on_loop();
  } else if (has_jobs && one_in(has_files ? 2 : 4)) {
    act_on_jobs(has_files);
  } else {
    act_on(actor);
  }
}

void react(struct actor* actor) {
  static const struct actor nobody;
  caller = actor ? actor : &nobody;
  tell_host_of_callback(caller);
  for (int count = PICK(0, 0, 1, 1, 2, 4); count > 0 && steps_left > 0; count--) step(actor);
  if (--steps_left <= 0 || one_in(30)) uv_stop(&loop);
  caller = NULL;
}

bool stir(void) {
  if (steps_left <= 0 || one_in(2)) return false;
  steps_left--;
  if (one_in(3) && finish_job()) return true;
  struct actor* actor = any_open_actor();
  if (actor && actor->kind->disturb) actor->kind->disturb(actor);
  return true;
}

static void on_alarm(uv_async_t* bell) {
  is_alarm_ringing = false;
  uv_stop(&loop);
}

void rouse(void) {
  is_alarm_ringing = true;
  MUST(uv_async_send(&alarm_bell));
}

bool is_owed_to(const struct kind* kind) {
  EACH_ACTOR(actor) {
    if (actor->kind == kind && is_open(actor) && actor->owed) return true;
  }
  return false;
}

bool expects_wake(void) {
  return is_owed_to(&async_kind) || is_alarm_ringing || has_finished_jobs();
}

void run(uv_run_mode mode) {
  say(NULL, "uv_run %s", (const char*[]){"DEFAULT", "ONCE", "NOWAIT"}[mode]);
  CALL(NULL, uv_run(&loop, mode));
  describe_loop();
}

static void wind_down(void) {
  while (finish_job()) continue;
  // Keeps the loop turning until every signal is delivered and its handle may be closed.
  uv_ref((uv_handle_t*)&alarm_bell);
  while (any_open_actor()) {
    EACH_ACTOR(actor) {
      if (is_open(actor)) close_actor(actor);
    }
    run(UV_RUN_NOWAIT);
  }
  CALL(NULL, uv_loop_close(&loop));
  uv_close((uv_handle_t*)&alarm_bell, NULL);
  while (uv_loop_alive(&loop)) run(UV_RUN_DEFAULT);
  MUST(CALL(NULL, uv_loop_close(&loop)));
}

void play(unsigned chosen_seed) {
  seed = chosen_seed;
  // Spreads neighbouring seeds over the generator's whole state.
  uint64_t mixed = (seed + 1) * UINT64_C(0x9E3779B97F4A7C15);
  mixed ^= mixed >> 29;
  memcpy(random_state, &mixed, sizeof random_state);

  for (unsigned i = 0; i < COUNT_OF(cast); i++)
    cast[i] = i > 0 && one_in(3) ? cast[0] : kinds[below(COUNT_OF(kinds))];
  has_files = one_in(is_cast(&watcher_kind) ? 2 : 8);
  has_jobs = has_files || one_in(5);
  bool is_embedded = one_in(5);
  if (has_files || is_cast(&watcher_kind)) enter_folder();
  MUST(uv_loop_init(&loop));
  // Difference: a process's first call may give less than the time to a postponed timer.
  uv_backend_timeout(&loop);
  if (is_embedded) embed_loop();
  MUST(uv_async_init(&loop, &alarm_bell, on_alarm));
  uv_unref((uv_handle_t*)&alarm_bell);
  for (int count = below(4); count >= 0; count--) new_actor(cast[count]);

  while (steps_left > 0) {
    for (int count = 1 + below(8); count > 0; count--) step(NULL);
    if (is_embedded) {
      for (int count = 1 + below(6); count > 0; count--) take_turn_as_host();
    } else {
      run(PICK(UV_RUN_DEFAULT, UV_RUN_ONCE, UV_RUN_NOWAIT));
    }
  }
  wind_down();
}
