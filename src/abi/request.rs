//! What every request starts with, and work for the thread pool.

use core::cell::Cell;
use core::ffi::{c_int, c_void};
use core::sync::atomic::AtomicU8;

use super::{Letter, Loop, Padding};
use crate::raw::{Private, Ptr, Result, c_enum, extends, has};

/// The start of every request. Any request may be cast to it.
#[doc(alias = "uv_req_t", alias = "struct uv_req_s")]
#[repr(C)]
pub struct Request {
    /// Yours. The library never changes it.
    pub data: Cell<*mut c_void>,
    /// Read-only.
    pub r#type: RequestKind,
    pub(crate) job: Private<Job, 6>,
}
has!(Request: Job = job);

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

/// A request's passage through the thread pool.
pub(crate) struct Job {
    /// Its link serves the pool's queues on the way out, and the loop's inbox on the way back.
    pub letter: Letter,
    pub errand: Cell<Option<Errand>>,
    /// A `pool::Stage`.
    pub stage: AtomicU8,
    pub ticket: Cell<Ticket>,
}

/// A job's place in the pool's queue.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ticket(pub u32);
has!(Job: Letter = letter);

#[derive(Clone, Copy)]
pub(crate) struct Errand {
    pub steps: &'static Steps,
    pub home: Ptr<Loop>,
}

/// What the pool does with one type of request.
pub(crate) struct Steps {
    pub run: fn(Ptr<Request>),
    pub finish: fn(Ptr<Request>, Result),
    pub abandon: fn(Ptr<Request>) -> Result,
    pub is_lookup: bool,
}

/// A function of yours to run on the thread pool.
#[doc(alias = "uv_work_t", alias = "struct uv_work_s")]
#[repr(C)]
pub struct Work {
    pub base: Request,
    pub r#loop: Ptr<Loop>,
    pub work_cb: Cell<WorkCb>,
    pub after_work_cb: Cell<AfterWorkCb>,
    pub(crate) _spare: Padding<5>,
}
extends!(Work: Request);

/// Runs on one of the pool's threads.
#[doc(alias = "uv_work_cb")]
pub type WorkCb = Option<extern "C" fn(req: Ptr<Work>)>;

/// Runs on the loop's thread afterwards, with 0 or UV_ECANCELED.
#[doc(alias = "uv_after_work_cb")]
pub type AfterWorkCb = Option<extern "C" fn(req: Ptr<Work>, status: c_int)>;
