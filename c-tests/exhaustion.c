// Calls made while descriptors or memory run out. The harness checks that nothing leaks.

#include "harness/noting.h"

// Each attempt cleans up after itself and returns the first error that it met.
typedef int (*attempt)(void);

static void sweep_descriptors(attempt try_it) {
  int status = UV_EMFILE;
  for (int spare = 0; status == UV_EMFILE; spare++) {
    CHECK(spare < 32);
    exhaust_descriptors(spare);
    status = try_it();
    restore_descriptors();
  }
  CHECK_OK(status);
}

static void sweep_allocations(attempt try_it) {
  for (long allowed = 0, refused = 1; refused > 0; allowed++) {
    fail_allocations_after(allowed);
    int status = try_it();
    refused = restore_allocations();
    if (status != 0) CHECK(status == UV_ENOMEM && refused > 0);
  }
}

static int make_a_loop(void) {
  uv_loop_t second;
  int status = uv_loop_init(&second);
  if (status == 0) close_loop(&second);
  return status;
}

static int wake_a_new_loop(void) {
  uv_loop_t second;
  uv_async_t async = {0};
  uv_signal_t watcher = {0};
  int status = uv_loop_init(&second);
  if (status != 0) return status;
  status = uv_async_init(&second, &async, note_async);
  if (status == 0) status = uv_signal_init(&second, &watcher);
  if (status == 0) status = uv_signal_start(&watcher, note_signal, SIGUSR1);
  if (status == 0) {
    CHECK_OK(uv_async_send(&async));
    CHECK_OK(raise(SIGUSR1));
    uv_run(&second, UV_RUN_NOWAIT);
    CHECK_NOTES("async signal:USR1");
  }
  close_loop(&second);
  return status;
}

static int make_a_socket_early(void) {
  uv_tcp_t tcp;
  int status = uv_tcp_init_ex(loop, &tcp, AF_INET);
  if (status == 0) close_now(&tcp);
  return status;
}

static int listen_on_tcp(void) {
  uv_tcp_t tcp;
  struct sockaddr_in address = loopback(0);
  CHECK_OK(uv_tcp_init(loop, &tcp));
  int status = uv_tcp_bind(&tcp, (struct sockaddr*)&address, 0);
  if (status == 0) status = uv_listen(STREAM(&tcp), 1, note_connection);
  close_now(&tcp);
  return status;
}

static int listen_on_a_pipe(void) {
  uv_pipe_t server;
  CHECK_OK(uv_pipe_init(loop, &server, 0));
  int status = uv_pipe_bind(&server, "socket");
  if (status == 0) status = uv_listen(STREAM(&server), 1, note_connection);
  close_now(&server);
  CHECK(access("socket", F_OK) != 0);
  return status;
}

static int make_pairs(void) {
  int fds[4];
  int status = uv_pipe(fds, 0, UV_NONBLOCK_PIPE);
  if (status != 0) return status;
  status = uv_socketpair(SOCK_STREAM, 0, fds + 2, 0, UV_NONBLOCK_PIPE);
  for (int i = 0; i < (status == 0 ? 4 : 2); i++) CHECK_OK(close(fds[i]));
  return status;
}

static int spawn_with_pipes(void) {
  uv_process_t child;
  uv_pipe_t pipes[2];
  uv_stdio_container_t stdio[12] = {0};
  char* args[] = {"true", NULL};
  for (int i = 0; i < 2; i++) {
    CHECK_OK(uv_pipe_init(loop, &pipes[i], 0));
    stdio[i] = (uv_stdio_container_t){UV_CREATE_PIPE | UV_WRITABLE_PIPE, {STREAM(&pipes[i])}};
  }
  int status = uv_spawn(loop, &child,
                        &(uv_process_options_t){.exit_cb = note_exit,
                                                .file = "true",
                                                .args = args,
                                                .stdio = stdio,
                                                .stdio_count = COUNT_OF(stdio)});
  run_to_end();
  CHECK_NOTES(status == 0 ? "exit:0" : "");
  CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  close_now(&child);
  for (int i = 0; i < 2; i++) close_now(&pipes[i]);
  return status;
}

static int queue_many_buffers(void) {
  uv_pipe_t stream;
  uv_write_t request;
  uv_buf_t buffers[16];
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffers[i] = uv_buf_init("x", 1);
  int peer = open_pipe(&stream, SOCK_STREAM, 0);
  congest(&stream);
  int status = uv_write(&request, STREAM(&stream), buffers, COUNT_OF(buffers), note_write);
  CHECK_EQ(stream.write_queue_size, status == 0 ? COUNT_OF(buffers) : 0);
  close_now(&stream);
  close(peer);
  CHECK_NOTES(status == 0 ? "write:ECANCELED" : "");
  CHECK(!uv_loop_alive(loop));
  return status;
}

static int watch_a_high_descriptor(void) {
  uv_pipe_t stream;
  int fds[2];
  CHECK_OK(pipe(fds));
  CHECK_OK(uv_pipe_init(loop, &stream, 0));
  CHECK_OK(uv_pipe_open(&stream, dup2(fds[0], 900)));
  put(fds[1], "x");
  int status = uv_read_start(STREAM(&stream), give_buffer, note_read);
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES(status == 0 ? "read:x" : "");
  close_now(&stream);
  for (int i = 0; i < 2; i++) close(fds[i]);
  return status;
}

static int describe_the_system(void) {
  uv_passwd_t user = {0};
  uv_group_t group = {0};
  uv_cpu_info_t* cpus;
  int count, status = uv_os_get_passwd2(&user, 0);
  if (status == 0) status = uv_os_get_group(&group, 0);
  if (status == 0) status = uv_cpu_info(&cpus, &count);
  if (status == 0) uv_free_cpu_info(cpus, count);
  uv_os_free_passwd(&user);
  uv_os_free_group(&group);
  return status;
}

TEST(no_descriptors_for_a_loop) { sweep_descriptors(make_a_loop); }
TEST(no_descriptors_for_wake_ups) { sweep_descriptors(wake_a_new_loop); }
TEST(no_descriptors_for_an_early_socket) { sweep_descriptors(make_a_socket_early); }
TEST(no_descriptors_for_a_tcp_server) { sweep_descriptors(listen_on_tcp); }
TEST(no_descriptors_for_a_pipe_server) { sweep_descriptors(listen_on_a_pipe); }
TEST(no_descriptors_for_pairs) { sweep_descriptors(make_pairs); }
TEST(no_descriptors_for_a_spawn) { sweep_descriptors(spawn_with_pipes); }

TEST_DIFFERENCE(no_memory_for_a_loop, "frees a block twice") { sweep_allocations(make_a_loop); }
TEST_DIFFERENCE(no_memory_for_wake_ups, "frees a block twice") {
  sweep_allocations(wake_a_new_loop);
}
TEST(no_memory_for_a_pipe_server) { sweep_allocations(listen_on_a_pipe); }
TEST(no_memory_for_system_facts) { sweep_allocations(describe_the_system); }
TEST(no_memory_for_a_spawn) { sweep_allocations(spawn_with_pipes); }

TEST_DIFFERENCE(no_memory_for_a_write, "counts the refused request for ever") {
  sweep_allocations(queue_many_buffers);
}

TEST_DIFFERENCE(no_memory_for_a_watcher, "ignores the failure and never reads") {
  sweep_allocations(watch_a_high_descriptor);
}
