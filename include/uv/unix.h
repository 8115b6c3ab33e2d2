/* Generated from the library's source by `make headers`. */

#ifndef UV_UNIX_H
#define UV_UNIX_H

/* Programs count on uv.h to bring in all of these. */
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <pwd.h>
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <termios.h>

/* <netdb.h> hides these from strictly conforming programs. */
#ifndef NI_MAXHOST
#define NI_MAXHOST 1025
#endif
#ifndef NI_MAXSERV
#define NI_MAXSERV 32
#endif

/* Flags for uv_fs_open(), as open(2) describes them. */
#define UV_FS_O_APPEND O_APPEND
#define UV_FS_O_CREAT O_CREAT
#define UV_FS_O_DSYNC O_DSYNC
#define UV_FS_O_EXCL O_EXCL
#define UV_FS_O_NOCTTY O_NOCTTY
#define UV_FS_O_NONBLOCK O_NONBLOCK
#define UV_FS_O_RDONLY O_RDONLY
#define UV_FS_O_RDWR O_RDWR
#define UV_FS_O_SYNC O_SYNC
#define UV_FS_O_TRUNC O_TRUNC
#define UV_FS_O_WRONLY O_WRONLY

/* These are numbers because <fcntl.h> shows their names only under some feature macros. */
#define UV_FS_O_NOATIME 0x40000
#if defined(__linux__) && defined(__x86_64__)
#define UV_FS_O_DIRECT 0x4000
#define UV_FS_O_DIRECTORY 0x10000
#define UV_FS_O_NOFOLLOW 0x20000
#elif defined(__linux__) && defined(__aarch64__)
#define UV_FS_O_DIRECT 0x10000
#define UV_FS_O_DIRECTORY 0x4000
#define UV_FS_O_NOFOLLOW 0x8000
#else
#error "uvrs supports Linux on x86-64 and AArch64"
#endif

/* These have an effect only on other systems. */
#define UV_FS_O_EXLOCK 0
#define UV_FS_O_FILEMAP 0
#define UV_FS_O_RANDOM 0
#define UV_FS_O_SEQUENTIAL 0
#define UV_FS_O_SHORT_LIVED 0
#define UV_FS_O_SYMLINK 0
#define UV_FS_O_TEMPORARY 0

#endif /* UV_UNIX_H */
