// Terminals, on a pseudo-terminal of the test's own.

#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>

#include "harness/noting.h"

static uv_tty_t tty;
static int master, slave;

static void open_terminal(void) {
  CHECK_OK(openpty(&master, &slave, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 132}));
}

// The handle gets a descriptor of its own, so `slave` stays the test's.
static void open_slave_tty(void) {
  open_terminal();
  close_later(master);
  CHECK_OK(uv_tty_init(loop, &tty, close_later(slave), 0));
}

static struct termios settings(void) {
  struct termios current;
  CHECK_OK(tcgetattr(slave, &current));
  return current;
}

static bool is_cooked(void) { return settings().c_lflag & ICANON; }

TEST(tty_reads_lines_and_writes) {
  open_slave_tty();
  CHECK(tty.type == UV_TTY && uv_is_readable(STREAM(&tty)) && uv_is_writable(STREAM(&tty)));
  CHECK_OK(write_text(&tty, "prompt"));
  CHECK_STR(get(master), "prompt");
  start_reading(&tty);
  put(master, "line\n");
  AWAIT_NOTES("write:ok read:line\n");
  put(master, "\4");
  AWAIT_NOTES("read:EOF");
}

TEST(tty_leaves_other_users_of_the_terminal_blocking) {
  open_terminal();
  int shared = close_later(dup(close_later(slave)));
  close_later(master);
  CHECK_OK(uv_tty_init(loop, &tty, slave, 0));
  CHECK(fcntl(fd_of(&tty), F_GETFL) & O_NONBLOCK);
  CHECK(!(fcntl(shared, F_GETFL) & O_NONBLOCK));
}

TEST(tty_init_refuses_files_and_accepts_pipes) {
  int fds[2];
  CHECK_EQ(uv_tty_init(loop, &tty, close_later(creat("file", 0600)), 0), UV_EINVAL);
  CHECK_EQ(uv_tty_init(loop, &tty, -1, 0), UV_EINVAL);
  CHECK_OK(pipe(fds));
  close_later(fds[0]);
  CHECK_OK(uv_tty_init(loop, &tty, fds[1], 0));
  CHECK(!uv_is_readable(STREAM(&tty)) && uv_is_writable(STREAM(&tty)));
  CHECK_EQ(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW), UV_ENOTTY);
  CHECK_EQ(uv_tty_get_winsize(&tty, &(int){0}, &(int){0}), UV_ENOTTY);
  CHECK_EQ(uv_listen(STREAM(&tty), 1, note_connection), UV_EINVAL);
}

TEST(tty_window_size) {
  int width, height;
  open_slave_tty();
  CHECK_OK(uv_tty_get_winsize(&tty, &width, &height));
  CHECK(width == 132 && height == 24);
}

TEST(tty_modes) {
  open_slave_tty();
  struct termios original = settings();
  static const uv_tty_mode_t raw_modes[] = {UV_TTY_MODE_RAW, UV_TTY_MODE_IO, UV_TTY_MODE_RAW_VT};
  for (size_t i = 0; i < COUNT_OF(raw_modes); i++) {
    CHECK_OK(uv_tty_set_mode(&tty, raw_modes[i]));
    CHECK_EQ(settings().c_lflag & (ECHO | ICANON | IEXTEN | ISIG), 0);
    CHECK_EQ(settings().c_iflag & (ICRNL | IXON), 0);
    CHECK_EQ((settings().c_oflag & OPOST) != 0, raw_modes[i] != UV_TTY_MODE_IO);
  }
  start_reading(&tty);
  put(master, "k");
  AWAIT_NOTES("read:k");
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_NORMAL));
  CHECK(settings().c_lflag == original.c_lflag && settings().c_iflag == original.c_iflag);
}

TEST_DIFFERENCE(tty_refuses_an_unknown_mode, "aborts") {
  open_slave_tty();
  CHECK_EQ(uv_tty_set_mode(&tty, (uv_tty_mode_t)42), UV_EINVAL);
  CHECK(is_cooked());
}

TEST(tty_reset_mode_restores_the_terminal) {
  CHECK_OK(uv_tty_reset_mode());
  open_slave_tty();
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  CHECK(!is_cooked());
  CHECK_OK(uv_tty_reset_mode());
  CHECK(is_cooked());
}

TEST(tty_close_restores_the_terminal_and_forgets_it) {
  open_slave_tty();
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  close_now(&tty);
  CHECK(is_cooked());
  CHECK_OK(uv_tty_reset_mode());
}

TEST(tty_virtual_terminal_state_is_only_for_windows) {
  uv_tty_vtermstate_t state;
  uv_tty_set_vterm_state(UV_TTY_SUPPORTED);
  CHECK_EQ(uv_tty_get_vterm_state(&state), UV_ENOTSUP);
}

TEST(tty_on_a_master_keeps_its_descriptor) {
  open_terminal();
  CHECK_OK(uv_tty_init(loop, &tty, master, 0));
  CHECK_EQ(fd_of(&tty), master);
  CHECK_OK(write_text(&tty, "typed\n"));
  CHECK_STR(get(close_later(slave)), "typed\n");
}

static size_t received;

static void count_until_the_end(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  if (count > 0) received += count;
  if (count < 0) uv_close(HANDLE(from), NULL);
}

// A pseudo-terminal gives at most 4 KiB a read, so short reads come while more is waiting.
TEST(tty_master_opened_as_a_pipe_is_drained_after_a_hang_up) {
  static uv_pipe_t reader;
  static char output[10000];
  open_terminal();
  memset(output, 'x', sizeof output);
  CHECK_OK(fcntl(slave, F_SETFL, O_NONBLOCK));
  ssize_t sent = write(slave, output, sizeof output);
  CHECK(sent > 4096);
  close(slave);
  CHECK_OK(uv_pipe_init(loop, &reader, 0));
  CHECK_OK(uv_pipe_open(&reader, master));
  CHECK_OK(uv_read_start(STREAM(&reader), give_buffer, count_until_the_end));
  run_to_end();
  CHECK_EQ(received, sent);
}

TEST_DIFFERENCE(tty_master_can_be_read_again_after_a_hang_up, "gives UV_ENOTCONN") {
  static uv_pipe_t reader;
  open_terminal();
  CHECK_OK(uv_pipe_init(loop, &reader, 0));
  CHECK_OK(uv_pipe_open(&reader, master));
  start_reading(&reader);
  close(slave);
  AWAIT_NOTES("read:EIO");
  slave = close_later(open(ptsname(master), O_RDWR | O_NOCTTY));
  put(slave, "again");
  start_reading(&reader);
  AWAIT_NOTES("read:again");
  CHECK_OK(write_text(&reader, "reply\n"));
  CHECK_STR(get(slave), "reply\n");
}

TEST_DIFFERENCE(tty_mode_is_applied_again, "does nothing") {
  open_slave_tty();
  struct termios cooked = settings();
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  CHECK_OK(tcsetattr(slave, TCSANOW, &cooked));
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  CHECK(!is_cooked());
  CHECK_OK(uv_tty_reset_mode());
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  CHECK(!is_cooked());
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_NORMAL));
  CHECK(is_cooked());
}

static void repeat_the_mode_from_the_background(void) {
  CHECK_OK(setpgid(0, 0));
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
}

static void lead_a_session(void) {
  int status;
  CHECK(setsid() > 0);
  CHECK_OK(ioctl(slave, TIOCSCTTY, 0));
  pid_t job = fork();
  if (job == 0) repeat_the_mode_from_the_background(), _exit(0);
  CHECK_EQ(waitpid(job, &status, WUNTRACED), job);
  if (WIFSTOPPED(status)) kill(job, SIGKILL);
  CHECK_EQ(status, 0);
}

TEST(tty_repeating_a_mode_does_not_stop_a_background_job) {
  MISUSES("uses a handle in a forked child");
  open_slave_tty();
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  CHECK_EQ(run_in_fork(lead_a_session), 0);
}

static char flood[1 << 18];

static void write_the_flood(void* fd) {
  CHECK_EQ(write(*(int*)fd, flood, sizeof flood), sizeof flood);
}

TEST_DIFFERENCE(tty_mode_is_set_while_another_writer_is_stuck, "waits for the writer") {
  uv_thread_t writer;
  open_slave_tty();
  int other = close_later(open(ptsname(master), O_WRONLY | O_NOCTTY));
  memset(flood, 'f', sizeof flood);
  CHECK_OK(uv_thread_create(&writer, write_the_flood, &other));
  CHECK_EQ(poll(&(struct pollfd){master, POLLIN, 0}, 1, -1), 1);
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_IO));
  CHECK(!is_cooked());
  discard(master, sizeof flood);
  CHECK_OK(uv_thread_join(&writer));
}

static void reset_from_a_handler(int signum) { uv_tty_reset_mode(); }

TEST_DIFFERENCE(tty_every_changed_terminal_is_restored, "restores only the first") {
  static uv_tty_t ttys[9];
  int slaves[COUNT_OF(ttys)];
  for (size_t i = 0; i < COUNT_OF(ttys); i++) {
    open_terminal();
    close_later(master);
    CHECK_OK(uv_tty_init(loop, &ttys[i], slaves[i] = close_later(slave), 0));
    CHECK_OK(uv_tty_set_mode(&ttys[i], UV_TTY_MODE_RAW));
  }
  for (size_t i = 0; i < COUNT_OF(ttys); i += 2) close_now(&ttys[i]);
  for (size_t i = 0; i < COUNT_OF(ttys); i++)
    CHECK_EQ((slave = slaves[i], is_cooked()), i % 2 == 0);
  signal(SIGUSR1, reset_from_a_handler);
  raise(SIGUSR1);
  for (size_t i = 0; i < COUNT_OF(ttys); i++) CHECK((slave = slaves[i], is_cooked()));
}

TEST(tty_two_handles_on_one_terminal_restore_how_it_began) {
  static uv_tty_t second;
  open_slave_tty();
  CHECK_OK(uv_tty_init(loop, &second, slave, 0));
  CHECK_OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  CHECK_OK(uv_tty_set_mode(&second, UV_TTY_MODE_IO));
  CHECK_OK(uv_tty_reset_mode());
  CHECK(is_cooked());
  close_now(&tty);
  close_now(&second);
  CHECK(is_cooked());
}
