// Callbacks that note what they were given, and stream set-up, for tests of the loop and streams.

#ifndef HARNESS_NOTING_H
#define HARNESS_NOTING_H

#include "test.h"

// A handle's `data`, if set, is its name in the notes; otherwise its type is.
const char* name_of(const void* handle);

void note_close(uv_handle_t* handle);                             // "closed:NAME"
void note_timer(uv_timer_t* timer);                               // "NAME"
void note_idle(uv_idle_t* idle);                                  // "NAME"
void note_prepare(uv_prepare_t* prepare);                         // "NAME"
void note_check(uv_check_t* check);                               // "NAME"
void note_async(uv_async_t* async);                               // "NAME"
void note_signal(uv_signal_t* signal, int signum);                // "NAME:USR1"
void note_exit(uv_process_t* child, int64_t status, int signum);  // "exit:3" or "killed:TERM"
void note_connection(uv_stream_t* server, int status);            // "connection:ok"
void note_connect(uv_connect_t* request, int status);             // "connect:ok"
void note_write(uv_write_t* request, int status);                 // "write:ok"
void note_shutdown(uv_shutdown_t* request, int status);           // "shutdown:ok"

// "read:TEXT" or "read:EOF"; nothing for an empty read.
void note_read(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer);
void give_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer);

// Each starts a handle, whose name may be NULL.
void start_timer(uv_timer_t* timer, const char* name, uv_timer_cb callback, uint64_t timeout);
void start_signal(uv_signal_t* signal, const char* name, int signum);
void start_reading(void* stream);

// Each opens a handle on one end of a connection and returns the other end, which blocks.
int open_pipe(uv_pipe_t* pipe, int socket_type, int ipc);
int open_tcp(uv_tcp_t* tcp);

// These use requests from the heap, which their callbacks note and free. `text` must last.
int write_text(void* stream, const char* text);
int write_with_handle(void* stream, const char* text, void* passed);
int shut_down(void* stream);
int connect_to(uv_tcp_t* tcp, struct sockaddr_in address);

struct sockaddr_in bind_loopback(uv_tcp_t* tcp);  // To a free port, which it returns
struct sockaddr_in listen_on_loopback(uv_tcp_t* server, uv_connection_cb callback);
int dial(struct sockaddr_in address);  // A plain socket, connected

int fd_of(const void* handle);
int int_option(int fd, int level, int name);
void put(int fd, const char* text);
const char* get(int fd);  // What one read gives

// Writes until the kernel takes no more, and returns how many bytes it took. Not for TCP, whose
// buffers go on growing.
size_t congest(void* stream);
void discard(int fd, size_t count);

// The loop sleeps through most of a short wait.
void check_loop_does_not_spin(void);

#endif
