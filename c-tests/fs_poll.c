// uv_fs_poll_t.

#include "fs.h"

static uv_fs_poll_t poller;

static void note_sizes(uv_fs_poll_t* handle, int status, const uv_stat_t* was,
                       const uv_stat_t* is) {
  note("%s:%d>%d", status_name(status), (int)was->st_size, (int)is->st_size);
}

// A look that overlaps a change may find it half done, and report it as two.
static void finish_looking(void) { RUN_UNTIL(loop->active_reqs.count == 0); }

static void change_file(const char* path, const char* text) {
  finish_looking();
  write_file(path, text);
}

static void start(uv_fs_poll_t* handle, const char* path, uv_fs_poll_cb callback) {
  CHECK_OK(uv_fs_poll_init(loop, handle));
  CHECK_OK(uv_fs_poll_start(handle, callback, path, 1));
}

static void count_handle(uv_handle_t* handle, void* count) { ++*(int*)count; }

TEST(fs_poll_reports_each_change_and_error_once) {
  start(&poller, "a", note_sizes);
  AWAIT_NOTES("ENOENT:0>0");
  run_for(5);
  change_file("a", "x");
  AWAIT_NOTES("ok:0>1");
  read_file("a");
  run_for(5);
  finish_looking();
  CHECK_OK(unlink("a"));
  AWAIT_NOTES("ENOENT:1>0");
  change_file("a", "xyz");
  AWAIT_NOTES("ok:1>3");
}

TEST(fs_poll_takes_its_first_look_in_silence) {
  int handles = 0;
  write_file("a", "x");
  start(&poller, "a", note_sizes);
  finish_looking();
  CHECK_NOTES("");
  change_file("a", "xy");
  AWAIT_NOTES("ok:1>2");
  uv_walk(loop, count_handle, &handles);
  CHECK_EQ(handles, 1);
  uv_unref(HANDLE(&poller));
  run_to_end();
}

TEST(fs_poll_start_stop_and_getpath) {
  char path[4];
  size_t size = 3;
  start(&poller, "abc", note_sizes);
  CHECK_OK(uv_fs_poll_start(&poller, note_sizes, "ignored", 0));
  CHECK_EQ(uv_fs_poll_getpath(&poller, path, &size), UV_ENOBUFS);
  CHECK_OK(uv_fs_poll_getpath(&poller, path, &size));
  CHECK(size == 3 && strcmp(path, "abc") == 0);
  CHECK_OK(uv_fs_poll_stop(&poller));
  CHECK_OK(uv_fs_poll_stop(&poller));
  CHECK_EQ(uv_fs_poll_getpath(&poller, path, &size), UV_EINVAL);
  run_to_end();
  CHECK_NOTES("");
}

TEST(fs_poll_close_waits_for_its_request) {
  block_pool();
  start(&poller, "a", note_sizes);
  uv_close(HANDLE(&poller), note_close);
  run_turns(3);
  CHECK_NOTES("");
  unblock_pool();
  AWAIT_NOTES("closed:fs_poll");
  CHECK_EQ(loop->active_reqs.count, 0);
}

TEST_DIFFERENCE(fs_poll_restart_forgets_the_old_path, "goes on to poll both") {
  write_file("file", "");
  block_pool();
  start(&poller, "missing", note_sizes);
  CHECK_OK(uv_fs_poll_stop(&poller));
  CHECK_OK(uv_fs_poll_start(&poller, note_sizes, "file/inside", 1));
  unblock_pool();
  AWAIT_NOTES("ENOTDIR:0>0");
}

static void close_it(uv_fs_poll_t* handle, int status, const uv_stat_t* was, const uv_stat_t* is) {
  uv_close(HANDLE(handle), free_handle);
  note_sizes(handle, status, was, is);
}

static void restart(uv_fs_poll_t* handle, int status, const uv_stat_t* was, const uv_stat_t* is) {
  CHECK_OK(uv_fs_poll_stop(handle));
  CHECK_OK(uv_fs_poll_start(handle, close_it, "other", 1));
  note("restarted");
}

TEST_DIFFERENCE(fs_poll_callback_may_restart_or_close, "leaves the old timer running") {
  start(NEW(uv_fs_poll_t), "missing", restart);
  run_to_end();
  CHECK_NOTES("restarted ENOENT:0>0");
}

TEST_DIFFERENCE(fs_poll_outlasts_a_lack_of_memory, "aborts") {
  write_file("a", "x");
  start(&poller, "a", note_sizes);
  finish_looking();
  fail_allocations_after(0);
  AWAIT_NOTES("ENOMEM:1>0");
  restore_allocations();
  AWAIT_NOTES("ok:1>1");
}
