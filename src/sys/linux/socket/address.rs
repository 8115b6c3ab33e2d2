//! Socket addresses.

use core::ffi::{c_int, c_void};
use core::marker::PhantomData;
use core::mem::{self, offset_of};
use core::net::{Ipv4Addr, Ipv6Addr};
use core::ptr;

use libc::{sockaddr, sockaddr_in, sockaddr_in6, sockaddr_un, socklen_t};

use super::super::check;
use super::super::fd::Fd;
use super::super::interface::Interfaces;
use crate::raw::{Error, Result};

const NAME_OFFSET: usize = offset_of!(sockaddr_un, sun_path);

/// The longest name that a Unix socket can have.
pub const MAX_UNIX_NAME: usize = size_of::<sockaddr_un>() - NAME_OFFSET;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Family(pub c_int);

impl Family {
    pub const UNSPECIFIED: Self = Self(libc::AF_UNSPEC);
    pub const UNIX: Self = Self(libc::AF_UNIX);
    pub const IPV4: Self = Self(libc::AF_INET);
    pub const IPV6: Self = Self(libc::AF_INET6);

    pub fn is_ip(self) -> bool {
        matches!(self, Self::IPV4 | Self::IPV6)
    }

    fn address_len(self) -> Result<usize> {
        match self {
            Self::IPV4 => Ok(size_of::<sockaddr_in>()),
            Self::IPV6 => Ok(size_of::<sockaddr_in6>()),
            Self::UNIX => Ok(size_of::<sockaddr_un>()),
            _ => Err(Error::EINVAL),
        }
    }
}

/// Where a datagram goes: an address that stays where it is, and that only the kernel reads.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    address: *const sockaddr,
    len: socklen_t,
    borrow: PhantomData<&'a sockaddr>,
}

impl Destination<'_> {
    /// The `msg_name` and `msg_namelen` of a message.
    pub(super) fn as_name(self) -> (*mut c_void, socklen_t) {
        (if self.len == 0 { ptr::null_mut() } else { self.address.cast_mut().cast() }, self.len)
    }
}

/// A `const struct sockaddr*` that someone else owns.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct AddressRef<'a>(*const sockaddr, PhantomData<&'a sockaddr>);

impl<'a> AddressRef<'a> {
    /// # Safety
    ///
    /// `address` is null, or as long as its family implies, and lasts for `'a`.
    pub unsafe fn from_raw(address: *const sockaddr) -> Self {
        Self(address, PhantomData)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    fn family(self) -> Family {
        // SAFETY: every address starts with its family.
        let family = unsafe { self.0.cast::<libc::sa_family_t>().as_ref() };
        family.map_or(Family::UNSPECIFIED, |&family| Family(family.into()))
    }

    /// Null and `AF_UNSPEC` stand for the peer of a connected socket.
    pub fn as_destination(self) -> Result<Destination<'a>> {
        let len = match self.family() {
            Family::UNSPECIFIED => 0,
            family => family.address_len()?,
        };
        Ok(Destination { address: self.0, len: len as socklen_t, borrow: PhantomData })
    }

    /// Copies an IP address. Null or any other family is a bad argument, and is read no further.
    pub fn to_ip(self) -> Result<Address> {
        Error::EINVAL.unless(self.family().is_ip())?;
        self.to_ip_or_unix()
    }

    pub fn to_ip_or_unix(self) -> Result<Address> {
        let len = self.family().address_len()?;
        // Programs leave `sin_zero` unset, and whatever follows the end of a path.
        let meaningful = match self.family() {
            Family::IPV4 => offset_of!(sockaddr_in, sin_zero),
            Family::UNIX => {
                let name = self.0.wrapping_byte_add(NAME_OFFSET).cast();
                // SAFETY: the array has that size, and is read no further than its first NUL.
                let path_len = unsafe { libc::strnlen(name, MAX_UNIX_NAME) };
                if path_len == 0 { len } else { NAME_OFFSET + path_len }
            }
            _ => len,
        };
        // SAFETY: the address has that many bytes, and they are set.
        let bytes = unsafe { core::slice::from_raw_parts(self.0.cast(), meaningful) };
        let mut copy = Address { len: len as socklen_t, ..Address::NONE };
        copy.put(0, bytes);
        Ok(copy)
    }
}

/// An address of any family. Bytes past its length are zero.
#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub struct Address {
    bytes: [u8; size_of::<libc::sockaddr_storage>()],
    len: socklen_t,
}

impl Address {
    /// No address at all.
    pub const NONE: Self = Self { bytes: [0; _], len: 0 };

    pub fn as_destination(&self) -> Destination<'_> {
        Destination { address: self.raw(), len: self.len, borrow: PhantomData }
    }

    /// Stores as much of the address as fits in `*len` bytes, and then its whole length there.
    ///
    /// # Safety
    ///
    /// `address` is null, or points to `*len` bytes.
    pub unsafe fn copy_to_c(&self, address: *mut sockaddr, len: Option<&mut c_int>) -> Result {
        let len = len.filter(|len| **len >= 0 && !address.is_null()).ok_or(Error::EINVAL)?;
        let count = (*len as usize).min(self.len as usize);
        // SAFETY: the caller vouches for the buffer.
        unsafe { ptr::copy_nonoverlapping(self.bytes.as_ptr(), address.cast(), count) };
        *len = self.len as c_int;
        Ok(())
    }

    /// The first [`MAX_UNIX_NAME`] bytes of a path or, if it starts with NUL, an abstract name.
    pub fn unix(name: &[u8]) -> Self {
        let name = &name[..name.len().min(MAX_UNIX_NAME)];
        let mut address = Self { len: (NAME_OFFSET + name.len()) as socklen_t, ..Self::NONE };
        address.bytes[..NAME_OFFSET].copy_from_slice(&(libc::AF_UNIX as u16).to_ne_bytes());
        address.bytes[NAME_OFFSET..][..name.len()].copy_from_slice(name);
        address
    }

    /// The inverse of [`Address::unix`].
    pub fn unix_name(&self) -> &[u8] {
        let name = self.bytes.get(NAME_OFFSET..self.len as usize).unwrap_or_default();
        match name.iter().position(|&byte| byte == 0) {
            Some(0) | None => name,
            Some(end) => &name[..end],
        }
    }

    pub fn family(&self) -> Family {
        Family(u16::from_ne_bytes([self.bytes[0], self.bytes[1]]).into())
    }

    pub fn ipv4(ip: Ipv4Addr, port: u16) -> Self {
        let mut address = Self::any(Family::IPV4);
        address.put(offset_of!(sockaddr_in, sin_port), &port.to_be_bytes());
        address.put(offset_of!(sockaddr_in, sin_addr), &ip.octets());
        address
    }

    pub fn ipv6(ip: Ipv6Addr, port: u16, scope: u32) -> Self {
        let mut address = Self::any(Family::IPV6);
        address.put(offset_of!(sockaddr_in6, sin6_port), &port.to_be_bytes());
        address.put(offset_of!(sockaddr_in6, sin6_addr), &ip.octets());
        address.put(offset_of!(sockaddr_in6, sin6_scope_id), &scope.to_ne_bytes());
        address
    }

    /// Any interface and any port.
    pub fn any(family: Family) -> Self {
        let len =
            if family == Family::IPV6 { size_of::<sockaddr_in6>() } else { size_of::<sockaddr>() };
        let mut address = Self { len: len as socklen_t, ..Self::NONE };
        address.put(0, &(family.0 as u16).to_ne_bytes());
        address
    }

    /// As much of `bytes` as an address can hold.
    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        let mut address = Self::NONE;
        let len = bytes.len().min(address.bytes.len());
        address.put(0, &bytes[..len]);
        Self { len: len as socklen_t, ..address }
    }

    fn put(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn as_ipv4(&self) -> sockaddr_in {
        // SAFETY: there are enough bytes, and any will do.
        unsafe { mem::transmute_copy(self) }
    }

    pub fn as_ipv6(&self) -> sockaddr_in6 {
        // SAFETY: there are enough bytes, and any will do.
        unsafe { mem::transmute_copy(self) }
    }

    /// Gives a link-local IPv6 address that names no interface the first one that could serve.
    pub fn with_default_scope(mut self) -> Self {
        if self.link_local_scope() == Some(0)
            && let Ok(interfaces) = Interfaces::list()
            && let Some(scope) =
                interfaces.entries().find_map(|it| it.address()?.link_local_scope())
        {
            self.put(offset_of!(sockaddr_in6, sin6_scope_id), &scope.to_ne_bytes());
        }
        self
    }

    fn link_local_scope(&self) -> Option<u32> {
        let sockaddr_in6 { sin6_addr, sin6_scope_id, .. } = self.as_ipv6();
        let is_link_local =
            self.family() == Family::IPV6 && sin6_addr.s6_addr.starts_with(&[0xfe, 0x80]);
        is_link_local.then_some(sin6_scope_id)
    }

    pub fn raw(&self) -> *const sockaddr {
        self.bytes.as_ptr().cast()
    }

    pub(in crate::sys) fn len(&self) -> socklen_t {
        self.len
    }

    /// For an address that the kernel has written in place.
    pub(super) fn set_len(&mut self, len: socklen_t) {
        self.len = len;
    }
}

type Query = unsafe extern "C" fn(c_int, *mut sockaddr, *mut socklen_t) -> c_int;

impl Fd {
    pub fn local_address(self) -> Result<Address> {
        self.query_address(libc::getsockname)
    }

    pub fn peer_address(self) -> Result<Address> {
        self.query_address(libc::getpeername)
    }

    fn query_address(self, query: Query) -> Result<Address> {
        let mut address = Address::NONE;
        address.len = mem::size_of_val(&address.bytes) as socklen_t;
        // SAFETY: the length given is that of the buffer.
        check(unsafe { query(self.0, address.bytes.as_mut_ptr().cast(), &mut address.len) })?;
        Ok(address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_leaves_out_what_the_caller_need_not_set() {
        let whole_path = Address { len: size_of::<sockaddr_un>() as _, ..Address::unix(b"path") };
        for (clean, unset_from) in [(Address::ipv4(Ipv4Addr::LOCALHOST, 7), 8), (whole_path, 7)] {
            let mut given = clean;
            given.bytes[unset_from..].fill(0xa5);
            // SAFETY: an `Address` is long enough for any family.
            let copy = unsafe { AddressRef::from_raw(given.raw()) }.to_ip_or_unix().unwrap();
            assert_eq!((copy.bytes, copy.len), (clean.bytes, clean.len));
        }
    }
}
