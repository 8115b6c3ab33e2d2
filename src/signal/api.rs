use core::ffi::c_int;

use super::{Signal, SignalCb, Times};
use crate::raw::{Ptr, Status};
use crate::reactor::Loop;

/// Initialises a signal handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_init(r#loop: Ptr<Loop>, handle: Ptr<Signal>) -> c_int {
    handle.init(r#loop);
    0
}

/// Runs `signal_cb` once for each `signum` that the process catches. Any number of handles, in any
/// loops, may watch the same signal. UV_EINVAL for one that cannot be caught.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_start(
    handle: Ptr<Signal>,
    signal_cb: SignalCb,
    signum: c_int,
) -> c_int {
    handle.checked().start(signal_cb, signum, Times::Every).status()
}

/// Like uv_signal_start(), but the handle stops after one signal.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_start_oneshot(
    handle: Ptr<Signal>,
    signal_cb: SignalCb,
    signum: c_int,
) -> c_int {
    handle.checked().start(signal_cb, signum, Times::Once).status()
}

/// Stops a signal handle. A signal that nothing watches returns to its default action.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_stop(handle: Ptr<Signal>) -> c_int {
    handle.checked_to_stop().stop();
    0
}
