// The far end of a descriptor, which the scenario works with plain system calls, and buffers.

#include "scenario.h"

struct sockaddr_in address_of(int fd) {
  struct sockaddr_in address;
  MUST(getsockname(fd, (struct sockaddr*)&address, &(socklen_t){sizeof address}));
  return address;
}

struct sockaddr_in bind_to_loopback(int fd) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  MUST(bind(fd, (struct sockaddr*)&address, sizeof address));
  return address_of(fd);
}

uv_buf_t some_text(void) {
  static char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  char* start = alphabet + below(20);
  return uv_buf_init(start, PICK(0, 1, 4, 4, 4, 9, 40));
}

void lend_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char room[3 << 16];
  bool is_chunked = handle->type == UV_UDP && uv_udp_using_recvmmsg((uv_udp_t*)handle);
  size_t size = is_chunked ? PICK(1, 3) << 16 : PICK(1, 4, 16, 1 << 16);
  *buffer = uv_buf_init(room, one_in(20) ? 0 : size);
  say((struct actor*)handle, "alloc_cb %zu gets %zu", suggested, buffer->len);
}

void peer_reads(struct actor* actor) {
  char text[1 << 14];
  ssize_t count = read(actor->peer, text, sizeof text), more;
  // A terminal hands over its output in pieces of no fixed size.
  while (count > 0 && actor->kind == &terminal_kind &&
         (more = read(actor->peer, text + count, sizeof text - count)) > 0)
    count += more;
  say(actor, "peer reads %s '%.*s'", status_name(count < 0 ? -errno : count),
      count < 0 ? 0 : (int)count, text);
}

void peer_writes(struct actor* actor) {
  uv_buf_t text = some_text();
  ssize_t count = write(actor->peer, text.base, text.len);
  say(actor, "peer writes %s", status_name(count < 0 ? -errno : count));
}

void peer_closes(struct actor* actor) {
  say(actor, "peer closes");
  MUST(close(actor->peer));
  actor->peer = -1;
  actor->window = UNLIMITED;
}

void disturb_peer(struct actor* actor) {
  if (actor->peer < 0) return;
  unsigned choice = below(12);
  if (choice == 0) {
    peer_closes(actor);
  } else if (choice == 1) {
    say(actor, "peer shuts down: %d", shutdown(actor->peer, SHUT_WR));
  } else if (choice < 5) {
    peer_reads(actor);
  } else {
    peer_writes(actor);
  }
}
