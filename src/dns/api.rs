use core::ffi::c_int;

use libc::addrinfo;

use super::{GetAddrInfo, GetAddrInfoCb, GetNameInfo, GetNameInfoCb};
use crate::raw::{Error, Result, Str};
use crate::reactor::{In, Loop, Uninit};
use crate::sys::resolver::Hints;
use crate::sys::socket::AddressRef;

/// getaddrinfo(3) on the thread pool. `node` is UTF-8, and goes to the resolver as Punycode. Either
/// it or `service` may be NULL, as may `hints`; none need outlive the call. With no callback, it
/// blocks and leaves the result in `req->addrinfo`. UV_EINVAL if both names are NULL, or `node` is
/// empty, not UTF-8 or over 255 bytes as Punycode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_getaddrinfo(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<GetAddrInfo>>,
    getaddrinfo_cb: GetAddrInfoCb,
    node: Str,
    service: Str,
    hints: *const addrinfo,
) -> Result {
    let req = req.ok_or(Error::EINVAL)?;
    // SAFETY: the caller vouches for the hints.
    let hints = unsafe { Hints::from_c(hints) };
    req.start(r#loop.map(In::enter), getaddrinfo_cb, node.get(), service.get(), hints)
}

/// Frees the result of uv_getaddrinfo(). NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_freeaddrinfo(ai: *mut addrinfo) {
    if !ai.is_null() {
        // SAFETY: the list came from getaddrinfo().
        unsafe { libc::freeaddrinfo(ai) }
    }
}

/// getnameinfo(3) on the thread pool, for an IPv4 or IPv6 address, or else UV_EINVAL. With no
/// callback, it blocks and leaves the result in `req->host` and `req->service`. The lookup can give
/// UV_EAI_NONAME or UV_EAI_AGAIN.
#[unsafe(no_mangle)]
pub extern "C" fn uv_getnameinfo(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<GetNameInfo>>,
    getnameinfo_cb: GetNameInfoCb,
    addr: AddressRef,
    flags: c_int,
) -> Result {
    req.ok_or(Error::EINVAL)?.start(r#loop.map(In::enter), getnameinfo_cb, addr.to_ip()?, flags)
}
