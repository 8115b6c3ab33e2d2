// UVRS_CHECK: mistakes with requests and their buffers.

#include "misuse.h"

#define REUSED(type) "a request was reused or cleaned up before its callback\n*" type " request 0x*"
#define LOST(type) "a request was freed or overwritten before its callback\n*" type " request 0x*"

static uv_pipe_t stream;

NAMED void write_bytes(uv_write_t* request, char* text) {
  uv_buf_t buffer = uv_buf_init(text, strlen(text));
  CHECK_OK(uv_write(request, STREAM(&stream), &buffer, 1, NULL));
}

static void do_nothing(uv_work_t* work) {}

static void ignore_result(uv_fs_t* request) {}

TEST_ABORTS(misuse_reused_write, REUSED("write") "made in*write_bytes*misused in*write_bytes*") {
  static uv_write_t request;
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  write_bytes(&request, "one");
  write_bytes(&request, "two");
}

TEST_ABORTS(misuse_reused_work, REUSED("work")) {
  static uv_work_t work;
  CHECK_OK(uv_queue_work(loop, &work, do_nothing, NULL));
  uv_queue_work(loop, &work, do_nothing, NULL);
}

TEST_ABORTS(misuse_file_request_reused_for_a_synchronous_call, REUSED("fs")) {
  static uv_fs_t request;
  CHECK_OK(uv_fs_stat(loop, &request, ".", ignore_result));
  uv_fs_stat(NULL, &request, ".", NULL);
}

TEST_ABORTS(misuse_file_request_cleaned_up_early, REUSED("fs") "uv_fs_req_cleanup*") {
  static uv_fs_t request;
  CHECK_OK(uv_fs_stat(loop, &request, ".", ignore_result));
  uv_fs_req_cleanup(&request);
}

TEST_ABORTS_ON_FREE(misuse_freed_write, LOST("write") "write_bytes*") {
  uv_write_t* request = NEW(uv_write_t);
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  write_bytes(request, "text");
  free(request);
  run_to_end();
}

TEST_ABORTS(misuse_freed_shutdown, LOST("shutdown")) {
  uv_shutdown_t* request = NEW(uv_shutdown_t);
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  CHECK_OK(uv_shutdown(request, STREAM(&stream), NULL));
  free_scrambled(request);
  run_to_end();
}

static void wait_for_ever(uv_work_t* work) { pause(); }

TEST_ABORTS_ON_FREE(misuse_freed_work, LOST("work")) {
  static uv_work_t blocker;
  uv_work_t* work = NEW(uv_work_t);
  CHECK_OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  CHECK_OK(uv_queue_work(loop, &blocker, wait_for_ever, NULL));
  CHECK_OK(uv_queue_work(loop, work, do_nothing, NULL));
  free(work);
  run_to_end();
}

TEST_WARNS(misuse_changed_buffer, "a write's buffer was changed*write request*write_bytes*fix:*") {
  static uv_write_t request;
  char text[] = "what was meant";
  int peer = close_later(open_pipe(&stream, SOCK_STREAM, 0));
  size_t backlog = congest(&stream);
  write_bytes(&request, text);
  text[13] = '!';
  discard(peer, backlog);
  run_to_end();
  CHECK_STR(get(peer), "what was mean!");
}

TEST_SILENT(misuse_is_not_changing_a_buffer_that_will_never_go) {
  static uv_write_t cancelled;
  char text[] = "text";
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  congest(&stream);
  write_bytes(&cancelled, text);
  uv_close(HANDLE(&stream), NULL);
  text[1] = 'o';
  run_to_end();
}

static void queue_again(uv_work_t* work, int status) {
  static int rounds;
  if (++rounds < 100) CHECK_OK(uv_queue_work(loop, work, do_nothing, queue_again));
}

TEST_SILENT(misuse_is_not_reusing_a_request_in_its_callback) {
  static uv_work_t work;
  queue_again(&work, 0);
  run_to_end();
}

TEST_DIFFERENCE(misuse_buffer_freed_after_it_went_out, "has no UVRS_CHECK") {
  SKIP_UNDER_SANITIZER("it sees the checker read the freed buffer");
  check_matches(run_with("UVRS_CHECK=1", "freed_buffer"),
                "uvrs: warning: a write's buffer was changed or freed*");
}

SCENE(freed_buffer) {
  static uv_write_t request;
  char* text = strdup("long enough to be overwritten by free()");
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  write_bytes(&request, text);
  free_scrambled(text);
  run_to_end();
}

TEST_WARNS(misuse_datagram_changed_after_it_went_out, "a write's buffer*udp_send request*") {
  static uv_udp_t udp;
  static uv_udp_send_t request;
  struct sockaddr_in address = loopback(0);
  char text[] = "text";
  CHECK_OK(uv_udp_init(loop, &udp));
  CHECK_OK(uv_udp_bind(&udp, (struct sockaddr*)&address, 0));
  CHECK_OK(uv_udp_getsockname(&udp, (struct sockaddr*)&address, &(int){sizeof address}));
  CHECK_OK(uv_udp_send(&request, &udp, &(uv_buf_t){text, 4}, 1, (struct sockaddr*)&address, NULL));
  text[3] = '!';
  run_to_end();
}

#define TEST_LEAKS(name, pattern)                                                         \
  TEST_DIFFERENCE(name, "has no UVRS_CHECK") {                                            \
    SKIP_UNDER_SANITIZER("it sees the leak too");                                         \
    status_with("UVRS_CHECK=1", #name);                                                   \
    check_matches(read_file("scene-output"), "*warning: a file request leaked*" pattern); \
  }                                                                                       \
  SCENE(name)

NAMED void stat_later(uv_fs_t* request) {
  CHECK_OK(uv_fs_stat(loop, request, ".", ignore_result));
  run_to_end();
}

NAMED void resolve_now(uv_fs_t* request) { CHECK_OK(uv_fs_realpath(NULL, request, ".", NULL)); }

TEST_LEAKS(misuse_file_request_used_again, "made in*stat_later*misused in*resolve_now*") {
  static uv_fs_t request;
  stat_later(&request);
  resolve_now(&request);
  uv_fs_req_cleanup(&request);
}

TEST_LEAKS(misuse_file_request_dropped, "made in*resolve_now*") {
  uv_fs_t* request = NEW(uv_fs_t);
  resolve_now(request);
  free_scrambled(request);
  exit(0);  // Before the fixture finds the leak
}

TEST_SILENT(misuse_is_not_skipping_a_clean_up_that_frees_nothing) {
  uv_fs_t request, copy;
  uv_dirent_t entry;
  CHECK_OK(uv_fs_stat(NULL, &request, ".", NULL));
  CHECK(uv_fs_scandir(NULL, &request, ".", 0, NULL) > 0);
  while (uv_fs_scandir_next(&request, &entry) == 0) continue;
  resolve_now(&request);
  copy = request;
  uv_fs_req_cleanup(&copy);
  CHECK_OK(uv_fs_stat(NULL, &request, ".", NULL));
}
