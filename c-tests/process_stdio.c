// The descriptors that a child gets.

#include "harness/noting.h"

static uv_process_t child;
static uv_pipe_t input, output;

#define FD(number)                    \
  {                                   \
    UV_INHERIT_FD, { .fd = (number) } \
  }
#define IGNORED         \
  {                     \
    UV_IGNORE, { NULL } \
  }
#define PIPE(handle, flags)                        \
  {                                                \
    UV_CREATE_PIPE | (flags), { new_pipe(handle) } \
  }
#define STDIO(...) \
  (uv_stdio_container_t[]){__VA_ARGS__}, COUNT_OF(((uv_stdio_container_t[]){__VA_ARGS__}))

static uv_stream_t* new_pipe(uv_pipe_t* handle) {
  CHECK_OK(uv_pipe_init(loop, handle, 0));
  return STREAM(handle);
}

static int spawn(char** args, uv_stdio_container_t* stdio, int count) {
  return uv_spawn(loop, &child,
                  &(uv_process_options_t){.exit_cb = note_exit,
                                          .file = args[0],
                                          .args = args,
                                          .stdio = stdio,
                                          .stdio_count = count});
}

static int shell(char* command, uv_stdio_container_t* stdio, int count) {
  return spawn((char*[]){"sh", "-c", command, NULL}, stdio, count);
}

static int create(const char* path) {
  return close_later(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

TEST(stdio_pipes_carry_input_and_output) {
  CHECK_OK(shell("read word; printf $word$word",
                 STDIO(PIPE(&input, UV_READABLE_PIPE), PIPE(&output, UV_WRITABLE_PIPE))));
  CHECK(uv_is_writable(STREAM(&input)) && !uv_is_readable(STREAM(&input)));
  CHECK(uv_is_readable(STREAM(&output)) && !uv_is_writable(STREAM(&output)));
  CHECK(fcntl(fd_of(&input), F_GETFL) & O_NONBLOCK);
  CHECK_EQ(fcntl(fd_of(&input), F_GETFD), FD_CLOEXEC);
  CHECK_OK(write_text(&input, "ab"));
  CHECK_OK(shut_down(&input));
  AWAIT_NOTES("write:ok shutdown:ok exit:0");
  start_reading(&output);
  AWAIT_NOTES("read:abab read:EOF");
}

TEST(stdio_output_comes_before_the_exit_of_the_same_batch) {
  CHECK_OK(shell("printf last", STDIO(IGNORED, PIPE(&output, UV_WRITABLE_PIPE))));
  start_reading(&output);
  while (waitid(P_PID, child.pid, &(siginfo_t){0}, WEXITED | WNOWAIT) != 0) CHECK_EQ(errno, EINTR);
  run_to_end();
  const char* notes = take_notes();
  CHECK(strstr(notes, "read:last ") == notes && strstr(notes, "exit:0") != NULL);
}

// Writes a letter for each of the first descriptors to the file "kinds".
ROLE(describe_descriptors) {
  char kinds[8] = "";
  for (int fd = 0; fd < atoi(args[0]); fd++) {
    struct stat info;
    if (fstat(fd, &info) != 0)
      kinds[fd] = '-';
    else if (S_ISCHR(info.st_mode))
      kinds[fd] = '0';
    else
      kinds[fd] = fcntl(fd, F_GETFL) & O_NONBLOCK ? 'n' : 'b';
  }
  write_file("kinds", kinds);
  return 0;
}

static const char* kinds_seen(char* how_many, uv_stdio_container_t* stdio, int count) {
  CHECK_OK(spawn(role_command("describe_descriptors", how_many, NULL), stdio, count));
  AWAIT_NOTES("exit:0");
  close_now(&child);
  return read_file("kinds");
}

TEST(stdio_ignored_is_dev_null_for_the_standard_three_and_closed_beyond) {
  uv_disable_stdio_inheritance();
  CHECK_STR(kinds_seen("4", NULL, 0), "000-");
  CHECK_STR(kinds_seen("5", STDIO(IGNORED, FD(1), IGNORED, IGNORED, FD(1))), "0b0-b");
}

TEST(stdio_pipes_block_in_the_child) {
  static uv_pipe_t plain, nonblocking;
  CHECK_STR(kinds_seen("5", STDIO(PIPE(&input, UV_READABLE_PIPE), IGNORED, IGNORED,
                                  PIPE(&plain, UV_WRITABLE_PIPE),
                                  PIPE(&nonblocking, UV_WRITABLE_PIPE | UV_NONBLOCK_PIPE))),
            "b00bb");
}

TEST(stdio_inherits_descriptors_in_any_arrangement) {
  int a = create("a"), b = create("b"), saved = close_later(dup(STDOUT_FILENO));
  CHECK(dup2(a, STDIN_FILENO) == 0 && dup2(b, STDOUT_FILENO) == 1);
  int status = shell("printf 0 >&0; printf 1 >&1; printf 2 >&2; printf 3 >&3",
                     STDIO(FD(1), FD(0), FD(1), FD(a)));
  CHECK_EQ(dup2(saved, STDOUT_FILENO), 1);
  CHECK_OK(status);
  AWAIT_NOTES("exit:0");
  CHECK_STR(read_file("a"), "13");
  CHECK_STR(read_file("b"), "02");
}

ROLE(write_to_descriptor) { return write(atoi(args[0]), "reached", 7) != 7; }

static const char* write_in_child(int fd, uv_stdio_container_t* stdio, int count) {
  char number[16];
  sprintf(number, "%d", fd);
  CHECK_OK(spawn(role_command("write_to_descriptor", number, NULL), stdio, count));
  run_to_end();
  close_now(&child);
  return take_notes();
}

TEST(stdio_descriptor_that_keeps_its_number_loses_close_on_exec_only_in_the_child) {
  static uv_stdio_container_t stdio[101];
  int fd = close_later(dup3(create("file"), 100, O_CLOEXEC));
  stdio[fd] = (uv_stdio_container_t)FD(fd);
  CHECK_STR(write_in_child(fd, stdio, fd + 1), "exit:0");
  CHECK_STR(read_file("file"), "reached");
  CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
}

TEST(stdio_other_descriptors_are_inherited_until_that_is_disabled) {
  int fd = close_later(dup(create("file")));
  CHECK_STR(write_in_child(fd, NULL, 0), "exit:0");
  uv_disable_stdio_inheritance();
  CHECK_EQ(fcntl(STDIN_FILENO, F_GETFD), FD_CLOEXEC);
  CHECK_STR(write_in_child(fd, NULL, 0), "exit:1");
}

TEST(stdio_inherits_a_stream) {
  static uv_tcp_t tcp;
  int peer = close_later(open_tcp(&tcp));
  CHECK_STR(write_in_child(1, STDIO(IGNORED, {UV_INHERIT_STREAM, {STREAM(&tcp)}})), "exit:0");
  CHECK_STR(get(peer), "reached");
  CHECK(is_open(fd_of(&tcp)));
}

TEST(stdio_works_when_the_parent_has_no_standard_input) {
  new_pipe(&input);
  close(STDIN_FILENO);
  CHECK_OK(shell("cat && printf done", STDIO(IGNORED, PIPE(&output, UV_WRITABLE_PIPE))));
  AWAIT_NOTES("exit:0");
  start_reading(&output);
  AWAIT_NOTES("read:done read:EOF");
}

TEST(stdio_pipes_are_open_even_when_exec_fails) {
  CHECK_EQ(spawn((char*[]){"./missing", NULL}, STDIO(IGNORED, PIPE(&output, UV_WRITABLE_PIPE))),
           UV_ENOENT);
  uv_close(HANDLE(&child), NULL);
  start_reading(&output);
  AWAIT_NOTES("read:EOF");
}

TEST_DIFFERENCE(stdio_exec_error_survives_a_table_that_covers_every_descriptor,
                "reports success and writes the error number into the file") {
  static uv_stdio_container_t stdio[64];
  int file = create("file");
  for (size_t i = 0; i < COUNT_OF(stdio); i++) stdio[i] = (uv_stdio_container_t)FD(file);
  CHECK_EQ(spawn((char*[]){"./missing", NULL}, stdio, COUNT_OF(stdio)), UV_ENOENT);
  uv_close(HANDLE(&child), NULL);
  CHECK_STR(read_file("file"), "");
}

TEST(stdio_that_makes_no_sense_is_refused_and_leaks_nothing) {
  static uv_tcp_t tcp;
  CHECK_OK(uv_tcp_init(loop, &tcp));
  CHECK_EQ(shell("", STDIO(PIPE(&input, UV_READABLE_PIPE), {UV_CREATE_PIPE, {STREAM(&tcp)}})),
           UV_EINVAL);
  close_now(&child);
  CHECK_EQ(shell("", STDIO({UV_INHERIT_STREAM, {STREAM(&tcp)}})), UV_EINVAL);
  close_now(&child);
  CHECK_EQ(shell("", STDIO(FD(999))), UV_EBADF);
  close_now(&child);
}

TEST_DIFFERENCE(stdio_pipe_that_is_already_open_starts_no_child,
                "returns the error with the child running") {
  close_later(open_pipe(&output, SOCK_STREAM, 0));
  CHECK_EQ(shell("", STDIO(IGNORED, {UV_CREATE_PIPE | UV_WRITABLE_PIPE, {STREAM(&output)}})),
           UV_EBUSY);
  CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  close_now(&child);
}

TEST_DIFFERENCE(stdio_that_is_closed_is_inherited_as_the_null_device, "passes on its own pipe") {
  CHECK_OK(close(STDIN_FILENO) | close(STDOUT_FILENO));
  CHECK_OK(shell("cat && echo text", STDIO(FD(STDIN_FILENO), FD(STDOUT_FILENO))));
  AWAIT_NOTES("exit:0");
}

TEST_DIFFERENCE(stdio_refuses_a_closed_number_that_it_might_reuse, "passes on its own pipe") {
  int lowest_free = dup(STDIN_FILENO);
  CHECK_OK(close(lowest_free));
  for (int fd = lowest_free; fd < lowest_free + 4; fd++)
    CHECK_EQ(shell("true", STDIO(IGNORED, FD(fd))), UV_EBADF);
}
