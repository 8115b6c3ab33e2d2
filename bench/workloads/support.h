// What the workloads on libuv's API share: the loop, sockets and data that can be checked.
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <uv.h>

#include "harness.h"

// Runs the default loop until it has nothing left to do, or is stopped.
void run_loop(void);

// Gives every read the same buffer, as a program that consumes data at once does.
void lend_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer);

// Port 0 of the loopback address.
struct sockaddr_in loopback(void);

struct sockaddr_in listen_on_loopback(uv_tcp_t* server, uv_connection_cb on_connection);

// Makes closing `fd` reset its connection, so that thousands leave no ports in TIME_WAIT.
void reset_on_close(int fd);

void open_tcp_pair(uv_tcp_t* one, uv_tcp_t* other);
void open_pipe_pair(uv_pipe_t* one, uv_pipe_t* other, bool ipc);

// Streams and files carry one endless pattern, whose period shares no factor with any block size.
enum { PATTERN_SPAN = 64 * 1024 };

// Up to PATTERN_SPAN bytes of the pattern, from `offset` on.
uv_buf_t pattern_at(size_t offset, size_t length);

// Checks both ends of `data`. Reading all of a large block would cost as much as moving it.
void check_pattern(const char* data, size_t offset, size_t length);

// Makes a folder under the current one and enters it. It is removed at exit.
void enter_scratch(void);

// Creates a file that holds the pattern, and returns its descriptor.
int make_file(const char* name, size_t length);

#endif
