//! Socket options.

use core::ffi::c_int;
use core::ptr;

use super::super::check;
use super::super::fd::Fd;
use super::Family;
use crate::raw::{Error, Result};

/// A socket option, by level and name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SockOpt(pub(super) c_int, pub(super) c_int);

/// An option by its IPv4 and its IPv6 name.
#[derive(Clone, Copy)]
pub struct IpSockOpt(c_int, c_int);

impl IpSockOpt {
    pub fn of(self, is_ipv6: bool) -> SockOpt {
        if is_ipv6 {
            SockOpt(libc::IPPROTO_IPV6, self.1)
        } else {
            SockOpt(libc::IPPROTO_IP, self.0)
        }
    }

    pub(super) fn includes(self, option: SockOpt) -> bool {
        option == self.of(false) || option == self.of(true)
    }
}

impl SockOpt {
    pub const TYPE: Self = Self(libc::SOL_SOCKET, libc::SO_TYPE);
    pub const REUSE_ADDRESS: Self = Self(libc::SOL_SOCKET, libc::SO_REUSEADDR);
    pub const REUSE_PORT: Self = Self(libc::SOL_SOCKET, libc::SO_REUSEPORT);
    pub const SEND_BUFFER: Self = Self(libc::SOL_SOCKET, libc::SO_SNDBUF);
    pub const RECEIVE_BUFFER: Self = Self(libc::SOL_SOCKET, libc::SO_RCVBUF);
    pub const IPV6_ONLY: Self = Self(libc::IPPROTO_IPV6, libc::IPV6_V6ONLY);
    pub const NO_DELAY: Self = Self(libc::IPPROTO_TCP, libc::TCP_NODELAY);
    pub const KEEP_ALIVE: Self = Self(libc::SOL_SOCKET, libc::SO_KEEPALIVE);
    pub const KEEP_ALIVE_IDLE: Self = Self(libc::IPPROTO_TCP, libc::TCP_KEEPIDLE);
    pub const KEEP_ALIVE_INTERVAL: Self = Self(libc::IPPROTO_TCP, libc::TCP_KEEPINTVL);
    pub const KEEP_ALIVE_PROBES: Self = Self(libc::IPPROTO_TCP, libc::TCP_KEEPCNT);
    pub const BROADCAST: Self = Self(libc::SOL_SOCKET, libc::SO_BROADCAST);
    pub const HOPS: IpSockOpt = IpSockOpt(libc::IP_TTL, libc::IPV6_UNICAST_HOPS);
    pub const MULTICAST_HOPS: IpSockOpt =
        IpSockOpt(libc::IP_MULTICAST_TTL, libc::IPV6_MULTICAST_HOPS);
    pub const MULTICAST_LOOP: IpSockOpt =
        IpSockOpt(libc::IP_MULTICAST_LOOP, libc::IPV6_MULTICAST_LOOP);
    pub const REPORT_ERRORS: IpSockOpt = IpSockOpt(libc::IP_RECVERR, libc::IPV6_RECVERR);
}

impl Fd {
    pub fn option(self, SockOpt(level, name): SockOpt) -> Result<c_int> {
        let (mut value, mut len) = (0, size_of::<c_int>() as libc::socklen_t);
        // SAFETY: the length is that of the value.
        check(unsafe { libc::getsockopt(self.0, level, name, (&raw mut value).cast(), &mut len) })?;
        Ok(value)
    }

    pub fn family(self) -> Result<Family> {
        self.local_address().map(|address| address.family())
    }

    pub fn set_option(self, option: SockOpt, value: impl Into<c_int>) -> Result {
        self.set_struct(option, &value.into())
    }

    /// Takes and clears the error that ended a connection or the attempt at one.
    pub fn take_error(self) -> Result {
        match self.option(SockOpt(libc::SOL_SOCKET, libc::SO_ERROR))? {
            0 => Ok(()),
            errno => Err(Error::from_errno(errno)),
        }
    }

    /// Makes closing this socket reset the connection.
    pub fn reset_on_close(self) -> Result {
        let at_once = libc::linger { l_onoff: 1, l_linger: 0 };
        match self.set_struct(SockOpt(libc::SOL_SOCKET, libc::SO_LINGER), &at_once) {
            // POSIX allows this for a socket that has been shut down.
            Err(Error::EINVAL) => Ok(()),
            outcome => outcome,
        }
    }

    pub(super) fn set_struct<T>(self, SockOpt(level, name): SockOpt, value: &T) -> Result {
        let (value, len) = (ptr::from_ref(value).cast(), size_of::<T>() as libc::socklen_t);
        // SAFETY: the length is that of the value.
        check(unsafe { libc::setsockopt(self.0, level, name, value, len) }).map(drop)
    }
}
