// Calls for the system's and the process's figures.
#include "call.h"

// Defines `name()`, which fetches a list, frees it, and returns its length.
#define LISTING(name, type, fetch, release) \
  static int name(void) {                   \
    type* items;                            \
    int count;                              \
    OK(fetch(&items, &count));              \
    release(items, count);                  \
    return count;                           \
  }

LISTING(count_cpus, uv_cpu_info_t, uv_cpu_info, uv_free_cpu_info)
LISTING(count_interfaces, uv_interface_address_t, uv_interface_addresses,
        uv_free_interface_addresses)
LISTING(count_variables, uv_env_item_t, uv_os_environ, uv_os_free_environ)

static void variables(size_t size) {
  OK(clearenv());
  for (size_t i = 0; i < size; i++) {
    snprintf(buffer, sizeof buffer, "VARIABLE_%zu", size - i);
    OK(setenv(buffer, "/usr/local/bin:/usr/bin:/bin", 1));
  }
}

static void home(size_t size) { OK(setenv("HOME", "/home/user", 1)); }

static bool reads_load(void) {
  double load[3] = {-1, -1, -1};
  uv_loadavg(load);
  return load[2] >= 0;
}

static bool finds_user(void) {
  uv_passwd_t user;
  OK(uv_os_get_passwd2(&user, 0));
  bool right = user.uid == 0;
  uv_os_free_passwd(&user);
  return right;
}

static bool finds_group(void) {
  uv_group_t group;
  OK(uv_os_get_group(&group, 0));
  bool right = group.gid == 0;
  uv_os_free_group(&group);
  return right;
}

CALL(hrtime, none, uv_hrtime() > 0)
CALL(clock_gettime, none, uv_clock_gettime(UV_CLOCK_REALTIME, &(uv_timespec64_t){0}) == 0)
CALL(gettimeofday, none, uv_gettimeofday(&(uv_timeval64_t){0}) == 0)
CALL(uptime, none, uv_uptime(&(double){0}) == 0)
CALL(loadavg, none, reads_load())
CALL(free_memory, none, uv_get_free_memory() > 0)
CALL(total_memory, none, uv_get_total_memory() > 0)
CALL(constrained_memory, none, uv_get_constrained_memory() - 1 >= 4095)  // 0, or a page or more.
CALL(available_memory, none, uv_get_available_memory() > 0)
CALL(available_parallelism, none, uv_available_parallelism() > 0)
CALL(resident_set_memory, none, uv_resident_set_memory(&(size_t){0}) == 0)
CALL(getrusage, none, uv_getrusage(&(uv_rusage_t){0}) == 0)
CALL(cpu_info, none, count_cpus() > 0)
CALL(interface_addresses, none, count_interfaces() > 0)
CALL(os_environ, variables, count_variables() == (int)size)
CALL(os_getenv, variables, uv_os_getenv("VARIABLE_1", INTO_BUFFER) == 0)
CALL(os_setenv, variables, uv_os_setenv("VARIABLE_1", "1") == 0)
CALL(os_homedir, home, uv_os_homedir(INTO_BUFFER) == 0)
CALL(os_tmpdir, none, uv_os_tmpdir(INTO_BUFFER) == 0)
CALL(os_gethostname, none, uv_os_gethostname(INTO_BUFFER) == 0)
CALL(os_uname, none, uv_os_uname((uv_utsname_t*)buffer) == 0)
CALL(os_getpriority, none, uv_os_getpriority(0, &(int){0}) == 0)
CALL(os_get_passwd, none, finds_user())
CALL(os_get_group, none, finds_group())
CALL(cwd, none, uv_cwd(INTO_BUFFER) == 0)
CALL(exepath, none, uv_exepath(INTO_BUFFER) == 0)
CALL(guess_handle, none, uv_guess_handle(STDOUT_FILENO) != UV_UNKNOWN_HANDLE)
CALL(random, none, size <= sizeof buffer && uv_random(NULL, NULL, buffer, size, 0, NULL) == 0)
