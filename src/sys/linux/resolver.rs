//! Looking up names and addresses. These calls can block for long.

use core::cell::Cell;
use core::ffi::{CStr, c_char, c_int};
use core::{mem, ptr};

use libc::addrinfo;

use super::last_error;
use super::socket::Address;
use crate::raw::{Error, Result, Str};

/// glibc's, which the `libc` crate lacks.
const EAI_ADDRFAMILY: c_int = -9;

/// The fields of an `addrinfo` that narrow a search.
#[derive(Clone, Copy)]
pub struct Hints {
    flags: c_int,
    family: c_int,
    socket_type: c_int,
    protocol: c_int,
}

impl Hints {
    /// # Safety
    ///
    /// `hints` is null, or has these four fields set. Programs leave the others unset.
    pub unsafe fn from_c(hints: *const addrinfo) -> Option<Self> {
        // SAFETY: as documented above.
        (!hints.is_null()).then(|| unsafe {
            let addrinfo { ai_flags, ai_family, ai_socktype, ai_protocol, .. } = *hints;
            Self {
                flags: ai_flags,
                family: ai_family,
                socket_type: ai_socktype,
                protocol: ai_protocol,
            }
        })
    }
}

/// A list for `freeaddrinfo`.
pub fn getaddrinfo(
    host: Option<&CStr>,
    service: Option<&CStr>,
    hints: Option<Hints>,
) -> Result<*mut addrinfo> {
    let hints = hints.map(|hints| addrinfo {
        ai_flags: hints.flags,
        ai_family: hints.family,
        ai_socktype: hints.socket_type,
        ai_protocol: hints.protocol,
        // SAFETY: the other fields are a length and pointers.
        ..unsafe { mem::zeroed() }
    });
    let (host, service) = (Str::from(host).raw(), Str::from(service).raw());
    let (hints, mut list) = (hints.as_ref().map_or(ptr::null(), ptr::from_ref), ptr::null_mut());
    // SAFETY: each pointer is valid or null.
    check_lookup(unsafe { libc::getaddrinfo(host, service, hints, &mut list) }).map(|()| list)
}

/// Fills `host` and `service` with terminated names.
pub fn getnameinfo(
    address: &Address,
    flags: c_int,
    host: &Cell<[c_char]>,
    service: &Cell<[c_char]>,
) -> Result {
    let [(host, host_len), (service, service_len)] =
        [host, service].map(|buf| (buf.as_ptr().cast(), size_of_val(buf) as libc::socklen_t));
    // SAFETY: each length is that of its buffer.
    check_lookup(unsafe {
        libc::getnameinfo(address.raw(), address.len(), host, host_len, service, service_len, flags)
    })
}

fn check_lookup(returned: c_int) -> Result {
    Err(match returned {
        0 => return Ok(()),
        EAI_ADDRFAMILY => Error::EAI_ADDRFAMILY,
        libc::EAI_AGAIN => Error::EAI_AGAIN,
        libc::EAI_BADFLAGS => Error::EAI_BADFLAGS,
        libc::EAI_FAMILY => Error::EAI_FAMILY,
        libc::EAI_MEMORY => Error::EAI_MEMORY,
        libc::EAI_NODATA => Error::EAI_NODATA,
        libc::EAI_NONAME => Error::EAI_NONAME,
        libc::EAI_OVERFLOW => Error::EAI_OVERFLOW,
        libc::EAI_SERVICE => Error::EAI_SERVICE,
        libc::EAI_SOCKTYPE => Error::EAI_SOCKTYPE,
        libc::EAI_SYSTEM => last_error(),
        _ => Error::EAI_FAIL,
    })
}
