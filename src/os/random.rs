//! Requests for random bytes.

use core::cell::Cell;
use core::ffi::{c_int, c_void};

use crate::pool::Task;
use crate::raw::{Buf, Private, Ptr, Result, Status, extends};
use crate::reactor::{Loop, Request};
use crate::sys::machine;

/// A request for random bytes.
#[doc(alias = "uv_random_t", alias = "struct uv_random_s")]
#[repr(C)]
pub struct Random {
    pub base: Request,
    /// Read-only.
    pub r#loop: Ptr<Loop>,
    pub(crate) order: Private<RandomState, 9>,
}
extends!(Random: Request);

pub struct RandomState {
    pub buf: Buf,
    pub callback: RandomCb,
    pub result: Cell<Result>,
}

/// Reports that all of `buf` is filled, or an error.
#[doc(alias = "uv_random_cb")]
pub type RandomCb =
    Option<extern "C" fn(req: Ptr<Random>, status: c_int, buf: *mut c_void, buflen: usize)>;

impl Task for Random {
    fn run(request: Ptr<Self>) {
        request.order.result.set(machine::fill_randomly(request.order.buf));
    }

    fn finish(request: Ptr<Self>, outcome: Result) {
        let (buf, status) = (request.order.buf, outcome.and(request.order.result.get()).status());
        request.call(request.order.callback, (status, buf.base.cast(), buf.len));
    }
}
