use core::ffi::c_int;

use libc::{addrinfo, sockaddr};

use super::{GetAddrInfo, GetAddrInfoCb, GetNameInfo, GetNameInfoCb};
use crate::raw::{Error, Status, Str};
use crate::reactor::{In, Loop, Uninit};
use crate::sys::socket::Address;

/// getaddrinfo(3) on the thread pool. `node` is UTF-8, and goes to the resolver as Punycode. Either
/// it or `service` may be NULL, as may `hints`; none need outlive the call.
/// With no callback, it blocks and leaves the result in `req->addrinfo`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_getaddrinfo(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<GetAddrInfo>>,
    getaddrinfo_cb: GetAddrInfoCb,
    node: Str,
    service: Str,
    hints: Option<&addrinfo>,
) -> c_int {
    let Some(req) = req else { return Error::EINVAL.code() };
    req.start(
        r#loop.map(In::enter),
        getaddrinfo_cb,
        node.get(),
        service.get(),
        hints.map(Into::into),
    )
    .status()
}

/// Frees the result of uv_getaddrinfo(). NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_freeaddrinfo(ai: *mut addrinfo) {
    if !ai.is_null() {
        // SAFETY: the list came from getaddrinfo().
        unsafe { libc::freeaddrinfo(ai) }
    }
}

/// getnameinfo(3) on the thread pool, for an IPv4 or IPv6 address.
/// With no callback, it blocks and leaves the result in `req->host` and `req->service`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_getnameinfo(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<GetNameInfo>>,
    getnameinfo_cb: GetNameInfoCb,
    addr: *const sockaddr,
    flags: c_int,
) -> c_int {
    let Some(req) = req else { return Error::EINVAL.code() };
    // SAFETY: the caller vouches for the address.
    let address = unsafe { Address::from_c(addr) };
    address
        .and_then(|address| req.start(r#loop.map(In::enter), getnameinfo_cb, address, flags))
        .status()
}
