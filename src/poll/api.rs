use core::ffi::c_int;

use super::{Poll, PollCb};
use crate::raw::Result;
use crate::reactor::{Access, In, Loop, OsSocket, Uninit};
use crate::sys::fd::Fd;

/// Initialises a poll handle, and makes `fd` non-blocking. The descriptor stays yours to close,
/// once the handle is stopped. UV_EEXIST if the loop is watching it already, UV_EPERM for a regular
/// file, and UV_EBADF if it is not open.
#[unsafe(no_mangle)]
pub extern "C" fn uv_poll_init(r#loop: In<Loop>, handle: Uninit<Poll>, fd: Fd) -> Result {
    handle.init(r#loop.enter(), fd)
}

/// The same as uv_poll_init().
#[unsafe(no_mangle)]
pub extern "C" fn uv_poll_init_socket(
    r#loop: In<Loop>,
    handle: Uninit<Poll>,
    socket: OsSocket,
) -> Result {
    uv_poll_init(r#loop, handle, socket)
}

/// Runs `cb` on every iteration in which one of `events`, from `uv_poll_event`, holds. Replaces an
/// earlier start; no events means stop. UV_EEXIST if another handle is watching the descriptor, and
/// UV_EINVAL for unknown events, a NULL `cb` or a closing handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_poll_start(handle: In<Poll>, events: c_int, cb: PollCb) -> Result {
    handle.enter().start(events, cb)
}

/// Stops a poll handle, and drops any event that it has yet to report.
#[unsafe(no_mangle)]
pub extern "C" fn uv_poll_stop(handle: In<Poll>) -> Result {
    handle.enter_to(Access::Stop).stop();
    Ok(())
}
