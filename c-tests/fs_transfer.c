// Reading and writing.

#include <sys/mman.h>

#include "fs.h"

enum { CHUNK = 64 << 10 };

static char bytes[CHUNK + 1];

static uv_buf_t* room(size_t size) {
  static uv_buf_t buffer;
  memset(bytes, 0, sizeof bytes);
  buffer = uv_buf_init(bytes, size);
  return &buffer;
}

TEST_BOTH_FORMS(fs_read_at_an_offset_or_at_the_position) {
  write_file("a", "0123456789");
  int fd = open_file("a", O_RDONLY);
  CHECK_EQ(FS(uv_fs_read, fd, room(4), 1, -1), 4);
  CHECK_STR(bytes, "0123");
  CHECK_EQ(FS(uv_fs_read, fd, room(9), 1, 7), 3);
  CHECK_STR(bytes, "789");
  CHECK_EQ(FS(uv_fs_read, fd, room(9), 1, -5), 6);
  CHECK_STR(bytes, "456789");
  CHECK_EQ(FS(uv_fs_read, fd, room(9), 1, -1), 0);
  CHECK_EQ(FS(uv_fs_read, fd, room(9), 1, 1LL << 33), 0);
  CHECK_EQ(FS(uv_fs_read, fd, room(0), 1, 0), 0);
}

TEST_BOTH_FORMS(fs_read_and_write_report_errors) {
  CHECK_EQ(FS(uv_fs_read, -1, room(1), 1, -1), UV_EBADF);
  CHECK_EQ(FS(uv_fs_read, open_file("a", O_WRONLY | O_CREAT), room(1), 1, 0), UV_EBADF);
  CHECK_EQ(FS(uv_fs_read, open_file(".", O_RDONLY), room(1), 1, 0), UV_EISDIR);
  CHECK_EQ(FS(uv_fs_write, open_file("a", O_RDONLY), room(0), 1, 0), UV_EBADF);
  CHECK_EQ(FS(uv_fs_write, open_file("/dev/full", O_WRONLY), room(1), 1, -1), UV_ENOSPC);
}

TEST_BOTH_FORMS(fs_write_truncate_and_sync) {
  int fd = open_file("a", O_WRONLY | O_CREAT);
  uv_buf_t parts[] = {{"01", 2}, {"", 0}, {"2345", 4}, {"", 0}};
  CHECK_EQ(FS(uv_fs_write, fd, parts, 3, -1), 6);
  CHECK_EQ(FS(uv_fs_write, fd, parts, 1, 3), 2);
  CHECK_EQ(FS(uv_fs_write, fd, parts + 2, 2, -1), 4);
  CHECK_OK(FS(uv_fs_ftruncate, fd, 8));
  CHECK_OK(FS(uv_fs_fsync, fd));
  CHECK_OK(FS(uv_fs_fdatasync, fd));
  CHECK_STR(read_file("a"), "01201523");
  CHECK_EQ(FS(uv_fs_ftruncate, fd, -1), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_fsync, -1), UV_EBADF);
  CHECK_EQ(FS(uv_fs_fdatasync, -1), UV_EBADF);
}

TEST_BOTH_FORMS(fs_more_buffers_than_a_system_call_takes) {
  static uv_buf_t buffers[2500];
  int fd = open_file("a", O_RDWR | O_CREAT);
  for (int i = 0; i < 2500; i++) buffers[i] = uv_buf_init(&"abcdefg"[i % 7], 1);
  CHECK_EQ(FS(uv_fs_write, fd, buffers, 2500, 0), 2500);
  const char* text = read_file("a");
  for (int i = 0; i < 2500; i++) CHECK_EQ(text[i], 'a' + i % 7);
  for (int i = 0; i < 2500; i++) buffers[i].base = &bytes[i];
  CHECK_EQ(FS(uv_fs_read, fd, buffers, 2500, -1), 1024);
  CHECK_OK(memcmp(bytes, text, 1024));
}

static volatile sig_atomic_t broken_pipes;

static void count_broken_pipe(int signum) { broken_pipes++; }

TEST_BOTH_FORMS(fs_write_to_a_closed_pipe_or_socket_raises_the_signal) {
  uv_buf_t buf = uv_buf_init("a", 1);
  int ends[3][2];
  signal(SIGPIPE, count_broken_pipe);
  CHECK_OK(pipe(ends[0]));
  CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends[1]));
  tcp_socket_pair(ends[2]);
  CHECK_OK(shutdown(ends[2][1], SHUT_WR));
  for (int i = 0; i < 3; i++) {
    CHECK_OK(close(ends[i][0]));
    close_later(ends[i][1]);
    CHECK_EQ(FS(uv_fs_write, ends[i][1], &buf, 1, -1), UV_EPIPE);
    CHECK_EQ(broken_pipes, i + 1);
  }
}

DIFFERENCE_IN_BOTH_FORMS(fs_write_gets_past_many_empty_buffers, "writes nothing") {
  static uv_buf_t buffers[2000] = {[1999] = {"end", 3}};
  CHECK_EQ(FS(uv_fs_write, open_file("a", O_WRONLY | O_CREAT), buffers, 2000, -1), 3);
  CHECK_STR(read_file("a"), "end");
}

static void write_3_gib(void) {
  SKIP_UNDER_SANITIZER("shadows every byte that is written");
  uv_buf_t huge = {.len = 3ULL << 30};
  huge.base = mmap(NULL, huge.len, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(huge.base != MAP_FAILED);
  ssize_t written = FS(uv_fs_write, open_file("/dev/null", O_WRONLY), &huge, 1, -1);
  CHECK(fs_callback != NULL ? (size_t)written == huge.len : written > 1 << 30);
  huge.len = INT32_MAX;
  CHECK_EQ(FS(uv_fs_write, open_file("/dev/null", O_WRONLY), &huge, 1, -1), INT32_MAX);
}

TEST(fs_write_past_2_gib_is_whole_async) { run_form(write_3_gib, true); }

TEST_DIFFERENCE(fs_write_past_2_gib_is_short_sync, "returns the count cut to an int") {
  run_form(write_3_gib, false);
}

TEST(fs_read_of_a_pipe_waits_off_the_loop_and_takes_what_is_there) {
  int ends[2];
  CHECK_OK(pipe(ends));
  CHECK_OK(uv_fs_read(loop, &req, close_later(ends[0]), room(9), 1, -1, note_result));
  run_turns(2);
  CHECK_NOTES("");
  put(close_later(ends[1]), "ab");
  AWAIT_NOTES("2");
  put(ends[1], "cde");
  CHECK_OK(uv_fs_read(loop, &req, ends[0], room(9), 1, -1, note_result));
  AWAIT_NOTES("3");
  CHECK_STR(bytes, "cde");
}

TEST(fs_read_does_not_overtake_an_earlier_write) {
  static uv_fs_t write;
  write_file("a", "old");
  int fd = open_file("a", O_RDWR);
  block_pool();
  CHECK_OK(uv_fs_write(loop, &write, fd, &(uv_buf_t){"newer", 5}, 1, 0, note_result));
  CHECK_OK(uv_fs_read(loop, &req, fd, room(9), 1, 0, note_result));
  unblock_pool();
  AWAIT_NOTES("5 5");
  CHECK_STR(bytes, "newer");
}

TEST(fs_read_of_a_cached_file_waits_for_the_pool_and_can_be_cancelled) {
  uv_loop_t other;
  write_file("a", "cached");
  int fd = open_file("a", O_RDONLY);
  block_pool();
  CHECK_OK(uv_loop_init(&other));
  CHECK_OK(uv_fs_read(&other, &req, fd, room(9), 1, -1, note_result));
  CHECK_OK(uv_cancel((uv_req_t*)&req));
  unblock_pool();
  close_loop(&other);
  CHECK_NOTES("ECANCELED");
  CHECK_STR(bytes, "");
  CHECK_EQ(lseek(fd, 0, SEEK_CUR), 0);
}

TEST_BOTH_FORMS(fs_read_reports_a_reset_connection) {
  int ends[2];
  tcp_socket_pair(ends);
  CHECK_OK(
      setsockopt(ends[1], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)));
  CHECK_OK(close(ends[1]));
  CHECK_EQ(FS(uv_fs_read, close_later(ends[0]), room(9), 1, -1), UV_ECONNRESET);
}

TEST_BOTH_FORMS(fs_read_of_a_device_is_whole) {
  CHECK_EQ(FS(uv_fs_read, open_file("/dev/zero", O_RDONLY), room(CHUNK), 1, -1), CHUNK);
}

// Leaves only the first page in the cache, where the file system lets it.
static int open_partly_cached(char* contents) {
  int fd = open_file("a", O_RDWR | O_CREAT | O_TRUNC);
  for (int i = 0; i < CHUNK; i++) contents[i] = (char)(1 + i % 251);
  CHECK_EQ(pwrite(fd, contents, CHUNK, 0), CHUNK);
  CHECK_OK(fsync(fd));
  CHECK_OK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
  CHECK_OK(posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM));
  CHECK_EQ(pread(fd, bytes, 4096, 0), 4096);
  return fd;
}

TEST_BOTH_FORMS(fs_read_of_a_partly_cached_file_is_whole) {
  static char contents[CHUNK];
  for (int offset = -1; offset <= 0; offset++) {
    int fd = open_partly_cached(contents);
    uv_buf_t parts[] = {*room(100), {bytes + 100, CHUNK + 1 - 100}};
    CHECK_EQ(FS(uv_fs_read, fd, parts, 2, offset), CHUNK);
    CHECK_OK(memcmp(bytes, contents, CHUNK));
    CHECK_EQ(lseek(fd, 0, SEEK_CUR), offset < 0 ? CHUNK : 0);
  }
}
