// File requests and file events, on a few names in a folder of the scenario's own.

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>

#include "scenario.h"

#define ONE_OF(...) ((const char*[]){__VA_ARGS__}[below(COUNT_OF(((const char*[]){__VA_ARGS__})))])

static char folder[] = "/tmp/uv-differential-XXXXXX", real_folder[PATH_MAX];
static int descriptors[5];

// Only "l" is ever a symbolic link, and only "d" a directory.
static const char* some_file(void) { return ONE_OF("a", "a", "b", "d/a"); }
static const char* some_path(void) { return one_in(2) ? some_file() : ONE_OF("d", "l", "a/", ""); }

static int remove_one(const char* path, const struct stat* info, int kind, struct FTW* place) {
  return remove(path);
}

static void remove_folder(void) { MUST(nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS)); }

void enter_folder(void) {
  MUST(mkdtemp(folder) ? chdir(folder) : -1);
  MUST(getcwd(real_folder, sizeof real_folder) ? 0 : -1);
  atexit(remove_folder);
  MUST(mkdir("d", 0755));
  descriptors[0] = MUST(open("a", O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  descriptors[1] = MUST(open("b", O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  descriptors[2] = MUST(open("a", O_RDONLY | O_CLOEXEC));
  descriptors[3] = MUST(open(".", O_RDONLY | O_CLOEXEC));
  descriptors[4] = -1;
}

// Requests

// Logs the call's name and its operands, and returns its result.
#define START(name, ...)                                                              \
  return say(NULL, #name " '%s' '%s' '%s' #%d at %d", path, from, to, which, offset), \
         uv_fs_##name(&loop, &request->uv, __VA_ARGS__, callback)

int start_file_request(struct file_request* request, uv_fs_cb callback) {
  const char* path = some_path();
  const char* from = some_file();
  const char* to = some_file();
  int which = PICK(0, 0, 0, 1, 1, 2, 3, 4), file = descriptors[which];
  int offset = PICK(-1, -1, 0, 3, 100), mode = PICK(0700, 0755), count = PICK(1, 1, 2, 6);
  double time = 1000 + below(8) / 8.0;
  uv_buf_t texts[6], rooms[6];
  memset(request->room, 0, sizeof request->room);
  for (int i = 0, used = 0; i < count; used += rooms[i++].len) {
    texts[i] = some_text();
    rooms[i] = uv_buf_init(request->room + used, texts[i].len);
  }

  switch (below(32)) {
    // clang-format off
    case 0: START(open, from, O_WRONLY | O_CREAT | O_TRUNC, mode);
    case 1: START(open, path, O_RDWR | O_NOFOLLOW, 0);
    case 2: START(open, to, O_RDONLY | O_CREAT | O_EXCL, mode);
    case 3 ... 6: START(write, file, texts, count, offset);
    case 7 ... 10: START(read, file, rooms, count, offset);
    case 11: START(ftruncate, file, offset);
    case 12: START(fstat, file);
    case 13: START(stat, path);
    case 14: START(lstat, path);
    case 15: START(access, path, X_OK);
    case 16: START(chmod, path, mode);
    case 17: START(fchmod, file, mode);
    case 18: START(utime, path, time, time);
    case 19: START(lutime, path, UV_FS_UTIME_OMIT, time);
    case 20: START(futime, file, time, UV_FS_UTIME_OMIT);
    case 21: START(rename, from, to);
    case 22: START(link, from, to);
    case 23: START(symlink, path, "l", 0);
    case 24: START(unlink, path);
    case 25: START(mkdir, "d", mode);
    case 26: START(rmdir, path);
    case 27: START(readlink, path);
    case 28: START(realpath, path);
    case 29: START(scandir, one_in(2) ? "." : path, 0);
    case 30: START(sendfile, descriptors[1], descriptors[0], abs(offset), texts[0].len);
    // clang-format on
    default:
      // Difference: libuv deletes the destination of a copy that fails, and makes a copy in other
      // steps, each with its file event.
      if (is_cast(&watcher_kind)) START(stat, to);
      START(copyfile, from, to, count == 1 ? 0 : UV_FS_COPYFILE_EXCL);
  }
}

static void describe_status(const uv_stat_t* status) {
  bool is_time_ours = status->st_mtim.tv_sec < 2000;
  say(NULL, "mode=%o links=%d size=%d modified=%ld", (int)status->st_mode, (int)status->st_nlink,
      S_ISDIR(status->st_mode) ? 0 : (int)status->st_size,
      is_time_ours ? status->st_mtim.tv_nsec : -1);
}

void end_file_request(struct file_request* request) {
  uv_fs_t* uv = &request->uv;
  bool has_opened = uv->fs_type == UV_FS_OPEN && uv->result >= 0;
  say(NULL, "type=%d result=%s path=%s ptr=%d", uv->fs_type,
      status_name(has_opened ? 0 : uv->result), uv->path ? uv->path : "none", uv->ptr != NULL);
  if (has_opened) MUST(close(uv->result));
  if (uv->result >= 0) {
    if (uv->ptr == &uv->statbuf) describe_status(&uv->statbuf);
    if (uv->fs_type == UV_FS_READ) say(NULL, "'%s'", request->room);
    if (uv->fs_type == UV_FS_READLINK) say(NULL, "'%s'", (char*)uv->ptr);
    if (uv->fs_type == UV_FS_REALPATH) say(NULL, "'%s'", (char*)uv->ptr + strlen(real_folder));
    for (uv_dirent_t entry; uv->fs_type == UV_FS_SCANDIR && uv_fs_scandir_next(uv, &entry) == 0;)
      say(NULL, "'%s' type=%d", entry.name, entry.type);
  }
  uv_fs_req_cleanup(uv);
}

// File events

static void on_event(uv_fs_event_t* handle, const char* name, int events, int status) {
  say((struct actor*)handle, "fs_event_cb '%s' %d %s", name, events, status_name(status));
  react((struct actor*)handle);
}

static void init_watcher(struct actor* actor) {
  CALL(actor, uv_fs_event_init(&loop, &actor->uv.fs_event));
}

static void act_on_watcher(struct actor* actor) {
  uv_fs_event_t* handle = &actor->uv.fs_event;
  char watched[8] = "";
  // Difference: libuv reports a file by the first of its paths that was watched. None here has two.
  const char* path = ONE_OF(".", "a", "d");
  if (one_in(4))
    CALL(actor, uv_fs_event_stop(handle));
  else
    CALL(actor, uv_fs_event_start(handle, on_event, path, 0));
  CALL(actor, uv_fs_event_getpath(handle, watched, &(size_t){sizeof watched}));
  say(actor, "watches '%s'", watched);
}

static void change_a_file(struct actor* actor) {
  const char* path = some_file();
  if (one_in(3)) return say(actor, "%s is removed: %d", path, unlink(path));
  int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0644);
  say(actor, "%s is written: %zd", path, write(file, "+", 1));
  if (file >= 0) MUST(close(file));
}

const struct kind watcher_kind = {"watcher", .init = init_watcher, .act = act_on_watcher,
                                  .disturb = change_a_file, .interest = no_interest};
