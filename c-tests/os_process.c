// This process: its directories, environment, user, title and priority.

#include <grp.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "harness/test.h"

typedef int (*getter)(char* buffer, size_t* size);

// The way in which every function with a `buffer` and a `size` gives its text.
static void check_gives(getter get, const char* expected) {
  size_t length = strlen(expected), size = length;
  char* buffer = new_scrambled(length + 1);
  if (length > 0) {
    CHECK_EQ(get(buffer, &size), UV_ENOBUFS);
    CHECK_EQ(size, length + 1);
  }
  size = length + 1;
  CHECK_OK(get(buffer, &size));
  CHECK_STR(buffer, expected);
  CHECK_EQ(size, length);
  CHECK_EQ(get(NULL, &(size_t){1}), UV_EINVAL);
  CHECK_EQ(get(buffer, NULL), UV_EINVAL);
  CHECK_EQ(get(buffer, &(size_t){0}), UV_EINVAL);
  free(buffer);
}

TEST(os_cwd_follows_chdir) {
  char path[PATH_MAX];
  CHECK_OK(mkdir("caf\xe9", 0755));
  CHECK(realpath("caf\xe9", path) != NULL);
  CHECK_OK(uv_chdir("caf\xe9"));
  check_gives(uv_cwd, path);
  CHECK_EQ(uv_chdir("missing"), UV_ENOENT);
  CHECK_OK(rmdir(path));
  CHECK_EQ(uv_cwd(path, &(size_t){sizeof path}), UV_ENOENT);
  CHECK_OK(uv_chdir("/"));
  check_gives(uv_cwd, "/");
}

TEST_DIFFERENCE(os_cwd_may_exceed_path_max, "gives UV_ERANGE and no size") {
  SKIP_ON_MUSL("its getcwd stops at PATH_MAX");
  SKIP_UNDER_EMULATOR("libc's own getcwd fails at that length");
  enum { DEPTH = PATH_MAX / NAME_MAX + 1 };
  char name[NAME_MAX + 1] = {0}, path[3 * PATH_MAX];
  memset(name, 'x', NAME_MAX);
  for (int depth = 0; depth < DEPTH; depth++) CHECK(mkdir(name, 0755) == 0 && uv_chdir(name) == 0);
  CHECK(getcwd(path, sizeof path) != NULL);
  check_gives(uv_cwd, path);
  for (int depth = 0; depth < DEPTH; depth++) CHECK(uv_chdir("..") == 0 && rmdir(name) == 0);
}

TEST(os_exepath_is_cut_to_fit) {
  char path[PATH_MAX], expected[PATH_MAX];
  CHECK(realpath(program_path, expected) != NULL);
  size_t length = strlen(expected), rooms[] = {sizeof path, length + 1, length, 2, 1};
  for (size_t i = 0; i < COUNT_OF(rooms); i++) {
    size_t size = rooms[i];
    CHECK_OK(uv_exepath(path, &size));
    CHECK_EQ(size, MIN(length, rooms[i] - 1));
    CHECK(path[size] == '\0' && memcmp(path, expected, size) == 0);
  }
  CHECK_EQ(uv_exepath(NULL, &length), UV_EINVAL);
  CHECK_EQ(uv_exepath(path, NULL), UV_EINVAL);
  CHECK_EQ(uv_exepath(path, &(size_t){0}), UV_EINVAL);
}

TEST(os_homedir_prefers_the_environment) {
  setenv("HOME", "/some/where/", 1);
  check_gives(uv_os_homedir, "/some/where/");
  unsetenv("HOME");
  if (getpwuid(geteuid()) != NULL) check_gives(uv_os_homedir, getpwuid(geteuid())->pw_dir);
}

TEST(os_tmpdir_takes_the_first_variable_that_is_set) {
  const char* names[] = {"TEMPDIR", "TEMP", "TMP", "TMPDIR"};
  clearenv();
  check_gives(uv_os_tmpdir, "/tmp");
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    setenv(names[i], names[i], 1);
    check_gives(uv_os_tmpdir, names[i]);
  }
  setenv("TMPDIR", "/", 1);
  check_gives(uv_os_tmpdir, "/");
  char path[16];
  setenv("TMPDIR", "/slash/", 1);
  CHECK_OK(uv_os_tmpdir(path, &(size_t){sizeof path}));
  CHECK_STR(path, "/slash");
}

TEST(os_names_are_the_kernels) {
  struct utsname expected;
  uv_utsname_t names;
  CHECK_OK(uname(&expected));
  CHECK_OK(uv_os_uname(&names));
  CHECK_STR(names.sysname, expected.sysname);
  CHECK_STR(names.release, expected.release);
  CHECK_STR(names.version, expected.version);
  CHECK_STR(names.machine, expected.machine);
  CHECK_EQ(uv_os_uname(NULL), UV_EINVAL);
  check_gives(uv_os_gethostname, expected.nodename);
}

static int get_variable(char* buffer, size_t* size) { return uv_os_getenv("N\xff", buffer, size); }

TEST(os_variables_are_bytes) {
  char value[8];
  CHECK_OK(uv_os_setenv("N\xff", "a=\xfe"));
  check_gives(get_variable, "a=\xfe");
  CHECK_OK(uv_os_setenv("N\xff", ""));
  check_gives(get_variable, "");
  CHECK_OK(uv_os_unsetenv("N\xff"));
  CHECK_OK(uv_os_unsetenv("N\xff"));
  CHECK_EQ(get_variable(value, &(size_t){sizeof value}), UV_ENOENT);

  const char* bad_names[] = {NULL, "", "a=b"};
  for (size_t i = 0; i < COUNT_OF(bad_names); i++) {
    CHECK_EQ(uv_os_setenv(bad_names[i], "x"), UV_EINVAL);
    CHECK_EQ(uv_os_unsetenv(bad_names[i]), UV_EINVAL);
  }
  CHECK_EQ(uv_os_setenv("N", NULL), UV_EINVAL);
  CHECK_EQ(uv_os_getenv(NULL, value, &(size_t){sizeof value}), UV_EINVAL);
}

static int note_environment(void) {
  uv_env_item_t* items;
  int count = -1, status = uv_os_environ(&items, &count);
  for (int i = 0; i < count; i++) note("%s:%s", items[i].name, items[i].value);
  uv_os_free_environ(items, count);
  return status;
}

TEST(os_environ_splits_at_the_first_equals_sign) {
  static char* variables[] = {"A=1=2", "malformed", "B=", "=C", NULL};
  environ = variables;
  CHECK_OK(note_environment());
  CHECK_NOTES("A:1=2 B: :C");
  fail_allocations_after(0);
  CHECK_EQ(note_environment(), UV_ENOMEM);
}

TEST_DIFFERENCE(os_environ_may_have_been_cleared, "crashes") {
  clearenv();
  CHECK_OK(note_environment());
  CHECK_NOTES("");
}

enum { NO_SUCH_ID = 0x7654321 };

static void check_user(uv_passwd_t* user, const struct passwd* expected) {
  CHECK_STR(user->username, expected->pw_name);
  CHECK_STR(user->homedir, expected->pw_dir);
  CHECK_STR(user->shell, expected->pw_shell);
  CHECK(user->uid == expected->pw_uid && user->gid == expected->pw_gid);
  uv_os_free_passwd(user);
  CHECK(user->username == NULL && user->homedir == NULL && user->shell == NULL);
  uv_os_free_passwd(user);
}

TEST(os_users_are_the_systems) {
  uv_passwd_t user;
  for (uid_t uid = 0; uid < 10; uid++) {
    CHECK_EQ(uv_os_get_passwd2(&user, uid), getpwuid(uid) ? 0 : UV_ENOENT);
    if (getpwuid(uid) != NULL) check_user(&user, getpwuid(uid));
  }
  CHECK_EQ(uv_os_get_passwd(&user), getpwuid(geteuid()) ? 0 : UV_ENOENT);
  if (getpwuid(geteuid()) != NULL) check_user(&user, getpwuid(geteuid()));
  CHECK_EQ(uv_os_get_passwd2(&user, NO_SUCH_ID), UV_ENOENT);
  CHECK_EQ(uv_os_get_passwd(NULL), UV_EINVAL);
  uv_os_free_passwd(NULL);
}

TEST(os_groups_are_the_systems) {
  uv_group_t group;
  for (gid_t gid = 0; gid <= 100; gid++) {
    const struct group* expected = getgrgid(gid);
    CHECK_EQ(uv_os_get_group(&group, gid), expected ? 0 : UV_ENOENT);
    if (expected == NULL) continue;
    CHECK_STR(group.groupname, expected->gr_name);
    CHECK_EQ(group.gid, gid);
    char** member = group.members;
    for (char** name = expected->gr_mem; *name != NULL; name++) CHECK_STR(*member++, *name);
    CHECK(*member == NULL);
    uv_os_free_group(&group);
    CHECK(group.groupname == NULL && group.members == NULL);
  }
  CHECK_EQ(uv_os_get_group(NULL, 0), UV_EINVAL);
  uv_os_free_group(NULL);
}

TEST(os_ids_and_handles_are_the_systems) {
  CHECK_EQ(uv_os_getpid(), getpid());
  CHECK_EQ(uv_os_getppid(), getppid());
  CHECK_EQ(uv_get_osfhandle(7), 7);
  CHECK_EQ(uv_open_osfhandle(7), 7);
}

TEST(os_priority_is_the_nice_value) {
  int priority;
  if (setpriority(PRIO_PROCESS, 0, -1) == 0) {
    errno = EPERM;
    CHECK_OK(uv_os_getpriority(0, &priority));
    CHECK_EQ(priority, -1);
  }
  CHECK_OK(uv_os_setpriority(0, UV_PRIORITY_LOW));
  CHECK_OK(uv_os_getpriority(getpid(), &priority));
  CHECK_EQ(priority, 19);
  CHECK_EQ(uv_os_setpriority(0, UV_PRIORITY_LOW + 1), UV_EINVAL);
  CHECK_EQ(uv_os_setpriority(0, UV_PRIORITY_HIGHEST - 1), UV_EINVAL);
  CHECK_EQ(uv_os_getpriority(-1, &priority), UV_ESRCH);
  CHECK_EQ(uv_os_getpriority(0, NULL), UV_EINVAL);
}

static const char* title(void) {
  static char text[PATH_MAX];
  CHECK_OK(uv_get_process_title(text, sizeof text));
  return text;
}

TEST(title_shows_as_the_command_line) {
  SKIP_UNDER_EMULATOR("has a command line of its own");
  char** copy = uv_setup_args(program_argc, program_argv);
  CHECK_STR(title(), copy[0]);
  CHECK_OK(uv_set_process_title("%s x"));
  CHECK_STR(title(), "%s x");
  CHECK_STR(read_file("/proc/self/cmdline"), "%s x");
  CHECK_STR(read_file("/proc/self/comm"), "%s x\n");
}

TEST(title_stays_within_the_arguments) {
  static char memory[] = "ab\0\0cd\0after";
  char* argv[] = {memory, memory + 3, memory + 4, NULL};
  char** copy = uv_setup_args(3, argv);
  CHECK_OK(uv_set_process_title("0123456789"));
  CHECK_STR(title(), "012345");
  CHECK_STR(memory + 7, "after");
  for (; *copy != NULL; copy++) note("'%s'", *copy);
  CHECK_NOTES("'ab' '' 'cd'");

  char small[6];
  CHECK_EQ(uv_get_process_title(small, sizeof small), UV_ENOBUFS);
  CHECK_EQ(uv_get_process_title(small, 0), UV_EINVAL);
  CHECK_EQ(uv_get_process_title(NULL, 1), UV_EINVAL);
  CHECK_OK(uv_set_process_title(""));
  CHECK_OK(memcmp(memory, (char[7]){0}, 7));
}

TEST(title_needs_the_arguments) {
  char text[8];
  CHECK(uv_setup_args(0, program_argv) == program_argv);
  fail_allocations_after(0);
  CHECK(uv_setup_args(program_argc, program_argv) == program_argv);
  CHECK_EQ(uv_set_process_title("x"), UV_ENOBUFS);
  CHECK_EQ(uv_get_process_title(text, sizeof text), UV_ENOBUFS);
}

TEST_DIFFERENCE(title_spares_what_lies_between_arguments, "overwrites it") {
  static char memory[] = "ab\0between\0cd";
  uv_setup_args(2, (char*[]){memory, memory + 11, NULL});
  CHECK_OK(uv_set_process_title("0123456789"));
  CHECK_STR(title(), "01");
  CHECK_STR(memory + 3, "between");
}

TEST_DIFFERENCE(title_may_be_set_up_twice, "leaks the first copy") {
  static char memory[] = "name";
  char** first = uv_setup_args(1, (char*[]){memory, NULL});
  char** second = uv_setup_args(1, (char*[]){memory, NULL});
  CHECK_OK(uv_set_process_title("new"));
  CHECK_STR(first[0], "name");
  CHECK_STR(second[0], "name");
}
