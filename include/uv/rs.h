/* Generated from the library's source by `make headers`. */

/* What uvrs offers beyond libuv. A program that calls these no longer runs on libuv itself. */

#ifndef UV_RS_H
#define UV_RS_H

#include "../uv.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Moves the clock forward, in every process that shares it. Safe from any thread. uv_hrtime() shows
 * it at once, and uv_now() after uv_update_time() or uv_run(), which fires the timers now due.
 * UV_ENOTSUP without UVRS_CLOCK=virtual, UV_EINVAL if the clock would pass 292 years. */
UV_EXTERN int uvrs_clock_advance(uint64_t milliseconds);

#ifdef __cplusplus
}
#endif

#endif /* UV_RS_H */
