// What all handles and requests have in common.

#include <stddef.h>

#include "harness/noting.h"

static uv_timer_t timer, other;

TEST(handle_sizes_and_type_names) {
#define CHECK_TYPE(upper, lower)                                \
  CHECK_EQ(uv_handle_size(UV_##upper), sizeof(uv_##lower##_t)); \
  CHECK(sizeof(uv_##lower##_t) <= sizeof(union uv_any_handle)); \
  CHECK_STR(uv_handle_type_name(UV_##upper), #lower);
  UV_HANDLE_TYPE_MAP(CHECK_TYPE)
#undef CHECK_TYPE
  CHECK_STR(uv_handle_type_name(UV_FILE), "file");
  static const int invalid[] = {UV_UNKNOWN_HANDLE, UV_HANDLE_TYPE_MAX, -1, 1000};
  for (size_t i = 0; i < COUNT_OF(invalid); i++) {
    CHECK_EQ(uv_handle_size(invalid[i]), (size_t)-1);
    CHECK(uv_handle_type_name(invalid[i]) == NULL);
  }
}

TEST(request_sizes_and_type_names) {
#define CHECK_TYPE(upper, lower)                             \
  CHECK_EQ(uv_req_size(UV_##upper), sizeof(uv_##lower##_t)); \
  CHECK(sizeof(uv_##lower##_t) <= sizeof(union uv_any_req)); \
  CHECK_STR(uv_req_type_name(UV_##upper), #lower);
  UV_REQ_TYPE_MAP(CHECK_TYPE)
#undef CHECK_TYPE
  static const int invalid[] = {UV_UNKNOWN_REQ, UV_REQ_TYPE_MAX, -1, 1000};
  for (size_t i = 0; i < COUNT_OF(invalid); i++) {
    CHECK_EQ(uv_req_size(invalid[i]), (size_t)-1);
    CHECK(uv_req_type_name(invalid[i]) == NULL);
  }
}

TEST(request_accessors) {
  static uv_pipe_t stream;
  static uv_write_t write;
  uv_req_t* request = (uv_req_t*)&write;
  close_later(open_pipe(&stream, SOCK_STREAM, 0));
  uv_req_set_data(request, &timer);
  CHECK_OK(uv_write(&write, STREAM(&stream), &(uv_buf_t){"x", 1}, 1, note_write));
  CHECK_EQ(uv_req_get_type(request), UV_WRITE);
  CHECK(uv_req_get_data(request) == &timer && write.data == &timer);
  CHECK(write.handle == STREAM(&stream) && write.cb == note_write);
  AWAIT_NOTES("write:ok");
}

static int init_handle(uv_handle_type type, union uv_any_handle* any) {
  switch (type) {
    // clang-format off
    case UV_ASYNC: return uv_async_init(loop, &any->async, NULL);
    case UV_CHECK: return uv_check_init(loop, &any->check);
    case UV_FS_EVENT: return uv_fs_event_init(loop, &any->fs_event);
    case UV_FS_POLL: return uv_fs_poll_init(loop, &any->fs_poll);
    case UV_IDLE: return uv_idle_init(loop, &any->idle);
    case UV_NAMED_PIPE: return uv_pipe_init(loop, &any->pipe, 0);
    case UV_POLL: return uv_poll_init(loop, &any->poll, close_later(socket(AF_UNIX, SOCK_DGRAM, 0)));
    case UV_PREPARE: return uv_prepare_init(loop, &any->prepare);
    case UV_SIGNAL: return uv_signal_init(loop, &any->signal);
    case UV_TCP: return uv_tcp_init(loop, &any->tcp);
    case UV_TIMER: return uv_timer_init(loop, &any->timer);
    case UV_UDP: return uv_udp_init(loop, &any->udp);
    default: FAIL("no plain init for type %d", type);
      // clang-format on
  }
}

static void note_and_free(uv_handle_t* handle) {
  CHECK(uv_is_closing(handle) && !uv_is_active(handle));
  note_close(handle);
  free_handle(handle);
}

TEST(handle_of_each_type_keeps_data_and_can_be_freed_when_closed) {
  static const uv_handle_type types[] = {UV_ASYNC,  UV_CHECK,      UV_FS_EVENT, UV_FS_POLL,
                                         UV_IDLE,   UV_NAMED_PIPE, UV_POLL,     UV_PREPARE,
                                         UV_SIGNAL, UV_TCP,        UV_TIMER,    UV_UDP};
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    uv_handle_t* handle = new_scrambled(uv_handle_size(types[i]));
    uv_handle_set_data(handle, "it");
    CHECK_OK(init_handle(types[i], (union uv_any_handle*)handle));
    CHECK_STR(uv_handle_get_data(handle), "it");
    CHECK(uv_handle_get_loop(handle) == loop && handle->loop == loop);
    CHECK(uv_handle_get_type(handle) == types[i] && handle->type == types[i]);
    CHECK(uv_has_ref(handle) && !uv_is_closing(handle));
    CHECK_EQ(uv_is_active(handle), types[i] == UV_ASYNC);

    uv_close(handle, note_and_free);
    CHECK(uv_is_closing(handle) && handle->close_cb == note_and_free);
    CHECK_NOTES("");
    CHECK_EQ(uv_run(loop, UV_RUN_NOWAIT), 0);
    CHECK_NOTES("closed:it");
  }
}

TEST(handle_references_are_not_counted) {
  start_timer(&timer, NULL, note_timer, 1000);
  uv_ref(HANDLE(&timer));
  uv_unref(HANDLE(&timer));
  CHECK(!uv_has_ref(HANDLE(&timer)) && uv_is_active(HANDLE(&timer)) && !uv_loop_alive(loop));
  uv_unref(HANDLE(&timer));
  uv_ref(HANDLE(&timer));
  CHECK(uv_has_ref(HANDLE(&timer)));
  CHECK_EQ(loop->active_handles, 1);
  uv_close(HANDLE(&timer), NULL);
  uv_unref(HANDLE(&timer));
  uv_ref(HANDLE(&timer));
  run_to_end();
  CHECK_EQ(loop->active_handles, 0);
}

TEST(handle_without_a_reference_still_runs_while_the_loop_does) {
  start_timer(&timer, "unreferenced", note_timer, 1);
  start_timer(&other, "referenced", note_timer, 2);
  uv_unref(HANDLE(&timer));
  run_to_end();
  CHECK_NOTES("unreferenced referenced");
}

TEST(handle_close_callbacks_run_latest_first) {
  start_timer(&timer, "a", note_timer, 0);
  start_timer(&other, "b", note_timer, 0);
  uv_close(HANDLE(&timer), note_close);
  uv_close(HANDLE(&other), note_close);
  run_to_end();
  CHECK_NOTES("closed:b closed:a");
}

static void reuse_and_close_other(uv_handle_t* handle) {
  note_close(handle);
  start_timer(&timer, "reborn", note_timer, 0);
  uv_close(HANDLE(&other), note_close);
}

TEST(handle_close_callback_may_reuse_its_handle_and_close_another) {
  start_timer(&timer, "a", note_timer, 1000);
  start_timer(&other, "b", note_timer, 3600 * 1000);
  uv_close(HANDLE(&timer), reuse_and_close_other);
  uv_run(loop, UV_RUN_NOWAIT);
  CHECK_NOTES("closed:a reborn");
  CHECK_EQ(uv_run(loop, UV_RUN_NOWAIT), 0);
  CHECK_NOTES("closed:b");
}

TEST(handle_fileno_needs_an_open_descriptor) {
  static uv_tcp_t tcp, unopened;
  uv_os_fd_t fd;
  CHECK_OK(uv_timer_init(loop, &timer));
  CHECK_EQ(uv_fileno(HANDLE(&timer), &fd), UV_EINVAL);
  CHECK_OK(uv_tcp_init(loop, &unopened));
  CHECK_EQ(uv_fileno(HANDLE(&unopened), &fd), UV_EBADF);
  CHECK_OK(uv_tcp_init_ex(loop, &tcp, AF_INET));
  CHECK_OK(uv_fileno(HANDLE(&tcp), &fd));
  CHECK_EQ(tcp.io_watcher.fd, fd);
  CHECK(uv_get_osfhandle(fd) == fd && uv_open_osfhandle(fd) == fd);
  uv_close(HANDLE(&tcp), NULL);
  CHECK(!is_open(fd));
  CHECK_EQ(uv_fileno(HANDLE(&tcp), &fd), UV_EBADF);
}

static void check_buffer_size(int (*access)(uv_handle_t*, int*), int option) {
  static uv_tcp_t tcp;
  int size = 0;
  CHECK_OK(uv_tcp_init(loop, &tcp));
  CHECK_EQ(access(HANDLE(&tcp), &size), UV_EBADF);
  close_now(&tcp);
  CHECK_OK(uv_tcp_init_ex(loop, &tcp, AF_INET));
  CHECK_OK(access(HANDLE(&tcp), &(int){10000}));
  CHECK_OK(access(HANDLE(&tcp), &size));
  CHECK_EQ(size, 20000);  // Linux doubles it.
  CHECK_EQ(int_option(fd_of(&tcp), SOL_SOCKET, option), size);
  CHECK_EQ(access(HANDLE(&tcp), NULL), UV_EINVAL);
  CHECK_EQ(access(NULL, &size), UV_EINVAL);
  CHECK_OK(uv_timer_init(loop, &timer));
  CHECK_EQ(access(HANDLE(&timer), &size), UV_ENOTSUP);
}

TEST(handle_send_buffer_size) { check_buffer_size(uv_send_buffer_size, SO_SNDBUF); }
TEST(handle_recv_buffer_size) { check_buffer_size(uv_recv_buffer_size, SO_RCVBUF); }

// The lines for the user's handles; libuv also lists its own, marked I.
static const char* printed_by(void (*print)(uv_loop_t*, FILE*)) {
  static char lines[1024];
  char line[128];
  FILE* file = fopen("handles", "w+");
  print(loop, file);
  rewind(file);
  for (lines[0] = '\0'; fgets(line, sizeof line, file) != NULL;)
    if (line[3] != 'I') strcat(lines, line);
  fclose(file);
  return lines;
}

TEST(handle_printing) {
  static uv_idle_t idle;
  char expected[256];
  start_timer(&timer, NULL, note_timer, 1000);
  start_timer(&other, NULL, note_timer, 1000);
  uv_unref(HANDLE(&other));
  CHECK_OK(uv_idle_init(loop, &idle));
  int length =
      sprintf(expected, "[RA-] timer    %p\n[-A-] timer    %p\n", (void*)&timer, (void*)&other);
  CHECK_STR(printed_by(uv_print_active_handles), expected);
  sprintf(expected + length, "[R--] idle     %p\n", (void*)&idle);
  CHECK_STR(printed_by(uv_print_all_handles), expected);
}

TEST(layout_of_the_private_fields_that_programs_read) {
  CHECK_EQ(offsetof(uv_handle_t, close_cb), 24);
  CHECK_EQ(offsetof(uv_handle_t, flags), 88);
  CHECK_EQ(offsetof(uv_poll_t, io_watcher.fd), 152);
  CHECK_EQ(offsetof(uv_udp_t, io_watcher.fd), 176);
  CHECK_EQ(offsetof(uv_stream_t, io_watcher.fd), 184);
  CHECK_EQ(offsetof(uv_timer_t, timeout), 128);
  CHECK_EQ(offsetof(uv_getaddrinfo_t, addrinfo), 144);
  CHECK_EQ(offsetof(uv_getnameinfo_t, host), 252);
  CHECK_EQ(offsetof(uv_getnameinfo_t, service), 1277);
  CHECK_EQ(offsetof(uv_loop_t, active_handles), 8);
  CHECK_EQ(offsetof(uv_loop_t, active_reqs.count), 32);
  CHECK_EQ(_Alignof(union uv_any_handle), 8);
  CHECK_EQ(_Alignof(union uv_any_req), 8);
  CHECK_EQ(_Alignof(uv_loop_t), 8);
}

TEST(layout_of_handle_flags) {
  enum {
    CLOSING = 1,
    CLOSED = 2,
    ACTIVE = 4,
    REF = 8,
    READING = 0x1000,
    READABLE = 0x4000,
    WRITABLE = 0x8000
  };
  static uv_tcp_t tcp;
  close_later(open_tcp(&tcp));
  CHECK_EQ(tcp.flags, REF | READABLE | WRITABLE);
  start_reading(&tcp);
  run_turns(1);
  CHECK_EQ(tcp.flags, REF | READABLE | WRITABLE | ACTIVE | READING);
  uv_close(HANDLE(&tcp), NULL);
  CHECK_EQ(tcp.flags, REF | CLOSING);
  run_to_end();
  CHECK_EQ(tcp.flags, CLOSING | CLOSED);
}

// BIND binds one socket, then listens on a duplicate of it in each of its loops.
TEST(layout_allows_copying_flags_to_a_handle_of_another_loop) {
  static uv_tcp_t original, copy;
  uv_loop_t second;
  struct sockaddr_in address = bind_loopback(&original);
  CHECK_OK(uv_loop_init(&second));
  CHECK_OK(uv_tcp_init(&second, &copy));
  CHECK_OK(uv_tcp_open(&copy, dup(fd_of(&original))));
  copy.flags = original.flags;
  CHECK_OK(uv_listen(STREAM(&copy), 8, note_connection));
  close_later(dial(address));
  uv_run(&second, UV_RUN_ONCE);
  CHECK_NOTES("connection:ok");
  close_loop(&second);
}
