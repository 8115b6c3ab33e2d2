// Poll handles.

#include <sys/epoll.h>
#include <sys/resource.h>

#include "harness/noting.h"

static uv_poll_t watcher;
static int fds[2];

static void note_poll(uv_poll_t* handle, int status, int events) {
  if (status < 0) return note("%s", status_name(status));
  note("%s%s%s%s", events & UV_READABLE ? "r" : "", events & UV_WRITABLE ? "w" : "",
       events & UV_DISCONNECT ? "d" : "", events & UV_PRIORITIZED ? "p" : "");
}

static void watch_new_socket(uv_poll_t* handle, int events, uv_poll_cb callback) {
  CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
  CHECK_OK(uv_poll_init(loop, handle, fds[0]));
  CHECK_OK(uv_poll_start(handle, events, callback));
}

static void watch_lasting_socket(uv_poll_t* handle, int events, uv_poll_cb callback) {
  watch_new_socket(handle, events, callback);
  close_later(fds[0]);
  close_later(fds[1]);
}

TEST(poll_is_level_triggered) {
  watch_lasting_socket(&watcher, UV_READABLE, note_poll);
  CHECK(fcntl(fds[0], F_GETFL) & O_NONBLOCK);
  CHECK(fd_of(&watcher) == fds[0] && watcher.io_watcher.fd == fds[0]);
  run_turns(1);
  CHECK_NOTES("");
  put(fds[1], "x");
  run_turns(3);
  CHECK_NOTES("r r r");
  CHECK_STR(get(fds[0]), "x");
  check_loop_does_not_spin();
  CHECK_NOTES("");
}

TEST(poll_start_replaces_the_events_and_none_stops_it) {
  watch_lasting_socket(&watcher, UV_WRITABLE, note_poll);
  put(fds[1], "x");
  run_turns(1);
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE | UV_WRITABLE, note_poll));
  run_turns(1);
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE, note_poll));
  run_turns(1);
  CHECK_OK(uv_poll_start(&watcher, 0, note_poll));
  CHECK(!uv_is_active(HANDLE(&watcher)));
  check_loop_does_not_spin();
  CHECK_NOTES("w rw r");
}

TEST(poll_reports_a_disconnect_and_a_hang_up) {
  watch_new_socket(&watcher, UV_DISCONNECT, note_poll);
  close_later(fds[0]);
  CHECK_OK(shutdown(fds[1], SHUT_WR));
  run_turns(1);
  close(fds[1]);
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE | UV_DISCONNECT, note_poll));
  run_turns(1);
  CHECK_NOTES("d rd");
}

TEST(poll_reports_a_pipe_without_writers_as_readable) {
  CHECK_OK(pipe(fds));
  CHECK_OK(uv_poll_init(loop, &watcher, close_later(fds[0])));
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE, note_poll));
  close(fds[1]);
  AWAIT_NOTES("r");
}

TEST(poll_reports_urgent_data) {
  tcp_socket_pair(fds);
  CHECK_OK(uv_poll_init_socket(loop, &watcher, close_later(fds[0])));
  CHECK_OK(uv_poll_start(&watcher, UV_PRIORITIZED, note_poll));
  CHECK_EQ(send(close_later(fds[1]), "!", 1, MSG_OOB), 1);
  AWAIT_NOTES("p");
}

TEST(poll_stops_on_an_error_condition) {
  CHECK_OK(pipe(fds));
  close(fds[0]);
  CHECK_OK(uv_poll_init(loop, &watcher, close_later(fds[1])));
  CHECK_OK(uv_poll_start(&watcher, UV_WRITABLE, note_poll));
  run_to_end();
  CHECK_NOTES("EBADF");
}

TEST(poll_init_refuses_files_and_closed_descriptors) {
  int file = open("file", O_RDWR | O_CREAT, 0600);
  CHECK_EQ(uv_poll_init(loop, &watcher, file), UV_EPERM);
  close(file);
  CHECK_EQ(uv_poll_init(loop, &watcher, file), UV_EBADF);
  CHECK_EQ(uv_poll_init(loop, &watcher, -1), UV_EBADF);
}

TEST(poll_allows_one_started_handle_for_a_descriptor) {
  static uv_poll_t second, third;
  watch_lasting_socket(&watcher, 0, note_poll);
  CHECK_OK(uv_poll_init(loop, &second, fds[0]));
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE, note_poll));
  CHECK_EQ(uv_poll_start(&second, UV_WRITABLE, note_poll), UV_EEXIST);
  CHECK_EQ(uv_poll_init(loop, &third, fds[0]), UV_EEXIST);
  CHECK_OK(uv_poll_stop(&watcher));
  CHECK_OK(uv_poll_start(&second, UV_WRITABLE, note_poll));
  AWAIT_NOTES("w");
}

TEST_DIFFERENCE(poll_closing_an_unused_handle_leaves_its_twin_watching,
                "removes the descriptor from epoll, so the started handle goes deaf") {
  static uv_poll_t twin;
  watch_lasting_socket(&watcher, 0, note_poll);
  CHECK_OK(uv_poll_init(loop, &twin, fds[0]));
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE, note_poll));
  run_turns(1);
  close_now(&twin);
  put(fds[1], "x");
  run_turns(1);
  CHECK_NOTES("r");
}

// uvloop does this.
TEST(poll_restarts_after_the_caller_removed_it_from_epoll) {
  watch_lasting_socket(&watcher, UV_WRITABLE, note_poll);
  AWAIT_NOTES("w");
  CHECK_OK(uv_poll_stop(&watcher));
  epoll_ctl(uv_backend_fd(loop), EPOLL_CTL_DEL, fds[0], NULL);
  CHECK_OK(uv_poll_start(&watcher, UV_WRITABLE, note_poll));
  run_turns(1);
  CHECK_NOTES("w");
}

static uv_poll_t* pair[2];

static void stop_both(uv_poll_t* handle, int status, int events) {
  note("called");
  for (int i = 0; i < 2; i++) CHECK_OK(uv_poll_stop(pair[i]));
}

static void close_both(uv_poll_t* handle, int status, int events) {
  note("called");
  for (int i = 0; i < 2; i++) uv_close(HANDLE(pair[i]), free_handle);
}

TEST(poll_stop_and_close_drop_events_of_the_same_batch) {
  for (int i = 0; i < 2; i++)
    watch_lasting_socket(pair[i] = NEW(uv_poll_t), UV_WRITABLE, stop_both);
  run_to_end();
  CHECK_NOTES("called");
  for (int i = 0; i < 2; i++) CHECK_OK(uv_poll_start(pair[i], UV_WRITABLE, close_both));
  run_to_end();
  CHECK_NOTES("called");
}

static void put_a_quiet_socket_in_the_others_place(uv_poll_t* handle, int status, int events) {
  int number = fd_of(pair[handle == pair[0]]);
  close_both(handle, status, events);
  CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
  CHECK_EQ(dup2(close_later(fds[0]), number), number);
  close_later(fds[1]);
  CHECK_OK(uv_poll_init(loop, &watcher, number));
  CHECK_OK(uv_poll_start(&watcher, UV_READABLE, note_poll));
}

TEST(poll_gives_no_stale_event_to_a_reused_descriptor_number) {
  for (int i = 0; i < 2; i++) {
    watch_lasting_socket(pair[i] = NEW(uv_poll_t), UV_READABLE,
                         put_a_quiet_socket_in_the_others_place);
    put(fds[1], "x");
  }
  run_turns(3);
  CHECK_NOTES("called");
}

static int served;

static void serve_and_close(uv_poll_t* handle, int status, int events) {
  int fd = fd_of(handle);
  served++;
  uv_close(HANDLE(handle), free_handle);
  close(fd);
}

TEST(poll_serves_more_ready_descriptors_than_one_batch_holds) {
  enum { MANY = 1100 };
  struct rlimit limit;
  CHECK_OK(getrlimit(RLIMIT_NOFILE, &limit));
  if (limit.rlim_max < MANY * 2) SKIP("the descriptor limit is too low");
  CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){MANY * 2, limit.rlim_max}));
  for (int i = 0; i < MANY; i++) {
    uv_poll_t* handle = NEW(uv_poll_t);
    CHECK_OK(uv_poll_init(loop, handle, socket(AF_UNIX, SOCK_DGRAM, 0)));
    CHECK_OK(uv_poll_start(handle, UV_WRITABLE, serve_and_close));
  }
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_EQ(served, MANY);
}

TEST_DIFFERENCE(poll_reports_a_descriptor_closed_behind_it, "aborts") {
  MISUSES("closes a descriptor behind its handle");
  watch_new_socket(&watcher, UV_READABLE, note_poll);
  close(fds[0]);
  close_later(fds[1]);
  run_to_end();
  CHECK_NOTES("EBADF");
}

TEST_DIFFERENCE(poll_start_refuses_bad_arguments, "accepts them") {
  watch_lasting_socket(&watcher, 0, note_poll);
  CHECK_EQ(uv_poll_start(&watcher, UV_READABLE | 0x100, note_poll), UV_EINVAL);
  CHECK_EQ(uv_poll_start(&watcher, UV_WRITABLE, NULL), UV_EINVAL);
  uv_close(HANDLE(&watcher), NULL);
  CHECK_EQ(uv_poll_start(&watcher, UV_WRITABLE, note_poll), UV_EINVAL);
}

static long times_slept(void) {
  uv_rusage_t usage;
  CHECK_OK(uv_getrusage_thread(&usage));
  return usage.ru_nvcsw;
}

// The duplicate keeps the kernel's registration alive, under a number that no longer names it.
static void sleep_beside_a_stale_registration(bool has_descriptors) {
  watch_new_socket(&watcher, UV_READABLE, note_poll);
  run_turns(1);
  close_later(dup(fds[0]));
  close(fds[0]);
  CHECK_OK(uv_poll_stop(&watcher));
  CHECK_EQ(write(close_later(fds[1]), "x", 1), 1);
  if (!has_descriptors) exhaust_descriptors(0);
  long before = times_slept();
  for (int tries = 0; tries < 20 && times_slept() == before; tries++) run_for(50);
  CHECK(times_slept() > before);
  if (!has_descriptors) restore_descriptors();
  CHECK_NOTES("");
}

TEST_DIFFERENCE(poll_stale_registration_lets_the_loop_sleep, "spins") {
  MISUSES("closes a descriptor behind its handle");
  sleep_beside_a_stale_registration(true);
}

TEST_DIFFERENCE(poll_stale_registration_lets_the_loop_sleep_without_descriptors, "spins") {
  MISUSES("closes a descriptor behind its handle");
  sleep_beside_a_stale_registration(false);
}

static void write_late(void* fd) {
  uv_sleep(30);
  put(*(int*)fd, "x");
}

static void note_and_stop(uv_poll_t* poll, int status, int events) {
  note("heard");
  CHECK_OK(uv_poll_stop(poll));
}

TEST(poll_stale_registration_leaves_the_others_and_the_backend_alone) {
  MISUSES("closes a descriptor behind its handle");
  static uv_poll_t live;
  int host = close_later(epoll_create1(0)), ends[2];
  struct epoll_event event = {.events = EPOLLIN};
  CHECK_OK(epoll_ctl(host, EPOLL_CTL_ADD, uv_backend_fd(loop), &event));
  CHECK_OK(pipe(ends));
  CHECK_OK(uv_poll_init(loop, &live, close_later(ends[0])));
  close_later(ends[1]);
  watch_new_socket(&watcher, UV_READABLE, note_poll);
  run_turns(1);
  int copy = close_later(dup(fds[0]));
  close(fds[0]);
  CHECK_OK(uv_poll_stop(&watcher));
  put(close_later(fds[1]), "x");

  for (int round = 0; round < 3; round++) {
    uv_thread_t writer;
    CHECK_OK(uv_poll_start(&live, UV_READABLE, note_and_stop));
    CHECK_OK(uv_thread_create(&writer, write_late, &ends[1]));
    uv_run(loop, UV_RUN_ONCE);
    CHECK_NOTES("heard");
    CHECK_OK(uv_thread_join(&writer));
    CHECK_STR(get(ends[0]), "x");
  }

  CHECK_STR(get(copy), "x");
  CHECK_OK(uv_poll_start(&live, UV_READABLE, note_and_stop));
  run_turns(1);
  put(ends[1], "x");
  CHECK_EQ(epoll_wait(host, &event, 1, 0), 1);
}
