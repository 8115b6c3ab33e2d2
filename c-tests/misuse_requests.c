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

TEST_SILENT(misuse_is_not_changing_a_buffer_that_has_gone_or_never_will) {
  static uv_write_t sent, cancelled;
  char text[] = "text";
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  write_bytes(&sent, text);
  text[0] = 'n';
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
