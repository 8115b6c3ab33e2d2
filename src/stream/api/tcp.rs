use core::ffi::{c_int, c_uint};

use libc::sockaddr;

use crate::raw::Result;
use crate::reactor::{In, Loop, OsSocket, Uninit};
use crate::stream::connect::{Connect, ConnectCb};
use crate::stream::tcp::{Tcp, TcpFlags};
use crate::stream::{DUPLEX, Transport};
use crate::sys::fd::Fd;
use crate::sys::socket::{AddressRef, Family};

/// Initialises a TCP handle. It gets its socket when it is bound, connected or accepted. It cannot
/// fail.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_init(r#loop: In<Loop>, handle: Uninit<Tcp>) -> Result {
    handle.init(r#loop.enter(), Family::UNSPECIFIED)
}

/// Like uv_tcp_init(), and makes the socket now if `flags` is AF_INET or AF_INET6. UV_EINVAL for
/// anything else but AF_UNSPEC; UV_EMFILE or UV_EAFNOSUPPORT if there can be no socket. After a
/// failure, the handle needs no uv_close().
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_init_ex(r#loop: In<Loop>, handle: Uninit<Tcp>, flags: c_uint) -> Result {
    handle.init(r#loop.enter(), Family(flags.cast_signed()))
}

/// Gives the handle a stream socket of yours, which it makes non-blocking and, unless it is 0, 1 or
/// 2, will close. After a failure it is still yours: UV_EBADF if it is not open, UV_EEXIST if the
/// loop is watching it, UV_EBUSY if the handle has another, UV_EINVAL if the handle is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_open(handle: In<Tcp>, sock: OsSocket) -> Result {
    handle.enter().stream().open(sock, Transport::StreamSocket, DUPLEX)
}

/// Turns Nagle's algorithm off, or on again. A handle with no socket keeps the setting for later.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_nodelay(handle: In<Tcp>, enable: c_int) -> Result {
    handle.enter().set_no_delay(enable != 0)
}

/// uv_tcp_keepalive_ex() with 10 probes, a second apart. UV_EINVAL as there.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_keepalive(handle: In<Tcp>, enable: c_int, delay: c_uint) -> Result {
    handle.enter().set_keep_alive((enable != 0).then_some([delay, 1, 10]))
}

/// Probes a connection that has been idle for `idle` seconds, `cnt` times, `intvl` seconds apart. A
/// handle with no socket keeps the setting for later. With a socket, a figure of 0 gives UV_EINVAL,
/// and turns probing on with the timing unchanged.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_keepalive_ex(
    handle: In<Tcp>,
    on: c_int,
    idle: c_uint,
    intvl: c_uint,
    cnt: c_uint,
) -> Result {
    handle.enter().set_keep_alive((on != 0).then_some([idle, intvl, cnt]))
}

/// Has an effect only on Windows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_simultaneous_accepts(_handle: In<Tcp>, _enable: c_int) -> Result {
    Ok(())
}

/// Binds to an address, which is copied, with any of `uv_tcp_flags`. UV_EADDRINUSE is reported
/// later, by uv_listen(), the connect callback or uv_tcp_getsockname(). UV_EACCES for a privileged
/// port; UV_EADDRNOTAVAIL for an address that is not local; UV_EINVAL for one that is not IP, for
/// UV_TCP_IPV6ONLY without IPv6, or if the handle is bound or closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_bind(handle: In<Tcp>, addr: AddressRef, flags: c_uint) -> Result {
    handle.enter().bind(&addr.to_ip()?, TcpFlags::from_bits_truncate(flags))
}

/// Starts connecting. `addr` is copied, and `req` must last until `cb` runs. Writes may be queued
/// meanwhile. UV_EALREADY if it is connecting; UV_EINVAL if it is closing or the address is not IP;
/// UV_ENETUNREACH if there is no route. UV_ECONNREFUSED always goes to `cb`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_connect(
    req: Uninit<Connect>,
    handle: In<Tcp>,
    addr: AddressRef,
    cb: ConnectCb,
) -> Result {
    handle.enter().connect(req, addr.to_ip()?, cb)
}

/// Stores what fits of the local address in the `*namelen` bytes at `name`, and its whole length in
/// `*namelen`. UV_EBADF if there is no socket, UV_EADDRINUSE if binding failed so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_getsockname(
    handle: &Tcp,
    name: *mut sockaddr,
    namelen: Option<&mut c_int>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    unsafe { handle.address(Fd::local_address)?.copy_to_c(name, namelen) }
}

/// The same for the peer's address. UV_ENOTCONN if there is no peer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_getpeername(
    handle: &Tcp,
    name: *mut sockaddr,
    namelen: Option<&mut c_int>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    unsafe { handle.address(Fd::peer_address)?.copy_to_c(name, namelen) }
}
