use core::ffi::c_int;

use super::{Timer, TimerCb};
use crate::diag::{is_plain, out_of_line};
use crate::raw::{Ptr, Status};
use crate::reactor::Loop;

/// Initialises a timer, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_init(r#loop: Ptr<Loop>, handle: Ptr<Timer>) -> c_int {
    handle.init(r#loop);
    0
}

/// Starts or restarts a timer: `cb` runs `timeout` ms after uv_now(), and then every `repeat` ms
/// unless that is 0. Timers that are due together fire in the order that they were started.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_start(
    handle: Ptr<Timer>,
    cb: TimerCb,
    timeout: u64,
    repeat: u64,
) -> c_int {
    if !is_plain(address_of(cb)) {
        return start_checked(handle, cb, timeout, repeat);
    }
    handle.start(cb, timeout, repeat).status()
}

#[cold]
#[inline(never)]
extern "C" fn start_checked(handle: Ptr<Timer>, cb: TimerCb, timeout: u64, repeat: u64) -> c_int {
    handle.checked().start(cb, timeout, repeat).status()
}

/// Stops a timer. Stopping a stopped one is harmless.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_stop(handle: Ptr<Timer>) -> c_int {
    handle.checked_to_stop().stop();
    0
}

/// Restarts a repeating timer with its interval as the timeout. UV_EINVAL if it was never started.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_again(handle: Ptr<Timer>) -> c_int {
    if !is_plain(address_of(handle.callback.get())) {
        return out_of_line(move || handle.checked().again().status());
    }
    handle.again().status()
}

/// Sets the interval that applies after the timer next fires.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_set_repeat(handle: Ptr<Timer>, repeat: u64) {
    handle.checked().repeat.set(repeat);
}

/// The interval, in milliseconds.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_get_repeat(handle: &Timer) -> u64 {
    handle.repeat.get()
}

/// Milliseconds from uv_now() until the timer is due, or 0 if that has passed.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_get_due_in(handle: &Timer) -> u64 {
    handle.due_in()
}

fn address_of(callback: TimerCb) -> *const () {
    callback.map_or(core::ptr::null(), |callback| callback as *const ())
}
