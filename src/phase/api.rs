use core::ffi::c_int;

use super::{Check, CheckCb, Idle, IdleCb, Prepare, PrepareCb, init, start, stop};
use crate::raw::{Ptr, Status};
use crate::reactor::Loop;

/// Initialises an idle handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_init(r#loop: Ptr<Loop>, idle: Ptr<Idle>) -> c_int {
    init(idle, r#loop).status()
}

/// Runs `cb` on every iteration, and keeps the loop from waiting.
/// A handle that is already started keeps its callback.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_start(idle: Ptr<Idle>, cb: IdleCb) -> c_int {
    start(idle.checked(), cb).status()
}

/// Stops an idle handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_stop(idle: Ptr<Idle>) -> c_int {
    stop(idle.checked_to_stop().handle());
    0
}

/// Initialises a prepare handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_init(r#loop: Ptr<Loop>, prepare: Ptr<Prepare>) -> c_int {
    init(prepare, r#loop).status()
}

/// Runs `cb` on every iteration, just before the loop waits.
/// A handle that is already started keeps its callback.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_start(prepare: Ptr<Prepare>, cb: PrepareCb) -> c_int {
    start(prepare.checked(), cb).status()
}

/// Stops a prepare handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_stop(prepare: Ptr<Prepare>) -> c_int {
    stop(prepare.checked_to_stop().handle());
    0
}

/// Initialises a check handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_init(r#loop: Ptr<Loop>, check: Ptr<Check>) -> c_int {
    init(check, r#loop).status()
}

/// Runs `cb` on every iteration, just after the loop has handled I/O.
/// A handle that is already started keeps its callback.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_start(check: Ptr<Check>, cb: CheckCb) -> c_int {
    start(check.checked(), cb).status()
}

/// Stops a check handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_stop(check: Ptr<Check>) -> c_int {
    stop(check.checked_to_stop().handle());
    0
}
