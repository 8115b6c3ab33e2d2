use core::cell::Cell;
use core::ffi::c_int;

use super::{AfterWorkCb, Work, WorkCb};
use crate::raw::{Error, Ptr, Status};
use crate::reactor::{Loop, Request, RequestKind};
use crate::stream::Write;

/// Runs `work_cb` on the thread pool, then `after_work_cb`, which may be NULL, on the loop's thread.
/// The pool has UV_THREADPOOL_SIZE threads, 4 by default, and starts jobs in order.
#[unsafe(no_mangle)]
pub extern "C" fn uv_queue_work(
    r#loop: Ptr<Loop>,
    req: Ptr<Work>,
    work_cb: WorkCb,
    after_work_cb: AfterWorkCb,
) -> c_int {
    if work_cb.is_none() {
        return Error::EINVAL.code();
    }
    req.claimed().init_request(RequestKind::Work, |base| Work {
        base,
        r#loop,
        work_cb: Cell::new(work_cb),
        after_work_cb: Cell::new(after_work_cb),
        _spare: Default::default(),
    });
    req.submit(r#loop).status()
}

/// Cancels a request that is queued for the thread pool. Its callback still runs, with
/// UV_ECANCELED. UV_EBUSY if it has started, UV_EINVAL for a type that cannot be cancelled.
///
/// As in libuv 1.53, it also gives up what a uv_write_t has not sent: see uv_write_nwritten(). The
/// callback may overtake those of earlier writes. A write that has finished is left alone, with 0.
#[unsafe(no_mangle)]
pub extern "C" fn uv_cancel(req: Ptr<Request>) -> c_int {
    use RequestKind::{Fs, Getaddrinfo, Getnameinfo, Random, Work};
    match req.r#type {
        Fs | Getaddrinfo | Getnameinfo | Random | Work => super::cancel(req).status(),
        RequestKind::Write => {
            req.whole::<Write>().cancel();
            0
        }
        _ => Error::EINVAL.code(),
    }
}
