//! Requests for random bytes.

use core::cell::Cell;
use core::ffi::c_void;

use crate::pool::{self, Task};
use crate::raw::{Buf, Private, Ptr, Result, extends};
use crate::reactor::{Loop, Request, RequestKind, Uninit};
use crate::sys::machine;

/// A request for random bytes.
#[doc(alias = "uv_random_t", alias = "struct uv_random_s")]
#[repr(C)]
pub struct Random {
    pub base: Request,
    /// Read-only.
    pub r#loop: Ptr<Loop>,
    state: Private<RandomState, 9>,
}
extends!(Random: Request, RequestKind::Random);

struct RandomState {
    buf: Buf,
    callback: RandomCb,
    result: Cell<Result>,
}

/// Reports that all of `buf` is filled, or an error.
#[doc(alias = "uv_random_cb")]
pub type RandomCb =
    Option<extern "C" fn(req: Ptr<Random>, status: Result, buf: *mut c_void, buflen: usize)>;

impl Uninit<Random> {
    pub(super) fn submit(self, r#loop: Ptr<Loop>, buf: Buf, callback: RandomCb) -> Result {
        let state = Private::new(RandomState { buf, callback, result: Cell::new(Ok(())) });
        pool::submit(self.init_request(|base| Random { base, r#loop, state }), r#loop)
    }
}

impl Task for Random {
    fn run(request: Ptr<Self>) {
        request.state.result.set(machine::fill_random(request.state.buf));
    }

    fn finish(request: Ptr<Self>, outcome: Result) {
        let (buf, status) = (request.state.buf, outcome.and(request.state.result.get()));
        request.call(request.state.callback, (status, buf.base().cast(), buf.len()));
    }
}
