//! UDP.

#[allow(unsafe_code)]
mod api;
mod options;
mod receive;
mod send;

use core::cell::Cell;
use core::ffi::c_uint;

pub use send::UdpSend;

use crate::raw::{Buf, Error, Private, Ptr, Result, c_flags, extends, has};
use crate::reactor::{
    AllocCb, Flags, Handle, HandleKind, Loop, Origin, SendQueue, Source, Uninit, Watcher,
};
use crate::sys::fd::{Fd, OwnedFd};
use crate::sys::poller::Events;
use crate::sys::socket::{self, Address, Family, RecvQueue, SockOpt};

const SHARING: UdpFlags = UdpFlags::REUSEADDR.union(UdpFlags::REUSEPORT);
const BINDING: UdpFlags = SHARING.union(UdpFlags::IPV6ONLY).union(UdpFlags::LINUX_RECVERR);

/// A socket that sends and receives datagrams. Threads, callbacks and closing are as for streams.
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
    sends: Private<SendQueue<UdpSend>, 4>,
}
extends!(Udp: Handle, HandleKind::Udp);
has!(Udp: Watcher = io_watcher);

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

impl Uninit<Udp> {
    fn init(self, event_loop: Ptr<Loop>, family: Family, flags: UdpFlags) -> Result {
        if !family.is_ip() && family != Family::UNSPECIFIED || !UdpFlags::RECVMMSG.contains(flags) {
            return Err(Error::EINVAL);
        }
        let udp = self.init_handle(event_loop, |base| Udp {
            base,
            send_queue_size: Cell::new(0),
            send_queue_count: Cell::new(0),
            alloc_cb: Cell::new(None),
            recv_cb: Cell::new(None),
            io_watcher: Watcher::new(),
            sends: Private::default(),
        });
        udp.set_to(Flags::UDP_RECVMMSG, !flags.is_empty());
        if family.is_ip() {
            udp.socket_for(family).inspect_err(|_| udp.handle().abandon_init())?;
        }
        Ok(())
    }
}

impl Ptr<Udp> {
    /// Takes on a socket that came over a pipe. It is closed if that fails.
    pub fn adopt(self, socket: OwnedFd) -> Result {
        self.open(*socket, Origin::Library, UdpFlags::REUSEADDR)?;
        socket.release();
        self.set(Flags::BOUND);
        Ok(())
    }

    fn open(self, socket: Fd, origin: Origin, flags: UdpFlags) -> Result {
        self.ensure_open()?;
        Error::EINVAL.unless(SHARING.contains(flags))?;
        Error::EBUSY.when(self.fd().is_ok())?;
        self.r#loop.reactor.watchers.ensure_unwatched(socket)?;
        let peer = socket.peer_address().map(drop);
        if peer == Err(Error::ENOTSOCK) {
            return peer;
        }
        socket.set_nonblocking(true)?;
        set_options(socket, Family::UNSPECIFIED, flags)?;
        self.attach_fd(socket, origin);
        self.set_to(Flags::UDP_CONNECTED, peer.is_ok());
        Ok(())
    }

    /// The handle's socket, made now if it has none.
    fn socket_for(self, family: Family) -> Result<Fd> {
        if self.fd().is_err() {
            self.attach_fd(socket::open(family, socket::DATAGRAM)?.release(), Origin::Library);
        }
        self.fd()
    }

    /// The handle's socket. If it has none, one is made and bound to a free port.
    fn bound_socket_for(self, family: Family, flags: UdpFlags) -> Result<Fd> {
        self.ensure_open()?;
        if self.fd().is_err() {
            // A socket that stayed would pass for bound the next time.
            self.bind(&Address::any(family), flags).inspect_err(|_| self.close_fd())?;
        }
        self.fd()
    }

    fn bind(self, address: &Address, flags: UdpFlags) -> Result {
        self.ensure_type()?;
        self.ensure_open()?;
        let family = address.family();
        let allowed = if family == Family::IPV6 { BINDING } else { BINDING - UdpFlags::IPV6ONLY };
        Error::EINVAL.when(!family.is_ip() || !allowed.contains(flags))?;
        let socket = self.socket_for(family)?;
        set_options(socket, family, flags)?;
        socket.bind(address)?;
        self.set(if family == Family::IPV6 { Flags::BOUND | Flags::IPV6 } else { Flags::BOUND });
        Ok(())
    }

    fn connect(self, peer: &Address) -> Result {
        self.ensure_type()?;
        Error::EISCONN.when(self.is(Flags::UDP_CONNECTED))?;
        self.bound_socket_for(peer.family(), UdpFlags::empty())?.connect(peer)?;
        self.set(Flags::UDP_CONNECTED);
        Ok(())
    }

    fn disconnect(self) -> Result {
        self.ensure_type()?;
        Error::ENOTCONN.unless(self.is(Flags::UDP_CONNECTED))?;
        self.fd()?.connect(&Address::any(Family::UNSPECIFIED))?;
        self.clear(Flags::UDP_CONNECTED);
        Ok(())
    }

    /// Lets go of the socket. Sends stay queued for [`Self::cancel_sends`].
    pub fn close(self) {
        self.stop_receiving();
        self.deactivate();
        self.close_fd();
    }

    fn deactivate_if_idle(self) {
        if self.watcher().wanted().is_empty() {
            self.deactivate();
        }
    }
}

/// Sets the socket options that `flags` stand for.
fn set_options(socket: Fd, family: Family, flags: UdpFlags) -> Result {
    [
        (UdpFlags::LINUX_RECVERR, SockOpt::REPORT_ERRORS.of(family == Family::IPV6)),
        (UdpFlags::REUSEADDR, SockOpt::REUSE_ADDRESS),
        (UdpFlags::REUSEPORT, SockOpt::REUSE_PORT),
        (UdpFlags::IPV6ONLY, SockOpt::IPV6_ONLY),
    ]
    .iter()
    .filter(|(flag, _)| flags.contains(*flag))
    .try_for_each(|&(_, option)| socket.set_option(option, true))
}

impl Source for Udp {
    fn event_loop(&self) -> Ptr<Loop> {
        self.r#loop
    }

    fn on_ready(udp: Ptr<Self>, outcome: Result<Events>) {
        let events = match outcome {
            Ok(events) => events,
            Err(error) => {
                udp.fail_unsent(error);
                return udp.fail_receiving(error);
            }
        };
        let has_received = events.intersects(Events::READABLE | Events::TROUBLE)
            && udp.receive(RecvQueue::Data) > 0;
        if events.contains(Events::ERROR) {
            udp.receive(RecvQueue::Errors);
        }
        let is_deferred = events.is_empty();
        if (is_deferred || events.intersects(Events::WRITABLE | Events::TROUBLE))
            && !udp.is_closing()
        {
            udp.on_writable();
        }
        // A socket that has been shut down both ways is ready for ever, with nothing to give.
        if events.contains(Events::HANG_UP)
            && !has_received
            && udp.watcher().wanted() == Events::READABLE
        {
            udp.back_off();
        }
    }
}
