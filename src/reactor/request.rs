//! A request's life: initialised, accepted, and retired just before its one callback.

use core::cell::Cell;
use core::ffi::{CStr, c_void};
use core::sync::atomic::AtomicU8;

use super::event_loop::Loop;
use super::remote::{Notification, NotificationKind};
use crate::pool::JobHeader;
use crate::raw::{Has, Private, Ptr, c_enum, has};

/// The start of every request. Any request may be cast to it.
#[doc(alias = "uv_req_t", alias = "struct uv_req_s")]
#[repr(C)]
pub struct Request {
    /// Yours. The library never changes it.
    pub data: Cell<*mut c_void>,
    /// Read-only.
    pub r#type: RequestKind,
    pub(crate) job: Private<JobHeader, 6>,
}
has!(Request: JobHeader = job);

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

impl Request {
    /// The base of a request for the library's own use.
    pub(crate) fn internal(kind: RequestKind) -> Self {
        let job = JobHeader {
            notification: Notification::new(NotificationKind::JobDone),
            errand: Cell::new(None),
            stage: AtomicU8::new(0),
            ticket: Cell::default(),
        };
        Self { data: Cell::default(), r#type: kind, job: Private::new(job) }
    }
}

impl<T: Has<Request>> Ptr<T> {
    /// Writes a whole new request, all but `data`, which callers set first.
    #[inline]
    pub fn init_request(self, kind: RequestKind, build: impl FnOnce(Request) -> T) {
        let base = Request::internal(kind);
        base.data.set(self.request().data.get());
        self.overwrite(build(base));
    }

    pub fn request(self) -> Ptr<Request> {
        self.part()
    }

    /// Commits the loop to calling back. Nothing may fail after this.
    pub fn accept_on(self, event_loop: Ptr<Loop>) {
        event_loop.active_reqs.count.update(|count| count + 1);
    }

    /// Ends the loop's commitment. The callback comes next.
    pub fn retire_from(self, event_loop: Ptr<Loop>) {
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
