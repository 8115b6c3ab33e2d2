// UDP handles, each of which talks to one plain socket.

#include <sys/epoll.h>

#include "scenario.h"

static void describe(struct actor* actor) {
  say(actor, "queued=%zu in %zu active=%d", actor->uv.udp.send_queue_size,
      actor->uv.udp.send_queue_count, uv_is_active(&actor->uv.handle));
}

static void on_send(uv_udp_send_t* send, int status) {
  struct actor* actor = (struct actor*)send->handle;
  say(actor, "send_cb %d %s", (int)(intptr_t)send->data, status_name(status));
  free(send);
  actor->owed--;
  describe(actor);
  react(actor);
}

static void on_receive(uv_udp_t* udp, ssize_t count, const uv_buf_t* buffer,
                       const struct sockaddr* sender, unsigned flags) {
  struct actor* actor = (struct actor*)udp;
  say(actor, "recv_cb %s '%.*s' sender=%d flags=%u", status_name(count), count > 0 ? (int)count : 0,
      buffer->base, sender != NULL, flags);
  // Difference: after a stop between two chunks, libuv never gives the buffer back.
  if (!(flags & UV_UDP_MMSG_CHUNK)) react(actor);
}

static void send_something(struct actor* actor) {
  static char too_long[1 << 16];
  static int last_id;
  uv_udp_t* udp = &actor->uv.udp;
  uv_buf_t texts[2];
  // Difference: a backlog goes on past a datagram that fails. libuv reports that one first.
  bool may_fail = !actor->owed && actor != calling_actor();
  texts[0] = may_fail && one_in(8) ? uv_buf_init(too_long, sizeof too_long) : some_text();
  texts[1] = some_text();
  unsigned count = PICK(1, 1, 2);
  struct sockaddr_in address = address_of(actor->peer);
  // An address is an error when connected, and so is none when not.
  const struct sockaddr* to = actor->is_connected == one_in(10) ? (void*)&address : NULL;
  if (one_in(4)) return (void)CALL(actor, uv_udp_try_send(udp, texts, count, to));

  uv_udp_send_t* send = malloc(sizeof *send);
  send->data = (void*)(intptr_t)++last_id;
  if (CALL(actor, uv_udp_send(send, udp, texts, count, to, on_send)) == 0) {
    actor->owed++;
  } else {
    free(send);
  }
}

static void act_on_udp(struct actor* actor) {
  uv_udp_t* udp = &actor->uv.udp;
  unsigned choice = below(16);
  if (choice == 0) {
    struct sockaddr_in address = address_of(actor->peer);
    CALL(actor, uv_udp_connect(udp, (struct sockaddr*)&address));
    actor->is_connected = true;
  } else if (choice < 3) {
    CALL(actor, uv_udp_recv_stop(udp));
    actor->is_reading = false;
  } else if (choice < 7) {
    CALL(actor, uv_udp_recv_start(udp, lend_buffer, on_receive));
    actor->is_reading = true;
  } else {
    send_something(actor);
  }
  describe(actor);
}

static void disturb_udp(struct actor* actor) { (one_in(3) ? peer_reads : peer_writes)(actor); }

static void init_udp(struct actor* actor) {
  unsigned flags = AF_INET | (one_in(3) ? UV_UDP_RECVMMSG : 0);
  MUST(CALL(actor, uv_udp_init_ex(&loop, &actor->uv.udp, flags)));
  MUST(uv_fileno(&actor->uv.handle, &actor->fd));
  struct sockaddr_in address = bind_to_loopback(actor->fd);
  actor->peer = MUST(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  MUST(connect(actor->peer, (struct sockaddr*)&address, sizeof address));
}

static uint32_t udp_interest(struct actor* actor) {
  return (actor->is_reading ? EPOLLIN : 0) | (actor->owed ? EPOLLOUT : 0);
}

const struct kind udp_kind = {"udp", .init = init_udp, .act = act_on_udp, .disturb = disturb_udp,
                              .interest = udp_interest};
