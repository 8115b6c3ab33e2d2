use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use crate::diag::{Switch, check, is_on};
use crate::raw::{Error, Out, Ptr, Status, Unchecked};
use crate::reactor::{Loop, Metrics};
use crate::run::lifetime::default_loop;
use crate::run::{LoopOption, RunMode, WalkCb};
use crate::timer;

/// Initialises a loop, which must then stay where it is until uv_loop_close().
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_init(r#loop: Ptr<Loop>) -> c_int {
    r#loop.init().status()
}

/// Releases all that a loop holds. UV_EBUSY while it has requests, or handles whose close callback
/// has not run.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_close(r#loop: Ptr<Loop>) -> c_int {
    r#loop.close().status()
}

/// A loop for the whole process, initialised when first asked for; NULL if that fails.
/// The first call must not race with another.
#[unsafe(no_mangle)]
pub extern "C" fn uv_default_loop() -> Option<Ptr<Loop>> {
    default_loop()
}

/// Allocates and initialises a loop, or returns NULL. Deprecated: use uv_loop_init().
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_new() -> Option<Ptr<Loop>> {
    let event_loop = Ptr::allocate(Loop::closed()).ok()?;
    event_loop.init().inspect_err(|_| event_loop.deallocate()).ok()?;
    Some(event_loop)
}

/// Closes and frees a loop from uv_loop_new(), unless it is busy. Deprecated: use uv_loop_close().
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_delete(r#loop: Ptr<Loop>) {
    let is_default = r#loop.is_default();
    if r#loop.close().is_ok() && !is_default {
        r#loop.deallocate();
    }
}

/// sizeof(uv_loop_t).
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_size() -> usize {
    size_of::<Loop>()
}

/// Sets an option, before the loop first runs. UV_ENOSYS for an unknown one.
// Variadic in C. On x86-64 and AArch64 Linux, a third `int` arrives where a fixed one would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_configure(
    r#loop: Ptr<Loop>,
    option: Unchecked<LoopOption>,
    variadic: MaybeUninit<c_int>,
) -> c_int {
    match option.check() {
        // SAFETY: this option comes with an argument.
        Ok(LoopOption::LoopBlockSignal) => match unsafe { variadic.assume_init() } {
            libc::SIGPROF => r#loop.reactor.watchers.block_profiler.set(true),
            _ => return Error::EINVAL.code(),
        },
        Ok(LoopOption::MetricsIdleTime) => r#loop.reactor.counters.measures_idle_time.set(true),
        Ok(LoopOption::LoopUseIoUringSqpoll) => {}
        Err(_) => return Error::ENOSYS.code(),
    }
    0
}

/// Makes a loop the child's own. Call it after fork(), before anything else that uses the loop.
/// uv_backend_fd() must be watched anew, and the parent's pool jobs end with UV_ECANCELED.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_fork(r#loop: Ptr<Loop>) -> c_int {
    r#loop.reopen_after_fork().status()
}

/// Runs the loop. Returns non-zero if it is still alive. Never call it from a callback.
#[unsafe(no_mangle)]
pub extern "C" fn uv_run(r#loop: Ptr<Loop>, mode: Unchecked<RunMode>) -> c_int {
    mode.check().map(|mode| c_int::from(r#loop.run(mode))).status()
}

/// Makes uv_run() return at the end of this iteration, without waiting for I/O.
#[unsafe(no_mangle)]
pub extern "C" fn uv_stop(r#loop: Ptr<Loop>) {
    if is_on(Switch::CHECK) {
        check::loop_stopped(r#loop);
    }
    r#loop.stop_flag.set(1);
}

/// Whether there are active, referenced handles, active requests or closing handles.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_alive(r#loop: &Loop) -> c_int {
    r#loop.is_alive().into()
}

/// The time in milliseconds, from an arbitrary start, when the loop last looked.
#[unsafe(no_mangle)]
pub extern "C" fn uv_now(r#loop: &Loop) -> u64 {
    r#loop.time.get()
}

/// Brings uv_now() up to date, as after a callback that took long.
#[unsafe(no_mangle)]
pub extern "C" fn uv_update_time(r#loop: Ptr<Loop>) {
    r#loop.uv__update_time();
}

/// A descriptor that turns readable when the loop has something to do, for embedding it in another.
#[unsafe(no_mangle)]
pub extern "C" fn uv_backend_fd(r#loop: &Loop) -> c_int {
    timer::watch_deadlines();
    r#loop.reactor.watchers.is_embedded.store(true, Relaxed);
    r#loop.poller().fd().0
}

/// How many milliseconds an embedder may wait on uv_backend_fd(), or -1 for no limit.
/// It changes nothing in the loop.
#[unsafe(no_mangle)]
pub extern "C" fn uv_backend_timeout(r#loop: &Loop) -> c_int {
    timer::watch_deadlines();
    let has_run = r#loop.reactor.counters.iterations.get() > 0;
    if !has_run || !r#loop.reactor.watchers.changed.is_empty() {
        return 0;
    }
    r#loop.poll_timeout().map_or(-1, |timeout| timeout.try_into().unwrap_or(c_int::MAX))
}

/// Calls `walk_cb` for each handle, oldest first. It may close them, or make new ones.
#[unsafe(no_mangle)]
pub extern "C" fn uv_walk(r#loop: Ptr<Loop>, walk_cb: WalkCb, arg: *mut c_void) {
    if is_on(Switch::CHECK) {
        check::loop_walked(r#loop);
    }
    r#loop.handles.cycle(|handle| handle.call(walk_cb, (arg,)));
}

/// `loop->data`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_get_data(r#loop: &Loop) -> *mut c_void {
    r#loop.data.get()
}

/// Sets `loop->data`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_set_data(r#loop: Ptr<Loop>, data: *mut c_void) {
    r#loop.data.set(data);
}

/// Stores the loop's counters in `metrics`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_metrics_info(r#loop: Ptr<Loop>, metrics: Out<Metrics>) -> c_int {
    metrics.write(r#loop.reactor.counters.report());
    0
}

/// Nanoseconds that the loop has waited since UV_METRICS_IDLE_TIME was set. Safe from any thread.
#[unsafe(no_mangle)]
pub extern "C" fn uv_metrics_idle_time(r#loop: Ptr<Loop>) -> u64 {
    r#loop.reactor.counters.total_idle_time()
}
