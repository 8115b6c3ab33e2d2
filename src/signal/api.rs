use core::ffi::c_int;

use super::{Mode, Signal, SignalCb};
use crate::raw::Result;
use crate::reactor::{Access, In, Loop, Uninit};

/// Initialises a signal handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_init(r#loop: In<Loop>, handle: Uninit<Signal>) -> Result {
    handle.init_handle(r#loop.enter(), Signal::new);
    Ok(())
}

/// Runs `signal_cb`, in the poll phase, once for each `signum` that the process catches. Any number
/// of handles, in any loops, may watch the same signal. UV_EINVAL for one that cannot be caught, a
/// NULL callback or a closing handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_start(
    handle: In<Signal>,
    signal_cb: SignalCb,
    signum: c_int,
) -> Result {
    handle.enter().start(signal_cb, signum, Mode::Persistent)
}

/// Like uv_signal_start(), UV_EINVAL included, but the handle stops after one signal.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_start_oneshot(
    handle: In<Signal>,
    signal_cb: SignalCb,
    signum: c_int,
) -> Result {
    handle.enter().start(signal_cb, signum, Mode::OneShot)
}

/// Stops a signal handle. A signal that nothing watches returns to its default action.
#[unsafe(no_mangle)]
pub extern "C" fn uv_signal_stop(handle: In<Signal>) -> Result {
    handle.enter_to(Access::Stop).stop();
    Ok(())
}
