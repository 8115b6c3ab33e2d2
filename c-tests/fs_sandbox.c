// File calls in sandboxes, on odd file systems and on unusual threads.

#include <pthread.h>
#include <ucontext.h>

#include "fs.h"
#include "harness/seccomp.h"

static int refusal;

static void stat_and_copy_without_statx(void) {
  struct stat file = status_of("a");
  int fd = open("a", O_RDONLY);
  refuse_syscall(SYS_statx, refusal);
  CHECK_EQ(FS(uv_fs_stat, "missing"), UV_ENOENT);
  CHECK_OK(FS(uv_fs_stat, "link"));
  CHECK(req.statbuf.st_ino == file.st_ino && req.statbuf.st_size == 4);
  CHECK_EQ(req.statbuf.st_mtim.tv_nsec, file.st_mtim.tv_nsec);
  CHECK_EQ(req.statbuf.st_birthtim.tv_sec, file.st_ctime);
  CHECK_OK(FS(uv_fs_lstat, "link"));
  CHECK(S_ISLNK(req.statbuf.st_mode));
  CHECK_OK(FS(uv_fs_fstat, fd));
  CHECK_EQ(req.statbuf.st_mode, file.st_mode);
  CHECK_OK(FS(uv_fs_copyfile, "a", "b", 0));
  CHECK_STR(read_file("b"), "text");
}

TEST(fs_stat_does_without_statx) {
  static const int refusals[] = {EPERM, ENOSYS, EOPNOTSUPP, EINVAL};
  skip_without_seccomp();
  write_file("a", "text");
  CHECK_OK(symlink("a", "link"));
  for (size_t i = 0; i < COUNT_OF(refusals); i++) {
    refusal = refusals[i];
    CHECK_OK(run_in_fork(stat_and_copy_without_statx));
  }
}

static void check_copy(void) {
  write_file("a", "text");
  write_file("b", "something longer");
  CHECK_OK(FS(uv_fs_copyfile, "a", "b", 0));
  CHECK_STR(read_file("b"), "text");
}

TEST_BOTH_FORMS(fs_copyfile_does_without_the_kernels_copying) {
  refuse_syscall(SYS_copy_file_range, EXDEV);
  check_copy();
  refuse_syscall(SYS_sendfile, EIO);
  check_copy();
}

DIFFERENCE_IN_BOTH_FORMS(fs_copyfile_takes_any_refusal, "fails, except on SMB and CephFS") {
  refuse_syscall(SYS_copy_file_range, EACCES);
  refuse_syscall(SYS_sendfile, EPERM);
  check_copy();
}

TEST_BOTH_FORMS(fs_needs_no_call_that_libuv_does_without) {
  char bytes[4];
  uv_buf_t halves[] = {{bytes, 2}, {bytes + 2, 2}};
  int fd = open_file("c", O_RDWR | O_CREAT);
  kill_on_syscall(SYS_getsockopt);
  kill_on_syscall(SYS_preadv2);
  kill_on_syscall(SYS_statx);
#ifdef SYS_chown
  kill_on_syscall(SYS_fchownat);
#endif
  check_copy();
  CHECK_EQ(FS(uv_fs_write, fd, &(uv_buf_t){"text", 4}, 1, -1), 4);
  CHECK_EQ(FS(uv_fs_sendfile, fd, open_file("a", O_RDONLY), 0, 4), 4);
  CHECK_EQ(FS(uv_fs_read, fd, halves, 2, 4), 4);
  CHECK_EQ(FS(uv_fs_read, fd, halves, 2, -1), 0);
  CHECK_OK(FS(uv_fs_chown, "c", geteuid(), getegid()));
  CHECK_OK(FS(uv_fs_lchown, "c", geteuid(), getegid()));
}

#ifdef __x86_64__
static volatile sig_atomic_t interruptions_left;

// Makes a trapped call through its twin, which is not trapped, unless it is to be interrupted.
static void interrupt_or_forward(int signum, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  long a = registers[REG_RDI], b = registers[REG_RSI], c = registers[REG_RDX], result = -1;
  int saved = errno;
  errno = EINTR;
  if (interruptions_left > 0)
    interruptions_left--;
  else if (info->si_syscall == SYS_openat)
    result = syscall(SYS_open, b, c, registers[REG_R10]);
  else if (info->si_syscall == SYS_open)
    result = syscall(SYS_openat, AT_FDCWD, a, b, c);
  else if (info->si_syscall == SYS_mkdir)
    result = syscall(SYS_mkdirat, AT_FDCWD, a, b);
  else if (info->si_syscall == SYS_readlink)
    result = syscall(SYS_readlinkat, AT_FDCWD, a, b, c);
  else
    result = 0;  // getdents64 finds the end
  registers[REG_RAX] = result < 0 ? -errno : result;
  errno = saved;
}

#define CHECK_RETRIES(...) \
  (interruptions_left = 2, CHECK(FS(__VA_ARGS__) >= 0), CHECK_EQ(interruptions_left, 0))

static void make_interrupted_calls(void) {
  struct sigaction action = {.sa_sigaction = interrupt_or_forward, .sa_flags = SA_SIGINFO};
  CHECK_OK(sigaction(SIGSYS, &action, NULL));
  trap_syscall(ON_MUSL ? SYS_open : SYS_openat);
  trap_syscall(SYS_mkdir);
  trap_syscall(SYS_readlink);
  trap_syscall(SYS_getdents64);
  CHECK_RETRIES(uv_fs_open, ".", O_RDONLY, 0);
  CHECK_RETRIES(uv_fs_mkdir, "d", 0700);
  CHECK_RETRIES(uv_fs_readlink, "link");
  CHECK_RETRIES(uv_fs_realpath, "link");
  CHECK_RETRIES(uv_fs_scandir, "d", 0);
  CHECK_RETRIES(uv_fs_opendir, "d");
  uv_dir_t* dir = req.ptr;
  dir->dirents = &(uv_dirent_t){0};
  dir->nentries = 1;
  CHECK_RETRIES(uv_fs_readdir, dir);
  if (on_reference) return;  // It tries again with a template that it has spoilt
  CHECK_RETRIES(uv_fs_mkdtemp, "XXXXXX");
  CHECK_RETRIES(uv_fs_mkstemp, "XXXXXX");
}

TEST(fs_calls_are_made_again_after_a_signal) {
  SKIP_UNDER_SANITIZER("its run-time makes the trapped calls too");
  skip_without_seccomp();
  CHECK_OK(symlink(".", "link"));
  CHECK_OK(run_in_fork(make_interrupted_calls));
}

// As if the two were one file, seen through two mounts.
static void empty_both_files(int signum, siginfo_t* info, void* context) {
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_RAX] = truncate("a", 0) | truncate("b", 0);
}

TEST_DIFFERENCE(fs_copyfile_reports_a_source_that_was_emptied, "never returns") {
  SKIP_UNDER_SANITIZER("it handles signals in its own way");
  struct sigaction action = {.sa_sigaction = empty_both_files, .sa_flags = SA_SIGINFO};
  write_file("a", "text");
  write_file("b", "text");
  CHECK_OK(sigaction(SIGSYS, &action, NULL));
  trap_syscall(SYS_ftruncate);
  CHECK_EQ(FS(uv_fs_copyfile, "a", "b", 0), UV_EIO);
}
#endif

static void* close_while_cancelled(void* handle) {
  CHECK_OK(pthread_cancel(pthread_self()));
  CHECK_OK(FS(uv_fs_close, *(int*)((uv_handle_t*)handle)->data));
  uv_close(handle, NULL);
  return NULL;
}

TEST(fs_close_and_uv_close_are_no_cancellation_points) {
  SKIP_UNDER_SANITIZER("ThreadSanitizer needs libc's close");
  static uv_pipe_t handle;
  static int ends[2];
  pthread_t thread;
  void* result;
  CHECK_OK(pipe(ends));
  CHECK_OK(uv_pipe_init(loop, &handle, 0) || uv_pipe_open(&handle, ends[1]));
  handle.data = &ends[0];
  CHECK_OK(pthread_create(&thread, NULL, close_while_cancelled, &handle));
  CHECK_OK(pthread_join(thread, &result));
  CHECK(result != PTHREAD_CANCELED && !is_open(ends[0]) && !is_open(ends[1]));
}

TEST(fs_pool_follows_a_change_of_user) {
  SKIP_UNLESS_ROOT("to change the user");
  write_file("a", "");
  CHECK_OK(chmod("a", 0600));
  CHECK_OK(uv_fs_access(loop, &req, "a", R_OK, note_result));
  AWAIT_NOTES("ok");
  CHECK_OK(seteuid(65534));
  CHECK_OK(uv_fs_open(loop, &req, "a", O_RDONLY, 0, note_result));
  AWAIT_NOTES("EACCES");
  CHECK_OK(seteuid(0));
}

static void stop_watching(uv_fs_event_t* handle, const char* file, int events, int status) {
  CHECK_STR(file, "a");
  CHECK_OK(uv_fs_event_stop(handle));
}

static void* use_files(void* unused) {
  static uv_fs_event_t watcher;
  int ends[2];
  CHECK_OK(pipe(ends));
  close_later(ends[0]);
  check_copy();
  CHECK_EQ(FS(uv_fs_sendfile, close_later(ends[1]), open_file("a", O_RDONLY), 0, 4), 4);
  CHECK_OK(FS(uv_fs_symlink, "a", "link", 0));
  CHECK_OK(FS(uv_fs_readlink, "link"));
  CHECK_OK(FS(uv_fs_realpath, "link"));
  CHECK_EQ(FS(uv_fs_scandir, ".", 0), 3);
  uv_fs_req_cleanup(&req);
  CHECK_OK(uv_fs_event_init(loop, &watcher) || uv_fs_event_start(&watcher, stop_watching, "a", 0));
  CHECK_OK(chmod("a", 0400));
  run_to_end();
  return NULL;
}

TEST(fs_calls_and_events_fit_a_stack_of_32_kib) {
  SKIP_UNDER_SANITIZER("it enlarges every frame");
  run_on_32_kib_stack(use_files);
}
