use core::ffi::c_int;

use super::{Async, AsyncCb};
use crate::raw::Ptr;
use crate::reactor::Loop;

/// Initialises an async handle, which is active until closed. `async_cb` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn uv_async_init(r#loop: Ptr<Loop>, handle: Ptr<Async>, async_cb: AsyncCb) -> c_int {
    handle.init(r#loop, async_cb);
    0
}

/// Has the callback run on the loop's thread, where it sees all that you wrote before this call.
/// Safe from any thread and from a signal handler. Sends that come close together share a callback.
#[unsafe(no_mangle)]
pub extern "C" fn uv_async_send(handle: Ptr<Async>) -> c_int {
    handle.observed().send();
    0
}
