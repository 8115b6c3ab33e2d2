// Node.js's cluster in miniature: a primary, the workers that it spawns, and a client to try them.
#pragma once

#include <stdbool.h>
#include <string.h>

#include "../example.h"

enum { WORKERS = 3, BACKLOG = 128, CHANNEL_FD = 3 };

// A message on the IPC channel is one byte. The primary's carry a socket, and a worker answers
// each CONNECTION with TAKEN or REFUSED.
#define CONNECTION "c"
#define LISTENER "l"
#define TAKEN "t"
#define REFUSED "r"

// What a worker says to each client.
#define GREETING "worker %d, pid %d\n"

void start_primary(bool shared, struct sockaddr_in* address);
void stop_primary(void);
void start_worker(int number);
void start_client(const struct sockaddr_in* address, char** steps, void (*on_done)(void));

// Sends text that outlives the write, and with it a socket unless that is NULL.
static inline void send_text(void* stream, char* text, uv_tcp_t* socket) {
  uv_buf_t buffer = uv_buf_init(text, strlen(text));
  uv_write_t* request = allocate(sizeof *request);
  MUST(uv_write2(request, stream, &buffer, 1, (uv_stream_t*)socket, free_write));
}
