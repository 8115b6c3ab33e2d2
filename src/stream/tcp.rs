//! What is particular to TCP.

use core::ffi::{c_int, c_uint};

use super::connect::{Connect, ConnectCb};
use super::{DUPLEX, Stream};
use crate::raw::{Error, Ptr, Result, c_flags, extends, has};
use crate::reactor::probe::{self, Operation};
use crate::reactor::{Flags, Handle, HandleKind, Loop, Uninit};
use crate::sys::fd::Fd;
use crate::sys::socket::{Address, Family, SockOpt};

/// What a handle that has no socket yet makes of a keep-alive delay of zero, as in libuv.
const DEFAULT_KEEP_ALIVE: KeepAlive = KeepAlive { idle: 60, interval: 1, probes: 10 };

/// Keep-alive settings, held until there is a socket to apply them to.
#[repr(C, packed)]
#[derive(Clone, Copy, Default)]
pub(super) struct KeepAlive {
    idle: i16,
    interval: i16,
    probes: i8,
}

/// A TCP connection or server.
#[doc(alias = "uv_tcp_t", alias = "struct uv_tcp_s")]
#[repr(C)]
pub struct Tcp {
    pub base: Stream,
}
extends!(Tcp: Stream, HandleKind::Tcp);
has!(Tcp: Handle = base.base);

c_flags! {
    /// Flags for uv_tcp_bind().
    pub struct TcpFlags as "enum uv_tcp_flags", prefix "UV_TCP_" {
        /// Refuse IPv4 connections to an IPv6 address.
        const IPV6ONLY = 1;
        /// Share the port, and its connections, with other sockets that set this flag.
        const REUSEPORT = 2;
    }
}

impl Uninit<Tcp> {
    pub(super) fn init(self, event_loop: Ptr<Loop>, family: Family) -> Result {
        Error::EINVAL.when(!family.is_ip() && family != Family::UNSPECIFIED)?;
        let tcp = self.init_handle(event_loop, |base| Tcp { base: Stream::new(base) });
        if family.is_ip() {
            tcp.stream().socket_for(family).inspect_err(|_| tcp.handle().abandon_init())?;
        }
        Ok(())
    }
}

impl Tcp {
    pub(super) fn address(&self, query: fn(Fd) -> Result<Address>) -> Result<Address> {
        if self.r#type.is_stream() {
            self.state.delayed_error.get()?;
        }
        query(self.fileno()?)
    }
}

impl Ptr<Tcp> {
    pub(super) fn bind(self, address: &Address, flags: TcpFlags) -> Result {
        self.ensure_type()?;
        self.ensure_open()?;
        let is_ipv6 = address.family() == Family::IPV6;
        Error::EINVAL.when(flags.contains(TcpFlags::IPV6ONLY) && !is_ipv6)?;
        let socket = self.stream().socket_for(address.family())?;
        socket.set_option(SockOpt::REUSE_ADDRESS, true)?;
        if flags.contains(TcpFlags::REUSEPORT) {
            socket.set_option(SockOpt::REUSE_PORT, true)?;
        }
        if is_ipv6 {
            socket.set_option(SockOpt::IPV6_ONLY, flags.contains(TcpFlags::IPV6ONLY))?;
        }
        match socket.bind(address) {
            // Programs expect to hear of this from listen, connect or getsockname, as on Windows.
            outcome @ (Ok(()) | Err(Error::EADDRINUSE)) => self.state.delayed_error.set(outcome),
            Err(error) => return Err(error),
        }
        self.set(if is_ipv6 { Flags::BOUND | Flags::IPV6 } else { Flags::BOUND });
        Ok(())
    }

    pub(super) fn connect(
        self,
        connect: Uninit<Connect>,
        address: Address,
        callback: ConnectCb,
    ) -> Result {
        self.ensure_type()?;
        self.stream().ensure_may_connect()?;
        let mut start = self.state.delayed_error.get();
        if start.is_ok() {
            let socket = self.stream().socket_for(address.family())?;
            self.set(DUPLEX);
            start = probe::inject(Operation::Connect(self.handle()))
                .and_then(|()| socket.connect(&address.with_default_scope()));
            if start != Err(Error::ECONNREFUSED) {
                start?;
            }
        }
        self.stream().await_connection(connect, callback, start);
        Ok(())
    }

    pub(super) fn listening_socket(self) -> Result<Fd> {
        self.state.delayed_error.get()?;
        self.stream().socket_for(Family::IPV4)
    }

    pub(super) fn set_no_delay(self, on: bool) -> Result {
        if let Ok(socket) = self.stream().fd() {
            socket.set_option(SockOpt::NO_DELAY, on)?;
        }
        self.set_to(Flags::TCP_NO_DELAY, on);
        Ok(())
    }

    /// `timing` is the idle time, the interval and the number of probes; none turns it off.
    pub(super) fn set_keep_alive(self, timing: Option<[c_uint; 3]>) -> Result {
        match (self.stream().fd(), timing) {
            (Ok(socket), Some(timing)) => keep_alive(socket, timing.map(c_uint::cast_signed))?,
            (Ok(socket), None) => socket.set_option(SockOpt::KEEP_ALIVE, false)?,
            (Err(_), Some(timing)) if timing.contains(&0) => {
                self.state.keep_alive.set(DEFAULT_KEEP_ALIVE)
            }
            // The fields are as wide as the kernel's limits. libuv refuses nothing here.
            (Err(_), Some([idle, interval, probes])) => self.state.keep_alive.set(KeepAlive {
                idle: idle.try_into().unwrap_or(i16::MAX),
                interval: interval.try_into().unwrap_or(i16::MAX),
                probes: probes.try_into().unwrap_or(i8::MAX),
            }),
            (Err(_), None) => {}
        }
        self.set_to(Flags::TCP_KEEP_ALIVE, timing.is_some());
        Ok(())
    }

    pub fn prepare_reset(self) -> Result {
        Error::EINVAL.when(self.shutting_down.get().is_some())?;
        self.stream().fd()?.reset_on_close()
    }
}

impl Ptr<Stream> {
    /// Gives a new socket the settings that were made before there was one.
    pub(super) fn apply_tcp_settings(self, socket: Fd) -> Result {
        if self.r#type != HandleKind::Tcp {
            return Ok(());
        }
        if self.is(Flags::TCP_NO_DELAY) {
            socket.set_option(SockOpt::NO_DELAY, true)?;
        }
        if self.is(Flags::TCP_KEEP_ALIVE) {
            // The flag alone may have been copied from another handle.
            let chosen = Some(self.state.keep_alive.get()).filter(|chosen| chosen.probes > 0);
            let KeepAlive { idle, interval, probes } = chosen.unwrap_or(DEFAULT_KEEP_ALIVE);
            keep_alive(socket, [idle.into(), interval.into(), probes.into()])?;
        }
        Ok(())
    }
}

/// Turns keep-alive on even if the timing is then refused: Node.js asks for the system's timing by
/// passing zero and ignoring the error.
fn keep_alive(socket: Fd, timing @ [idle, interval, probes]: [c_int; 3]) -> Result {
    socket.set_option(SockOpt::KEEP_ALIVE, true)?;
    Error::EINVAL.when(timing.contains(&0))?;
    socket.set_option(SockOpt::KEEP_ALIVE_IDLE, idle)?;
    socket.set_option(SockOpt::KEEP_ALIVE_INTERVAL, interval)?;
    socket.set_option(SockOpt::KEEP_ALIVE_PROBES, probes)
}
