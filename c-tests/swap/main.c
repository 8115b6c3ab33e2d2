// Usage: main [LIBRARY]
// Calls use_libuv(): its own, or that of a library which it loads and unloads twice.

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef LOADS
#define use_libuv() EXIT_FAILURE
#else
int use_libuv(void);
#endif

// Refuses as SELinux and systemd's MemoryDenyWriteExecute do, and under qemu too.
#ifdef DENIED
int mprotect(void* address, size_t size, int protection) {
  if ((protection & (DENIED)) == (DENIED)) return errno = EACCES, -1;
  return (int)syscall(SYS_mprotect, address, size, protection);
}
#endif

#ifdef NO_MEMORY
void* mmap(void* hint, size_t size, int protection, int flags, int fd, off_t offset) {
  if (hint) return errno = ENOMEM, MAP_FAILED;
  return (void*)syscall(SYS_mmap, hint, size, protection, flags, fd, offset);
}
#endif

static int count_mappings(const char* permissions) {
  char line[8192];
  int count = 0;
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) count += strstr(line, permissions) != NULL;
  fclose(maps);
  return count;
}

static int use_library(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (!library) exit(puts(dlerror()));
  ((int (*)(void))dlsym(library, "use_libuv"))();
  dlclose(library);
  return count_mappings(" r-xp ");
}

int main(int argc, char** argv) {
  if (errno != 0) puts("errno was changed");
  if (count_mappings(" rwxp ") != 0) puts("code was left writable");
  if (argc == 1) return use_libuv();

  int mappings = use_library(argv[1]);
  if (use_library(argv[1]) != mappings) puts("a mapping leaked");
  return 0;
}
