use core::ffi::c_int;

use super::{Signal, SignalCb, Times};
use crate::raw::Status;
use crate::reactor::{Access, In, Loop, Uninit};

/// Initialises a signal handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_init(r#loop: In<Loop>, handle: Uninit<Signal>) -> c_int {
    handle.init(r#loop.enter());
    0
}

/// Runs `signal_cb` once for each `signum` that the process catches. Any number of handles, in any
/// loops, may watch the same signal. UV_EINVAL for one that cannot be caught.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_start(handle: In<Signal>, signal_cb: SignalCb, signum: c_int) -> c_int {
    handle.enter().start(signal_cb, signum, Times::Every).status()
}

/// Like uv_signal_start(), but the handle stops after one signal.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_start_oneshot(
    handle: In<Signal>,
    signal_cb: SignalCb,
    signum: c_int,
) -> c_int {
    handle.enter().start(signal_cb, signum, Times::Once).status()
}

/// Stops a signal handle. A signal that nothing watches returns to its default action.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_stop(handle: In<Signal>) -> c_int {
    handle.enter_to(Access::Stop).stop();
    0
}
