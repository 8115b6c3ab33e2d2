// Synchronous file calls.
#include <fcntl.h>

#include "call.h"

static uv_fs_t request;
static uv_file fd;
static uv_buf_t block;

// The result of a synchronous call, which is then cleaned up.
#define FS(call, ...) (uv_fs_##call(NULL, &request, __VA_ARGS__, NULL), cleaned_up())

static ssize_t cleaned_up(void) {
  ssize_t result = request.result;
  uv_fs_req_cleanup(&request);
  return result;
}

static void file(size_t size) {
  enter_scratch();
  fd = make_file("file", size);
  block = uv_buf_init(allocate(size, 1), size);
  OK(symlink("file", "link"));
}

static void folder(size_t size) {
  enter_scratch();
  for (size_t i = 0; i < size; i++) {
    snprintf(buffer, sizeof buffer, "file-%zu", i);
    OK(close(make_file(buffer, 0)));
  }
}

static size_t count_entries(void) {
  uv_dirent_t entries[32];
  OK(uv_fs_opendir(NULL, &request, ".", NULL));
  uv_dir_t* dir = request.ptr;
  cleaned_up();
  dir->dirents = entries;
  dir->nentries = sizeof entries / sizeof *entries;
  size_t total = 0;
  for (ssize_t count; (count = FS(readdir, dir)) != 0; total += count) OK(count);
  OK(FS(closedir, dir));
  return total;
}

CALL(fs_stat, file, FS(stat, "file") == 0)
CALL(fs_stat_missing, file, FS(stat, "missing") == UV_ENOENT)
CALL(fs_fstat, file, FS(fstat, fd) == 0)
CALL(fs_statfs, file, FS(statfs, ".") == 0)
CALL(fs_access, file, FS(access, "file", R_OK) == 0)
CALL(fs_chmod, file, FS(chmod, "file", 0600) == 0)
CALL(fs_utime, file, FS(utime, "file", 1e9, 1e9) == 0)
CALL(fs_readlink, file, FS(readlink, "link") == 0)
CALL(fs_realpath, file, FS(realpath, "link") == 0)
CALL(fs_rename, file, FS(rename, "file", "moved") == 0 && FS(rename, "moved", "file") == 0)
CALL(fs_mkdir_rmdir, file, FS(mkdir, "folder", 0700) == 0 && FS(rmdir, "folder") == 0)
CALL(fs_open_close, file, (fd = FS(open, "file", O_RDONLY, 0)) >= 0 && FS(close, fd) == 0)
CALL(fs_read, file, FS(read, fd, &block, 1, 0) == (ssize_t)size)
CALL(fs_write_at, file, FS(write, fd, &block, 1, 0) == (ssize_t)size)
CALL(fs_write_on, file, !lseek(fd, 0, SEEK_SET) && FS(write, fd, &block, 1, -1) == (ssize_t)size)
CALL(fs_copyfile, file, FS(copyfile, "file", "copy", 0) == 0 && FS(unlink, "copy") == 0)
CALL(fs_scandir, folder, FS(scandir, ".", 0) == (ssize_t)size)
CALL(fs_readdir, folder, count_entries() == size)
