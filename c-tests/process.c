// Spawning, finding, signalling and reaping children.

#include <dlfcn.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>

#include "harness/noting.h"

static uv_process_t child;

static int spawn(uv_process_options_t options) {
  char* only_the_name[] = {(char*)options.file, NULL};
  if (options.args == NULL) options.args = only_the_name;
  if (options.file == NULL) options.file = options.args[0];
  options.exit_cb = note_exit;
  return uv_spawn(loop, &child, &options);
}

#define SPAWN(...) spawn((uv_process_options_t){__VA_ARGS__})
#define SHELL(...) \
  .args = (char*[]) { "/bin/sh", "-c", __VA_ARGS__, NULL }
#define ENVIRONMENT(...) \
  .env = (char*[]) { __VA_ARGS__, NULL }

// "exit:N", "killed:SIGNAL" or the error of the spawn.
static const char* outcome(int status) {
  if (status != 0) note("%s", status_name(status));
  run_to_end();
  close_now(&child);
  return take_notes();
}

#define OUTCOME(...) outcome(SPAWN(__VA_ARGS__))

static void write_script(const char* path, const char* text, mode_t mode) {
  write_file(path, text);
  CHECK_OK(chmod(path, mode));
}

static void wait_without_reaping(pid_t pid) {
  while (waitid(P_PID, pid, &(siginfo_t){0}, WEXITED | WNOWAIT) != 0) CHECK_EQ(errno, EINTR);
}

static void spawn_sleeper(unsigned flags) {
  CHECK_OK(SPAWN(SHELL("exec sleep 60"), .flags = flags));
}

TEST(process_reports_its_exit_code_and_is_reaped) {
  child.data = &child;
  CHECK_OK(SPAWN(SHELL("echo $$ > pid; exit 255")));
  CHECK(child.type == UV_PROCESS && child.data == &child && uv_is_active(HANDLE(&child)));
  run_to_end();
  CHECK_NOTES("exit:255");
  CHECK(uv_process_get_pid(&child) == child.pid && atoi(read_file("pid")) == child.pid);
  CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

TEST(process_gets_its_arguments_as_bytes) {
  CHECK_STR(OUTCOME(SHELL("printf '[%s]' \"$0\" \"$@\" > out", "zero", "", "a b", "\xff$x")),
            "exit:0");
  CHECK_STR(read_file("out"), "[zero][][a b][\xff$x]");
  CHECK_STR(OUTCOME(.file = "sh", .args = (char*[]){"alias", "-c", "echo $0 > out", NULL}),
            "exit:0");
  CHECK_STR(read_file("out"), "alias\n");
}

TEST(process_inherits_the_environment_or_gets_only_the_given_one) {
  CHECK_OK(setenv("OURS", "1", 1));
  CHECK_STR(OUTCOME(SHELL("exit $OURS$GIVEN")), "exit:1");
  CHECK_STR(OUTCOME(SHELL("exit $OURS$GIVEN"), ENVIRONMENT("GIVEN=2")), "exit:2");
  CHECK(getenv("GIVEN") == NULL && getenv("OURS") != NULL);
}

TEST(process_starts_in_the_given_directory) {
  CHECK_OK(mkdir("inner", 0700));
  write_script("inner/script", "#!/bin/sh\n: > made", 0700);
  CHECK_STR(OUTCOME(.file = "./script", .cwd = "inner"), "exit:0");
  CHECK_OK(access("inner/made", F_OK));
  CHECK_STR(OUTCOME(.file = "true", .cwd = "missing"), "ENOENT");
}

TEST(process_is_looked_up_on_the_childs_path) {
  CHECK_OK(mkdir("locked", 0700));
  CHECK_OK(mkdir("bin", 0700));
  write_script("locked/tool", "#!/bin/sh\nexit 1", 0600);
  write_script("bin/tool", "#!/bin/sh\nexit 2", 0700);
  write_script("tool", "#!/bin/sh\nexit 3", 0700);
  CHECK_STR(OUTCOME(.file = "tool", ENVIRONMENT("PATH=missing:tool:locked:bin")), "exit:2");
  CHECK_STR(OUTCOME(.file = "tool", ENVIRONMENT("PATH=locked:missing")), "EACCES");
  CHECK_STR(OUTCOME(.file = "tool", ENVIRONMENT("PATH=missing::bin")), "exit:3");
  CHECK_STR(OUTCOME(.file = "./tool", ENVIRONMENT("PATH=bin")), "exit:3");
  CHECK_STR(OUTCOME(.file = "true", ENVIRONMENT("PATH=bin")), "ENOENT");
  CHECK_OK(setenv("PATH", "bin", 1));
  CHECK_STR(OUTCOME(.file = "tool"), "exit:2");
  CHECK_STR(OUTCOME(.file = "tool", ENVIRONMENT("NO_PATH=1")), "ENOENT");
  CHECK_STR(OUTCOME(.file = "true", ENVIRONMENT("NO_PATH=1")), "exit:0");
}

TEST(process_script_without_an_interpreter_line_runs_under_the_shell) {
  static char* many[5000] = {"./plain"};
  write_script("plain", "exit $(($# % 100))", 0700);
  CHECK_STR(OUTCOME(.args = (char*[]){"plain", "a", "b", NULL}, ENVIRONMENT("PATH=.")), "exit:2");
  for (size_t i = 1; i < COUNT_OF(many) - 1; i++) many[i] = "x";
  CHECK_STR(OUTCOME(.args = many), "exit:98");
}

TEST(process_exec_errors_are_returned_at_once_and_leave_no_child) {
  static char long_name[PATH_MAX + 2], long_argument[200 * 1024];
  memset(long_name, 'n', sizeof long_name - 1);
  memset(long_argument, 'a', sizeof long_argument - 1);
  write_script("data", "", 0600);
  CHECK_STR(OUTCOME(.file = "./missing"), "ENOENT");
  CHECK_STR(OUTCOME(.file = ""), "ENOENT");
  CHECK_STR(OUTCOME(.file = "./data"), "EACCES");
  CHECK_STR(OUTCOME(.file = "./data/inner"), "ENOTDIR");
  CHECK_STR(OUTCOME(.file = long_name), "ENAMETOOLONG");
  if (sysconf(_SC_PAGESIZE) == 4096) CHECK_STR(OUTCOME(SHELL(long_argument)), "E2BIG");
  CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

TEST_DIFFERENCE(process_refuses_bad_options, "ignores unknown flags") {
  CHECK_STR(OUTCOME(.file = "true", .flags = 1u << 20), "EINVAL");
  CHECK_STR(outcome(uv_spawn(loop, &child, &(uv_process_options_t){0})), "EINVAL");
}

static void note_handle(uv_handle_t* handle, void* unused) { note("%s", name_of(handle)); }

static int spawn_with_bad_stdio(uv_process_t* process) {
  uv_stdio_container_t stdio = {UV_INHERIT_FD, {.fd = -1}};
  char* args[] = {"true", NULL};
  return uv_spawn(
      loop, process,
      &(uv_process_options_t){.file = "true", .args = args, .stdio_count = 1, .stdio = &stdio});
}

TEST_DIFFERENCE(process_closed_after_a_failed_spawn_spares_other_handles,
                "drops them from the loop's list") {
  static uv_timer_t timer;
  CHECK_EQ(spawn_with_bad_stdio(&child), UV_EINVAL);
  uv_close(HANDLE(&child), NULL);
  CHECK_OK(uv_timer_init(loop, &timer));
  run_to_end();
  uv_walk(loop, note_handle, NULL);
  CHECK_NOTES("timer");
}

TEST(process_may_simply_be_freed_after_its_stdio_was_refused) {
  uv_process_t* process = NEW(uv_process_t);
  CHECK_EQ(spawn_with_bad_stdio(process), UV_EINVAL);
  free_scrambled(process);
  uv_walk(loop, note_handle, NULL);
  CHECK_NOTES("");
}

TEST_DIFFERENCE(process_may_simply_be_freed_after_a_failed_exec,
                "keeps the freed handle on the loop's list") {
  uv_process_t* process = NEW(uv_process_t);
  char* args[] = {"./missing", NULL};
  CHECK_EQ(uv_spawn(loop, process, &(uv_process_options_t){.file = args[0], .args = args}),
           UV_ENOENT);
  free_scrambled(process);
  uv_walk(loop, note_handle, NULL);
  CHECK_NOTES("");
}

TEST_DIFFERENCE(process_kill_after_a_failed_spawn_reaches_nobody,
                "signals the caller's own process group") {
  CHECK_EQ(SPAWN(.file = "./missing"), UV_ENOENT);
  CHECK_EQ(uv_process_kill(&child, 0), UV_ESRCH);
  close_now(&child);
}

TEST(process_can_be_killed) {
  spawn_sleeper(0);
  CHECK_OK(uv_process_kill(&child, 0));
  CHECK_EQ(uv_process_kill(&child, 1000), UV_EINVAL);
  CHECK_OK(uv_process_kill(&child, SIGTERM));
  AWAIT_NOTES("killed:TERM");
  CHECK_EQ(uv_process_kill(&child, 0), UV_ESRCH);
  CHECK_EQ(uv_kill(child.pid, 0), UV_ESRCH);
}

TEST(process_that_is_stopped_has_not_exited) {
  spawn_sleeper(0);
  CHECK_OK(uv_kill(child.pid, SIGSTOP));
  while (waitid(P_PID, child.pid, &(siginfo_t){0}, WSTOPPED | WNOWAIT) != 0) CHECK_EQ(errno, EINTR);
  check_loop_does_not_spin();
  CHECK_OK(uv_kill(child.pid, SIGKILL));
  AWAIT_NOTES("killed:KILL");
}

TEST(process_detached_leads_a_new_session) {
  spawn_sleeper(UV_PROCESS_DETACHED);
  pid_t session = getsid(child.pid);
  CHECK_OK(uv_process_kill(&child, SIGKILL));
  CHECK_EQ(session, child.pid);
  CHECK_STR(outcome(0), "killed:KILL");
  spawn_sleeper(UV_PROCESS_WINDOWS_HIDE | UV_PROCESS_WINDOWS_HIDE_CONSOLE |
                UV_PROCESS_WINDOWS_HIDE_GUI | UV_PROCESS_WINDOWS_VERBATIM_ARGUMENTS |
                UV_PROCESS_WINDOWS_FILE_PATH_EXACT_NAME);
  CHECK_EQ(getpgid(child.pid), getpgrp());
}

enum { NOBODY = 65534 };

TEST(process_takes_the_given_user_and_group_and_drops_the_rest) {
  SKIP_UNLESS_ROOT("changes user");
  CHECK_OK(setgroups(1, &(gid_t){7}));
  CHECK_STR(OUTCOME(SHELL("[ \"$(id -u):$(id -G)\" = 65534:65533 ]"), .cwd = "/", .uid = NOBODY,
                    .gid = NOBODY - 1, .flags = UV_PROCESS_SETUID | UV_PROCESS_SETGID),
            "exit:0");
  CHECK_STR(OUTCOME(SHELL("exit $(id -u)"), .uid = NOBODY), "exit:0");
  CHECK(getuid() == 0 && getgroups(0, NULL) == 1);
}

TEST(process_cannot_take_privileges_that_the_parent_lacks) {
  if (geteuid() == 0) {
    CHECK_OK(setgid(NOBODY));
    CHECK_OK(setuid(NOBODY));
  }
  CHECK_STR(OUTCOME(.file = "/bin/true", .flags = UV_PROCESS_SETUID, .uid = 0), "EPERM");
  CHECK_STR(OUTCOME(.file = "/bin/true", .flags = UV_PROCESS_SETGID, .gid = 0), "EPERM");
}

ROLE(check_default_signals) {
  sigset_t blocked = {0};  // The kernel fills only its first word
  CHECK_OK(sigprocmask(SIG_BLOCK, NULL, &blocked));
  return !sigisemptyset(&blocked) || signal(SIGPIPE, SIG_DFL) == SIG_IGN;
}

TEST(process_starts_with_default_signals_and_the_parent_keeps_its_own) {
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR2);
  CHECK_OK(sigprocmask(SIG_BLOCK, &blocked, NULL));
  signal(SIGPIPE, SIG_IGN);
  CHECK_STR(OUTCOME(.args = role_command("check_default_signals", NULL)), "exit:0");
  CHECK_OK(sigprocmask(SIG_BLOCK, NULL, &blocked));
  CHECK(sigismember(&blocked, SIGUSR2) && !sigismember(&blocked, SIGUSR1));
  CHECK(signal(SIGPIPE, SIG_DFL) == SIG_IGN);
}

static int exits, child_signals;

static void count_child_signal(uv_signal_t* watcher, int signum) { child_signals++; }

TEST(process_exit_also_reaches_the_users_sigchld_handle) {
  static uv_signal_t watcher;
  CHECK_OK(uv_signal_init(loop, &watcher));
  CHECK_OK(uv_signal_start(&watcher, count_child_signal, SIGCHLD));
  CHECK_OK(SPAWN(.file = "true"));
  RUN_UNTIL(child_signals == 1 && !uv_is_active(HANDLE(&child)));
  CHECK_NOTES("exit:0");
  close_now(&child);
  spawn_sleeper(0);
  close_now(&watcher);
  CHECK_OK(uv_process_kill(&child, SIGTERM));
  AWAIT_NOTES("killed:TERM");
}

TEST(process_reaping_leaves_other_children_alone) {
  pid_t foreign = fork();
  if (foreign == 0) _exit(7);
  wait_without_reaping(foreign);
  CHECK_STR(OUTCOME(.file = "true"), "exit:0");
  int status;
  CHECK_EQ(waitpid(foreign, &status, 0), foreign);
  CHECK_EQ(WEXITSTATUS(status), 7);
}

TEST(process_reaped_by_the_caller_gets_no_callback) {
  CHECK_OK(SPAWN(.file = "true"));
  while (waitpid(child.pid, NULL, 0) < 0) CHECK_EQ(errno, EINTR);
  check_loop_does_not_spin();
  CHECK_NOTES("");
}

TEST(process_closed_or_unreferenced_does_not_hold_the_loop) {
  spawn_sleeper(0);
  uv_unref(HANDLE(&child));
  run_to_end();
  close_now(&child);
  CHECK_OK(uv_kill(child.pid, SIGTERM));
  wait_without_reaping(child.pid);
  check_loop_does_not_spin();
  CHECK_NOTES("");
}

static void check_code_and_free(uv_process_t* process, int64_t status, int signum) {
  CHECK_EQ(status, (intptr_t)process->data);
  exits++;
  uv_close(HANDLE(process), free_handle);
}

static uv_process_t* spawn_exiting_with(intptr_t code, uv_exit_cb callback) {
  char command[16];
  uv_process_t* process = NEW(uv_process_t);
  sprintf(command, "exit %d", (int)code);
  process->data = (void*)code;
  CHECK_OK(uv_spawn(loop, process,
                    &(uv_process_options_t){SHELL(command), .file = "sh", .exit_cb = callback}));
  return process;
}

TEST(process_exits_that_come_together_are_all_reported) {
  for (int code = 0; code < 60; code++) spawn_exiting_with(code, check_code_and_free);
  run_to_end();
  CHECK_EQ(exits, 60);
}

static uv_process_t* twins[2];

static void close_twins_and_spawn(uv_process_t* process, int64_t status, int signum) {
  note("first");
  for (int i = 0; i < 2; i++) uv_close(HANDLE(twins[i]), free_handle);
  CHECK_OK(SPAWN(.file = "true"));
}

TEST_DIFFERENCE(process_exit_callback_may_close_a_dead_sibling_and_spawn, "hangs") {
  for (int i = 0; i < 2; i++)
    wait_without_reaping((twins[i] = spawn_exiting_with(0, close_twins_and_spawn))->pid);
  run_to_end();
  CHECK_NOTES("first exit:0");
}

// Loading the module is what makes this program one that imports both uv_spawn and pthread_atfork.
static void* atfork_module(void) {
  char path[PATH_MAX + 32];
  strcat(dirname(strcpy(path, program_path)), "/modules/atfork.so");
  void* module = dlopen(path, RTLD_NOW);
  if (module == NULL) FAIL("%s", dlerror());
  return module;
}

TEST(process_spawned_by_a_user_of_atfork_runs_its_handlers) {
  CHECK_STR(OUTCOME(.file = "true"), "exit:0");
  int (*spawn_in_module)(uv_loop_t*, uv_process_t*, const uv_process_options_t*) =
      dlsym(atfork_module(), "spawn_with_handler");
  uv_process_options_t options = {SHELL("exit $SET_IN_CHILD"), .file = "sh", .exit_cb = note_exit};
  CHECK_STR(outcome(spawn_in_module(loop, &child, &options)), "exit:9");
  CHECK(getenv("SET_IN_CHILD") == NULL);
  options.file = "./missing";
  CHECK_STR(outcome(spawn_in_module(loop, &child, &options)), "ENOENT");
}

static uv_signal_t restarted;

static void ignore_signal(uv_signal_t* handle, int signum) {}
static void do_no_work(uv_work_t* job) {}
static void have_nothing_to_do(void) {}

static void restart_signal(void) {
  CHECK_OK(uv_signal_stop(&restarted));
  CHECK_OK(uv_signal_start(&restarted, ignore_signal, SIGUSR1));
  note("restarted");
}

TEST(process_fork_handlers_may_call_the_library) {
  int (*add_fork_handlers)(void (*)(void), void (*)(void), void (*)(void)) =
      dlsym(atfork_module(), "add_fork_handlers");
  CHECK_OK(add_fork_handlers(restart_signal, restart_signal, restart_signal));
  // The library first needs its own handlers only now.
  uv_work_t job;
  CHECK_OK(uv_queue_work(loop, &job, do_no_work, NULL));
  run_to_end();
  CHECK_OK(uv_signal_init(loop, &restarted));
  CHECK_OK(uv_signal_start(&restarted, ignore_signal, SIGUSR1));
  CHECK_EQ(run_in_fork(have_nothing_to_do), 0);
  CHECK_NOTES("restarted restarted");
}
