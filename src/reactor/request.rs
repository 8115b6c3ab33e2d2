//! A request's life: initialised, accepted, and retired just before its one callback.

use core::cell::Cell;
use core::ffi::CStr;
use core::sync::atomic::AtomicU8;

use crate::abi::{Job, Letter, Loop, Request, RequestKind, Topic};
use crate::raw::{Has, Private, Ptr};

impl Request {
    /// The base of a request for the library's own use.
    pub(crate) fn internal(kind: RequestKind) -> Self {
        let job = Job {
            letter: Letter::new(Topic::JobDone),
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
