// UVRS_FAULT_KINDS=errors. Each test goes on until it has met its error, which must look real.

#include "faults.h"

enum { ROUNDS = 2000 };

#define UNTIL(condition) for (int round = 0; CHECK(round < ROUNDS), !(condition); round++)

// Connections

static int last_status;

static void keep_read(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  last_status = count;
}

static void check_both_ends_are_reset(uv_tcp_t* tcp, int peer) {
  char byte;
  CHECK_EQ(last_status, UV_ECONNRESET);
  CHECK_EQ(read(fd_of(tcp), &byte, 1), 0);
  CHECK(send(fd_of(tcp), "x", 1, MSG_NOSIGNAL) == -1 && errno == EPIPE);
  CHECK(read(peer, &byte, 1) == -1 && errno == ECONNRESET);
}

FAULTY("errors", faults_reset_a_connection_that_is_being_read) {
  static uv_tcp_t tcp;
  int peer = close_later(open_tcp(&tcp));
  CHECK_OK(uv_read_start(STREAM(&tcp), give_buffer, keep_read));
  UNTIL(last_status < 0) {
    put(peer, "x");
    uv_run(loop, UV_RUN_ONCE);
  }
  check_both_ends_are_reset(&tcp, peer);
}

FAULTY("errors", faults_reset_a_connection_that_is_being_written) {
  static uv_tcp_t tcp;
  int peer = close_later(open_tcp(&tcp));
  UNTIL((last_status = uv_try_write(STREAM(&tcp), &(uv_buf_t){"x", 1}, 1)) < 0)
  CHECK_STR(get(peer), "x");
  check_both_ends_are_reset(&tcp, peer);
}

static void keep_connect(uv_connect_t* request, int status) { last_status = status; }

FAULTY("errors", faults_refuse_a_connection_that_the_server_never_sees) {
  struct sockaddr_in address = loopback(0);
  int server = close_later(socket(AF_INET, SOCK_STREAM, 0));
  CHECK_OK(bind(server, (struct sockaddr*)&address, sizeof address));
  CHECK_OK(getsockname(server, (struct sockaddr*)&address, &(socklen_t){sizeof address}));
  CHECK_OK(listen(server, 1));
  UNTIL(last_status < 0) {
    uv_tcp_t tcp;
    uv_connect_t request;
    CHECK_OK(uv_tcp_init(loop, &tcp));
    CHECK_OK(uv_tcp_connect(&request, &tcp, (struct sockaddr*)&address, keep_connect));
    run_to_end();
    if (last_status == 0) CHECK_OK(close(accept(server, NULL, NULL)));
    close_now(&tcp);
  }
  CHECK_EQ(last_status, UV_ECONNREFUSED);
  CHECK_OK(fcntl(server, F_SETFL, O_NONBLOCK));
  CHECK(accept(server, NULL, NULL) == -1 && errno == EAGAIN);
}

FAULTY("errors", faults_turn_a_connection_away_as_if_out_of_descriptors) {
  static uv_tcp_t server;
  struct sockaddr_in address = listen_on_loopback(&server, note_connection);
  bool was_shed = false;
  UNTIL(was_shed) {
    int client = dial(address);
    uv_run(loop, UV_RUN_ONCE);
    if ((was_shed = *take_notes() == '\0')) {
      CHECK_EQ(read(client, &(char){0}, 1), 0);
    } else {
      uv_tcp_t accepted;
      CHECK_OK(uv_tcp_init(loop, &accepted));
      CHECK_OK(uv_accept(STREAM(&server), STREAM(&accepted)));
      close_now(&accepted);
    }
    close(client);
  }
}

// Lookups

static int look_up(const char* host) {
  uv_getaddrinfo_t request;
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};  // No name server is ever asked.
  int status = uv_getaddrinfo(loop, &request, NULL, host, NULL, &hints);
  CHECK_EQ(request.addrinfo == NULL, status != 0);
  uv_freeaddrinfo(request.addrinfo);
  return status;
}

FAULTY("errors", faults_fail_lookups_of_names_but_not_of_numbers) {
  for (int round = 0; round < ROUNDS; round++) CHECK_OK(look_up("127.0.0.1"));
  UNTIL(look_up("localhost") == UV_EAI_AGAIN);
}

// Files

static uv_fs_t request;
static uv_buf_t block = {(char[8]){"1234567"}, 8};

static void ignore(uv_fs_t* request) {}

static int finish(int started) {
  CHECK_OK(started);
  run_to_end();
  uv_fs_req_cleanup(&request);
  return request.result;
}

static int open_and_close(const char* path, int flags) {
  int fd = finish(uv_fs_open(loop, &request, path, flags, 0644, ignore));
  return fd < 0 ? fd : close(fd);
}

FAULTY("errors", faults_fill_the_disk_in_the_middle_of_a_write) {
  int fd = close_later(open("data", O_WRONLY | O_CREAT, 0644)), size = 0, count = 0;
  UNTIL(count > 0 && count < 8) {
    count = uv_fs_write(NULL, &request, fd, &block, 1, -1, NULL);
    CHECK(count > 0 || count == UV_ENOSPC);
    size += count > 0 ? count : 0;
  }
  CHECK_EQ(finish(uv_fs_write(loop, &request, fd, &block, 1, -1, ignore)), UV_ENOSPC);
  CHECK_EQ(lseek(fd, 0, SEEK_END), size);
  UNTIL(uv_fs_fsync(NULL, &request, fd, NULL) == UV_EIO);
}

FAULTY("errors", faults_fail_reads_and_opens_which_then_do_nothing) {
  write_file("data", "text");
  int fd = close_later(open("data", O_RDONLY));
  UNTIL(finish(uv_fs_read(loop, &request, fd, &block, 1, -1, ignore)) == UV_EIO)
  CHECK_OK(lseek(fd, 0, SEEK_SET));
  CHECK_OK(lseek(fd, 0, SEEK_CUR));
  UNTIL(open_and_close("new", O_WRONLY | O_CREAT) == UV_EMFILE) CHECK_OK(unlink("new"));
  CHECK_EQ(access("new", F_OK), -1);
}

static void open_in_job(uv_work_t* work) {
  uv_fs_t opening;
  last_status = uv_fs_open(NULL, &opening, "data", O_RDONLY | O_CREAT, 0644, NULL);
  if (last_status >= 0) close(last_status);
}

FAULTY("errors", faults_fail_the_file_calls_of_a_job) {
  uv_work_t work;
  UNTIL(last_status == UV_EMFILE) {
    CHECK_OK(uv_queue_work(loop, &work, open_in_job, NULL));
    run_to_end();
  }
}

FAULTY("errors", faults_spare_standard_output_and_the_loading_of_code) {
  write_file("main.mjs", "code");
  write_file("script", "code");
  int module = close_later(open("main.mjs", O_RDONLY));
  for (int round = 0; round < 500; round++) {
    CHECK_EQ(uv_fs_write(NULL, &request, STDOUT_FILENO, &block, 1, -1, NULL), 8);
    CHECK_OK(open_and_close("main.mjs", O_RDONLY));
    CHECK_EQ(finish(uv_fs_read(loop, &request, module, &block, 1, 0, ignore)), 4);
    int script = uv_fs_open(NULL, &request, "script", O_RDONLY, 0, NULL);
    CHECK_EQ(uv_fs_read(NULL, &request, script, &block, 1, 0, NULL), 4);
    close(script);
  }
}

SCENE(writing) {
  int fd = close_later(open("data", O_WRONLY | O_CREAT, 0644));
  for (int round = 0; round < ROUNDS; round++)
    CHECK_EQ(uv_fs_write(NULL, &request, fd, &block, 1, 0, NULL), 8);
}

TEST_FAULTS(faults_give_no_errors_by_default) { run_with("UVRS_FAULTS=1", "writing"); }
