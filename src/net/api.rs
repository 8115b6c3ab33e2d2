use alloc::vec::Vec;
use core::ffi::{c_char, c_int, c_uint, c_void};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use core::ptr;

use libc::{sockaddr, sockaddr_in, sockaddr_in6};

use super::{
    InterfaceAddress, UV_IF_NAMESIZE, format_ip, interface_addresses, parse_ipv4, parse_ipv6,
    parse_scoped_ipv6,
};
use crate::raw::{Error, Out, Result, Str, TextOut, deliver_array, heap};
use crate::sys::interface;
use crate::sys::socket::{Address, Family};

/// Makes an address of a dotted quad and a port. UV_EINVAL for any other text.
#[unsafe(no_mangle)]
pub extern "C" fn uv_ip4_addr(ip: Str, port: c_int, addr: Out<sockaddr_in>) -> Result {
    let parsed = ip.required().and_then(parse_ipv4);
    addr.write(Address::ipv4(parsed.unwrap_or(Ipv4Addr::UNSPECIFIED), port as u16).as_ipv4());
    parsed.map(drop)
}

/// The same for IPv6. A zone, as in "fe80::1%eth0", sets the scope if there is such an interface.
#[unsafe(no_mangle)]
pub extern "C" fn uv_ip6_addr(ip: Str, port: c_int, addr: Out<sockaddr_in6>) -> Result {
    let parsed = ip.required().and_then(parse_scoped_ipv6);
    let (ip, scope) = parsed.unwrap_or((Ipv6Addr::UNSPECIFIED, 0));
    addr.write(Address::ipv6(ip, port as u16, scope).as_ipv6());
    parsed.map(drop)
}

/// Writes an address, without its port, as text. UV_ENOSPC if `size` bytes are too few.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ip4_name(
    src: *const sockaddr_in,
    dst: *mut c_char,
    size: usize,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    unsafe { uv_inet_ntop(Family::IPV4.0, (&raw const (*src).sin_addr).cast(), dst, size) }
}

/// The same for IPv6. The zone is left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ip6_name(
    src: *const sockaddr_in6,
    dst: *mut c_char,
    size: usize,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    unsafe { uv_inet_ntop(Family::IPV6.0, (&raw const (*src).sin6_addr).cast(), dst, size) }
}

/// The same for either family. UV_EAFNOSUPPORT for any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_ip_name(src: *const sockaddr, dst: *mut c_char, size: usize) -> Result {
    // SAFETY: the address is as long as its family implies, and the caller vouches for the buffer.
    unsafe {
        match Family((*src).sa_family.into()) {
            Family::IPV4 => uv_ip4_name(src.cast(), dst, size),
            Family::IPV6 => uv_ip6_name(src.cast(), dst, size),
            _ => Err(Error::EAFNOSUPPORT),
        }
    }
}

/// Writes the 4 (AF_INET) or 16 (AF_INET6) bytes at `src` as text. UV_ENOSPC if `size` bytes are
/// too few.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_inet_ntop(
    af: c_int,
    src: *const c_void,
    dst: *mut c_char,
    mut size: usize,
) -> Result {
    // SAFETY: the caller vouches for the address and the buffer.
    unsafe {
        let ip = match Family(af) {
            Family::IPV4 => IpAddr::from(src.cast::<[u8; 4]>().read()),
            Family::IPV6 => IpAddr::from(src.cast::<[u8; 16]>().read()),
            _ => return Err(Error::EAFNOSUPPORT),
        };
        let out = TextOut::new(dst, Some(&mut size));
        out.and_then(|out| out.put(format_ip(ip).as_bytes())).or(Err(Error::ENOSPC))
    }
}

/// Reads text into the 4 (AF_INET) or 16 (AF_INET6) bytes at `dst`. An IPv6 zone is ignored.
/// UV_EINVAL for bad text, UV_EAFNOSUPPORT for another family.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_inet_pton(af: c_int, src: Str, dst: *mut c_void) -> Result {
    let text = src.get().filter(|_| !dst.is_null()).ok_or(Error::EINVAL)?;
    // SAFETY: the caller vouches for the buffer.
    unsafe {
        match Family(af) {
            Family::IPV4 => parse_ipv4(text).map(|ip| ptr::write(dst.cast(), ip.octets())),
            Family::IPV6 => parse_ipv6(text).map(|ip| ptr::write(dst.cast(), ip.octets())),
            _ => Err(Error::EAFNOSUPPORT),
        }
    }
}

/// Stores an interface's name in the `*size` bytes at `buffer`, and its length in `*size`.
/// With UV_ENOBUFS, `*size` is the size needed; UV_IF_NAMESIZE is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_if_indextoname(
    ifindex: c_uint,
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    let out = unsafe { TextOut::new(buffer, size) }?;
    out.put(interface::name_of(ifindex, &mut [0; UV_IF_NAMESIZE])?.to_bytes())
}

/// The same for the text that stands for the interface in an IPv6 zone, which is its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_if_indextoiid(
    ifindex: c_uint,
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    unsafe { uv_if_indextoname(ifindex, buffer, size) }
}

/// Lists the IP addresses of the interfaces that are up, for uv_free_interface_addresses().
#[unsafe(no_mangle)]
pub extern "C" fn uv_interface_addresses(
    addresses: Out<*mut InterfaceAddress>,
    count: Out<c_int>,
) -> Result {
    let into_raw = |list: Vec<_>| match list.len() {
        0 => (ptr::null_mut(), 0),
        len => (list.leak().as_mut_ptr(), len),
    };
    deliver_array(interface_addresses().map(into_raw), addresses, count)
}

/// Frees what uv_interface_addresses() gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_free_interface_addresses(
    addresses: *mut InterfaceAddress,
    count: c_int,
) {
    // SAFETY: the array and its names came from the library's allocator.
    unsafe {
        (0..count).for_each(|index| addresses.add(index as usize).drop_in_place());
        heap::free(addresses);
    }
}
