//! IP addresses as text. glibc reads and writes exactly the forms that libuv does.

use core::ffi::{c_char, c_int, c_void};
use core::mem::MaybeUninit;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::Family;
use crate::raw::{Error, Result};

/// The longest address and its terminator (`INET6_ADDRSTRLEN`).
const MAX_TEXT: usize = 46;

unsafe extern "C" {
    fn inet_pton(family: c_int, text: *const c_char, ip: *mut c_void) -> c_int;
    fn inet_ntop(family: c_int, ip: *const c_void, text: *mut c_char, size: u32) -> *const c_char;
}

pub fn parse_ipv4(text: &[u8]) -> Result<Ipv4Addr> {
    parse::<4>(Family::IPV4, text).map(Into::into)
}

pub fn parse_ipv6(text: &[u8]) -> Result<Ipv6Addr> {
    parse::<16>(Family::IPV6, text).map(Into::into)
}

fn parse<const LEN: usize>(family: Family, text: &[u8]) -> Result<[u8; LEN]> {
    let (mut terminated, mut ip) = ([0; MAX_TEXT], [0; LEN]);
    terminated[..MAX_TEXT - 1].get_mut(..text.len()).ok_or(Error::EINVAL)?.copy_from_slice(text);
    // SAFETY: the text is terminated, and both callers give room for an address of their family.
    let parsed = unsafe { inet_pton(family.0, terminated.as_ptr().cast(), ip.as_mut_ptr().cast()) };
    if parsed == 1 { Ok(ip) } else { Err(Error::EINVAL) }
}

/// Writes terminated text, or nothing and `ENOSPC`.
pub fn print_ip(ip: IpAddr, room: &mut [MaybeUninit<u8>]) -> Result {
    let (family, octets): (_, &[u8]) = match ip {
        IpAddr::V4(ip) => (Family::IPV4, &ip.octets()),
        IpAddr::V6(ip) => (Family::IPV6, &ip.octets()),
    };
    let size = room.len().min(MAX_TEXT) as u32;
    // SAFETY: the octets suit the family, and the size is within the room.
    let text =
        unsafe { inet_ntop(family.0, octets.as_ptr().cast(), room.as_mut_ptr().cast(), size) };
    if text.is_null() { Err(Error::ENOSPC) } else { Ok(()) }
}
