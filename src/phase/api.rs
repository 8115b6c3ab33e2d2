use core::ffi::c_int;

use super::{Check, CheckCb, Idle, IdleCb, Prepare, PrepareCb, init, start, stop};
use crate::raw::Status;
use crate::reactor::{Access, In, Loop, Uninit};

/// Initialises an idle handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_init(r#loop: In<Loop>, idle: Uninit<Idle>) -> c_int {
    init(idle, r#loop).status()
}

/// Runs `cb` on every iteration, and keeps the loop from waiting.
/// A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_start(idle: In<Idle>, cb: IdleCb) -> c_int {
    start(idle.enter(), cb).status()
}

/// Stops an idle handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_stop(idle: In<Idle>) -> c_int {
    stop(idle.enter_to(Access::Stop).handle());
    0
}

/// Initialises a prepare handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_init(r#loop: In<Loop>, prepare: Uninit<Prepare>) -> c_int {
    init(prepare, r#loop).status()
}

/// Runs `cb` on every iteration, just before the loop waits.
/// A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_start(prepare: In<Prepare>, cb: PrepareCb) -> c_int {
    start(prepare.enter(), cb).status()
}

/// Stops a prepare handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_stop(prepare: In<Prepare>) -> c_int {
    stop(prepare.enter_to(Access::Stop).handle());
    0
}

/// Initialises a check handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_init(r#loop: In<Loop>, check: Uninit<Check>) -> c_int {
    init(check, r#loop).status()
}

/// Runs `cb` on every iteration, just after the loop has handled I/O.
/// A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_start(check: In<Check>, cb: CheckCb) -> c_int {
    start(check.enter(), cb).status()
}

/// Stops a check handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_stop(check: In<Check>) -> c_int {
    stop(check.enter_to(Access::Stop).handle());
    0
}
