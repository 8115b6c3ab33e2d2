// uv_fs_event_t.

#include "fs.h"

static uv_fs_event_t first, second;

static void note_event(uv_fs_event_t* handle, const char* file, int events, int status) {
  static const char* const kinds[] = {"", "rename", "change", "both"};
  CHECK_OK(status);
  note("%s:%s:%s", name_of(handle), kinds[events], file);
}

static void watch(uv_fs_event_t* handle, const char* name, const char* path, uv_fs_event_cb cb) {
  handle->data = (void*)name;
  CHECK_OK(uv_fs_event_init(loop, handle));
  CHECK_OK(uv_fs_event_start(handle, cb, path, 0));
}

static void create(const char* path) { CHECK_OK(mknod(path, S_IFREG | 0600, 0)); }

TEST(fs_event_reports_a_directorys_entries) {
  watch(&first, "dir", ".", note_event);
  create("a");
  put(open_file("a", O_WRONLY), "x");
  CHECK_OK(rename("a", "b"));
  CHECK_OK(chmod("b", 0400));
  CHECK_OK(unlink("b"));
  AWAIT_NOTES("dir:rename:a dir:change:a dir:rename:a dir:rename:b dir:change:b dir:rename:b");
}

TEST(fs_event_names_a_file_by_the_last_part_of_its_path) {
  create("a");
  watch(&first, "file", "./a", note_event);
  CHECK_OK(unlink("a"));
  AWAIT_NOTES("file:change:a file:rename:a file:rename:a");
  CHECK(uv_is_active(HANDLE(&first)));
}

TEST(fs_event_start_stop_and_getpath) {
  char path[4];
  size_t size = sizeof path;
  CHECK_OK(uv_fs_event_init(loop, &first));
  CHECK_EQ(uv_fs_event_start(&first, note_event, "missing", 0), UV_ENOENT);
  CHECK_EQ(uv_fs_event_getpath(&first, path, &size), UV_EINVAL);
  CHECK(size == 0 && !uv_loop_alive(loop));
  CHECK_OK(uv_fs_event_stop(&first));

  CHECK_OK(uv_fs_event_start(&first, note_event, "./.", UV_FS_EVENT_RECURSIVE));
  CHECK_EQ(uv_fs_event_start(&first, note_event, ".", 0), UV_EINVAL);
  size = 3;
  CHECK_EQ(uv_fs_event_getpath(&first, path, &size), UV_ENOBUFS);
  CHECK_OK(uv_fs_event_getpath(&first, path, &size));
  CHECK(size == 3 && strcmp(path, "./.") == 0);
  create("a");
  CHECK_OK(uv_fs_event_stop(&first));
  run_turns(2);
  CHECK_NOTES("");
}

TEST(fs_event_handles_share_a_file) {
  watch(&first, "first", ".", note_event);
  watch(&second, "second", ".", note_event);
  create("a");
  AWAIT_NOTES("first:rename:a second:rename:a");
  CHECK_OK(uv_fs_event_stop(&first));
  create("b");
  AWAIT_NOTES("second:rename:b");
}

TEST_DIFFERENCE(fs_event_handles_keep_their_own_paths, "gives all the first one's") {
  create("a");
  CHECK_OK(link("a", "b"));
  watch(&first, "first", "a", note_event);
  watch(&second, "second", "b", note_event);
  CHECK_OK(chmod("a", 0400));
  AWAIT_NOTES("first:change:a second:change:b");
}

static uv_fs_event_t* doomed[2];

static void close_both(uv_fs_event_t* handle, const char* file, int events, int status) {
  for (int i = 0; i < 2; i++) uv_close(HANDLE(doomed[i]), free_handle);
  note_event(handle, file, events, status);
}

TEST(fs_event_callback_may_close_any_handle) {
  create("a");
  for (int i = 0; i < 2; i++) watch(doomed[i] = NEW(uv_fs_event_t), "doomed", "a", close_both);
  watch(&first, "spared", "a", note_event);
  CHECK_OK(chmod("a", 0400) || rename("a", "b"));
  AWAIT_NOTES("doomed:change:a spared:change:a spared:rename:a");
}

static void restart(uv_fs_event_t* handle, const char* file, int events, int status) {
  note_event(handle, file, events, status);
  CHECK_OK(uv_fs_event_stop(handle));
  CHECK_OK(uv_fs_event_start(handle, restart, ".", 0));
}

TEST(fs_event_restart_in_a_callback_loses_no_queued_event) {
  watch(&first, "dir", ".", restart);
  create("a");
  create("b");
  AWAIT_NOTES("dir:rename:a dir:rename:b");
}

enum { CROWD = 300 };
static uv_fs_event_t crowd[CROWD];
static int heard;

static void check_own_name(uv_fs_event_t* handle, const char* file, int events, int status) {
  CHECK_EQ(atoi(file), handle - crowd);
  heard++;
}

static void start_the_crowd(uv_fs_event_t* handle, const char* file, int events, int status) {
  CHECK_OK(uv_fs_event_stop(handle));
  for (int i = 0; i < CROWD; i++) {
    char name[16];
    snprintf(name, sizeof name, "%d", i);
    create(name);
    watch(&crowd[i], NULL, name, check_own_name);
    CHECK_OK(chmod(name, 0400));
    if (i % 3 == 0) CHECK_OK(uv_fs_event_stop(&crowd[i]));
  }
}

TEST(fs_event_callback_may_start_many_handles) {
  create("a");
  watch(&first, NULL, "a", start_the_crowd);
  watch(&second, "second", "a", note_event);
  CHECK_OK(chmod("a", 0400));
  RUN_UNTIL(heard == CROWD / 3 * 2);
  CHECK_NOTES("second:change:a");
}

enum { BURST = 1000 };
static int burst_files[2];

static void make_burst(void) {
  for (int i = 0; i < BURST; i++) CHECK_EQ(pwrite(burst_files[i % 2], "x", 1, 0), 1);
}

static void count_and_burst_again(uv_fs_event_t* handle, const char* file, int events, int status) {
  if (++heard == BURST) make_burst();
}

TEST(fs_event_queue_is_emptied_in_one_iteration) {
  char name[256] = "";
  for (int i = 0; i < 2; i++)
    burst_files[i] = open_file(memset(name, 'a' + i, 255), O_WRONLY | O_CREAT);
  watch(&first, NULL, ".", count_and_burst_again);
  make_burst();
  run_turns(1);
  CHECK_EQ(heard, 2 * BURST);
}

static void note_only_loss(uv_fs_event_t* handle, const char* file, int events, int status) {
  if (events == (UV_RENAME | UV_CHANGE)) note_event(handle, file, events, status);
}

TEST_DIFFERENCE(fs_event_overflow_is_reported_to_every_handle, "drops events in silence") {
  int limit = atoi(read_file("/proc/sys/fs/inotify/max_queued_events"));
  if (limit == 0 || limit > 200000) SKIP("the kernel's queue is too long to fill");
  int files[] = {open_file("a", O_WRONLY | O_CREAT), open_file("b", O_WRONLY | O_CREAT)};
  CHECK_OK(mkdir("quiet", 0700));
  watch(&first, "busy", ".", note_only_loss);
  watch(&second, "quiet", "quiet", note_only_loss);
  for (int i = 0; i <= limit; i++) CHECK_EQ(pwrite(files[i % 2], "x", 1, 0), 1);
  AWAIT_NOTES("busy:both:. quiet:both:quiet");
}

static void change_again(uv_fs_event_t* handle, const char* file, int events, int status) {
  CHECK_OK(chmod("a", 0400));
}

TEST_DIFFERENCE(fs_event_that_never_ends_leaves_timers_running, "never leaves the poll phase") {
  static uv_timer_t timer;
  create("a");
  watch(&first, NULL, "a", change_again);
  CHECK_OK(chmod("a", 0400));
  start_timer(&timer, NULL, note_timer, 5);
  AWAIT_NOTES("timer");
}

TEST_DIFFERENCE(fs_event_failed_start_leaves_the_handle_usable, "starts a closing handle") {
  CHECK_OK(uv_fs_event_init(loop, &first));
  CHECK_EQ(uv_fs_event_start(&first, note_event, NULL, 0), UV_EINVAL);
  exhaust_descriptors(0);
  CHECK_EQ(uv_fs_event_start(&first, note_event, ".", 0), UV_EMFILE);
  restore_descriptors();
  for (int allowed = 0; !uv_is_active(HANDLE(&first)); allowed++) {
    fail_allocations_after(allowed);
    int status = uv_fs_event_start(&first, note_event, ".", 0);
    restore_allocations();
    CHECK_EQ(status, uv_is_active(HANDLE(&first)) ? 0 : UV_ENOMEM);
  }
  create("a");
  AWAIT_NOTES("fs_event:rename:a");
  uv_close(HANDLE(&first), NULL);
  CHECK_EQ(uv_fs_event_start(&first, note_event, ".", 0), UV_EINVAL);
}

static void watch_then_close(void) {
  CHECK_OK(uv_loop_fork(loop));
  create("child");
  AWAIT_NOTES("dir:rename:child");
  close_loop(loop);
}

TEST(fs_event_watches_on_both_sides_of_a_fork) {
  watch(&first, "dir", ".", note_event);
  run_turns(1);
  CHECK_OK(run_in_fork(watch_then_close));
  create("parent");
  AWAIT_NOTES("dir:rename:child dir:rename:parent");
}

static void keep_the_other_watch(void) {
  CHECK_EQ(uv_loop_fork(loop), UV_ENOENT);
  CHECK(!uv_is_active(HANDLE(&first)));
  create("b");
  AWAIT_NOTES("dir:rename:b");
}

TEST_DIFFERENCE(fs_event_fork_survives_a_vanished_path, "loses the other watches") {
  create("a");
  watch(&first, "file", "a", note_event);
  watch(&second, "dir", ".", note_event);
  CHECK_OK(unlink("a"));
  CHECK_OK(run_in_fork(keep_the_other_watch));
}
