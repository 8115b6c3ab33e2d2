use core::cell::Cell;

use super::{AfterWorkCb, Work, WorkCb};
use crate::raw::{Error, Result};
use crate::reactor::{In, Loop, Uninit};

/// Runs `work_cb` on the thread pool, then `after_work_cb`, which may be NULL, on the loop's thread.
/// `req` must stay in place until then. The pool has UV_THREADPOOL_SIZE threads, 4 by default, and
/// starts jobs in order. UV_EINVAL if `work_cb` is NULL, UV_EAGAIN if no thread can be started.
#[unsafe(no_mangle)]
pub extern "C" fn uv_queue_work(
    r#loop: In<Loop>,
    req: Uninit<Work>,
    work_cb: WorkCb,
    after_work_cb: AfterWorkCb,
) -> Result {
    Error::EINVAL.when(work_cb.is_none())?;
    let r#loop = r#loop.enter();
    let work = req.init_request(|base| Work {
        base,
        r#loop,
        work_cb: Cell::new(work_cb),
        after_work_cb: Cell::new(after_work_cb),
        _spare: Default::default(),
    });
    super::submit(work, r#loop)
}
