// Lets one test cover both forms of the file calls.

#ifndef FS_H
#define FS_H

#include "harness/noting.h"

extern uv_fs_t req;
extern uv_fs_cb fs_callback;  // NULL for the synchronous form

// Declares a test of each form.
#define TEST_BOTH_FORMS(name) BOTH_FORMS(name, TEST(name##_sync), TEST(name##_async))
#define DIFFERENCE_IN_BOTH_FORMS(name, libuv_instead)           \
  BOTH_FORMS(name, TEST_DIFFERENCE(name##_sync, libuv_instead), \
             TEST_DIFFERENCE(name##_async, libuv_instead))

#define BOTH_FORMS(body, sync_test, async_test) \
  static void body(void);                       \
  sync_test { run_form(body, false); }          \
  async_test { run_form(body, true); }          \
  static void body(void)

// FS(uv_fs_unlink, "a") cleans `req` up, makes the call in the current form, and gives its result.
#define FS(function, ...)   \
  (uv_fs_req_cleanup(&req), \
   await_result(function(fs_callback != NULL ? loop : NULL, &req, __VA_ARGS__, fs_callback)))

void run_form(void (*body)(void), bool is_async);
ssize_t await_result(int returned);
void note_result(uv_fs_t* request);  // "ok", a count or an error's name. Also cleans up.

int open_file(const char* path, int flags);  // The harness closes it
struct stat status_of(const char* path);     // Of a link itself
bool exists(const char* path);

// Occupies the pool's only thread. Must come before any other use of the pool.
void block_pool(void);
void unblock_pool(void);

#endif
