use core::ffi::{c_int, c_uint};

use libc::sockaddr;

use super::options::Membership;
use super::send::{UdpSend, UdpSendCb};
use super::{Udp, UdpFlags, UdpRecvCb};
use crate::raw::{Buf, Error, Ptr, Result, Status, Str, Unchecked, slice_from_c};
use crate::reactor::{Access, AllocCb, Flags, In, Loop, Origin, OsSocket, Uninit};
use crate::sys::fd::Fd;
use crate::sys::socket::{Address, Datagram, Family, Recipient, SockOpt};

/// Initialises a UDP handle. It gets its socket when it is bound or first used.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_init(r#loop: In<Loop>, handle: Uninit<Udp>) -> c_int {
    handle.init(r#loop.enter(), Family::UNSPECIFIED, UdpFlags::empty()).status()
}

/// Like uv_udp_init(), and makes the socket now if the low byte of `flags` is AF_INET or AF_INET6.
/// UV_UDP_RECVMMSG may be added.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_init_ex(r#loop: In<Loop>, handle: Uninit<Udp>, flags: c_uint) -> c_int {
    let family = Family((flags & 0xff).cast_signed());
    handle.init(r#loop.enter(), family, UdpFlags::from_bits_retain(flags & !0xff)).status()
}

/// uv_udp_open_ex() with UV_UDP_REUSEADDR.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_open(handle: In<Udp>, sock: OsSocket) -> c_int {
    handle.enter().open(sock, Origin::Program, UdpFlags::REUSEADDR).status()
}

/// Gives the handle a datagram socket of yours, of any family, which it makes non-blocking and will
/// close. `flags` may have UV_UDP_REUSEADDR and UV_UDP_REUSEPORT.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_open_ex(handle: In<Udp>, sock: OsSocket, flags: c_uint) -> c_int {
    handle.enter().open(sock, Origin::Program, UdpFlags::from_bits_retain(flags)).status()
}

/// Binds to an address. `flags` may have UV_UDP_IPV6ONLY, UV_UDP_REUSEADDR, UV_UDP_REUSEPORT and
/// UV_UDP_LINUX_RECVERR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_bind(
    handle: In<Udp>,
    addr: *const sockaddr,
    flags: c_uint,
) -> c_int {
    // SAFETY: the caller vouches for the address.
    let address = unsafe { Address::from_c(addr) };
    address
        .and_then(|address| handle.enter().bind(&address, UdpFlags::from_bits_retain(flags)))
        .status()
}

/// Makes `addr` the only peer, after which sends take no address. NULL undoes that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_connect(handle: In<Udp>, addr: *const sockaddr) -> c_int {
    let handle = handle.enter();
    if addr.is_null() {
        return handle.disconnect().status();
    }
    // SAFETY: the caller vouches for the address.
    unsafe { Address::from_c(addr) }.and_then(|peer| handle.connect(&peer)).status()
}

/// Stores the local address in the `*namelen` bytes at `name`, and its length in `*namelen`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_getsockname(
    handle: &Udp,
    name: *mut sockaddr,
    namelen: Option<&mut c_int>,
) -> c_int {
    let address = handle.fileno().and_then(Fd::own_address);
    // SAFETY: the caller vouches for the room.
    address.and_then(|address| unsafe { address.copy_to_c(name, namelen) }).status()
}

/// The same for the peer of a connected handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_getpeername(
    handle: &Udp,
    name: *mut sockaddr,
    namelen: Option<&mut c_int>,
) -> c_int {
    let address = handle.fileno().and_then(Fd::peer_address);
    // SAFETY: the caller vouches for the room.
    address.and_then(|address| unsafe { address.copy_to_c(name, namelen) }).status()
}

/// Joins or leaves a multicast group. `interface_addr` is as for uv_udp_set_multicast_interface().
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_membership(
    handle: In<Udp>,
    multicast_addr: Str,
    interface_addr: Str,
    membership: Unchecked<Membership>,
) -> c_int {
    let set = |group| {
        handle.enter().set_membership(group, interface_addr.get(), None, membership.check()?)
    };
    multicast_addr.required().and_then(set).status()
}

/// The same for only what `source_addr` sends to the group.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_source_membership(
    handle: In<Udp>,
    multicast_addr: Str,
    interface_addr: Str,
    source_addr: Str,
    membership: Unchecked<Membership>,
) -> c_int {
    let set = |group| {
        let source = Some(source_addr.required()?);
        handle.enter().set_membership(group, interface_addr.get(), source, membership.check()?)
    };
    multicast_addr.required().and_then(set).status()
}

/// Sets whether this machine hears the multicast that the handle sends.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_multicast_loop(handle: In<Udp>, on: c_int) -> c_int {
    handle.enter().set_byte(SockOpt::MULTICAST_LOOP, on, 0).status()
}

/// Sets how many hops multicast may take, from 0 to 255.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_multicast_ttl(handle: In<Udp>, ttl: c_int) -> c_int {
    handle.enter().set_byte(SockOpt::MULTICAST_HOPS, ttl, 0).status()
}

/// Picks the interface that multicast leaves by: an IPv4 address, an IPv6 address with a zone such
/// as "::%eth0", or NULL to let the routes choose.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_multicast_interface(handle: In<Udp>, interface_addr: Str) -> c_int {
    handle.enter().set_multicast_interface(interface_addr.get()).status()
}

/// Allows or forbids sending to broadcast addresses.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_broadcast(handle: In<Udp>, on: c_int) -> c_int {
    handle.enter().fd().and_then(|socket| socket.set(SockOpt::BROADCAST, on)).status()
}

/// Sets how many hops a datagram may take, from 1 to 255.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_set_ttl(handle: In<Udp>, ttl: c_int) -> c_int {
    handle.enter().set_byte(SockOpt::HOPS, ttl, 1).status()
}

/// Sends `bufs` as one datagram to `addr`, which is NULL if and only if the handle is connected.
/// The bytes, but not the array or the address, must last until `send_cb`, which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_send(
    req: Uninit<UdpSend>,
    handle: In<Udp>,
    bufs: *const Buf,
    nbufs: c_uint,
    addr: *const sockaddr,
    send_cb: UdpSendCb,
) -> c_int {
    let handle = handle.enter();
    // SAFETY: the caller vouches for the array and the address.
    let (bufs, peer) = unsafe { (slice_from_c(bufs, nbufs as usize), peer_of(handle, addr)) };
    peer.and_then(|peer| handle.send(req, bufs, &peer, send_cb)).status()
}

/// Sends a datagram now and returns its length, or UV_EAGAIN if it would have to wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_udp_try_send(
    handle: In<Udp>,
    bufs: *const Buf,
    nbufs: c_uint,
    addr: *const sockaddr,
) -> c_int {
    let handle = handle.enter();
    // SAFETY: the caller vouches for the array and the address.
    let (bufs, peer) = unsafe { (slice_from_c(bufs, nbufs as usize), peer_of(handle, addr)) };
    peer.and_then(|peer| handle.try_send(bufs, &peer)).map(|len| len as c_int).status()
}

/// Sends up to `count` datagrams now, in order, and returns how many went, or why the first did
/// not. The handle must have its socket already, and `flags` must be 0.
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
        Ok(Datagram { bufs, peer: Recipient::from_c(*addrs.add(index))? })
    };
    handle.enter().try_send_many(count as usize, datagram).map(|sent| sent as c_int).status()
}

/// Starts receiving. A handle with no socket is first bound to a free IPv4 port.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_recv_start(
    handle: In<Udp>,
    alloc_cb: AllocCb,
    recv_cb: UdpRecvCb,
) -> c_int {
    handle.enter().start_receiving(alloc_cb, recv_cb).status()
}

/// Stops receiving. Called for a UV_UDP_MMSG_CHUNK, it discards the chunks after that one, and the
/// UV_UDP_MMSG_FREE callback still follows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_udp_recv_stop(handle: In<Udp>) -> c_int {
    let handle = handle.enter_to(Access::Stop);
    handle.ensure_udp().map(|()| handle.stop_receiving()).status()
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

/// The address of a send, which a connected handle must not have and any other must.
unsafe fn peer_of(handle: Ptr<Udp>, address: *const sockaddr) -> Result<Address> {
    handle.ensure_udp()?;
    match (handle.is(Flags::UDP_CONNECTED), address.is_null()) {
        (true, true) => Ok(Address::NONE),
        (true, false) => Err(Error::EISCONN),
        (false, true) => Err(Error::EDESTADDRREQ),
        // SAFETY: the caller vouches for the address.
        (false, false) => unsafe { Address::recipient_from_c(address) },
    }
}
