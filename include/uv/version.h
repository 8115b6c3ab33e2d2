/* Generated from the library's source by `make headers`. */

#ifndef UV_VERSION_H
#define UV_VERSION_H

/* The version of libuv that this library implements. */
#define UV_VERSION_MAJOR 1
#define UV_VERSION_MINOR 52
#define UV_VERSION_PATCH 1
#define UV_VERSION_IS_RELEASE 1
#define UV_VERSION_SUFFIX ""

/* The same in the form that uv_version() returns. */
#define UV_VERSION_HEX (UV_VERSION_MAJOR << 16 | UV_VERSION_MINOR << 8 | UV_VERSION_PATCH)

#endif /* UV_VERSION_H */
