// Names, links and attributes.

#include <limits.h>
#include <math.h>
#include <sys/vfs.h>

#include "fs.h"

TEST_BOTH_FORMS(fs_open_and_close) {
  umask(022);
  CHECK_EQ(FS(uv_fs_open, "a", UV_FS_O_RDONLY, 0), UV_ENOENT);
  int fd = FS(uv_fs_open, "a", UV_FS_O_WRONLY | UV_FS_O_CREAT, 0662);
  CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  CHECK_EQ(status_of("a").st_mode, S_IFREG | 0640);
  CHECK_EQ(FS(uv_fs_open, "a", UV_FS_O_CREAT | UV_FS_O_EXCL, 0600), UV_EEXIST);
  CHECK_EQ(FS(uv_fs_open, "a", UV_FS_O_DIRECTORY, 0), UV_ENOTDIR);
  CHECK_OK(FS(uv_fs_close, fd));
  CHECK(!is_open(fd));
  CHECK_EQ(FS(uv_fs_close, fd), UV_EBADF);
}

static void check_status_is_of(const char* path) {
  struct stat expected = status_of(path);
  CHECK(req.ptr == &req.statbuf);
#define SAME(field) CHECK_EQ(req.statbuf.st_##field, expected.st_##field)
  SAME(dev), SAME(mode), SAME(nlink), SAME(uid), SAME(gid), SAME(rdev), SAME(ino), SAME(size);
  SAME(blksize), SAME(blocks), SAME(mtim.tv_sec), SAME(mtim.tv_nsec), SAME(ctim.tv_sec);
  SAME(ctim.tv_nsec), SAME(atim.tv_sec), SAME(atim.tv_nsec);
#undef SAME
}

TEST_BOTH_FORMS(fs_stat_agrees_with_the_system) {
  write_file("a", "text");
  CHECK_OK(truncate("a", 5LL << 30));
  CHECK_OK(symlink("a", "link"));
  CHECK_OK(FS(uv_fs_stat, "link"));
  check_status_is_of("a");
  CHECK_OK(FS(uv_fs_lstat, "link"));
  check_status_is_of("link");
  CHECK_OK(FS(uv_fs_fstat, open_file("a", O_RDONLY)));
  check_status_is_of("a");
  CHECK_OK(FS(uv_fs_stat, "/dev/null"));
  CHECK_EQ(req.statbuf.st_rdev, status_of("/dev/null").st_rdev);
  CHECK_EQ(FS(uv_fs_stat, ""), UV_ENOENT);
  CHECK_EQ(FS(uv_fs_fstat, -1), UV_EBADF);
}

TEST_BOTH_FORMS(fs_statfs_agrees_with_the_system) {
  struct statfs expected;
  CHECK_OK(statfs(".", &expected));
  CHECK_OK(FS(uv_fs_statfs, "."));
  uv_statfs_t* found = req.ptr;
  CHECK_EQ(found->f_type, expected.f_type);
  CHECK_EQ(found->f_bsize, expected.f_bsize);
  CHECK_EQ(found->f_frsize, expected.f_frsize);
  CHECK(found->f_bavail <= found->f_bfree && found->f_bfree <= found->f_blocks);
  CHECK_EQ(FS(uv_fs_statfs, "missing"), UV_ENOENT);
}

TEST_BOTH_FORMS(fs_rename_link_and_unlink) {
  write_file("a", "text");
  CHECK_OK(FS(uv_fs_rename, "a", "\xff\n"));
  CHECK_OK(FS(uv_fs_link, "\xff\n", "b"));
  CHECK_EQ(status_of("b").st_nlink, 2);
  CHECK_EQ(FS(uv_fs_link, "\xff\n", "b"), UV_EEXIST);
  CHECK_OK(FS(uv_fs_unlink, "\xff\n"));
  CHECK(!exists("a") && !exists("\xff\n"));
  CHECK_STR(read_file("b"), "text");
  CHECK_EQ(FS(uv_fs_unlink, "a"), UV_ENOENT);
}

TEST_BOTH_FORMS(fs_symbolic_links) {
  char expected[PATH_MAX], longest[1024] = "";
  write_file("a", "");
  CHECK_OK(FS(uv_fs_symlink, "./a", "link", UV_FS_SYMLINK_DIR));
  CHECK_OK(FS(uv_fs_readlink, "link"));
  CHECK_STR(req.ptr, "./a");
  CHECK_OK(FS(uv_fs_realpath, "link"));
  CHECK_STR(req.ptr, realpath("a", expected));
  CHECK_EQ(FS(uv_fs_readlink, "a"), UV_EINVAL);

  memset(longest, 'x', sizeof longest - 1);
  CHECK_OK(FS(uv_fs_symlink, longest, "long", 0));
  CHECK_OK(FS(uv_fs_readlink, "long"));
  CHECK_STR(req.ptr, longest);
  CHECK_OK(FS(uv_fs_symlink, "circle", "circle", 0));
  CHECK_EQ(FS(uv_fs_realpath, "circle"), UV_ELOOP);
  CHECK(req.ptr == NULL);
}

TEST_BOTH_FORMS(fs_modes) {
  int fd = open_file("a", O_RDONLY | O_CREAT);
  CHECK_EQ(FS(uv_fs_access, "a", X_OK), UV_EACCES);
  CHECK_OK(FS(uv_fs_chmod, "a", 0751));
  CHECK_EQ(status_of("a").st_mode, S_IFREG | 0751);
  CHECK_OK(FS(uv_fs_access, "a", R_OK | W_OK));
  CHECK_OK(FS(uv_fs_fchmod, fd, 0404));
  CHECK_EQ(status_of("a").st_mode, S_IFREG | 0404);
  CHECK_EQ(FS(uv_fs_access, "missing", F_OK), UV_ENOENT);
}

TEST_BOTH_FORMS(fs_owners) {
  int fd = open_file("a", O_RDONLY | O_CREAT);
  CHECK_OK(symlink("a", "link"));
  if (geteuid() != 0) {
    CHECK_EQ(FS(uv_fs_chown, "a", 0, 0), UV_EPERM);
    CHECK_EQ(FS(uv_fs_lchown, "link", 0, 0), UV_EPERM);
    CHECK_EQ(FS(uv_fs_fchown, fd, 0, 0), UV_EPERM);
    return;
  }
  CHECK_OK(FS(uv_fs_chown, "link", 1, 2));
  CHECK_OK(FS(uv_fs_lchown, "link", 3, 4));
  CHECK_OK(FS(uv_fs_fchown, fd, -1, 5));
  CHECK(status_of("a").st_uid == 1 && status_of("a").st_gid == 5);
  CHECK(status_of("link").st_uid == 3 && status_of("link").st_gid == 4);
}

static double seconds(struct timespec time) { return time.tv_sec + time.tv_nsec / 1e9; }

static bool has_times(const char* path, double accessed, double modified) {
  struct stat status = status_of(path);
  return seconds(status.st_atim) == accessed && seconds(status.st_mtim) == modified;
}

TEST_BOTH_FORMS(fs_times) {
  int fd = open_file("a", O_RDONLY | O_CREAT);
  time_t created = status_of("a").st_mtime;
  CHECK_OK(symlink("a", "link"));
  CHECK_OK(FS(uv_fs_utime, "link", 100.25, -1.5));
  CHECK_OK(FS(uv_fs_lutime, "link", 7, 8));
  CHECK(has_times("a", 100.25, -1.5) && has_times("link", 7, 8));
  CHECK_OK(FS(uv_fs_futime, fd, UV_FS_UTIME_OMIT, 9.5));
  CHECK(has_times("a", 100.25, 9.5));
  CHECK_OK(FS(uv_fs_utime, "a", UV_FS_UTIME_NOW, UV_FS_UTIME_OMIT));
  CHECK(status_of("a").st_atime >= created && status_of("a").st_mtime == 9);
}

TEST_DIFFERENCE(fs_times_keep_their_millisecond_and_microsecond, "may store the one before") {
  int fd = open_file("a", O_RDONLY | O_CREAT);
  for (int i = 0; i < 1000; i++) {
    CHECK_OK(FS(uv_fs_futime, fd, (1.8e15 + i * 999) / 1e6, (1.8e12 + i) / 1e3));
    CHECK_EQ(status_of("a").st_atim.tv_nsec, i * 999000);
    CHECK_EQ(status_of("a").st_mtim.tv_nsec, i * 1000000);
    CHECK_OK(FS(uv_fs_utime, "a", 1.000000125, (-1e12 + i) / 1e3));
    CHECK(labs(status_of("a").st_atim.tv_nsec - 125) <= 1);
    CHECK_EQ(status_of("a").st_mtim.tv_sec, -1000000000);
    CHECK_EQ(status_of("a").st_mtim.tv_nsec, i * 1000000);
  }
}

TEST_BOTH_FORMS(fs_realpath_goes_beyond_path_max) {
  char name[251] = "";
  memset(name, 'd', sizeof name - 1);
  for (int i = 0; i < 20; i++) CHECK_OK(mkdir(name, 0700) || chdir(name));
  char* expected = realpath(".", NULL);
  ssize_t result = FS(uv_fs_realpath, ".");
  for (int i = 0; i < 20; i++) CHECK_OK(chdir("..") || rmdir(name));
  if (expected == NULL) SKIP("libc's realpath stops at PATH_MAX");
  CHECK_OK(result);
  CHECK(strlen(expected) > 5000);
  CHECK_STR(req.ptr, expected);
  free(expected);
}

TEST_BOTH_FORMS(fs_unique_names) {
  CHECK_OK(FS(uv_fs_mkdtemp, "dir-XXXXXX"));
  CHECK(strncmp(req.path, "dir-", 4) == 0 && S_ISDIR(status_of(req.path).st_mode));
  int fd = close_later(FS(uv_fs_mkstemp, "file-XXXXXX"));
  CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  put(fd, "text");
  CHECK_STR(read_file(req.path), "text");
  CHECK_EQ(FS(uv_fs_mkdtemp, "short-XXX"), UV_EINVAL);
  CHECK_EQ(FS(uv_fs_mkstemp, "missing/XXXXXX"), UV_ENOENT);
  CHECK_STR(req.path, "");
}
