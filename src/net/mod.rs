//! IP addresses as text, and network interfaces.

#[allow(unsafe_code)]
mod api;
#[cfg(all(test, target_env = "gnu"))]
mod tests;

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};
use core::fmt::Write;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use core::str::FromStr;

use arrayvec::ArrayString;

use crate::raw::heap::TryGrow;
use crate::raw::{Error, OwnedStr, Result};
use crate::sys::interface::{self, Interfaces};
use crate::sys::socket::Address;

/// Enough for any interface's name or identifier, with its terminator.
pub const UV_IF_NAMESIZE: usize = 17;

/// One address of a network interface.
#[doc(alias = "uv_interface_address_t", alias = "struct uv_interface_address_s")]
#[repr(C)]
pub struct InterfaceAddress {
    pub name: OwnedStr,
    /// The hardware address, or zeros.
    pub phys_addr: [c_char; 6],
    /// Whether it is a loopback interface.
    pub is_internal: c_int,
    pub address: InterfaceIp,
    pub netmask: InterfaceMask,
}

/// An address of either family. `address4.sin_family` tells which.
#[repr(C)]
pub union InterfaceIp {
    pub address4: libc::sockaddr_in,
    pub address6: libc::sockaddr_in6,
}

/// A netmask of either family.
#[repr(C)]
pub union InterfaceMask {
    pub netmask4: libc::sockaddr_in,
    pub netmask6: libc::sockaddr_in6,
}

/// Not with `inet_ntop`: musl's writes some addresses otherwise than libuv.
fn format_ip(ip: IpAddr) -> ArrayString<64> {
    let mut text = ArrayString::new();
    let _always_fits = match ip {
        // `core` no longer ends an IPv4-compatible address in a dotted quad.
        IpAddr::V6(ip) if matches!(ip.segments(), [0, 0, 0, 0, 0, 0, 1..=u16::MAX, _]) => {
            write!(text, "::{}", Ipv4Addr::from_bits(ip.to_bits() as u32))
        }
        _ => write!(text, "{ip}"),
    };
    text
}

fn parse<Ip: FromStr>(text: &[u8]) -> Result<Ip> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or(Error::EINVAL)
}

pub fn parse_ipv4(text: &CStr) -> Result<Ipv4Addr> {
    parse(text.to_bytes())
}

/// Ignores any zone.
pub fn parse_ipv6(text: &CStr) -> Result<Ipv6Addr> {
    parse(split_zone(text).0)
}

/// The address, and the index of the interface that its zone names, or else zero.
pub fn parse_scoped_ipv6(text: &CStr) -> Result<(Ipv6Addr, u32)> {
    let (ip, zone) = split_zone(text);
    let ip = parse(ip)?;
    match zone.map_or(Ok(0), interface::index_of) {
        Err(error @ (Error::EMFILE | Error::ENFILE | Error::ENOMEM)) => Err(error),
        // There is no such interface, or a sandbox will not tell.
        index => Ok((ip, index.unwrap_or(0))),
    }
}

fn split_zone(text: &CStr) -> (&[u8], Option<&CStr>) {
    let bytes = text.to_bytes();
    match bytes.iter().position(|&byte| byte == b'%') {
        Some(mark) => (&bytes[..mark], Some(&text[mark + 1..])),
        None => (bytes, None),
    }
}

/// The IP addresses of the interfaces that are up and running.
fn interface_addresses() -> Result<Vec<InterfaceAddress>> {
    let interfaces = Interfaces::list()?;
    let mut addresses = Vec::new();
    for entry in interfaces.entries().filter(|entry| entry.is_running()) {
        let Some(address) = entry.address() else { continue };
        let hardware = interfaces.entries().find_map(|it| it.hardware_address_of(entry.name()));
        addresses.try_push(InterfaceAddress {
            name: OwnedStr::new(entry.name())?,
            phys_addr: hardware.unwrap_or_default().map(|byte| byte as c_char),
            is_internal: entry.is_loopback().into(),
            // The longer member of each union covers the shorter.
            address: InterfaceIp { address6: address.as_ipv6() },
            netmask: InterfaceMask { netmask6: entry.netmask().unwrap_or(Address::NONE).as_ipv6() },
        })?;
    }
    Ok(addresses)
}
