//! Socket options, and multicast.

use core::ffi::{CStr, c_int};
use core::net::Ipv4Addr;

use super::{Udp, UdpFlags};
use crate::net::{parse_ipv4, parse_ipv6, parse_scoped_ipv6};
use crate::raw::{Error, Ptr, Result, c_enum};
use crate::reactor::Flags;
use crate::sys::socket::{Family, GroupRequest, IpSockOpt};

c_enum! {
    /// What to do about a multicast group.
    pub enum Membership as "uv_membership", prefix "UV_" {
        LeaveGroup = 0,
        JoinGroup = 1,
    }
}

impl Ptr<Udp> {
    /// Sets an option whose values go from `lowest` to 255.
    pub(super) fn set_byte(self, option: IpSockOpt, value: c_int, lowest: c_int) -> Result {
        Error::EINVAL.unless((lowest..=255).contains(&value))?;
        let (socket, is_bound_to_ipv6) = (self.fd()?, self.is(Flags::IPV6));
        socket.set_option(option.of(is_bound_to_ipv6), value)?;
        // libuv stops there, which on an IPv6 socket that it did not bind covers only IPv4 peers.
        if !is_bound_to_ipv6 && socket.family() == Ok(Family::IPV6) {
            socket.set_option(option.of(true), value)?;
        }
        Ok(())
    }

    pub(super) fn set_multicast_interface(self, interface: Option<&CStr>) -> Result {
        match interface_v4(interface) {
            Ok(ip) if interface.is_some() || !self.is(Flags::IPV6) => {
                self.fd()?.set_multicast_interface_v4(ip)
            }
            _ => interface_v6(interface).and_then(|it| self.fd()?.set_multicast_interface_v6(it)),
        }
    }

    pub(super) fn set_membership(
        self,
        group: &CStr,
        interface: Option<&CStr>,
        source: Option<&CStr>,
        membership: Membership,
    ) -> Result {
        let (family, request) = if let Ok(group) = parse_ipv4(group) {
            let source = source.map(parse_ipv4).transpose()?;
            (Family::IPV4, GroupRequest::V4 { group, source, interface: interface_v4(interface)? })
        } else {
            let (group, source) = (parse_ipv6(group)?, source.map(parse_ipv6).transpose()?);
            (Family::IPV6, GroupRequest::V6 { group, source, interface: interface_v6(interface)? })
        };
        self.bound_socket_for(family, UdpFlags::REUSEADDR)?
            .set_membership(&request, membership == Membership::JoinGroup)
    }
}

/// IPv4 knows an interface by its address.
fn interface_v4(text: Option<&CStr>) -> Result<Ipv4Addr> {
    text.map_or(Ok(Ipv4Addr::UNSPECIFIED), parse_ipv4)
}

/// IPv6 knows it by its index, which is the zone of an address such as `::%eth0`.
fn interface_v6(text: Option<&CStr>) -> Result<u32> {
    text.map_or(Ok(0), |text| Ok(parse_scoped_ipv6(text)?.1))
}
