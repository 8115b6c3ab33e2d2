// What all file requests have in common.

#include "fs.h"

uv_fs_t req;
uv_fs_cb fs_callback;
static int callbacks;
static uv_sem_t started, released;

static void count_callback(uv_fs_t* request) {
  CHECK(request == &req && request->loop == loop);
  callbacks++;
}

void run_form(void (*body)(void), bool is_async) {
  fs_callback = is_async ? count_callback : NULL;
  body();
  uv_fs_req_cleanup(&req);
}

ssize_t await_result(int returned) {
  if (fs_callback == NULL && returned >= 0) CHECK_EQ(returned, req.result);
  if (fs_callback == NULL || returned != 0) return returned;
  CHECK_EQ(callbacks, 0);
  RUN_UNTIL(callbacks == 1);
  callbacks = 0;
  return req.result;
}

void note_result(uv_fs_t* request) {
  note("%s", status_name(request->result));
  uv_fs_req_cleanup(request);
}

int open_file(const char* path, int flags) {
  int fd = open(path, flags, 0600);
  CHECK(fd >= 0);
  return close_later(fd);
}

struct stat status_of(const char* path) {
  struct stat status;
  CHECK_OK(lstat(path, &status));
  return status;
}

bool exists(const char* path) {
  struct stat status;
  return lstat(path, &status) == 0;
}

static void wait_for_release(uv_work_t* work) {
  uv_sem_post(&started);
  uv_sem_wait(&released);
}

void block_pool(void) {
  static uv_work_t blocker;
  CHECK_OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  CHECK_OK(uv_sem_init(&started, 0));
  CHECK_OK(uv_sem_init(&released, 0));
  CHECK_OK(uv_queue_work(loop, &blocker, wait_for_release, NULL));
  uv_sem_wait(&started);
}

void unblock_pool(void) { uv_sem_post(&released); }

TEST_BOTH_FORMS(fs_getters_show_the_fields) {
  req.data = "mine";
  write_file("a", "four");
  CHECK_OK(FS(uv_fs_stat, "a"));
  CHECK(req.type == UV_FS && req.cb == fs_callback);
  CHECK_STR(req.data, "mine");
  CHECK_EQ(uv_fs_get_type(&req), UV_FS_STAT);
  CHECK_STR(uv_fs_get_path(&req), "a");
  CHECK(uv_fs_get_ptr(&req) == &req.statbuf && uv_fs_get_statbuf(&req) == &req.statbuf);

  CHECK_EQ(FS(uv_fs_lstat, "missing"), UV_ENOENT);
  CHECK_EQ(uv_fs_get_result(&req), UV_ENOENT);
  CHECK_EQ(uv_fs_get_system_error(&req), ENOENT);
  CHECK(uv_fs_get_ptr(&req) == NULL);
  CHECK_EQ(req.statbuf.st_size, 4);
}

TEST_BOTH_FORMS(fs_cleanup_clears_the_pointers_and_may_be_repeated) {
  CHECK_EQ(FS(uv_fs_rename, "from", "to"), UV_ENOENT);
  CHECK_STR(req.path, "from");
  CHECK_STR(req.new_path, "to");
  uv_fs_req_cleanup(&req);
  CHECK(req.path == NULL && req.new_path == NULL && req.bufs == NULL);
  CHECK_OK(FS(uv_fs_realpath, "."));
  uv_fs_req_cleanup(&req);
  CHECK(req.ptr == NULL);
  uv_fs_req_cleanup(NULL);
}

static void note_and_free_request(uv_fs_t* request) {
  note_result(request);
  free_scrambled(request);
}

TEST(fs_request_keeps_its_own_arguments_and_may_be_freed_by_its_callback) {
  char from[] = "a", to[] = "b";
  uv_buf_t buffers[6];
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffers[i] = uv_buf_init(&"abcdef"[i], 1);
  uv_fs_t *write = NEW(uv_fs_t), *rename = NEW(uv_fs_t);
  block_pool();
  int fd = open_file("a", O_WRONLY | O_CREAT);
  CHECK_OK(uv_fs_write(loop, write, fd, buffers, COUNT_OF(buffers), 0, note_and_free_request));
  CHECK_OK(uv_fs_rename(loop, rename, from, to, note_and_free_request));
  from[0] = to[0] = 'x';
  memset(buffers, 0, sizeof buffers);
  unblock_pool();
  AWAIT_NOTES("6 ok");
  CHECK_STR(read_file("b"), "abcdef");
}

TEST(fs_cancelled_requests_do_nothing) {
  static uv_fs_t requests[4];
  uv_buf_t buffers[5] = {{"new", 3}};
  write_file("a", "old");
  block_pool();
  CHECK_OK(uv_fs_unlink(loop, &requests[0], "a", note_result));
  CHECK_OK(uv_fs_write(loop, &requests[1], open_file("a", O_WRONLY), buffers, 5, 0, note_result));
  CHECK_OK(uv_fs_scandir(loop, &requests[2], ".", 0, note_result));
  CHECK_OK(uv_fs_mkstemp(loop, &requests[3], "XXXXXX", note_result));
  for (size_t i = 0; i < COUNT_OF(requests); i++) CHECK_OK(uv_cancel((uv_req_t*)&requests[i]));
  unblock_pool();
  AWAIT_NOTES("ECANCELED ECANCELED ECANCELED ECANCELED");
  CHECK_STR(read_file("a"), "old");
}

TEST_BOTH_FORMS(fs_bad_arguments_are_refused) {
  uv_buf_t buffer = {"x", 1};
  CHECK_EQ(uv_fs_stat(loop, NULL, ".", fs_callback), UV_EINVAL);
  CHECK_EQ(uv_fs_read(loop, NULL, 0, &buffer, 1, 0, fs_callback), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_read, 0, NULL, 1, 0), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_write, 1, &buffer, 0, 0), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_copyfile, "a", "b", 8), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_readdir, NULL), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_closedir, NULL), UV_EINVAL);
  CHECK(!uv_loop_alive(loop));
}

DIFFERENCE_IN_BOTH_FORMS(fs_null_paths_are_refused, "crashes or gives UV_EFAULT") {
  CHECK_EQ(FS(uv_fs_stat, NULL), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_mkdtemp, NULL), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_link, "a", NULL), UV_EINVAL);
  CHECK_EQ(req.result, UV_EINVAL);
  CHECK_EQ(uv_fs_stat(NULL, &req, ".", note_result), UV_EINVAL);
}

TEST_BOTH_FORMS(fs_calls_follow_dropped_privileges) {
  SKIP_UNLESS_ROOT("changes user");
  close_later(FS(uv_fs_open, "a", O_RDONLY | O_CREAT, 0600));
  CHECK_OK(seteuid(65534));
  ssize_t result = FS(uv_fs_open, "a", O_RDONLY, 0);
  CHECK_OK(seteuid(0));
  CHECK_EQ(result, UV_EACCES);
}

// Fails each allocation of `call` in turn. The harness looks for leaks afterwards.
#define SWEEP(call, expected)                               \
  for (long allowed = 0, refused = 1; refused > 0;) {       \
    fail_allocations_after(allowed++);                      \
    ssize_t result = (call);                                \
    refused = restore_allocations();                        \
    CHECK_EQ(result, refused > 0 ? UV_ENOMEM : (expected)); \
  }

TEST_BOTH_FORMS(fs_calls_report_a_lack_of_memory) {
  uv_buf_t buffers[5] = {{"x", 1}};
  int fd = open_file("a", O_WRONLY | O_CREAT);
  CHECK_OK(FS(uv_fs_access, "a", F_OK));  // Starts the pool
  SWEEP(FS(uv_fs_symlink, "a", "b", 0), 0);
  SWEEP(FS(uv_fs_readlink, "b"), 0);
  SWEEP(FS(uv_fs_realpath, "b"), 0);
  SWEEP(FS(uv_fs_statfs, "."), 0);
  SWEEP(FS(uv_fs_write, fd, buffers, 5, -1), 1);
  SWEEP(FS(uv_fs_scandir, ".", 0), 2);
  SWEEP(FS(uv_fs_mkdtemp, "XXXXXX"), 0);
  SWEEP(FS(uv_fs_opendir, "."), 0);
  uv_dir_t* dir = req.ptr;
  CHECK_OK(FS(uv_fs_closedir, dir));
  CHECK_STR(read_file("a"), "x");
}
