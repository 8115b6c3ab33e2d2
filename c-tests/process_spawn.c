// Nothing shows how a child was started: in sandboxes, beside other threads, under job control.

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "harness/noting.h"
#include "harness/seccomp.h"

static uv_process_t child;

static int spawn(const char* file) {
  char* args[] = {(char*)file, NULL};
  return uv_spawn(loop, &child,
                  &(uv_process_options_t){.file = file, .args = args, .exit_cb = note_exit});
}

static void run_true(void) {
  CHECK_OK(spawn("true"));
  AWAIT_NOTES("exit:0");
  close_now(&child);
}

// Stands in for a preloaded library that wraps execve.
static void (*before_exec)(void);

int execve(const char* path, char* const args[], char* const env[]) {
  if (before_exec != NULL) before_exec();
  return (int)syscall(SYS_execve, path, args, env);
}

static void wrap_exec(void (*wrapper)(void)) {
  if (on_reference) SKIP("libuv execs through execvp");
  SKIP_UNDER_SANITIZER("the wrapper would be instrumented, on a stack that it does not know");
  before_exec = wrapper;
}

static void use_stack(size_t size) {
  volatile char room[size];
  while (size > 0) room[--size] = 1;
  (void)room[0];
}

static void use_much_stack(void) { use_stack(512 << 10); }
static void use_too_much_stack(void) { use_stack(64 << 20); }

TEST(spawn_gives_a_wrapper_of_exec_room_and_a_guard) {
  SKIP_UNDER_EMULATOR("it reports the crash");
  CHECK_OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
  wrap_exec(use_much_stack);
  run_true();
  wrap_exec(use_too_much_stack);
  CHECK_OK(spawn("true"));
  AWAIT_NOTES("killed:SEGV");
}

static atomic_int* execs;

static void press_ctrl_z_once(void) {
  if ((*execs)++ == 0) kill(0, SIGTSTP);
}

TEST(spawn_lets_ctrl_z_stop_the_parent) {
  SKIP_UNDER_EMULATOR("it is a real fork there");
  wrap_exec(press_ctrl_z_once);
  // The test's own group may be orphaned, and then it cannot be stopped.
  before_exec = NULL;
  char** args = role_command("spawn_with_ctrl_z", NULL);
  CHECK_OK(uv_spawn(loop, &child,
                    &(uv_process_options_t){.file = args[0], .args = args, .exit_cb = note_exit}));
  while (waitid(P_PID, child.pid, &(siginfo_t){0}, WSTOPPED | WNOWAIT) != 0) CHECK_EQ(errno, EINTR);
  CHECK_OK(kill(-child.pid, SIGCONT));
  AWAIT_NOTES("exit:0");
}

ROLE(spawn_with_ctrl_z) {
  execs = mmap(NULL, sizeof *execs, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  loop = uv_default_loop();
  before_exec = press_ctrl_z_once;
  CHECK_OK(setpgid(0, 0));
  run_true();
  CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  return 0;
}

static atomic_int is_in_exec, stranger;

static void await_stranger(void) {
  is_in_exec = true;
  while (stranger == 0) sched_yield();
}

static void fork_stranger(void* unused) {
  while (!is_in_exec) sched_yield();
  pid_t pid = fork();
  while (pid == 0) pause();
  stranger = pid;
}

TEST(spawn_does_not_wait_for_another_threads_fork) {
  uv_thread_t thread;
  SKIP_UNDER_EMULATOR("it is a real fork there");
  if (dlsym(RTLD_DEFAULT, "__libc_single_threaded") == NULL) SKIP("this fork will spawn by fork");
  wrap_exec(await_stranger);
  CHECK_OK(uv_thread_create(&thread, fork_stranger, NULL));
  run_true();
  CHECK_OK(uv_thread_join(&thread));
  CHECK_OK(kill(stranger, SIGKILL));
  CHECK_EQ(waitpid(stranger, NULL, 0), stranger);
}

static uv_barrier_t barrier;

static int hold_loader_lock(struct dl_phdr_info* object, size_t size, void* unused) {
  uv_barrier_wait(&barrier);
  uv_barrier_wait(&barrier);
  return 1;
}

static void walk_objects(void* unused) { dl_iterate_phdr(hold_loader_lock, NULL); }

static void run_true_in_new_loop(void) {
  CHECK_OK(uv_loop_fork(loop));
  run_true();
}

TEST(spawn_in_a_fork_needs_no_lock_of_the_loaders) {
  uv_thread_t thread;
  SKIP_UNDER_SANITIZER("its own fork handlers may want that lock");
  CHECK_OK(uv_barrier_init(&barrier, 2));
  CHECK_OK(uv_thread_create(&thread, walk_objects, NULL));
  uv_barrier_wait(&barrier);
  CHECK_EQ(run_in_fork(run_true_in_new_loop), 0);
  uv_barrier_wait(&barrier);
  CHECK_OK(uv_thread_join(&thread));
}

TEST(spawn_works_where_only_fork_is_allowed) {
  refuse_syscall_if(SYS_clone, 0, CLONE_VFORK, CLONE_VFORK, EPERM);
  run_true();
  CHECK_EQ(spawn("./missing"), UV_ENOENT);
  close_now(&child);
}

static void answer_eperm(int signum, siginfo_t* info, void* context) {
#ifdef __x86_64__
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_RAX] = -EPERM;
#else
  ((ucontext_t*)context)->uc_mcontext.regs[0] = -EPERM;
#endif
}

TEST(spawn_and_fork_let_a_sandbox_answer_from_its_handler) {
  SKIP_ON_MUSL("blocks signals around a fork");
  SKIP_UNDER_SANITIZER("it blocks signals around a fork, and clones at exit");
  struct sigaction action = {.sa_sigaction = answer_eperm, .sa_flags = SA_SIGINFO};
  CHECK_OK(sigaction(SIGSYS, &action, NULL));
  trap_syscall(SYS_clone);
  CHECK_EQ(spawn("true"), UV_EPERM);
  close_now(&child);
  CHECK(fork() == -1 && errno == EPERM);
}

TEST(spawn_makes_pipes_where_socket_options_are_refused) {
  static uv_pipe_t output;
  uv_stdio_container_t stdio[] = {{.flags = UV_IGNORE},
                                  {UV_CREATE_PIPE | UV_WRITABLE_PIPE, {STREAM(&output)}}};
  char* args[] = {"printf", "hello", NULL};
  refuse_syscall(SYS_setsockopt, EPERM);
  kill_on_syscall(SYS_getsockopt);
  kill_on_syscall(SYS_getsockname);
  CHECK_OK(uv_pipe_init(loop, &output, 0));
  CHECK_OK(uv_spawn(
      loop, &child,
      &(uv_process_options_t){.file = args[0], .args = args, .stdio_count = 2, .stdio = stdio}));
  start_reading(&output);
  run_to_end();
  CHECK_NOTES("read:hello read:EOF");
}

ROLE(check_real_time_signal_is_ignored) { return signal(SIGRTMIN + 2, SIG_DFL) != SIG_IGN; }

TEST(spawn_leaves_real_time_signals_ignored) {
  SKIP_UNDER_EMULATOR("it renumbers them");
  char** args = role_command("check_real_time_signal_is_ignored", NULL);
  signal(SIGRTMIN + 2, SIG_IGN);
  CHECK_OK(uv_spawn(loop, &child,
                    &(uv_process_options_t){.file = args[0], .args = args, .exit_cb = note_exit}));
  AWAIT_NOTES("exit:0");
}

static void spawn_and_ask_about_the_machine(void* unused) {
  uv_cpu_info_t* cpus;
  int count;
  run_true();
  CHECK_OK(uv_cpu_info(&cpus, &count));
  uv_free_cpu_info(cpus, count);
  CHECK(uv_get_available_memory() > 0 && uv_available_parallelism() > 0);
}

TEST(spawn_and_the_machines_figures_fit_a_small_stack) {
  uv_thread_t thread;
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, 32 << 10};
  SKIP_UNDER_SANITIZER("its frames are larger");
  CHECK_OK(uv_thread_create_ex(&thread, &options, spawn_and_ask_about_the_machine, NULL));
  CHECK_OK(uv_thread_join(&thread));
}
