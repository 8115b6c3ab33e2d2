//! A request's life: initialised, accepted, and retired just before its one callback.

use core::cell::Cell;
use core::ffi::{CStr, c_void};

use super::Loop;
use super::probe::{self, Event};
use super::state::RequestState;
use crate::raw::{Has, Private, Ptr, Tagged, c_enum};

/// The start of every request. Any request may be cast to it.
#[doc(alias = "uv_req_t", alias = "struct uv_req_s")]
#[repr(C)]
pub struct Request {
    /// Yours. The library never changes it.
    pub data: Cell<*mut c_void>,
    /// Read-only.
    pub r#type: RequestKind,
    pub(crate) job: Private<RequestState, 6>,
}

c_enum! {
    /// The type of a request.
    pub enum RequestKind as "uv_req_type", prefix "UV_" {
        UnknownReq = 0,
        Req = 1,
        Connect = 2,
        Write = 3,
        Shutdown = 4,
        UdpSend = 5,
        Fs = 6,
        Work = 7,
        Getaddrinfo = 8,
        Getnameinfo = 9,
        Random = 10,
        ReqTypeMax = 11,
    }
}

/// A struct that starts with a [`Request`] and has a [`RequestKind`] of its own.
pub trait RequestType: Has<Request> + Tagged<RequestKind> + Sized {}

impl<T: Has<Request> + Tagged<RequestKind>> RequestType for T {}

impl Request {
    pub(crate) fn build<T: RequestType>(build: impl FnOnce(Self) -> T) -> T {
        build(Self { data: Cell::default(), r#type: T::TAG, job: Private::default() })
    }
}

impl Ptr<Request> {
    pub fn downcast<T: RequestType>(self) -> Option<Ptr<T>> {
        // SAFETY: `build` has set the type.
        #[allow(unsafe_code)]
        (self.r#type == T::TAG).then(|| unsafe { self.container_of() })
    }
}

impl<T: Has<Request>> Ptr<T> {
    pub fn request(self) -> Ptr<Request> {
        self.part()
    }

    /// Commits the loop to calling back. Nothing may fail after this.
    pub fn accept_on(self, event_loop: Ptr<Loop>) {
        event_loop.active_reqs.count.update(|count| count + 1);
        probe::emit(Event::RequestAccepted(self.request(), event_loop));
    }

    /// Ends the loop's commitment. The callback comes next.
    pub fn retire_from(self, event_loop: Ptr<Loop>) {
        probe::emit(Event::RequestRetired(self.request()));
        event_loop.active_reqs.count.update(|count| count - 1);
    }
}

impl RequestKind {
    pub(crate) fn name(self) -> Option<&'static CStr> {
        Some(match self {
            Self::Req => c"req",
            Self::Connect => c"connect",
            Self::Write => c"write",
            Self::Shutdown => c"shutdown",
            Self::UdpSend => c"udp_send",
            Self::Fs => c"fs",
            Self::Work => c"work",
            Self::Getaddrinfo => c"getaddrinfo",
            Self::Getnameinfo => c"getnameinfo",
            Self::Random => c"random",
            Self::UnknownReq | Self::ReqTypeMax => return None,
        })
    }
}
