use core::ffi::{c_int, c_uint};

use libc::sockaddr;

use super::options::Membership;
use super::send::{UdpSend, UdpSendCb};
use super::{Udp, UdpFlags, UdpRecvCb};
use crate::raw::{Buf, Error, Result, Str, Unchecked, count_or_code, slice_from_c};
use crate::reactor::{Access, AllocCb, Flags, In, Loop, Origin, OsSocket, Uninit};
use crate::sys::socket::{AddressRef, Datagram, Family, SockOpt};

/// Initialises a UDP handle. It gets its socket when it is bound or first used.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_init(r#loop: In<Loop>, handle: Uninit<Udp>) -> Result {
    handle.init(r#loop.enter(), Family::UNSPECIFIED, UdpFlags::empty())
}

/// Like uv_udp_init(), and makes the socket now if the low byte of `flags` is AF_INET or AF_INET6.
/// UV_UDP_RECVMMSG may be added. UV_EINVAL for anything else but AF_UNSPEC.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_init_ex(r#loop: In<Loop>, handle: Uninit<Udp>, flags: c_uint) -> Result {
    let family = Family((flags & 0xff).cast_signed());
    handle.init(r#loop.enter(), family, UdpFlags::from_bits_retain(flags & !0xff))
}

/// uv_udp_open_ex() with UV_UDP_REUSEADDR.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_open(handle: In<Udp>, sock: OsSocket) -> Result {
    handle.enter().open(sock, Origin::Program, UdpFlags::REUSEADDR)
}

/// Gives the handle a datagram socket of yours, of any family, which it makes non-blocking and will
/// close. `flags` may have UV_UDP_REUSEADDR and UV_UDP_REUSEPORT, or else UV_EINVAL. UV_EBUSY if
/// the handle has a socket, UV_EEXIST if the loop is watching this one, UV_ENOTSOCK if it is none.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_open_ex(handle: In<Udp>, sock: OsSocket, flags: c_uint) -> Result {
    handle.enter().open(sock, Origin::Program, UdpFlags::from_bits_retain(flags))
}

/// Binds to an address. `flags` may have UV_UDP_IPV6ONLY, UV_UDP_REUSEADDR, UV_UDP_REUSEPORT and
/// UV_UDP_LINUX_RECVERR. UV_EADDRINUSE, UV_EADDRNOTAVAIL, UV_EACCES, or UV_EINVAL if it is bound.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_bind(handle: In<Udp>, addr: AddressRef, flags: c_uint) -> Result {
    handle.enter().bind(&addr.to_ip()?, UdpFlags::from_bits_retain(flags))
}

/// Makes `addr` the only peer, after which sends take no address. NULL undoes that. UV_EISCONN if
/// it is connected already, and for NULL, UV_ENOTCONN if it is not.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_connect(handle: In<Udp>, addr: AddressRef) -> Result {
    let handle = handle.enter();
    if addr.is_null() { handle.disconnect() } else { handle.connect(&addr.to_ip()?) }
}

/// Stores the local address as uv_tcp_getsockname() does. UV_EBADF if there is no socket.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_getsockname(
    handle: &Udp,
    name: *mut sockaddr,
    namelen: Option<&mut c_int>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    unsafe { handle.fileno()?.local_address()?.copy_to_c(name, namelen) }
}

/// The same for the peer. UV_ENOTCONN if the socket has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_getpeername(
    handle: &Udp,
    name: *mut sockaddr,
    namelen: Option<&mut c_int>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    unsafe { handle.fileno()?.peer_address()?.copy_to_c(name, namelen) }
}

/// Joins or leaves a multicast group. `interface_addr` is as for uv_udp_set_multicast_interface().
/// UV_EINVAL for a bad address, UV_ENODEV if no interface will do.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_membership(
    handle: In<Udp>,
    multicast_addr: Str,
    interface_addr: Str,
    membership: Unchecked<Membership>,
) -> Result {
    let (group, interface) = (multicast_addr.required(), interface_addr.get());
    handle.enter().set_membership(group?, interface, None, membership.check()?)
}

/// The same for only what `source_addr` sends to the group.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_source_membership(
    handle: In<Udp>,
    multicast_addr: Str,
    interface_addr: Str,
    source_addr: Str,
    membership: Unchecked<Membership>,
) -> Result {
    let (group, interface) = (multicast_addr.required(), interface_addr.get());
    let source = source_addr.required().map(Some);
    handle.enter().set_membership(group?, interface, source?, membership.check()?)
}

/// Sets whether this machine hears the multicast that the handle sends. UV_EBADF without a socket.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_multicast_loop(handle: In<Udp>, on: c_int) -> Result {
    handle.enter().set_byte(SockOpt::MULTICAST_LOOP, on, 0)
}

/// Sets how many hops multicast may take: 0 to 255, or else UV_EINVAL. UV_EBADF without a socket.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_multicast_ttl(handle: In<Udp>, ttl: c_int) -> Result {
    handle.enter().set_byte(SockOpt::MULTICAST_HOPS, ttl, 0)
}

/// Picks the interface that multicast leaves by: an IPv4 address, an IPv6 address with a zone such
/// as "::%eth0", or NULL to let the routes choose. UV_EINVAL for other text, UV_EBADF without a
/// socket.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_multicast_interface(handle: In<Udp>, interface_addr: Str) -> Result {
    handle.enter().set_multicast_interface(interface_addr.get())
}

/// Allows or forbids sending to broadcast addresses. UV_EBADF without a socket.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_broadcast(handle: In<Udp>, on: c_int) -> Result {
    handle.enter().fd()?.set_option(SockOpt::BROADCAST, on)
}

/// Sets how many hops a datagram may take: 1 to 255, or else UV_EINVAL. UV_EBADF without a socket.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_ttl(handle: In<Udp>, ttl: c_int) -> Result {
    handle.enter().set_byte(SockOpt::HOPS, ttl, 1)
}

/// Sends `bufs` as one datagram to `addr`, which must be NULL if the handle is connected
/// (UV_EISCONN) and only then (UV_EDESTADDRREQ). The bytes, but not the array or the address, must
/// last until `send_cb`, which may be NULL. UV_EINVAL if the handle is closing or `nbufs` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_send(
    req: Uninit<UdpSend>,
    handle: In<Udp>,
    bufs: *const Buf,
    nbufs: c_uint,
    addr: AddressRef,
    send_cb: UdpSendCb,
) -> Result {
    // SAFETY: the caller vouches for the array.
    handle.enter().send(req, unsafe { slice_from_c(bufs, nbufs as usize) }, addr, send_cb)
}

/// Sends a datagram now and returns its length, or UV_EAGAIN if it would have to wait. Otherwise
/// the errors are those of uv_udp_send() and its callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_try_send(
    handle: In<Udp>,
    bufs: *const Buf,
    nbufs: c_uint,
    addr: AddressRef,
) -> c_int {
    // SAFETY: the caller vouches for the array.
    let bufs = unsafe { slice_from_c(bufs, nbufs as usize) };
    count_or_code(handle.enter().try_send(bufs, addr)) as c_int
}

/// Sends up to `count` datagrams now, in order, and returns how many went, or why the first did
/// not, such as UV_EAGAIN. UV_EINVAL unless the handle has its socket already and `flags` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_try_send2(
    handle: In<Udp>,
    count: c_uint,
    bufs: *mut *mut Buf,
    nbufs: *mut c_uint,
    addrs: *mut *mut sockaddr,
    flags: c_uint,
) -> c_int {
    if count.cast_signed() < 1 || flags != 0 {
        return Error::EINVAL.code();
    }
    // SAFETY: the caller vouches for `count` items in each array, and for what they point at.
    let datagram = |index| unsafe {
        let bufs = slice_from_c(*bufs.add(index), *nbufs.add(index) as usize);
        Ok(Datagram { bufs, peer: AddressRef::from_raw(*addrs.add(index)).as_destination()? })
    };
    count_or_code(handle.enter().try_send_many(count as usize, datagram)) as c_int
}

/// Starts receiving. A handle with no socket is first bound to a free IPv4 port. UV_EALREADY if it
/// is receiving, UV_EINVAL if it is closing or a callback is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_recv_start(
    handle: In<Udp>,
    alloc_cb: AllocCb,
    recv_cb: UdpRecvCb,
) -> Result {
    handle.enter().start_receiving(alloc_cb, recv_cb)
}

/// Stops receiving. Called for a UV_UDP_MMSG_CHUNK, it discards the chunks after that one, and the
/// UV_UDP_MMSG_FREE callback still follows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_recv_stop(handle: In<Udp>) -> Result {
    let handle = handle.enter_to(Access::Stop);
    handle.ensure_type().map(|()| handle.stop_receiving())
}

/// Whether the handle was initialised with UV_UDP_RECVMMSG.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_using_recvmmsg(handle: &Udp) -> c_int {
    handle.is(Flags::UDP_RECVMMSG).into()
}

/// `handle->send_queue_size`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_get_send_queue_size(handle: &Udp) -> usize {
    handle.send_queue_size.get()
}

/// `handle->send_queue_count`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_get_send_queue_count(handle: &Udp) -> usize {
    handle.send_queue_count.get()
}
