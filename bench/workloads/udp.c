// Bursts of equal datagrams, as a QUIC server sends them, received on the same loop.
#include "support.h"

// A socket's default buffer holds about 90 such datagrams, so a longer burst goes to several
// peers, a run to each. The next burst waits until all of this one has arrived.
enum { DATAGRAM = 1200, RUN = 64 };

typedef struct {
  uv_udp_t udp;
  struct sockaddr_in address;
  size_t sent, received;
} peer_t;

static size_t unconfirmed, undelivered;

static void lend_batch_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char space[20 * 64 * 1024];
  *buffer = (uv_buf_t){.base = space, .len = sizeof space};
}

static void on_datagram(uv_udp_t* udp, ssize_t length, const uv_buf_t* buffer,
                        const struct sockaddr* from, unsigned flags) {
  if (length == 0 && from == NULL) return;
  peer_t* peer = (peer_t*)udp;
  CHECK(length == DATAGRAM);
  check_pattern(buffer->base, peer->received++, length);
  undelivered--;
}

static void on_sent(uv_udp_send_t* request, int status) {
  OK(status);
  unconfirmed--;
}

static void open_peer(peer_t* peer) {
  struct sockaddr* address = (struct sockaddr*)&peer->address;
  peer->address = loopback();
  OK(uv_udp_init_ex(uv_default_loop(), &peer->udp, AF_INET | UV_UDP_RECVMMSG));
  OK(uv_udp_bind(&peer->udp, address, 0));
  OK(uv_udp_getsockname(&peer->udp, address, &(int){sizeof peer->address}));
  OK(uv_udp_recv_start(&peer->udp, lend_batch_buffer, on_datagram));
}

WORKLOAD(udp_burst, count) {
  static peer_t sender;
  open_peer(&sender);
  size_t peer_count = (count + RUN - 1) / RUN;
  peer_t* peers = allocate(peer_count, sizeof *peers);
  for (size_t i = 0; i < peer_count; i++) open_peer(&peers[i]);
  uv_udp_send_t* requests = allocate(count, sizeof *requests);

  meter_start();
  do {
    unconfirmed = undelivered = count;
    for (size_t i = 0; i < count; i++) {
      peer_t* peer = &peers[i / RUN];
      uv_buf_t data = pattern_at(peer->sent++, DATAGRAM);
      OK(uv_udp_send(&requests[i], &sender.udp, &data, 1, (struct sockaddr*)&peer->address,
                     on_sent));
    }
    while (unconfirmed > 0 || undelivered > 0) uv_run(uv_default_loop(), UV_RUN_ONCE);
  } while (meter_count(count));
}
