// uv_fs_copyfile and uv_fs_sendfile.

#include <poll.h>
#include <sys/resource.h>

#include "fs.h"

TEST_BOTH_FORMS(fs_copyfile_copies_contents_and_mode) {
  write_file("a", "text");
  CHECK_OK(chmod("a", 0757));
  for (int flags = 0; flags <= UV_FS_COPYFILE_FICLONE; flags += UV_FS_COPYFILE_FICLONE) {
    write_file("old", "something longer");
    CHECK_OK(FS(uv_fs_copyfile, "a", "old", flags));
    CHECK_STR(read_file("old"), "text");
    CHECK_EQ(status_of("old").st_mode, S_IFREG | 0757);
  }
  CHECK_OK(FS(uv_fs_copyfile, "a", "new", UV_FS_COPYFILE_EXCL));
  CHECK_STR(read_file("new"), "text");
  CHECK_EQ(status_of("new").st_mode, S_IFREG | 0757);
  write_file("empty", "");
  CHECK_OK(FS(uv_fs_copyfile, "empty", "new", 0));
  CHECK_STR(read_file("new"), "");
}

TEST_BOTH_FORMS(fs_copyfile_spares_what_it_should) {
  write_file("a", "text");
  write_file("b", "keep");
  CHECK_OK(link("a", "alias"));
  CHECK_OK(FS(uv_fs_copyfile, "a", "alias", 0));
  CHECK_STR(read_file("a"), "text");
  CHECK_EQ(FS(uv_fs_copyfile, "a", "b", UV_FS_COPYFILE_EXCL), UV_EEXIST);
  CHECK_EQ(FS(uv_fs_copyfile, "missing", "b", 0), UV_ENOENT);
  CHECK_STR(read_file("b"), "keep");
}

DIFFERENCE_IN_BOTH_FORMS(fs_copyfile_failure_keeps_the_destination, "deletes it") {
  write_file("b", "keep");
  CHECK_OK(chmod("b", 0604));
  CHECK_EQ(FS(uv_fs_copyfile, ".", "b", 0), UV_EISDIR);
  CHECK_EQ(FS(uv_fs_copyfile, "/proc/self/mem", "b", 0), UV_EIO);  // Address 0 is not mapped
  CHECK(FS(uv_fs_copyfile, "/proc/self/comm", "b", UV_FS_COPYFILE_FICLONE_FORCE) < 0);
  CHECK_STR(read_file("b"), "keep");
  CHECK_EQ(status_of("b").st_mode, S_IFREG | 0604);

  CHECK_OK(mkfifo("fifo", 0600));
  open_file("fifo", O_RDWR);
  CHECK_EQ(FS(uv_fs_copyfile, "b", "fifo", 0), UV_EINVAL);
  CHECK(exists("fifo"));
  CHECK_EQ(FS(uv_fs_copyfile, ".", "new", 0), UV_EISDIR);
  CHECK(!exists("new"));
}

TEST_BOTH_FORMS(fs_copyfile_removes_an_unfinished_copy) {
  struct rlimit old;
  CHECK_OK(ftruncate(open_file("a", O_WRONLY | O_CREAT), 2 << 20));
  signal(SIGXFSZ, SIG_IGN);
  CHECK_OK(getrlimit(RLIMIT_FSIZE, &old));
  CHECK_OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, old.rlim_max}));
  CHECK_EQ(FS(uv_fs_copyfile, "a", "b", 0), UV_EFBIG);
  CHECK(!exists("b"));
  write_file("b", "old");
  CHECK_EQ(FS(uv_fs_copyfile, "a", "b", 0), UV_EFBIG);
  CHECK(!exists("b"));
}

static void feed_fifo(void* unused) { write_file("fifo", "streamed"); }

DIFFERENCE_IN_BOTH_FORMS(fs_copyfile_copies_what_a_fifo_gives, "makes an empty copy") {
  uv_thread_t writer;
  write_file("b", "something longer");
  CHECK_OK(mkfifo("fifo", 0600));
  CHECK_OK(uv_thread_create(&writer, feed_fifo, NULL));
  CHECK_OK(FS(uv_fs_copyfile, "fifo", "b", 0));
  CHECK_OK(uv_thread_join(&writer));
  CHECK_STR(read_file("b"), "streamed");
}

DIFFERENCE_IN_BOTH_FORMS(fs_copyfile_refuses_a_device, "empties the destination") {
  write_file("b", "keep");
  CHECK_EQ(FS(uv_fs_copyfile, "/dev/zero", "b", 0), UV_EINVAL);
  CHECK_STR(read_file("b"), "keep");
}

TEST_BOTH_FORMS(fs_copyfile_of_the_null_device_is_empty) {
  write_file("b", "old");
  CHECK_OK(FS(uv_fs_copyfile, "/dev/null", "b", 0));
  CHECK_STR(read_file("b"), "");
}

DIFFERENCE_IN_BOTH_FORMS(fs_copyfile_copies_files_of_unknown_size, "makes an empty copy") {
  CHECK_OK(FS(uv_fs_copyfile, "/proc/sys/kernel/ostype", "a", 0));
  CHECK_STR(read_file("a"), "Linux\n");
}

TEST_BOTH_FORMS(fs_sendfile_between_files) {
  write_file("a", "0123456789");
  int source = open_file("a", O_RDONLY), sink = open_file("b", O_WRONLY | O_CREAT);
  CHECK_EQ(FS(uv_fs_sendfile, sink, source, 2, 3), 3);
  CHECK_EQ(FS(uv_fs_sendfile, sink, source, 8, 100), 2);
  CHECK_EQ(FS(uv_fs_sendfile, sink, source, 10, 100), 0);
  CHECK_EQ(FS(uv_fs_sendfile, sink, source, 0, 0), 0);
  CHECK_STR(read_file("b"), "23489");
  CHECK_EQ(lseek(source, 0, SEEK_CUR), 0);
  CHECK_EQ(FS(uv_fs_sendfile, source, sink, 0, 1), UV_EBADF);
}

DIFFERENCE_IN_BOTH_FORMS(fs_sendfile_appends, "fails with UV_EBADF") {
  write_file("a", "tail");
  write_file("b", "head ");
  int source = open_file("a", O_RDONLY), sink = open_file("b", O_WRONLY | O_APPEND);
  CHECK_EQ(FS(uv_fs_sendfile, sink, source, 0, SIZE_MAX), 4);
  CHECK_STR(read_file("b"), "head tail");
}

TEST_BOTH_FORMS(fs_sendfile_from_a_pipe) {
  int ends[2];
  CHECK_OK(pipe(ends));
  put(ends[1], "piped");
  CHECK_OK(close(ends[1]));
  int sink = open_file("a", O_WRONLY | O_CREAT);
  CHECK_EQ(FS(uv_fs_sendfile, sink, close_later(ends[0]), 0, 100), 5);
  CHECK_STR(read_file("a"), "piped");
}

enum { LARGE = 4 << 20 };

static void drain(void* fd) { discard(*(int*)fd, LARGE); }

TEST_BOTH_FORMS(fs_sendfile_waits_for_a_full_socket) {
  int ends[2], source = open_file("a", O_RDWR | O_CREAT);
  uv_thread_t reader;
  CHECK_OK(ftruncate(source, LARGE));
  CHECK_OK(uv_socketpair(SOCK_STREAM, 0, ends, UV_NONBLOCK_PIPE, 0));
  close_later(ends[1]);
  CHECK_OK(uv_thread_create(&reader, drain, &ends[1]));
  CHECK_EQ(FS(uv_fs_sendfile, close_later(ends[0]), source, 0, LARGE), LARGE);
  CHECK_OK(uv_thread_join(&reader));
}

TEST_BOTH_FORMS(fs_sendfile_sends_what_the_file_held_at_the_time) {
  int ends[3][2], source = open_file("a", O_RDWR | O_CREAT);
  CHECK_OK(pipe(ends[0]) || socketpair(AF_UNIX, SOCK_STREAM, 0, ends[1]));
  tcp_socket_pair(ends[2]);
  for (int i = 0; i < 3; i++) {
    char received[8] = "";
    CHECK_EQ(pwrite(source, "before", 6, 0), 6);
    CHECK_EQ(FS(uv_fs_sendfile, close_later(ends[i][1]), source, 0, 6), 6);
    CHECK_EQ(pwrite(source, "after!", 6, 0), 6);
    CHECK_EQ(read(close_later(ends[i][0]), received, 7), 6);
    CHECK_STR(received, "before");
  }
}

static void close_when_full(void* ends) {
  struct pollfd sink = {((int*)ends)[1], POLLOUT, 0};
  while (poll(&sink, 1, 0) == 1) uv_sleep(1);
  CHECK_OK(close(((int*)ends)[0]));
}

TEST_BOTH_FORMS(fs_sendfile_reports_a_reader_that_leaves) {
  int source = open_file("a", O_RDWR | O_CREAT);
  signal(SIGPIPE, SIG_IGN);
  CHECK_OK(ftruncate(source, LARGE));
  for (int flags = 0; flags <= UV_NONBLOCK_PIPE; flags += UV_NONBLOCK_PIPE) {
    int ends[2];
    uv_thread_t reader;
    CHECK_OK(uv_pipe(ends, 0, flags));
    CHECK_OK(uv_thread_create(&reader, close_when_full, ends));
    ssize_t result = FS(uv_fs_sendfile, close_later(ends[1]), source, 0, LARGE);
    CHECK(result == UV_EPIPE || (result == UV_EIO && flags != 0));
    CHECK_OK(uv_thread_join(&reader));
  }
}
