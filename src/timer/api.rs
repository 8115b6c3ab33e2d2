use super::{Timer, TimerCb};
use crate::raw::Result;
use crate::reactor::{Access, In, Loop, Uninit};

/// Initialises a timer, stopped. It cannot fail. The memory is yours, and must stay in place until
/// uv_close() has called back.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_init(r#loop: In<Loop>, handle: Uninit<Timer>) -> Result {
    handle.init_handle(r#loop.enter(), Timer::new);
    Ok(())
}

/// Starts or restarts a timer: `cb` runs `timeout` ms after uv_now(), and then every `repeat` ms
/// unless that is 0. UV_EINVAL if `cb` is NULL, or the timer is closing.
///
/// `cb` runs in the loop's timer phase, never early and never inside this call; a timeout of 0 given
/// in a timer's callback waits for the next iteration. Timers that are due together fire in the
/// order that they were started. A repeating one is restarted just before `cb`, and does not make
/// up for missed intervals.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_start(
    handle: In<Timer>,
    cb: TimerCb,
    timeout: u64,
    repeat: u64,
) -> Result {
    // Saving the arguments across the probe's call would cost `timer_restart_same` 30%.
    #[cold]
    #[inline(never)]
    fn probed(handle: In<Timer>, cb: TimerCb, timeout: u64, repeat: u64) -> Result {
        handle.enter().start(cb, timeout, repeat)
    }
    match handle.enter_unless_probed() {
        Some(timer) => timer.start(cb, timeout, repeat),
        None => probed(handle, cb, timeout, repeat),
    }
}

/// Stops a timer, even one that is due: its callback will not run. It cannot fail, and stopping a
/// stopped timer is harmless. The timer still needs uv_close().
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_stop(handle: In<Timer>) -> Result {
    handle.enter_to(Access::Stop).stop();
    Ok(())
}

/// Restarts a repeating timer with its interval as the timeout, and leaves any other alone.
/// UV_EINVAL if it was never started, or repeats and is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_again(handle: In<Timer>) -> Result {
    handle.enter().again()
}

/// Sets the interval that applies after the timer next fires.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_set_repeat(handle: In<Timer>, repeat: u64) {
    handle.enter().repeat.set(repeat);
}

/// The interval, in milliseconds.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_get_repeat(handle: &Timer) -> u64 {
    handle.repeat.get()
}

/// Milliseconds from uv_now() until the timer is due, or 0 if that has passed.
#[unsafe(no_mangle)]
pub extern "C" fn uv_timer_get_due_in(handle: &Timer) -> u64 {
    handle.timeout.get().saturating_sub(handle.r#loop.time.get())
}
