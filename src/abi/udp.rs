//! UDP handles, and requests to send on them.

use core::cell::{Cell, RefCell};
use core::ffi::{c_int, c_uint};

use super::{AllocCb, Handle, Request, Watcher};
use crate::raw::{Buf, Buffers, Link, List, Private, Ptr, Result, c_enum, c_flags, extends, has};
use crate::sys::socket::Address;

/// A socket that sends and receives datagrams.
#[doc(alias = "uv_udp_t", alias = "struct uv_udp_s")]
#[repr(C)]
pub struct Udp {
    pub base: Handle,
    /// Bytes in the sends that await their callback. Read-only.
    pub send_queue_size: Cell<usize>,
    /// How many sends await their callback. Read-only.
    pub send_queue_count: Cell<usize>,
    pub alloc_cb: Cell<AllocCb>,
    pub recv_cb: Cell<UdpRecvCb>,
    pub io_watcher: Watcher,
    pub(crate) sends: Private<UdpSends, 4>,
}
extends!(Udp: Handle);
has!(Udp: Watcher = io_watcher);

#[derive(Default)]
pub(crate) struct UdpSends {
    pub unsent: List<UdpSend>,
    /// Those that await their callback.
    pub finished: List<UdpSend>,
}

/// Reports a datagram of `nread` bytes from `addr`, nothing (0, with a NULL `addr`) or an error.
/// The buffer is yours again unless `flags` has UV_UDP_MMSG_CHUNK. `addr` lasts only for the call.
#[doc(alias = "uv_udp_recv_cb")]
pub type UdpRecvCb = Option<
    extern "C" fn(
        handle: Ptr<Udp>,
        nread: libc::ssize_t,
        buf: *const Buf,
        addr: *const libc::sockaddr,
        flags: c_uint,
    ),
>;

c_flags! {
    /// Flags that a UDP handle is set up with, and that its receive callback gets.
    pub struct UdpFlags as "enum uv_udp_flags", prefix "UV_UDP_" {
        /// When binding to an IPv6 address, refuse IPv4 traffic.
        const IPV6ONLY = 1;
        /// The datagram was longer than the buffer, and the rest of it is lost.
        const PARTIAL = 2;
        /// Let other sockets that set this flag bind to the address. The last gets the traffic.
        const REUSEADDR = 4;
        /// The buffer is a piece of yours: do not free it.
        const MMSG_CHUNK = 8;
        /// There are no more pieces, and the whole buffer is yours again.
        const MMSG_FREE = 16;
        /// When binding, ask for every ICMP error. In the callback, this is one, sent by `addr`.
        /// It is never a UV_UDP_MMSG_CHUNK.
        const LINUX_RECVERR = 32;
        /// Share the port, and its traffic, with other sockets that set this flag.
        const REUSEPORT = 64;
        /// For uv_udp_init_ex(): receive a datagram for each 64 KiB of buffer, up to 20 at once.
        const RECVMMSG = 256;
    }
}

c_enum! {
    /// What to do about a multicast group.
    pub enum Membership as "uv_membership", prefix "UV_" {
        LeaveGroup = 0,
        JoinGroup = 1,
    }
}

/// A request to send a datagram.
#[doc(alias = "uv_udp_send_t", alias = "struct uv_udp_send_s")]
#[repr(C)]
pub struct UdpSend {
    pub base: Request,
    pub handle: Ptr<Udp>,
    pub cb: Cell<UdpSendCb>,
    pub(crate) link: Link,
    pub(crate) peer: Private<Address, 17>,
    pub(crate) outcome: Private<Cell<Result>, 1>,
    pub(crate) buffers: Private<RefCell<Buffers>, 10>,
}
extends!(UdpSend: Request);
has!(UdpSend: Link = link);

#[doc(alias = "uv_udp_send_cb")]
pub type UdpSendCb = Option<extern "C" fn(req: Ptr<UdpSend>, status: c_int)>;
