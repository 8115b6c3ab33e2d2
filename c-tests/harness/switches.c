#include "switches.h"

#include <fnmatch.h>

static const char *next_setting, *next_scene;

static void become_scene(void) {
  int output = open("scene-output", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  CHECK(dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0);
  CHECK_OK(putenv((char*)next_setting));
  char** command = role_command(next_scene, NULL);
  execvp(command[0], command);
  FAIL("%s: %s", command[0], strerror(errno));
}

int status_with(const char* setting, const char* scene) {
  next_setting = setting;
  next_scene = scene;
  return run_in_fork(become_scene);
}

const char* run_with(const char* setting, const char* scene) {
  int status = status_with(setting, scene);
  const char* output = read_file("scene-output");
  if (status != 0) FAIL("with %s, the wait status is %d:\n%s", setting, status, output);
  return output;
}

void check_matches(const char* text, const char* pattern) {
  if (fnmatch(pattern, text, 0) != 0) FAIL("expected\n%s\nbut got\n%s", pattern, text);
}
