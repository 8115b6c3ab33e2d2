// Picks tests, runs each in a process of its own, and counts the results.

#include <dlfcn.h>
#include <err.h>
#include <ftw.h>
#include <getopt.h>
#include <limits.h>
#include <sys/resource.h>
#include <time.h>

#include "internal.h"

static const char usage[] =
    "usage: run [OPTION]... [TEST or PREFIX]...\n"
    "  --list              print the tests, and what libuv does where it differs\n"
    "  --library PATH      fail unless this is the libuv.so.1 that is mapped\n"
    "  --reference         the library is libuv itself: skip deliberate differences\n"
    "  --emulator PROGRAM  start roles with PROGRAM; skip what an emulator cannot run\n"
    "  --sanitizer         skip what cannot run under a sanitizer\n"
    "  --jobs N            tests to run at once (4)\n"
    "  --timeout SECONDS   time limit of each test (30)\n";

enum { MAX_JOBS = 64 };

struct job {
  const struct entry* entry;
  pid_t pid;  // 0 while the slot is free
  time_t deadline;
  bool timed_out;
  char directory[PATH_MAX];  // Holds the file "output" and the test's working directory, "cwd"
};

bool on_reference, under_emulator, under_sanitizer;
const char* emulator;
int program_argc;
char** program_argv;
char program_path[PATH_MAX];

static struct entry *entries, **entries_end = &entries;
static struct job jobs[MAX_JOBS];
static int job_limit = 4, time_limit = 30, running, passed, failed, skipped;
static bool list_only;
static sigset_t awaited_signals;

void register_entry(struct entry* entry) {
  *entries_end = entry;
  entries_end = &entry->next;
}

static const struct entry* find(const char* label, bool role) {
  for (const struct entry* entry = entries; entry != NULL; entry = entry->next)
    if ((entry->role != NULL) == role && strcmp(entry->label, label) == 0) return entry;
  return NULL;
}

// A whole name picks that test alone, even if it is the prefix of others.
static bool matches(const struct entry* entry, const char* pattern) {
  const struct entry* named = find(pattern, false);
  return named ? entry == named : strncmp(entry->label, pattern, strlen(pattern)) == 0;
}

static bool is_picked(const struct entry* entry, char** patterns) {
  bool picked = *patterns == NULL;
  while (*patterns != NULL) picked |= matches(entry, *patterns++);
  return picked && entry->test != NULL;
}

static time_t seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec;
}

static void redirect(int fd, const char* path, int flags) {
  int opened = open(path, flags, 0644);
  CHECK_EQ(dup2(opened, fd), fd);
  if (opened != fd) close(opened);
}

static _Noreturn void become_test(const struct job* job) {
  setpgid(0, 0);
  CHECK_OK(chdir(job->directory));
  redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
  redirect(STDOUT_FILENO, "output", O_WRONLY | O_CREAT | O_APPEND);
  redirect(STDERR_FILENO, "output", O_WRONLY | O_APPEND);
  CHECK_OK(mkdir("cwd", 0755));
  CHECK_OK(chdir("cwd"));
  CHECK_OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));

  // Whatever started the runner may have ignored or blocked signals.
  sigset_t none;
  sigemptyset(&none);
  for (int signum = 1; signum <= SIGSYS; signum++) signal(signum, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, NULL);

  run_with_fixture(job->entry->test);
  exit(EXIT_SUCCESS);
}

static void start(const struct entry* entry) {
  struct job* job = jobs;
  while (job->pid != 0) job++;
  *job = (struct job){.entry = entry, .deadline = seconds_now() + time_limit};
  const char* parent = getenv("TMPDIR");
  snprintf(job->directory, PATH_MAX, "%s/uv-test-XXXXXX", parent && *parent ? parent : "/tmp");
  if (mkdtemp(job->directory) == NULL) err(2, "%s", job->directory);
  job->pid = fork();
  if (job->pid < 0) err(2, "fork");
  if (job->pid == 0) become_test(job);
  setpgid(job->pid, job->pid);
  running++;
}

static int remove_one(const char* path, const struct stat* info, int kind, struct FTW* place) {
  if (remove(path) != 0) warn("%s", path);
  return 0;
}

static void clean_up(struct job* job) {
  kill(-job->pid, SIGKILL);
  nftw(job->directory, remove_one, 16, FTW_DEPTH | FTW_PHYS);
  job->pid = 0;
  running--;
}

static void report(const struct job* job, int status) {
  const char* label = job->entry->label;
  char path[PATH_MAX + sizeof "/output"];
  snprintf(path, sizeof path, "%s/output", job->directory);
  if (status == 0 && strstr(read_file(path), "uvrs: ") == NULL) {
    passed++;
    return;
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED) {
    skipped++;
    printf("skip %s: %s", label, read_file(path));
    return;
  }
  failed++;
  if (job->timed_out)
    printf("FAIL %s: still running after %d s\n", label, time_limit);
  else if (WIFSIGNALED(status))
    printf("FAIL %s: %s\n", label, strsignal(WTERMSIG(status)));
  else
    printf("FAIL %s\n", label);
  fputs(read_file(path), stdout);
}

// Sleeps until a test ends or a second has passed, then deals with ended and overdue tests.
static void supervise(void) {
  int signum = sigtimedwait(&awaited_signals, NULL, &(struct timespec){.tv_sec = 1});
  bool interrupted = signum > 0 && signum != SIGCHLD;
  for (struct job* job = jobs; job < jobs + job_limit; job++) {
    int status;
    if (job->pid == 0) continue;
    if (interrupted) {
      clean_up(job);
    } else if (waitpid(job->pid, &status, WNOHANG) > 0) {
      report(job, status);
      clean_up(job);
    } else if (seconds_now() > job->deadline) {
      job->timed_out = true;
      kill(job->pid, SIGKILL);
    }
  }
  if (interrupted) exit(128 + signum);
}

static void confirm_library(const char* expected) {
  Dl_info mapped;
  char want[PATH_MAX], have[PATH_MAX];
  if (!dladdr(dlsym(RTLD_NEXT, "uv_version"), &mapped)) errx(2, "no libuv.so.1 is mapped");
  if (!realpath(expected, want) || !realpath(mapped.dli_fname, have)) err(2, "%s", expected);
  if (strcmp(want, have) != 0) errx(2, "%s is mapped, not %s", have, want);
  printf("testing %s\n", expected);
}

static int number_option(const char* name, int most) {
  char* end;
  long number = strtol(optarg, &end, 10);
  if (*end != '\0' || number < 1 || number > most) errx(2, "%s takes 1 to %d", name, most);
  return (int)number;
}

// The variable carries the choice to roles, which may start roles in turn.
static void use_emulator(const char* program) {
  if (program == NULL) return;
  under_emulator = true;
  emulator = strdup(program);
  setenv("TEST_EMULATOR", emulator, 1);
}

static void parse_options(int argc, char** argv) {
  static const struct option options[] = {{"list", no_argument, NULL, 'l'},
                                          {"library", required_argument, NULL, 'L'},
                                          {"reference", no_argument, NULL, 'r'},
                                          {"emulator", required_argument, NULL, 'e'},
                                          {"sanitizer", no_argument, NULL, 's'},
                                          {"jobs", required_argument, NULL, 'j'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
  for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
    switch (option) {
      // clang-format off
      case 'l': list_only = true; break;
      case 'L': confirm_library(optarg); break;
      case 'r': on_reference = true; break;
      case 'e': use_emulator(optarg); break;
      case 's': under_sanitizer = true; break;
      case 'j': job_limit = number_option("--jobs", MAX_JOBS); break;
      case 't': time_limit = number_option("--timeout", 86400); break;
      case 'h': fputs(usage, stdout); exit(0);
      default: fputs(usage, stderr); exit(2);
        // clang-format on
    }
  }
}

static void run_tests(char** patterns) {
  static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
  sigemptyset(&awaited_signals);
  for (size_t i = 0; i < COUNT_OF(awaited); i++) sigaddset(&awaited_signals, awaited[i]);
  sigprocmask(SIG_BLOCK, &awaited_signals, NULL);
  signal(SIGCHLD, SIG_DFL);

  for (const struct entry* entry = entries; entry != NULL; entry = entry->next) {
    if (!is_picked(entry, patterns)) continue;
    while (running == job_limit) supervise();
    if (on_reference && entry->difference != NULL) {
      printf("skip %s: libuv %s\n", entry->label, entry->difference);
      skipped++;
    } else {
      start(entry);
    }
  }
  while (running > 0) supervise();
}

static void list_tests(char** patterns) {
  for (const struct entry* entry = entries; entry != NULL; entry = entry->next)
    if (is_picked(entry, patterns))
      printf(entry->difference ? "%s: libuv %s\n" : "%s\n", entry->label, entry->difference);
}

static void check_patterns(char** patterns) {
  for (; *patterns != NULL; patterns++) {
    const struct entry* entry = entries;
    while (entry != NULL && !is_picked(entry, (char*[]){*patterns, NULL})) entry = entry->next;
    if (entry == NULL) errx(2, "no test is named or starts with \"%s\"; try --list", *patterns);
  }
}

int main(int argc, char** argv) {
  program_argc = argc;
  program_argv = argv;
  if (realpath("/proc/self/exe", program_path) == NULL) err(2, "/proc/self/exe");
  if (argc > 2 && strcmp(argv[1], "--role") == 0) {
    const struct entry* entry = find(argv[2], true);
    if (entry == NULL) errx(2, "no role is named \"%s\"", argv[2]);
    use_emulator(getenv("TEST_EMULATOR"));
    return entry->role(argv + 3);
  }

  setvbuf(stdout, NULL, _IOLBF, 0);  // A fork must inherit no unwritten output.
  parse_options(argc, argv);
  char** patterns = argv + optind;
  check_patterns(patterns);
  if (list_only) {
    list_tests(patterns);
    return 0;
  }
  run_tests(patterns);
  printf(skipped ? "%d passed, %d failed, %d skipped\n" : "%d passed, %d failed\n", passed, failed,
         skipped);
  return failed > 0;
}
