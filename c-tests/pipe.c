// Pipes and local sockets: names, connecting, opening and making pairs.

#include <poll.h>
#include <stddef.h>
#include <sys/un.h>

#include "harness/noting.h"

static uv_pipe_t server, client, accepted;
static uv_connect_t request;
static char name[256];
static size_t size;

enum { LONGEST_NAME = sizeof((struct sockaddr_un){0}).sun_path };

static void listen_at(const char* path, size_t length) {
  CHECK_OK(uv_pipe_init(loop, &server, 0));
  CHECK_OK(uv_pipe_bind2(&server, path, length, 0));
  CHECK_OK(uv_listen(STREAM(&server), 8, note_connection));
}

static int ask(int (*query)(const uv_pipe_t*, char*, size_t*), uv_pipe_t* pipe, size_t room) {
  memset(name, '#', sizeof name);
  size = room;
  return query(pipe, name, &size);
}

static const char* connect_result(const char* path) {
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  uv_pipe_connect(&request, &client, path, note_connect);
  CHECK_NOTES("");
  run_to_end();
  close_now(&client);
  return take_notes();
}

TEST(pipe_connects_accepts_and_names_both_ends) {
  listen_at("socket", 6);
  uv_pipe_pending_instances(&server, 4);  // Means something only on Windows
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  uv_pipe_connect(&request, &client, "socket", NULL);
  AWAIT_NOTES("connection:ok");
  CHECK_OK(uv_pipe_init(loop, &accepted, 0));
  CHECK_OK(uv_accept(STREAM(&server), STREAM(&accepted)));
  start_reading(&accepted);
  CHECK_OK(write_text(&client, "hello"));
  AWAIT_NOTES("write:ok read:hello");

  CHECK_OK(ask(uv_pipe_getpeername, &client, sizeof name));
  CHECK(size == 6 && strcmp(name, "socket") == 0);
  CHECK_OK(ask(uv_pipe_getsockname, &client, sizeof name));
  CHECK_EQ(size, 0);
  CHECK_EQ(ask(uv_pipe_getpeername, &server, sizeof name), UV_ENOTCONN);
}

TEST(pipe_name_query_says_how_much_room_it_needs) {
  CHECK_OK(uv_pipe_init(loop, &server, 0));
  CHECK_EQ(ask(uv_pipe_getsockname, &server, sizeof name), UV_EBADF);
  CHECK_OK(uv_pipe_bind(&server, "s\xff"));
  CHECK_EQ(ask(uv_pipe_getsockname, &server, 0), UV_EINVAL);
  CHECK_EQ(uv_pipe_getsockname(&server, NULL, &size), UV_EINVAL);
  CHECK_EQ(uv_pipe_getsockname(&server, name, NULL), UV_EINVAL);
  CHECK_EQ(ask(uv_pipe_getsockname, &server, 2), UV_ENOBUFS);
  CHECK_EQ(size, 3);
  CHECK_OK(ask(uv_pipe_getsockname, &server, 3));
  CHECK(size == 2 && strcmp(name, "s\xff") == 0);
}

TEST(pipe_close_removes_only_the_file_that_it_made) {
  listen_at("socket", 6);
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  CHECK_EQ(uv_pipe_bind(&client, "socket"), UV_EADDRINUSE);
  close_now(&client);
  CHECK_OK(access("socket", F_OK));
  uv_close(HANDLE(&server), NULL);
  CHECK(access("socket", F_OK) != 0);
}

TEST(pipe_bind_and_listen_check_their_arguments) {
  CHECK_OK(uv_pipe_init(loop, &server, 0));
  CHECK_EQ(uv_listen(STREAM(&server), 1, note_connection), UV_EINVAL);
  CHECK_EQ(uv_pipe_bind(&server, "missing/socket"), UV_EACCES);
  CHECK_EQ(uv_pipe_bind2(&server, NULL, 0, 0), UV_EINVAL);
  CHECK_EQ(uv_pipe_bind2(&server, "a\0b", 3, 0), UV_EINVAL);
  CHECK_EQ(uv_pipe_bind2(&server, "a", 1, 2), UV_EINVAL);
  CHECK_OK(uv_pipe_bind(&server, "a"));
  CHECK_EQ(uv_pipe_bind(&server, "b"), UV_EINVAL);
  uv_close(HANDLE(&server), NULL);
  CHECK_EQ(uv_pipe_bind(&server, "b"), UV_EINVAL);

  CHECK_OK(uv_pipe_init(loop, &client, 1));
  CHECK_OK(uv_pipe_bind(&client, "ipc"));
  CHECK_EQ(uv_listen(STREAM(&client), 1, note_connection), UV_EINVAL);
}

TEST(pipe_long_name_is_cut_unless_that_is_forbidden) {
  char path[LONGEST_NAME + 20];
  memset(path, 'n', sizeof path);
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  CHECK_EQ(uv_pipe_bind2(&client, path, LONGEST_NAME + 1, UV_PIPE_NO_TRUNCATE), UV_EINVAL);
  CHECK_EQ(uv_pipe_connect2(&request, &client, path, LONGEST_NAME + 1, UV_PIPE_NO_TRUNCATE, NULL),
           UV_EINVAL);
  listen_at(path, sizeof path);
  CHECK_OK(ask(uv_pipe_getsockname, &server, sizeof name));
  CHECK_EQ(size, LONGEST_NAME);
  CHECK_OK(uv_pipe_connect2(&request, &client, path, LONGEST_NAME, UV_PIPE_NO_TRUNCATE, NULL));
  AWAIT_NOTES("connection:ok");
  uv_close(HANDLE(&server), NULL);
  CHECK(access(name, F_OK) != 0);
}

TEST(pipe_abstract_name_has_exactly_the_given_bytes) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length =
      sprintf(address.sun_path, "_uv_%d_%llx", getpid(), (unsigned long long)uv_hrtime());
  address.sun_path[0] = address.sun_path[3] = '\0';
  address.sun_path[length] = 'Z';
  listen_at(address.sun_path, length);
  CHECK_OK(ask(uv_pipe_getsockname, &server, length));
  CHECK(size == length && memcmp(name, address.sun_path, length) == 0 && name[length] == '#');
  int plain = close_later(socket(AF_UNIX, SOCK_STREAM, 0));
  CHECK_OK(
      connect(plain, (struct sockaddr*)&address, offsetof(struct sockaddr_un, sun_path) + length));
  AWAIT_NOTES("connection:ok");
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  CHECK_OK(uv_pipe_connect2(&request, &client, address.sun_path, length, 0, note_connect));
  AWAIT_NOTES("connect:ok");
}

TEST(pipe_empty_name_asks_the_kernel_for_an_abstract_one) {
  listen_at("", 0);
  CHECK_OK(ask(uv_pipe_getsockname, &server, sizeof name));
  CHECK(size == 6 && name[0] == '\0');
}

TEST(pipe_connect_errors_come_once_and_from_the_loop) {
  write_file("file", "");
  CHECK_STR(connect_result("missing"), "connect:ENOENT");
  CHECK_STR(connect_result("file"), "connect:ECONNREFUSED");
  CHECK_STR(connect_result(""), "connect:EINVAL");
}

TEST(pipe_connect2_refuses_bad_arguments_at_once) {
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  CHECK_EQ(uv_pipe_connect2(&request, &client, NULL, 1, 0, note_connect), UV_EINVAL);
  CHECK_EQ(uv_pipe_connect2(&request, &client, "", 0, 0, note_connect), UV_EINVAL);
  CHECK_EQ(uv_pipe_connect2(&request, &client, "a\0b", 3, 0, note_connect), UV_EINVAL);
  CHECK_EQ(uv_pipe_connect2(&request, &client, "a", 1, 2, note_connect), UV_EINVAL);
  CHECK(!uv_loop_alive(loop));
}

TEST(pipe_close_cancels_a_connect_that_has_already_failed) {
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  uv_pipe_connect(&request, &client, "missing", note_connect);
  uv_close(HANDLE(&client), note_close);
  AWAIT_NOTES("connect:ECANCELED closed:pipe");
}

TEST_DIFFERENCE(pipe_connect_retried_after_a_failure_gives_a_usable_stream,
                "leaves it neither readable nor writable") {
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  uv_pipe_connect(&request, &client, "socket", note_connect);
  AWAIT_NOTES("connect:ENOENT");
  listen_at("socket", 6);
  uv_pipe_connect(&request, &client, "socket", NULL);
  AWAIT_NOTES("connection:ok");
  CHECK_OK(write_text(&client, "x"));
  AWAIT_NOTES("write:ok");
}

TEST_DIFFERENCE(pipe_second_connect_does_not_displace_the_first,
                "forgets the first, so the loop never ends") {
  static uv_connect_t second;
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  CHECK_OK(uv_pipe_connect2(&request, &client, "missing", 7, 0, note_connect));
  CHECK_EQ(uv_pipe_connect2(&second, &client, "missing", 7, 0, note_connect), UV_EALREADY);
  AWAIT_NOTES("connect:ENOENT");
}

static int mode_of(const char* path) {
  struct stat info;
  CHECK_OK(stat(path, &info));
  return info.st_mode & 0777;
}

TEST(pipe_chmod_opens_the_socket_to_everyone) {
  CHECK_OK(uv_pipe_init(loop, &server, 0));
  CHECK_EQ(uv_pipe_chmod(&server, UV_READABLE), UV_EBADF);
  CHECK_EQ(uv_pipe_chmod(NULL, UV_READABLE), UV_EBADF);
  umask(0777);
  CHECK_OK(uv_pipe_bind(&server, "socket"));
  CHECK_EQ(uv_pipe_chmod(&server, 0), UV_EINVAL);
  CHECK_EQ(uv_pipe_chmod(&server, UV_DISCONNECT), UV_EINVAL);
  CHECK_OK(uv_pipe_chmod(&server, UV_READABLE));
  CHECK_EQ(mode_of("socket"), 0444);
  CHECK_OK(uv_pipe_chmod(&server, UV_READABLE | UV_WRITABLE));
  CHECK_EQ(mode_of("socket"), 0666);
}

TEST(pipe_open_takes_its_directions_from_the_descriptor) {
  int fds[2];
  CHECK_OK(pipe(fds));
  CHECK_OK(uv_pipe_init(loop, &server, 0));
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  CHECK_EQ(uv_pipe_open(&server, -1), UV_EBADF);
  CHECK_OK(uv_pipe_open(&server, fds[0]));
  CHECK(uv_is_readable(STREAM(&server)) && !uv_is_writable(STREAM(&server)));
  CHECK_EQ(uv_pipe_open(&server, fds[1]), UV_EBUSY);
  start_reading(&server);
  CHECK_EQ(uv_pipe_open(&client, fds[0]), UV_EEXIST);
  CHECK_OK(uv_pipe_open(&client, fds[1]));
  CHECK(!uv_is_readable(STREAM(&client)) && uv_is_writable(STREAM(&client)));
  CHECK_OK(write_text(&client, "through"));
  AWAIT_NOTES("write:ok read:through");
}

TEST(pipe_close_leaves_a_standard_descriptor_open_and_unwatched) {
  int fds[2];
  CHECK_OK(pipe(fds));
  CHECK_EQ(dup2(close_later(fds[0]), STDIN_FILENO), STDIN_FILENO);
  CHECK_OK(uv_pipe_init(loop, &client, 0));
  CHECK_OK(uv_pipe_open(&client, STDIN_FILENO));
  start_reading(&client);
  run_turns(1);
  close_now(&client);
  put(close_later(fds[1]), "unread");
  check_loop_does_not_spin();
  CHECK_STR(get(STDIN_FILENO), "unread");
}

TEST(pipe_close_stops_watching_a_descriptor_that_has_a_duplicate) {
  int peer = close_later(open_pipe(&client, SOCK_STREAM, 0));
  close_later(dup(fd_of(&client)));
  start_reading(&client);
  run_turns(1);
  close_now(&client);
  put(peer, "unread");
  check_loop_does_not_spin();
  CHECK_OK(poll(&(struct pollfd){uv_backend_fd(loop), POLLIN, 0}, 1, 0));
}

static void check_pair(int fds[2], int nonblocking) {
  for (int end = 0; end < 2; end++) {
    CHECK_EQ(fcntl(close_later(fds[end]), F_GETFD), FD_CLOEXEC);
    CHECK_EQ((fcntl(fds[end], F_GETFL) & O_NONBLOCK) != 0, nonblocking >> end & 1);
  }
  put(fds[1], "joined");
  CHECK_STR(get(fds[0]), "joined");
}

TEST(pipe_and_socket_pairs_set_each_ends_flags) {
  for (int ends = 0; ends < 4; ends++) {
    int fds[2], first = ends & 1 ? UV_NONBLOCK_PIPE : 0, second = ends & 2 ? UV_NONBLOCK_PIPE : 0;
    CHECK_OK(uv_pipe(fds, first, second));
    check_pair(fds, ends);
    CHECK_OK(uv_socketpair(SOCK_SEQPACKET, 0, fds, first, second));
    CHECK_EQ(int_option(fds[0], SOL_SOCKET, SO_TYPE), SOCK_SEQPACKET);
    check_pair(fds, ends);
  }
}

TEST(guess_handle_knows_each_kind_of_descriptor) {
  int fds[2];
  CHECK_OK(pipe(fds));
  close(fds[1]);
  CHECK_EQ(uv_guess_handle(fds[1]), UV_UNKNOWN_HANDLE);
  CHECK_EQ(uv_guess_handle(-1), UV_UNKNOWN_HANDLE);
  const struct {
    int fd;
    uv_handle_type type;
  } kinds[] = {{fds[0], UV_NAMED_PIPE},
               {creat("file", 0600), UV_FILE},
               {open("/dev/null", O_RDONLY), UV_FILE},
               {open(".", O_RDONLY), UV_UNKNOWN_HANDLE},
               {posix_openpt(O_RDWR | O_NOCTTY), UV_TTY},
               {socket(AF_INET, SOCK_STREAM, 0), UV_TCP},
               {socket(AF_INET, SOCK_DGRAM, 0), UV_UDP},
               {socket(AF_UNIX, SOCK_STREAM, 0), UV_NAMED_PIPE},
               {socket(AF_UNIX, SOCK_DGRAM, 0), UV_UNKNOWN_HANDLE}};
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    CHECK_EQ(uv_guess_handle(close_later(kinds[i].fd)), kinds[i].type);
}

static bool exists(const char* path) { return access(path, F_OK) == 0; }

TEST_DIFFERENCE(pipe_close_and_chmod_find_their_file_after_a_chdir, "go by the name") {
  struct stat status;
  listen_at("socket", 6);
  CHECK_OK(mkdir("elsewhere", 0700));
  CHECK_OK(chdir("elsewhere"));
  close(creat("socket", 0600));
  CHECK_OK(uv_pipe_chmod(&server, UV_READABLE));
  CHECK(stat("socket", &status) == 0 && (status.st_mode & 0777) == 0600);
  CHECK(stat("../socket", &status) == 0 && (status.st_mode & 0777) == 0444);
  close_now(&server);
  CHECK(exists("socket") && !exists("../socket"));
}

TEST_DIFFERENCE(pipe_close_spares_a_successor, "deletes whatever has the name") {
  for (int is_renamed = 0; is_renamed < 2; is_renamed++) {
    listen_at("socket", 6);
    CHECK_OK(is_renamed ? rename("socket", "old") : unlink("socket"));
    CHECK_OK(uv_pipe_init(loop, &client, 0));
    CHECK_OK(uv_pipe_bind(&client, "socket"));
    close_now(&server);
    CHECK(exists("socket") && exists("old") == is_renamed);
    close_now(&client);
    CHECK(!exists("socket"));
  }
}

TEST(pipe_close_finds_its_file_in_a_renamed_working_directory) {
  CHECK_OK(mkdir("before", 0700));
  CHECK_OK(chdir("before"));
  listen_at("socket", 6);
  CHECK_OK(rename("../before", "../after"));
  close_now(&server);
  CHECK(!exists("socket"));
}
