// What the UDP tests share.

#ifndef UDP_H
#define UDP_H

#include "harness/noting.h"

#define ADDRESS(address) ((struct sockaddr*)(address))

// A plain socket on a free loopback port, closed after the test.
int udp_socket(struct sockaddr_in* address);

// A port that this process holds, and that answers every datagram with an ICMP error.
struct sockaddr_in refusing_port(void);

// Initialises a handle and binds it to a free loopback port, which it returns.
struct sockaddr_in bind_udp(uv_udp_t* udp, unsigned init_flags, unsigned bind_flags);

// The same for IPv6. Skips the test on a machine without it.
struct sockaddr_in6 bind_udp6(uv_udp_t* udp, unsigned bind_flags);

// Notes "sent:ok". `text` must last.
int send_text(uv_udp_t* udp, const char* text, const void* address);
int try_send_text(uv_udp_t* udp, const char* text, const void* address);
void send_from(int fd, const char* text, struct sockaddr_in address);

// Notes "got:TEXT", "nothing" or the error, each followed by its flags, as in "got:a+chunk".
void note_datagram(uv_udp_t* udp, ssize_t count, const uv_buf_t* buffer,
                   const struct sockaddr* sender, unsigned flags);

#endif
