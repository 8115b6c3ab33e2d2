//! Looking up addresses and names: on the pool if there is a callback, and otherwise on the spot.

#[allow(unsafe_code)]
mod api;
mod idna;

use core::cell::Cell;
use core::ffi::{CStr, c_int};
use core::ptr;

use crate::abi::{
    AddressQuery, GetAddrInfo, GetAddrInfoCb, GetNameInfo, GetNameInfoCb, Loop, NameQuery,
    RequestKind,
};
use crate::pool::Task;
use crate::raw::{Error, OwnedStr, Private, Ptr, Result, Status, Str};
use crate::sys::resolver::{self, Hints};
use crate::sys::socket::Address;

impl Ptr<GetAddrInfo> {
    fn start(
        self,
        event_loop: Option<Ptr<Loop>>,
        callback: GetAddrInfoCb,
        host: Option<&CStr>,
        service: Option<&CStr>,
        hints: Option<Hints>,
    ) -> Result<c_int> {
        host.or(service).ok_or(Error::EINVAL)?;
        let host = host.map(|host| OwnedStr::new(&idna::to_ascii(host.to_bytes())?)).transpose()?;
        let service = service.map(|service| OwnedStr::new(service.to_bytes())).transpose()?;
        let query = AddressQuery { names: [host, service].into(), hints, callback };
        self.claimed().init_request(RequestKind::Getaddrinfo, |base| GetAddrInfo {
            base,
            r#loop: event_loop,
            query: Private::new(query),
            addrinfo: Cell::new(ptr::null_mut()),
            retcode: Cell::new(0),
        });
        if callback.is_none() {
            GetAddrInfo::run(self);
            self.free_names();
            return Ok(self.retcode.get());
        }
        queue(self, event_loop).inspect_err(|_| self.free_names())
    }

    fn free_names(self) {
        // They are still lent if a `fork()` has cut the lookup short.
        if let Ok(mut names) = self.query.names.try_borrow_mut() {
            *names = [None, None];
        }
    }
}

impl Task for GetAddrInfo {
    const IS_LOOKUP: bool = true;

    fn run(request: Ptr<Self>) {
        let [host, service] = &*request.query.names.borrow();
        let found =
            resolver::addresses_of(host.as_deref(), service.as_deref(), request.query.hints);
        request.retcode.set(found.map(|list| request.addrinfo.set(list)).status());
    }

    fn finish(request: Ptr<Self>, outcome: Result) {
        request.free_names();
        if outcome.is_err() {
            request.retcode.set(Error::EAI_CANCELED.code());
        }
        request.call(request.query.callback, (request.retcode.get(), request.addrinfo.get()));
    }

    fn abandon(request: Ptr<Self>) -> Result {
        request.addrinfo.take();
        Err(Error::ECANCELED)
    }
}

impl Ptr<GetNameInfo> {
    fn start(
        self,
        event_loop: Option<Ptr<Loop>>,
        callback: GetNameInfoCb,
        address: Address,
        flags: c_int,
    ) -> Result<c_int> {
        self.claimed().init_request(RequestKind::Getnameinfo, |base| GetNameInfo {
            base,
            r#loop: event_loop,
            query: Private::new(NameQuery { address, callback }),
            flags,
            host: Cell::new([0; _]),
            service: Cell::new([0; _]),
            retcode: Cell::new(0),
        });
        if callback.is_none() {
            GetNameInfo::run(self);
            return Ok(self.retcode.get());
        }
        queue(self, event_loop)
    }
}

impl Task for GetNameInfo {
    const IS_LOOKUP: bool = true;

    fn run(request: Ptr<Self>) {
        let GetNameInfo { query, flags, host, service, retcode, .. } = &*request;
        retcode.set(resolver::names_of(&query.address, *flags, host, service).status());
    }

    fn finish(request: Ptr<Self>, outcome: Result) {
        if outcome.is_err() {
            request.retcode.set(Error::EAI_CANCELED.code());
        }
        let (host, service) = match request.retcode.get() {
            0 => (Str::inside(&request.host), Str::inside(&request.service)),
            _ => (Str::NULL, Str::NULL),
        };
        request.call(request.query.callback, (request.retcode.get(), host, service));
    }
}

fn queue(request: Ptr<impl Task>, event_loop: Option<Ptr<Loop>>) -> Result<c_int> {
    request.submit(event_loop.ok_or(Error::EINVAL)?).map(|()| 0)
}
