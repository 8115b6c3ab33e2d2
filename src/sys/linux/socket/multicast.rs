//! Multicast groups and interfaces.

use core::mem;
use core::net::{Ipv4Addr, Ipv6Addr};

use libc::{IPPROTO_IP, IPPROTO_IPV6};

use super::super::fd::Fd;
use super::{Address, SockOpt};
use crate::raw::Result;

/// A group, perhaps narrowed to one sender, on an interface. A zero interface lets the routes choose.
pub enum GroupRequest {
    V4 { group: Ipv4Addr, source: Option<Ipv4Addr>, interface: Ipv4Addr },
    V6 { group: Ipv6Addr, source: Option<Ipv6Addr>, interface: u32 },
}

impl Fd {
    /// Joins or leaves.
    pub fn set_membership(self, request: &GroupRequest, on: bool) -> Result {
        let either = |level, join, leave| SockOpt(level, if on { join } else { leave });
        match *request {
            GroupRequest::V4 { group, source: None, interface } => self.set_struct(
                either(IPPROTO_IP, libc::IP_ADD_MEMBERSHIP, libc::IP_DROP_MEMBERSHIP),
                &libc::ip_mreq { imr_multiaddr: to_c(group), imr_interface: to_c(interface) },
            ),
            GroupRequest::V4 { group, source: Some(source), interface } => self.set_struct(
                either(IPPROTO_IP, libc::IP_ADD_SOURCE_MEMBERSHIP, libc::IP_DROP_SOURCE_MEMBERSHIP),
                &libc::ip_mreq_source {
                    imr_multiaddr: to_c(group),
                    imr_interface: to_c(interface),
                    imr_sourceaddr: to_c(source),
                },
            ),
            GroupRequest::V6 { group, source: None, interface } => self.set_struct(
                either(IPPROTO_IPV6, libc::IPV6_ADD_MEMBERSHIP, libc::IPV6_DROP_MEMBERSHIP),
                &libc::ipv6_mreq {
                    ipv6mr_multiaddr: libc::in6_addr { s6_addr: group.octets() },
                    ipv6mr_interface: interface,
                },
            ),
            GroupRequest::V6 { group, source: Some(source), interface } => self.set_struct(
                either(IPPROTO_IPV6, libc::MCAST_JOIN_SOURCE_GROUP, libc::MCAST_LEAVE_SOURCE_GROUP),
                &libc::group_source_req {
                    gsr_interface: interface,
                    gsr_group: to_storage(group),
                    gsr_source: to_storage(source),
                },
            ),
        }
    }

    pub fn set_multicast_interface_v4(self, interface: Ipv4Addr) -> Result {
        self.set_struct(SockOpt(IPPROTO_IP, libc::IP_MULTICAST_IF), &to_c(interface))
    }

    pub fn set_multicast_interface_v6(self, interface: u32) -> Result {
        self.set_struct(SockOpt(IPPROTO_IPV6, libc::IPV6_MULTICAST_IF), &interface)
    }
}

fn to_c(ip: Ipv4Addr) -> libc::in_addr {
    libc::in_addr { s_addr: ip.to_bits().to_be() }
}

fn to_storage(ip: Ipv6Addr) -> libc::sockaddr_storage {
    // SAFETY: an `Address` starts with the bytes of a `sockaddr_storage`.
    unsafe { mem::transmute_copy(&Address::ipv6(ip, 0, 0)) }
}
