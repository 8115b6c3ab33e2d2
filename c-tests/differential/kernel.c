// Stand-ins for the libc calls whose results would differ from run to run. The library binds to
// these because the program's own symbols come first.
//
// - Time moves only when the scenario or a sleeping loop moves it.
// - epoll reports in a fixed order, never blocks, and is interrupted by a signal.
// - A stream takes as many bytes as its window allows, however they are split into calls.
// - TCP holds nothing back for want of an acknowledgement.

#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "scenario.h"

static _Atomic uint64_t now_millis = 1000;
static bool is_sleeping;

void advance_clock(unsigned millis) {
  say(NULL, "%u ms pass", millis);
  now_millis += millis;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  *time = (struct timespec){now_millis / 1000, now_millis % 1000 * 1000000};
  return 0;
}

// Difference: a signal that interrupts a wait is reported at once. If the wait's time is up by
// then, libuv runs the timers first.
bool may_raise_signal(void) { return !is_sleeping || uv_now(&loop) == now_millis; }

static struct actor* owner_of(int fd) {
  EACH_ACTOR(actor) {
    if (actor->kind && fd >= 0 && actor->fd == fd) return actor;
  }
  return NULL;
}

uint32_t no_interest(struct actor* actor) { return 0; }

// Whether one of the library's own descriptors is for inotify or is a pipe, and not an eventfd.
static bool carries_data(int own_fd) { return ioctl(own_fd, FIONREAD, &(int){0}) == 0; }

// Both libraries keep the descriptor in an event's data. Their own come last.
static long turn_of(const struct epoll_event* event) {
  struct actor* owner = owner_of(event->data.fd);
  return owner ? owner - actors : MOST_ACTORS + !carries_data(event->data.fd);
}

static int by_turn(const void* a, const void* b) { return turn_of(a) - turn_of(b); }

static bool is_signal_owed(void) { return is_owed_to(&signal_kind) || is_owed_to(&process_kind); }

// libuv has a pipe for signals and an eventfd for the rest. uvrs has one eventfd for both.
static bool has_cause(int own_fd) {
  return carries_data(own_fd) || expects_wake() || is_signal_owed();
}

// Difference: libuv leaves stopped descriptors in epoll, and its eventfd signalled after a send has
// been served or its handle closed. It then wakes for nothing, or hears early of what comes next.
static uint32_t without_echoes(const struct epoll_event* event) {
  struct actor* owner = owner_of(event->data.fd);
  if (!owner) return has_cause(event->data.fd) ? event->events : 0;
  uint32_t interest = owner->kind->interest(owner);
  if (!interest) return 0;
  if (owner->window == 0 && !owner->is_connecting) interest &= ~EPOLLOUT;
  return event->events & (interest | EPOLLERR | EPOLLHUP);
}

static int glance(int epoll, struct epoll_event* events, int room) {
  int found = MUST(syscall(SYS_epoll_pwait, epoll, events, room, 0, NULL, 0)), kept = 0;
  for (int i = 0; i < found; i++) {
    events[i].events = without_echoes(&events[i]);
    if (events[i].events) events[kept++] = events[i];
  }
  qsort(events, kept, sizeof *events, by_turn);
  return kept;
}

int epoll_pwait(int epoll, struct epoll_event* events, int room, int timeout,
                const sigset_t* mask) {
  for (;;) {
    int count = glance(epoll, events, room);
    if (count > 0 || timeout == 0) return count;
    say(NULL, "sleeps for %d ms", timeout);
    is_sleeping = true;
    bool has_stirred = stir();
    is_sleeping = false;
    if (is_signal_owed()) return errno = EINTR, -1;
    if (has_stirred) continue;
    if (timeout > 0) break;
    rouse();
  }
  advance_clock(timeout);
  return 0;
}

static void hurry_tcp(int fd) {
  EACH_ACTOR(actor) {
    if (!actor->kind || actor->uv.handle.type != UV_TCP) continue;
    if (fd != actor->fd && fd != actor->peer) continue;
    int other_end = fd == actor->fd ? actor->peer : actor->fd, on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (other_end >= 0) setsockopt(other_end, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  }
}

void resize_window(struct actor* actor) {
  actor->window = PICK(0, 3, 10, 50, UNLIMITED);
  say(actor, "window %d", actor->window);
}

// Comes before every write. Returns whether there is a window to keep to.
static bool prepare(int fd) {
  hurry_tcp(fd);
  return owner_of(fd) && owner_of(fd)->window != UNLIMITED;
}

static ssize_t write_what_fits(int fd, const struct iovec* parts, size_t count) {
  struct actor* owner = owner_of(fd);
  struct iovec fitting[count];
  size_t room = owner->window, offered = 0;
  for (size_t i = 0; i < count; i++) {
    fitting[i] = parts[i];
    if (fitting[i].iov_len > room) fitting[i].iov_len = room;
    room -= fitting[i].iov_len;
    offered += parts[i].iov_len;
  }
  ssize_t sent = syscall(SYS_writev, fd, fitting, count);
  if (sent > 0) owner->window -= sent;
  if (sent != 0 || offered == 0) return sent;
  errno = EAGAIN;
  return -1;
}

ssize_t write(int fd, const void* bytes, size_t size) {
  if (prepare(fd)) return write_what_fits(fd, &(struct iovec){(void*)bytes, size}, 1);
  return syscall(SYS_write, fd, bytes, size);
}

ssize_t writev(int fd, const struct iovec* parts, int count) {
  if (prepare(fd)) return write_what_fits(fd, parts, count);
  return syscall(SYS_writev, fd, parts, count);
}

ssize_t send(int fd, const void* bytes, size_t size, int flags) {
  if (prepare(fd)) return write(fd, bytes, size);
  return syscall(SYS_sendto, fd, bytes, size, flags, NULL, 0);
}

ssize_t sendmsg(int fd, const struct msghdr* message, int flags) {
  if (prepare(fd)) return write_what_fits(fd, message->msg_iov, message->msg_iovlen);
  return syscall(SYS_sendmsg, fd, message, flags);
}
