//! Socket addresses.

use core::ffi::c_int;
use core::mem::{self, offset_of};
use core::ptr;

use libc::{sockaddr, sockaddr_in, sockaddr_in6, sockaddr_un, socklen_t};

use super::super::check;
use super::super::fd::Fd;
use crate::raw::{Error, Result};

const NAME_OFFSET: usize = offset_of!(sockaddr_un, sun_path);

/// The longest name that a local socket can have.
pub const MAX_LOCAL_NAME: usize = size_of::<sockaddr_un>() - NAME_OFFSET;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Family(pub c_int);

impl Family {
    pub const UNSPECIFIED: Self = Self(libc::AF_UNSPEC);
    pub const LOCAL: Self = Self(libc::AF_UNIX);
    pub const IPV4: Self = Self(libc::AF_INET);
    pub const IPV6: Self = Self(libc::AF_INET6);

    pub fn is_ip(self) -> bool {
        matches!(self, Self::IPV4 | Self::IPV6)
    }
}

/// An address of any family. Bytes past its length are zero.
#[repr(C, align(8))]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    bytes: [u8; size_of::<libc::sockaddr_storage>()],
    len: socklen_t,
}

impl Address {
    const EMPTY: Self = Self { bytes: [0; _], len: 0 };

    /// Copies an IPv4, IPv6 or local address. Null or any other family is a bad argument.
    ///
    /// # Safety
    ///
    /// `address` is null, or as long as its family implies.
    pub unsafe fn from_c(address: *const sockaddr) -> Result<Self> {
        if address.is_null() {
            return Err(Error::EINVAL);
        }
        // SAFETY: every address starts with its family.
        let len = match Family(unsafe { (*address).sa_family }.into()) {
            Family::IPV4 => size_of::<sockaddr_in>(),
            Family::IPV6 => size_of::<sockaddr_in6>(),
            Family::LOCAL => size_of::<sockaddr_un>(),
            _ => return Err(Error::EINVAL),
        };
        let mut copy = Self { len: len as socklen_t, ..Self::EMPTY };
        // SAFETY: the caller vouches for the source, and `bytes` has room for any address.
        unsafe { ptr::copy_nonoverlapping(address.cast(), copy.bytes.as_mut_ptr(), len) };
        Ok(copy)
    }

    /// Stores as much of the address as fits in `*room` bytes, and then its whole length there.
    ///
    /// # Safety
    ///
    /// `address` is null, or has room for `*room` bytes.
    pub unsafe fn copy_to_c(&self, address: *mut sockaddr, room: Option<&mut c_int>) -> Result {
        let room = room.filter(|room| **room >= 0 && !address.is_null()).ok_or(Error::EINVAL)?;
        let count = (*room as usize).min(self.len as usize);
        // SAFETY: the caller vouches for the room.
        unsafe { ptr::copy_nonoverlapping(self.bytes.as_ptr(), address.cast(), count) };
        *room = self.len as c_int;
        Ok(())
    }

    /// The first [`MAX_LOCAL_NAME`] bytes of a path or, if it starts with NUL, an abstract name.
    pub fn local(name: &[u8]) -> Self {
        let name = &name[..name.len().min(MAX_LOCAL_NAME)];
        let mut address = Self { len: (NAME_OFFSET + name.len()) as socklen_t, ..Self::EMPTY };
        address.bytes[..NAME_OFFSET].copy_from_slice(&(libc::AF_UNIX as u16).to_ne_bytes());
        address.bytes[NAME_OFFSET..][..name.len()].copy_from_slice(name);
        address
    }

    /// The inverse of [`Address::local`].
    pub fn local_name(&self) -> &[u8] {
        let name = self.bytes.get(NAME_OFFSET..self.len as usize).unwrap_or_default();
        match name.iter().position(|&byte| byte == 0) {
            Some(0) | None => name,
            Some(end) => &name[..end],
        }
    }

    pub fn family(&self) -> Family {
        Family(u16::from_ne_bytes([self.bytes[0], self.bytes[1]]).into())
    }

    /// Gives a link-local IPv6 address that names no interface the first one that could serve.
    pub fn with_default_scope(mut self) -> Self {
        if self.family() == Family::IPV6 {
            // SAFETY: the bytes are aligned, and hold an address of this family.
            let ip = unsafe { &mut *self.bytes.as_mut_ptr().cast::<sockaddr_in6>() };
            if is_link_local(ip) && ip.sin6_scope_id == 0 {
                ip.sin6_scope_id = first_link_local_scope().unwrap_or(0);
            }
        }
        self
    }

    pub fn raw(&self) -> *const sockaddr {
        self.bytes.as_ptr().cast()
    }

    pub(super) fn len(&self) -> socklen_t {
        self.len
    }
}

fn is_link_local(address: &sockaddr_in6) -> bool {
    address.sin6_addr.s6_addr.starts_with(&[0xfe, 0x80])
}

fn first_link_local_scope() -> Option<u32> {
    let mut list = ptr::null_mut();
    // SAFETY: the list is valid until freed, and an address is as long as its family implies.
    unsafe {
        check(libc::getifaddrs(&mut list)).ok()?;
        let scope = core::iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref())
            .filter(|entry| !entry.ifa_addr.is_null())
            .filter(|entry| c_int::from((*entry.ifa_addr).sa_family) == libc::AF_INET6)
            .map(|entry| entry.ifa_addr.cast::<sockaddr_in6>().read())
            .find(is_link_local);
        libc::freeifaddrs(list);
        scope.map(|address| address.sin6_scope_id)
    }
}

type Query = unsafe extern "C" fn(c_int, *mut sockaddr, *mut socklen_t) -> c_int;

impl Fd {
    pub fn own_address(self) -> Result<Address> {
        self.query_address(libc::getsockname)
    }

    pub fn peer_address(self) -> Result<Address> {
        self.query_address(libc::getpeername)
    }

    fn query_address(self, query: Query) -> Result<Address> {
        let mut address = Address::EMPTY;
        address.len = mem::size_of_val(&address.bytes) as socklen_t;
        // SAFETY: the length given is that of the room.
        check(unsafe { query(self.0, address.bytes.as_mut_ptr().cast(), &mut address.len) })?;
        Ok(address)
    }
}
