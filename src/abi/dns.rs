//! Requests to look up names and addresses.

use core::cell::{Cell, RefCell};
use core::ffi::{c_char, c_int};

use super::{Loop, Request};
use crate::raw::{OwnedStr, Private, Ptr, Str, extends};
use crate::sys::resolver::Hints;
use crate::sys::socket::Address;

/// A request for the addresses of a host and a service.
#[doc(alias = "uv_getaddrinfo_t", alias = "struct uv_getaddrinfo_s")]
#[repr(C)]
pub struct GetAddrInfo {
    pub base: Request,
    /// Read-only.
    pub r#loop: Option<Ptr<Loop>>,
    pub(crate) query: Private<AddressQuery, 9>,
    /// The result, for uv_freeaddrinfo().
    pub addrinfo: Cell<*mut libc::addrinfo>,
    /// 0, or why there is no result.
    pub retcode: Cell<c_int>,
}
extends!(GetAddrInfo: Request);

pub(crate) struct AddressQuery {
    /// The host and the service.
    pub names: RefCell<[Option<OwnedStr>; 2]>,
    pub hints: Option<Hints>,
    pub callback: GetAddrInfoCb,
}

/// `res` is yours to pass to uv_freeaddrinfo(). It is NULL if `status` is an error.
#[doc(alias = "uv_getaddrinfo_cb")]
pub type GetAddrInfoCb =
    Option<extern "C" fn(req: Ptr<GetAddrInfo>, status: c_int, res: *mut libc::addrinfo)>;

/// A request for the names of an address and its port.
#[doc(alias = "uv_getnameinfo_t", alias = "struct uv_getnameinfo_s")]
#[repr(C)]
pub struct GetNameInfo {
    pub base: Request,
    /// Read-only.
    pub r#loop: Option<Ptr<Loop>>,
    pub(crate) query: Private<NameQuery, 22>,
    /// Read-only.
    pub flags: c_int,
    /// The name of the address.
    pub host: Cell<[c_char; 1025]>,
    /// The name of the port.
    pub service: Cell<[c_char; 32]>,
    /// 0, or why there is no result.
    pub retcode: Cell<c_int>,
}
extends!(GetNameInfo: Request);

pub(crate) struct NameQuery {
    pub address: Address,
    pub callback: GetNameInfoCb,
}

/// The names are inside `req`. They are NULL if `status` is an error.
#[doc(alias = "uv_getnameinfo_cb")]
pub type GetNameInfoCb =
    Option<extern "C" fn(req: Ptr<GetNameInfo>, status: c_int, hostname: Str, service: Str)>;
