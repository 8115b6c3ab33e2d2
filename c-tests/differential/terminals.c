// Terminals, whose far end is the master of a pty.
//
// The kernel carries bytes across a pty in its own time, but finishes doing so before it tells a
// poll or a read that there are none. So the peer types only into an empty queue, and then polls.

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "scenario.h"

static bool has_input(struct actor* actor) {
  return MUST(poll(&(struct pollfd){actor->fd, POLLIN, 0}, 1, 0)) > 0;
}

static void init_terminal(struct actor* actor) {
  actor->peer = MUST(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  MUST(unlockpt(actor->peer));
  int access = PICK(O_RDWR, O_RDWR, O_RDONLY, O_WRONLY);
  int given = MUST(open(ptsname(actor->peer), access | O_NOCTTY | O_CLOEXEC));
  say(actor, "uv_guess_handle = %d", uv_guess_handle(given));
  MUST(CALL(actor, uv_tty_init(&loop, &actor->uv.tty, given, 0)));
  MUST(uv_fileno(&actor->uv.handle, &actor->fd));
  say(actor, "reopened=%d", actor->fd != given);
  if (actor->fd != given) MUST(close(given));
}

static void act_on_terminal(struct actor* actor) {
  struct termios settings = {0};
  int width = 0, height = 0;
  if (!one_in(4)) return act_on_stream(actor);
  if (one_in(3)) {
    CALL(actor, uv_tty_get_winsize(&actor->uv.tty, &width, &height));
    return say(actor, "is %d by %d", width, height);
  }
  int mode = PICK(UV_TTY_MODE_NORMAL, UV_TTY_MODE_RAW, UV_TTY_MODE_IO, UV_TTY_MODE_RAW_VT);
  CALL(actor, uv_tty_set_mode(&actor->uv.tty, mode));
  if (actor->peer < 0) return;
  MUST(tcgetattr(actor->fd, &settings));
  say(actor, "mode %d is %x %x %x %x min=%d time=%d", mode, settings.c_iflag, settings.c_oflag,
      settings.c_cflag, settings.c_lflag, settings.c_cc[VMIN], settings.c_cc[VTIME]);
}

static void type_something(struct actor* actor) {
  char line[64];
  uv_buf_t text = some_text();
  int ending = PICK('\n', '\n', '\r', '.', CEOF);
  int length = snprintf(line, sizeof line, "%.*s%c", (int)text.len, text.base, ending);
  if (has_input(actor)) return;
  say(actor, "peer types %zd", write(actor->peer, line, length));
  say(actor, "has_input=%d", has_input(actor));
}

static void disturb_terminal(struct actor* actor) {
  if (actor->peer < 0) return;
  unsigned choice = below(16);
  if (choice == 0) {
    peer_closes(actor);
  } else if (choice == 1) {
    MUST(ioctl(actor->peer, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = below(200)}));
  } else if (choice < 5) {
    resize_window(actor);
  } else if (choice < 8) {
    peer_reads(actor);
  } else {
    type_something(actor);
  }
}

const struct kind terminal_kind = {"terminal", .init = init_terminal, .act = act_on_terminal,
                                   .disturb = disturb_terminal, .interest = stream_interest};
