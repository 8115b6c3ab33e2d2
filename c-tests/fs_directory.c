// Making and listing directories.

#include "fs.h"

enum { MANY = 700 };

static void make_numbered_files(void) {
  for (int i = 0; i < MANY; i++) {
    char name[256];
    snprintf(name, sizeof name, "%03d%*s", i, i % 253, "");
    write_file(name, "");
  }
}

static uv_dir_t* open_directory(uv_dirent_t* entries, size_t count) {
  CHECK_OK(FS(uv_fs_opendir, "."));
  uv_dir_t* dir = req.ptr;
  dir->dirents = entries;
  dir->nentries = count;
  return dir;
}

TEST_BOTH_FORMS(fs_mkdir_and_rmdir) {
  umask(022);
  CHECK_OK(FS(uv_fs_mkdir, "d", 0770));
  CHECK_EQ(status_of("d").st_mode & (S_IFMT | 0777), S_IFDIR | 0750);
  CHECK_EQ(FS(uv_fs_mkdir, "d", 0700), UV_EEXIST);
  CHECK_OK(FS(uv_fs_mkdir, "d/inner", 0700));
  CHECK_EQ(FS(uv_fs_rmdir, "d"), UV_ENOTEMPTY);
  CHECK_OK(FS(uv_fs_rmdir, "d/inner"));
  CHECK(!exists("d/inner"));
}

TEST_BOTH_FORMS(fs_scandir_gives_types_in_byte_order) {
  static const uv_dirent_t expected[] = {
      {"...", UV_DIRENT_FILE},         {"Z", UV_DIRENT_DIR},
      {"a", UV_DIRENT_LINK},           {"a\x01", UV_DIRENT_FIFO},
      {"long name", UV_DIRENT_FILE},   {"long name 10", UV_DIRENT_FILE},
      {"long name 9", UV_DIRENT_FILE}, {"\xff", UV_DIRENT_FILE}};
  uv_dirent_t entry;
  for (size_t i = 0; i < COUNT_OF(expected); i++)
    if (expected[i].type == UV_DIRENT_FILE) write_file(expected[i].name, "");
  CHECK_OK(mkfifo("a\x01", 0600) || symlink("Z", "a") || mkdir("Z", 0700));
  CHECK_EQ(FS(uv_fs_scandir, ".", 0), COUNT_OF(expected));
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    CHECK_OK(uv_fs_scandir_next(&req, &entry));
    CHECK_STR(entry.name, expected[i].name);
    CHECK_EQ(entry.type, expected[i].type);
  }
  CHECK_EQ(uv_fs_scandir_next(&req, &entry), UV_EOF);
  CHECK_EQ(uv_fs_scandir_next(&req, &entry), UV_EOF);
  CHECK(req.ptr == NULL);
}

TEST_BOTH_FORMS(fs_scandir_may_be_left_half_read) {
  uv_dirent_t entry;
  make_numbered_files();
  CHECK_EQ(FS(uv_fs_scandir, ".", 0), MANY);
  for (int i = 0; i < MANY / 2; i++) {
    CHECK_OK(uv_fs_scandir_next(&req, &entry));
    CHECK(atoi(entry.name) == i && (int)strlen(entry.name) == 3 + i % 253);
  }
}

TEST_BOTH_FORMS(fs_nothing_to_list) {
  uv_dirent_t entry;
  CHECK_EQ(FS(uv_fs_scandir, ".", 0), 0);
  CHECK_EQ(uv_fs_scandir_next(&req, &entry), UV_EOF);
  CHECK_EQ(FS(uv_fs_scandir, "missing", 0), UV_ENOENT);
  CHECK_EQ(uv_fs_scandir_next(&req, &entry), UV_ENOENT);
  write_file("a", "");
  CHECK_EQ(FS(uv_fs_opendir, "a"), UV_ENOTDIR);
  CHECK(req.ptr == NULL);
}

// With `is_memory_short`, the calls are allowed 0 to 4 allocations in turn.
static void check_each_entry_comes_once(bool is_memory_short) {
  uv_dirent_t entries[32];
  int times_seen[MANY] = {0};
  make_numbered_files();
  uv_dir_t* dir = open_directory(entries, COUNT_OF(entries));
  for (int turn = 0, count = -1; count != 0; turn++) {
    if (is_memory_short) fail_allocations_after(turn % 5);
    count = FS(uv_fs_readdir, dir);
    if (restore_allocations() > 0 && count == UV_ENOMEM) continue;
    CHECK(count >= 0 && count <= 32 && req.ptr == dir);
    for (int i = 0; i < count; i++) times_seen[atoi(entries[i].name)]++;
    if (count > 0) CHECK_EQ(entries[0].type, UV_DIRENT_FILE);
    uv_fs_req_cleanup(&req);
    for (int i = 0; i < count; i++) CHECK(entries[i].name == NULL);
  }
  for (int i = 0; i < MANY; i++) CHECK_EQ(times_seen[i], 1);
  CHECK_OK(FS(uv_fs_closedir, dir));
}

TEST_BOTH_FORMS(fs_readdir_gives_each_entry_once) { check_each_entry_comes_once(false); }

DIFFERENCE_IN_BOTH_FORMS(fs_readdir_loses_nothing_when_memory_is_short, "drops the batch") {
  check_each_entry_comes_once(true);
}

TEST_DIFFERENCE(fs_cancelled_closedir_leaves_the_directory_open, "frees it and leaks its stream") {
  uv_dirent_t entry;
  write_file("a", "");
  uv_dir_t* dir = open_directory(&entry, 1);
  uv_fs_req_cleanup(&req);
  block_pool();
  CHECK_OK(uv_fs_closedir(loop, &req, dir, note_result));
  CHECK_OK(uv_cancel((uv_req_t*)&req));
  unblock_pool();
  AWAIT_NOTES("ECANCELED");
  CHECK_EQ(FS(uv_fs_readdir, dir), 1);
  CHECK_STR(entry.name, "a");
  CHECK_OK(FS(uv_fs_closedir, dir));
}
