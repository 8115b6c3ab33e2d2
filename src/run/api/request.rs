use core::ffi::c_void;

use crate::abi::{self, Request, RequestKind};
use crate::raw::{Ptr, Str, Unchecked};

/// The size of a type's struct, or (size_t) -1 if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_size(r#type: Unchecked<RequestKind>) -> usize {
    match r#type.check() {
        Ok(RequestKind::Connect) => size_of::<abi::Connect>(),
        Ok(RequestKind::Fs) => size_of::<abi::FsRequest>(),
        Ok(RequestKind::Getaddrinfo) => size_of::<abi::GetAddrInfo>(),
        Ok(RequestKind::Getnameinfo) => size_of::<abi::GetNameInfo>(),
        Ok(RequestKind::Random) => size_of::<abi::Random>(),
        Ok(RequestKind::Req) => size_of::<abi::Request>(),
        Ok(RequestKind::Shutdown) => size_of::<abi::Shutdown>(),
        Ok(RequestKind::UdpSend) => size_of::<abi::UdpSend>(),
        Ok(RequestKind::Work) => size_of::<abi::Work>(),
        Ok(RequestKind::Write) => size_of::<abi::Write>(),
        _ => usize::MAX,
    }
}

/// The name of a type, such as "write", or NULL if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_type_name(r#type: Unchecked<RequestKind>) -> Str {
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
pub extern "C" fn uv_req_set_data(req: Ptr<Request>, data: *mut c_void) {
    req.data.set(data);
}
