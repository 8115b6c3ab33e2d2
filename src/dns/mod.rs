//! Looking up addresses and names: on the pool if there is a callback, and otherwise at once.

#[allow(unsafe_code)]
mod api;
mod idna;

use core::cell::{Cell, RefCell};
use core::ffi::{CStr, c_char, c_int};
use core::ptr;

use crate::pool::{self, Task};
use crate::raw::{Error, OwnedStr, Private, Ptr, Result, extends};
use crate::reactor::probe::{self, Operation};
use crate::reactor::{Loop, Request, RequestKind, Uninit};
use crate::sys::resolver::{self, Hints};
use crate::sys::socket::Address;

/// A request for the addresses of a host and a service.
#[doc(alias = "uv_getaddrinfo_t", alias = "struct uv_getaddrinfo_s")]
#[repr(C)]
pub struct GetAddrInfo {
    pub base: Request,
    /// Read-only.
    pub r#loop: Option<Ptr<Loop>>,
    query: Private<AddressQuery, 9>,
    /// The result, for uv_freeaddrinfo().
    pub addrinfo: Cell<*mut libc::addrinfo>,
    /// 0, or why there is no result.
    pub retcode: Cell<Result>,
}
extends!(GetAddrInfo: Request, RequestKind::Getaddrinfo);

struct AddressQuery {
    /// The host and the service.
    names: RefCell<[Option<OwnedStr>; 2]>,
    hints: Option<Hints>,
    callback: GetAddrInfoCb,
}

/// `res` is yours to pass to uv_freeaddrinfo(). It is NULL if `status` is an error, such as
/// UV_EAI_NONAME, UV_EAI_AGAIN or, after uv_cancel(), UV_EAI_CANCELED.
#[doc(alias = "uv_getaddrinfo_cb")]
pub type GetAddrInfoCb =
    Option<extern "C" fn(req: Ptr<GetAddrInfo>, status: Result, res: *mut libc::addrinfo)>;

/// A request for the names of an address and its port.
#[doc(alias = "uv_getnameinfo_t", alias = "struct uv_getnameinfo_s")]
#[repr(C)]
pub struct GetNameInfo {
    pub base: Request,
    /// Read-only.
    pub r#loop: Option<Ptr<Loop>>,
    query: Private<NameQuery, 22>,
    /// Read-only.
    pub flags: c_int,
    /// The name of the address.
    pub host: Cell<[c_char; 1025]>,
    /// The name of the port.
    pub service: Cell<[c_char; 32]>,
    /// 0, or why there is no result.
    pub retcode: Cell<Result>,
}
extends!(GetNameInfo: Request, RequestKind::Getnameinfo);

struct NameQuery {
    address: Address,
    callback: GetNameInfoCb,
}

/// The names are inside `req`. They are NULL if `status` is an error.
#[doc(alias = "uv_getnameinfo_cb")]
pub type GetNameInfoCb = Option<
    extern "C" fn(
        req: Ptr<GetNameInfo>,
        status: Result,
        hostname: *const c_char,
        service: *const c_char,
    ),
>;

impl Uninit<GetAddrInfo> {
    fn start(
        self,
        event_loop: Option<Ptr<Loop>>,
        callback: GetAddrInfoCb,
        host: Option<&CStr>,
        service: Option<&CStr>,
        hints: Option<Hints>,
    ) -> Result {
        host.or(service).ok_or(Error::EINVAL)?;
        let host = host.map(|host| OwnedStr::new(&idna::to_ascii(host.to_bytes())?)).transpose()?;
        let service = service.map(|service| OwnedStr::new(service.to_bytes())).transpose()?;
        let query = AddressQuery { names: [host, service].into(), hints, callback };
        let request = self.init_request(|base| GetAddrInfo {
            base,
            r#loop: event_loop,
            query: Private::new(query),
            addrinfo: Cell::new(ptr::null_mut()),
            retcode: Cell::new(Ok(())),
        });
        if callback.is_none() {
            GetAddrInfo::run(request);
            request.free_names();
            return request.retcode.get();
        }
        submit(request, event_loop).inspect_err(|_| request.free_names())
    }
}

impl GetAddrInfo {
    fn free_names(&self) {
        // They are still borrowed if a `fork()` has cut the lookup short.
        if let Ok(mut names) = self.query.names.try_borrow_mut() {
            *names = [None, None];
        }
    }
}

impl Task for GetAddrInfo {
    const IS_LOOKUP: bool = true;

    fn run(request: Ptr<Self>) {
        let [host, service] = &*request.query.names.borrow();
        let lookup = Operation::Lookup(host.as_deref().unwrap_or_default());
        let found = probe::inject(lookup).and_then(|()| {
            resolver::getaddrinfo(host.as_deref(), service.as_deref(), request.query.hints)
        });
        request.retcode.set(found.map(|list| request.addrinfo.set(list)));
    }

    fn finish(request: Ptr<Self>, outcome: Result) {
        request.free_names();
        if outcome.is_err() {
            request.retcode.set(Err(Error::EAI_CANCELED));
        }
        request.call(request.query.callback, (request.retcode.get(), request.addrinfo.get()));
    }

    fn abandon(request: Ptr<Self>) -> Result {
        request.addrinfo.take();
        Err(Error::ECANCELED)
    }
}

impl Uninit<GetNameInfo> {
    fn start(
        self,
        event_loop: Option<Ptr<Loop>>,
        callback: GetNameInfoCb,
        address: Address,
        flags: c_int,
    ) -> Result {
        let request = self.init_request(|base| GetNameInfo {
            base,
            r#loop: event_loop,
            query: Private::new(NameQuery { address, callback }),
            flags,
            host: Cell::new([0; _]),
            service: Cell::new([0; _]),
            retcode: Cell::new(Ok(())),
        });
        if callback.is_none() {
            GetNameInfo::run(request);
            return request.retcode.get();
        }
        submit(request, event_loop)
    }
}

impl Task for GetNameInfo {
    const IS_LOOKUP: bool = true;

    fn run(request: Ptr<Self>) {
        let GetNameInfo { query, flags, host, service, retcode, .. } = &*request;
        retcode.set(resolver::getnameinfo(&query.address, *flags, host, service));
    }

    fn finish(request: Ptr<Self>, outcome: Result) {
        if outcome.is_err() {
            request.retcode.set(Err(Error::EAI_CANCELED));
        }
        let names = [request.host.as_ptr().cast_const().cast(), request.service.as_ptr() as _];
        let [host, service] = if request.retcode.get().is_ok() { names } else { [ptr::null(); 2] };
        request.call(request.query.callback, (request.retcode.get(), host, service));
    }
}

fn submit(request: Ptr<impl Task>, event_loop: Option<Ptr<Loop>>) -> Result {
    pool::submit(request, event_loop.ok_or(Error::EINVAL)?)
}
