use core::ffi::c_void;

use crate::dns::{GetAddrInfo, GetNameInfo};
use crate::fs::FsRequest;
use crate::os::Random;
use crate::pool;
use crate::pool::Work;
use crate::raw::{Error, Ptr, Result, Str, Unchecked};
use crate::reactor::{In, Request, RequestKind, Uninit};
use crate::stream::{Connect, Shutdown, Write};
use crate::udp::UdpSend;

/// The size of a type's struct, or (size_t) -1 if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_size(r#type: Unchecked<RequestKind>) -> usize {
    match r#type.check() {
        Ok(RequestKind::Connect) => size_of::<Connect>(),
        Ok(RequestKind::Fs) => size_of::<FsRequest>(),
        Ok(RequestKind::Getaddrinfo) => size_of::<GetAddrInfo>(),
        Ok(RequestKind::Getnameinfo) => size_of::<GetNameInfo>(),
        Ok(RequestKind::Random) => size_of::<Random>(),
        Ok(RequestKind::Req) => size_of::<Request>(),
        Ok(RequestKind::Shutdown) => size_of::<Shutdown>(),
        Ok(RequestKind::UdpSend) => size_of::<UdpSend>(),
        Ok(RequestKind::Work) => size_of::<Work>(),
        Ok(RequestKind::Write) => size_of::<Write>(),
        _ => usize::MAX,
    }
}

/// The name of a type, such as "write", or NULL if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_type_name(r#type: Unchecked<RequestKind>) -> Str<'static> {
    r#type.check().ok().and_then(RequestKind::name).into()
}

/// `req->type`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_get_type(req: &Request) -> RequestKind {
    req.r#type
}

/// `req->data`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_get_data(req: &Request) -> *mut c_void {
    req.data.get()
}

/// Sets `req->data`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_set_data(req: Uninit<Request>, data: *mut c_void) {
    req.set_data(data);
}

/// Cancels a request that is queued for the thread pool. Its callback still runs, with
/// UV_ECANCELED. UV_EBUSY if it has started, UV_EINVAL for a type that cannot be cancelled.
///
/// As in libuv 1.53, it also gives up what a uv_write_t has not sent: see uv_write_nwritten(). The
/// callback may overtake those of earlier writes. A write that has finished is left alone, with 0.
#[unsafe(no_mangle)]
pub extern "C" fn uv_cancel(req: In<Request>) -> Result {
    use RequestKind::{Fs, Getaddrinfo, Getnameinfo, Random, Work};
    let req = req.enter();
    match req.r#type {
        Fs | Getaddrinfo | Getnameinfo | Random | Work => pool::cancel(req),
        _ => req.downcast().map(Ptr::<Write>::cancel).ok_or(Error::EINVAL),
    }
}
