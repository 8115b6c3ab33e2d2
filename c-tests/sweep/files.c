// File requests, made on the spot and on the pool, and watching files.

#include <sys/mman.h>

#include "scenario.h"

static uv_fs_t request;
static uv_fs_cb callback;

static void on_done(uv_fs_t* done) { count_answer(done); }

static int64_t result_of(int status) {
  if (callback == NULL || status < 0) return status;
  expect_answer(&request);
  AWAIT(unanswered() == 0);
  return request.result;
}

#define ATTEMPT(name, ...) \
  (uv_fs_req_cleanup(&request), result_of(uv_fs_##name(loop, &request, __VA_ARGS__, callback)))
#define FS(...) INSIST(ATTEMPT(__VA_ARGS__))

#define BOTH_WAYS(name)                                                               \
  static void name(void);                                                             \
  SCENARIO(name##_sync) { name(), uv_fs_req_cleanup(&request); }                      \
  SCENARIO(name##_async) { callback = on_done, name(), uv_fs_req_cleanup(&request); } \
  static void name(void)

static void close_file(int file) {
  // Whether the request was refused or close() failed, one of the two releases the descriptor.
  INSIST(is_open(file) ? ATTEMPT(close, file) : 0);
}

BOTH_WAYS(fs_file) {
  char text[8] = "";
  uv_buf_t letters[6], room[6];
  for (int i = 0; i < 6; i++)
    letters[i] = uv_buf_init(&"abcdef"[i], 1), room[i] = uv_buf_init(&text[i], 1);
  int file = FS(open, "file", O_RDWR | O_CREAT | O_EXCL, 0644);
  CHECK_EQ(FS(write, file, letters, 1, -1), 1);
  CHECK_EQ(FS(write, file, letters, 6, -1), 6);
  CHECK_EQ(FS(write, file, letters, 6, 0), 6);
  CHECK_EQ(FS(write, file, letters, 1, 6), 1);
  CHECK_EQ(FS(read, file, room, 6, 0), 6);
  CHECK_STR(text, "abcdef");
  CHECK_EQ(FS(read, file, room, 1, 2), 1);
  CHECK_EQ(lseek(file, 4, SEEK_SET), 4);
  CHECK_EQ(FS(read, file, room, 6, -1), 3);
  CHECK_STR(text, "efadef");
  FS(ftruncate, file, 3);
  FS(fsync, file);
  FS(fdatasync, file);
  FS(fchmod, file, 0600);
  FS(fchown, file, getuid(), getgid());
  FS(futime, file, 1, 2);
  FS(fstat, file);
  CHECK(request.statbuf.st_size == 3 && request.statbuf.st_mtim.tv_sec == 2);
  close_file(file);
  close_file(FS(mkstemp, "XXXXXX"));
}

BOTH_WAYS(fs_path) {
  write_file("a", "text");
  FS(access, "a", R_OK);
  FS(chmod, "a", 0600);
  FS(chown, "a", getuid(), getgid());
  FS(utime, "a", 1, 2);
  FS(rename, "a", "b");
  FS(link, "b", "c");
  FS(symlink, "c", "d", 0);
  FS(lchown, "d", getuid(), getgid());
  FS(lutime, "d", 3, 4);
  FS(unlink, "b");
  FS(stat, "d");
  CHECK_EQ(request.statbuf.st_mtim.tv_sec, 2);
  FS(lstat, "d");
  CHECK_EQ(request.statbuf.st_mtim.tv_sec, 4);
  FS(readlink, "d");
  CHECK_STR(request.ptr, "c");
  FS(realpath, "d");
  CHECK_STR(strrchr(request.ptr, '/'), "/c");
  FS(statfs, ".");
}

BOTH_WAYS(fs_directory) {
  uv_dirent_t entries[2];
  FS(mkdir, "a", 0755);
  FS(mkdtemp, "bXXXXXX");
  write_file("c", "");
  CHECK_EQ(FS(scandir, ".", 0), 3);
  CHECK_OK(uv_fs_scandir_next(&request, entries));
  CHECK_STR(entries[0].name, "a");
  FS(opendir, ".");
  uv_dir_t* directory = request.ptr;
  directory->dirents = entries;
  directory->nentries = COUNT_OF(entries);
  int listed = 0;
  for (int count; (count = FS(readdir, directory)) > 0;) listed += count;
  CHECK_EQ(listed, 3);
  FS(closedir, directory);
  FS(rmdir, "a");
}

// A copy that fails leaves the old contents or no file.
static int copy_to(const char* name, int flags) {
  int status = ATTEMPT(copyfile, "original", name, flags);
  if (status < 0 && access(name, F_OK) == 0) CHECK_STR(read_file(name), "longer text");
  return status;
}

BOTH_WAYS(fs_copy) {
  write_file("original", "text");
  write_file("old", "longer text");
  INSIST(copy_to("new", UV_FS_COPYFILE_EXCL));
  CHECK_STR(read_file("new"), "text");
  INSIST(copy_to("old", UV_FS_COPYFILE_FICLONE));
  CHECK_STR(read_file("old"), "text");
}

BOTH_WAYS(fs_pipe) {
  char text[4] = "";
  uv_buf_t letters = uv_buf_init("abc", 3), room = uv_buf_init(text, 3);
  int ends[2];
  CHECK_OK(pipe(ends));
  close_later(ends[0]), close_later(ends[1]);
  CHECK_EQ(FS(write, ends[1], &letters, 1, -1), 3);
  CHECK_EQ(FS(read, ends[0], &room, 1, -1), 3);
  CHECK_STR(text, "abc");
}

SCENARIO(fs_sendfile_to_file) {
  write_file("original", "text");
  int original = close_later(open("original", O_RDONLY));
  int copy = close_later(open("copy", O_WRONLY | O_CREAT, 0644));
  CHECK_EQ(FS(sendfile, copy, original, 1, 3), 3);
  CHECK_STR(read_file("copy"), "ext");
}

SCENARIO(fs_sendfile_across_file_systems) {
  int original = close_later(memfd_create("original", 0));
  int copy = close_later(open("copy", O_WRONLY | O_CREAT, 0644));
  CHECK_EQ(write(original, "text", 4), 4);
  CHECK_EQ(FS(sendfile, copy, original, 1, 3), 3);
  CHECK_STR(read_file("copy"), "ext");
}

static void drain_slowly(void* pipe_end) {
  static char room[1 << 16];
  do usleep(1000);
  while (read(*(int*)pipe_end, room, sizeof room) > 0);
}

static int send_all(int sink, int file, int size) {
  static int sent;
  while (sent < size) {
    int count = ATTEMPT(sendfile, sink, file, sent, size - sent);
    if (count < 0) return count;
    sent += count;
  }
  return 0;
}

// The sink fills up, so that the call has to wait.
SCENARIO(fs_sendfile) {
  enum { SIZE = 3 * 4096 };
  int ends[2], file = close_later(open("file", O_RDWR | O_CREAT, 0644));
  uv_thread_t reader;
  CHECK_OK(ftruncate(file, SIZE));
  CHECK_OK(pipe(ends));
  CHECK(fcntl(ends[1], F_SETPIPE_SZ, 4096) > 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
  INSIST(uv_thread_create(&reader, drain_slowly, &ends[0]));
  INSIST(send_all(ends[1], file, SIZE));
  close(ends[1]);
  CHECK_OK(uv_thread_join(&reader));
  close(ends[0]);
}

static int changes;

static void on_event(uv_fs_event_t* handle, const char* name, int kinds, int status) {
  changes += is_good(status);
  uv_fs_event_stop(handle);
}

// Enough handles to make their table grow.
SCENARIO(fs_event) {
  static uv_fs_event_t handles[9];
  write_file("file", "");
  for (size_t i = 0; i < COUNT_OF(handles); i++) {
    TRY(uv_fs_event_init(loop, &handles[i]));
    TRY(uv_fs_event_start(&handles[i], on_event, i % 2 ? "." : "file", 0));
  }
  write_file("file", "text");
  AWAIT(changes == COUNT_OF(handles));
}

static void on_look(uv_fs_poll_t* handle, int status, const uv_stat_t* was, const uv_stat_t* is) {
  if (status == UV_ENOENT)
    write_file("file", "text");
  else if (is_good(status))
    changes++, uv_fs_poll_stop(handle);
}

SCENARIO(fs_poll) {
  static uv_fs_poll_t handle;
  TRY(uv_fs_poll_init(loop, &handle));
  TRY(uv_fs_poll_start(&handle, on_look, "file", 1));
  AWAIT(changes == 1);
}
