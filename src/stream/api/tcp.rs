use core::ffi::{c_int, c_uint};

use libc::sockaddr;

use crate::raw::Status;
use crate::reactor::{In, Loop, OsSocket, Uninit};
use crate::stream::connect::{Connect, ConnectCb};
use crate::stream::tcp::{Tcp, TcpFlags};
use crate::stream::{DUPLEX, Transport};
use crate::sys::fd::Fd;
use crate::sys::socket::{Address, Family};

/// Initialises a TCP handle. It gets its socket when it is bound, connected or accepted.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_init(r#loop: In<Loop>, handle: Uninit<Tcp>) -> c_int {
    handle.init(r#loop.enter(), Family::UNSPECIFIED).status()
}

/// Like uv_tcp_init(), and makes the socket now if `flags` is AF_INET or AF_INET6.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_init_ex(r#loop: In<Loop>, handle: Uninit<Tcp>, flags: c_uint) -> c_int {
    handle.init(r#loop.enter(), Family(flags.cast_signed())).status()
}

/// Gives the handle a stream socket of yours, which it makes non-blocking and will close.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_open(handle: In<Tcp>, sock: OsSocket) -> c_int {
    handle.enter().stream().open(sock, Transport::StreamSocket, DUPLEX).status()
}

/// Turns Nagle's algorithm off, or on again.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_nodelay(handle: In<Tcp>, enable: c_int) -> c_int {
    handle.enter().set_no_delay(enable != 0).status()
}

/// Probes a connection that has been idle for `delay` seconds, 10 times, a second apart.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_keepalive(handle: In<Tcp>, enable: c_int, delay: c_uint) -> c_int {
    handle.enter().set_keep_alive((enable != 0).then_some([delay, 1, 10])).status()
}

/// Probes a connection that has been idle for `idle` seconds, `cnt` times, `intvl` seconds apart.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_keepalive_ex(
    handle: In<Tcp>,
    on: c_int,
    idle: c_uint,
    intvl: c_uint,
    cnt: c_uint,
) -> c_int {
    handle.enter().set_keep_alive((on != 0).then_some([idle, intvl, cnt])).status()
}

/// Has an effect only on Windows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_simultaneous_accepts(_handle: In<Tcp>, _enable: c_int) -> c_int {
    0
}

/// Binds to an address, with any of `uv_tcp_flags`. UV_EADDRINUSE is reported later, by
/// uv_listen(), uv_tcp_connect() or uv_tcp_getsockname().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_bind(
    handle: In<Tcp>,
    addr: *const sockaddr,
    flags: c_uint,
) -> c_int {
    // SAFETY: the caller vouches for the address.
    let address = unsafe { Address::from_c(addr) };
    address
        .and_then(|address| handle.enter().bind(&address, TcpFlags::from_bits_truncate(flags)))
        .status()
}

/// Starts connecting. Writes may be queued meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_connect(
    req: Uninit<Connect>,
    handle: In<Tcp>,
    addr: *const sockaddr,
    cb: ConnectCb,
) -> c_int {
    // SAFETY: the caller vouches for the address.
    unsafe { Address::from_c(addr) }
        .and_then(|address| handle.enter().connect(req, address, cb))
        .status()
}

/// Stores the local address in the `*namelen` bytes at `name`, and its length in `*namelen`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_getsockname(
    handle: &Tcp,
    name: *mut sockaddr,
    namelen: Option<&mut c_int>,
) -> c_int {
    let address = handle.address(Fd::own_address);
    // SAFETY: the caller vouches for the room.
    address.and_then(|address| unsafe { address.copy_to_c(name, namelen) }).status()
}

/// The same for the peer's address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_tcp_getpeername(
    handle: &Tcp,
    name: *mut sockaddr,
    namelen: Option<&mut c_int>,
) -> c_int {
    let address = handle.address(Fd::peer_address);
    // SAFETY: the caller vouches for the room.
    address.and_then(|address| unsafe { address.copy_to_c(name, namelen) }).status()
}
