/* Uses what the header offers besides declarations. It must compile as C89, C11 and C++17. */

#include <uv.h>

#if UV_VERSION_HEX < 0x010000 || !defined(UV_LOOP_USE_IO_URING_SQPOLL)
#error "the preprocessor cannot test for features"
#endif

/* Programs define these names themselves. */
enum { UV_VERSION, UV_VERSION_STRING, UV__ERR, XX };

uv_once_t once = UV_ONCE_INIT;
char host[UV_MAXHOSTNAMESIZE], interface[UV_IF_NAMESIZE];
int open_flags = UV_FS_O_DIRECT | UV_FS_O_DSYNC | UV_FS_O_SYNC | UV_FS_O_NOFOLLOW;
union uv_any_handle any_handle;
union uv_any_req any_request;

const char* message(uv_errno_t error) {
  switch (error) {
#define CASE(name, text) \
  case UV_##name:        \
    return text;
    UV_ERRNO_MAP(CASE)
    case UV_ERRNO_MAX:
      break;
  }
  return NULL;
}

#define SIZE(NAME, name) {UV_##NAME, sizeof(uv_##name##_t)},
size_t handle_sizes[][2] = {UV_HANDLE_TYPE_MAP(SIZE)};
size_t request_sizes[][2] = {UV_REQ_TYPE_MAP(SIZE)};

int make_raw(struct uv_tty_s* tty) {
  int mode = UV_TTY_MODE_RAW;
  tty->data = tty->loop->data;
  return uv_tty_set_mode(tty, mode);
}
