//! Network interfaces.

use core::ffi::{CStr, c_int, c_uint};
use core::{iter, ptr};

use super::socket::{self, Address, AddressRef, Family};
use super::{check, last_error};
use crate::raw::{Error, Result};

/// A snapshot of every interface's addresses.
pub struct Interfaces(*mut libc::ifaddrs);

/// One IP or hardware address of an interface.
#[derive(Clone, Copy)]
pub struct Entry<'a>(&'a libc::ifaddrs);

impl Interfaces {
    pub fn list() -> Result<Self> {
        let mut first = ptr::null_mut();
        // SAFETY: it writes one pointer.
        check(unsafe { libc::getifaddrs(&mut first) }).map(|_| Self(first))
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        // SAFETY: the list is valid until it is freed.
        unsafe { iter::successors(self.0.as_ref(), |entry| entry.ifa_next.as_ref()) }.map(Entry)
    }
}

impl Drop for Interfaces {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { libc::freeifaddrs(self.0) }
    }
}

impl<'a> Entry<'a> {
    pub fn name(self) -> &'a [u8] {
        // SAFETY: every entry has a terminated name.
        unsafe { CStr::from_ptr(self.0.ifa_name) }.to_bytes()
    }

    pub fn is_running(self) -> bool {
        self.has(libc::IFF_UP) && self.has(libc::IFF_RUNNING)
    }

    pub fn is_loopback(self) -> bool {
        self.has(libc::IFF_LOOPBACK)
    }

    pub fn address(self) -> Option<Address> {
        // SAFETY: it is null, or as long as its family implies.
        unsafe { AddressRef::from_raw(self.0.ifa_addr) }.to_ip().ok()
    }

    pub fn netmask(self) -> Option<Address> {
        // SAFETY: it is null, or as long as its family implies.
        unsafe { AddressRef::from_raw(self.0.ifa_netmask) }.to_ip().ok()
    }

    /// The hardware address, if this entry is that of the device behind the interface `name`.
    pub fn hardware_address_of(self, name: &[u8]) -> Option<[u8; 6]> {
        // An alias, such as eth0:1, is the same device.
        if name.split(|&byte| byte == b':').next() != Some(self.name()) {
            return None;
        }
        // SAFETY: it is null, or as long as its family implies.
        unsafe {
            if c_int::from(self.0.ifa_addr.as_ref()?.sa_family) != libc::AF_PACKET {
                return None;
            }
            (*self.0.ifa_addr.cast::<libc::sockaddr_ll>()).sll_addr.first_chunk().copied()
        }
    }

    fn has(self, flag: c_int) -> bool {
        self.0.ifa_flags & flag as c_uint != 0
    }
}

/// `ENODEV` if there is no such interface, or none that a sandbox lets us see.
pub fn index_of(name: &CStr) -> Result<u32> {
    // SAFETY: `name` is terminated.
    let error = match unsafe { libc::if_nametoindex(name.as_ptr()) } {
        0 => last_error(),
        index => return Ok(index),
    };
    let cause = match error {
        // Asking takes a socket, and glibc hides why it could not make one.
        Error::ENOENT => socket::open(Family::UNIX, socket::DATAGRAM).err(),
        error => Some(error),
    };
    let is_shortage = |it: &Error| matches!(*it, Error::EMFILE | Error::ENFILE | Error::ENOMEM);
    Err(cause.filter(is_shortage).unwrap_or(Error::ENODEV))
}

pub fn name_of(index: u32, buf: &mut [u8]) -> Result<&CStr> {
    let buf = buf.first_chunk_mut::<{ libc::IF_NAMESIZE }>().ok_or(Error::ENOBUFS)?;
    // SAFETY: the buffer has the size that the call asks for.
    if unsafe { libc::if_indextoname(index, buf.as_mut_ptr().cast()) }.is_null() {
        return Err(last_error());
    }
    CStr::from_bytes_until_nul(buf).or(Err(Error::ENAMETOOLONG))
}
