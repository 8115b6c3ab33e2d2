//! Network interfaces.

use core::ffi::{c_char, c_int};

use crate::raw::OwnedStr;

/// Room for any interface's name or identifier, with its terminator.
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
