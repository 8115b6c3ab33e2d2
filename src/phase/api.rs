use super::{Check, CheckCb, Idle, IdleCb, Prepare, PrepareCb, init, start, stop};
use crate::raw::Result;
use crate::reactor::{Access, In, Loop, Uninit};

/// Initialises an idle handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_init(r#loop: In<Loop>, idle: Uninit<Idle>) -> Result {
    init(idle, r#loop)
}

/// Runs `cb` on every iteration, and keeps the loop from waiting.
/// A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_start(idle: In<Idle>, cb: IdleCb) -> Result {
    start(idle.enter(), cb)
}

/// Stops an idle handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_idle_stop(idle: In<Idle>) -> Result {
    stop(idle.enter_to(Access::Stop).handle());
    Ok(())
}

/// Initialises a prepare handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_init(r#loop: In<Loop>, prepare: Uninit<Prepare>) -> Result {
    init(prepare, r#loop)
}

/// Runs `cb` on every iteration, just before the loop waits.
/// A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_start(prepare: In<Prepare>, cb: PrepareCb) -> Result {
    start(prepare.enter(), cb)
}

/// Stops a prepare handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_prepare_stop(prepare: In<Prepare>) -> Result {
    stop(prepare.enter_to(Access::Stop).handle());
    Ok(())
}

/// Initialises a check handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_init(r#loop: In<Loop>, check: Uninit<Check>) -> Result {
    init(check, r#loop)
}

/// Runs `cb` on every iteration, just after the loop has handled I/O.
/// A handle that is already started keeps its callback. UV_EINVAL if `cb` is NULL or it is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_start(check: In<Check>, cb: CheckCb) -> Result {
    start(check.enter(), cb)
}

/// Stops a check handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_check_stop(check: In<Check>) -> Result {
    stop(check.enter_to(Access::Stop).handle());
    Ok(())
}
