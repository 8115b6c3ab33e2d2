use alloc::boxed::Box;
use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::raw::{Error, Out, Ptr, Result, Unchecked, heap};
use crate::reactor::{Access, In, Loop, Metrics, Uninit};
use crate::run::{self, LoopOption, RunMode, WalkCb, lifetime, poll_timeout};
use crate::timer;

/// The default loop, while it is open.
static DEFAULT: AtomicPtr<Loop> = AtomicPtr::new(ptr::null_mut());

/// Initialises a loop. Its memory is yours, and must stay in place until uv_loop_close() succeeds.
/// It holds two descriptors: UV_EMFILE or UV_ENFILE without them, UV_ENOMEM without memory.
///
/// A loop, with its handles and requests, belongs to one thread at a time, where all callbacks
/// run. Only uv_async_send() and uv_metrics_idle_time() are safe from other threads.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_init(r#loop: Uninit<Loop>) -> Result {
    lifetime::init(r#loop).map(drop)
}

/// Releases all that a loop holds, after which you may free it. Never call it from its callbacks.
/// UV_EBUSY, with nothing changed, while it has requests, or handles whose close callback has not
/// run: close them, as with uv_walk(), and run the loop first.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_close(r#loop: In<Loop>) -> Result {
    let event_loop = r#loop.enter_to(Access::Close);
    lifetime::close(event_loop).inspect(|()| _ = forget_if_default(event_loop))
}

/// A loop for the whole process, in the library's memory, or NULL if uv_loop_init() fails. It is
/// initialised when first asked for, and again after uv_loop_close(); such a call must not race.
#[unsafe(no_mangle)]
pub extern "C" fn uv_default_loop() -> Option<Ptr<Loop>> {
    static mut STORAGE: MaybeUninit<Loop> = MaybeUninit::zeroed();
    // SAFETY: the storage lasts for ever, and is written only while no default loop is open.
    unsafe {
        Ptr::from_raw(DEFAULT.load(Acquire)).or_else(|| {
            let storage = Uninit::new(NonNull::new(&raw mut STORAGE)?.cast());
            lifetime::init(storage).ok().inspect(|it| DEFAULT.store(it.raw(), Release))
        })
    }
}

/// Allocates and initialises a loop, or returns NULL. Deprecated: use uv_loop_init().
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_new() -> Option<Ptr<Loop>> {
    let storage = NonNull::from_mut(Box::leak(heap::try_box(MaybeUninit::<Loop>::zeroed()).ok()?));
    // SAFETY: unless this fails, the storage stays until uv_loop_delete().
    unsafe {
        lifetime::init(Uninit::new(storage.cast()))
            .inspect_err(|_| heap::free(storage.as_ptr()))
            .ok()
    }
}

/// Closes and frees a loop from uv_loop_new(), unless it is busy. Deprecated: use uv_loop_close().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_delete(r#loop: In<Loop>) {
    let event_loop = r#loop.enter_to(Access::Close);
    if lifetime::close(event_loop).is_ok() && !forget_if_default(event_loop) {
        // SAFETY: it came from uv_loop_new(), and the caller is done with it.
        unsafe { heap::free(event_loop.raw()) }
    }
}

/// sizeof(uv_loop_t).
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_size() -> usize {
    size_of::<Loop>()
}

/// Sets an option, before the loop first runs. UV_ENOSYS for an unknown one, and UV_EINVAL for
/// UV_LOOP_BLOCK_SIGNAL with any signal but SIGPROF.
// Variadic in C. On x86-64 and AArch64 Linux, a third `int` arrives where a fixed one would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_configure(
    r#loop: In<Loop>,
    option: Unchecked<LoopOption>,
    variadic: MaybeUninit<c_int>,
) -> Result {
    let r#loop = r#loop.enter();
    match option.check().or(Err(Error::ENOSYS))? {
        LoopOption::LoopBlockSignal => {
            // SAFETY: this option comes with an argument.
            Error::EINVAL.unless(unsafe { variadic.assume_init() } == libc::SIGPROF)?;
            r#loop.reactor.watchers.block_profiler.set(true);
        }
        LoopOption::MetricsIdleTime => r#loop.reactor.counters.measures_idle_time.set(true),
        LoopOption::LoopUseIoUringSqpoll => {}
    }
    Ok(())
}

/// Makes a loop the child's own. Call it after fork(), before anything else that uses the loop.
/// uv_backend_fd() must be asked for again, and the parent's pool jobs end with UV_ECANCELED.
/// UV_EMFILE, UV_ENFILE or UV_ENOMEM if the loop cannot be reopened, or the error of an fs_event
/// handle whose path can no longer be watched.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_fork(r#loop: In<Loop>) -> Result {
    lifetime::reopen_after_fork(r#loop.enter())
}

/// Runs the loop on this thread. Returns non-zero if it is still alive, or UV_EINVAL for an unknown
/// mode. Never call it from a callback of the same loop.
///
/// UV_RUN_DEFAULT first runs the timers that are due. Then each iteration has these phases:
///
/// 1. Pending: callbacks of writes, sends and connects that finished or failed at once.
/// 2. Idle handles.
/// 3. Prepare handles.
/// 4. Poll: wait, update uv_now(), and call back for I/O; then for finished pool jobs and async
///    sends; and last for signals and child exits.
/// 5. Pending again, up to 8 times while there is more.
/// 6. Check handles.
/// 7. Close callbacks, latest first.
/// 8. Update uv_now(), and run the timers that are due.
///
/// The wait ends at the first event or timer. There is none under UV_RUN_NOWAIT, after uv_stop(),
/// or while an idle handle is started, a handle is closing or a callback is pending.
#[unsafe(no_mangle)]
pub extern "C" fn uv_run(r#loop: In<Loop>, mode: Unchecked<RunMode>) -> c_int {
    mode.check().map_or_else(Error::code, |mode| run::run(r#loop.enter(), mode).into())
}

/// Makes uv_run() return at the end of this iteration, or at once if it is not running yet. It does
/// not wake a loop from another thread: use uv_async_send() for that.
#[unsafe(no_mangle)]
pub extern "C" fn uv_stop(r#loop: In<Loop>) {
    r#loop.enter_to(Access::Stop).stop_flag.set(1);
}

/// Whether there are active, referenced handles, active requests or closing handles.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_alive(r#loop: &Loop) -> c_int {
    r#loop.is_alive().into()
}

/// The loop's time in milliseconds, from an arbitrary start. Timers count from it. It changes only
/// after the loop's wait, before its timers, and in uv_update_time().
#[unsafe(no_mangle)]
pub extern "C" fn uv_now(r#loop: &Loop) -> u64 {
    r#loop.time.get()
}

/// Brings uv_now() up to date, as after a callback that took long.
#[unsafe(no_mangle)]
pub extern "C" fn uv_update_time(r#loop: In<Loop>) {
    r#loop.enter().uv__update_time();
}

/// A descriptor that turns readable when the loop has something to do, for embedding it in another.
/// It is the loop's: only poll it, for up to uv_backend_timeout(), and then call uv_run() with
/// UV_RUN_NOWAIT.
#[unsafe(no_mangle)]
pub extern "C" fn uv_backend_fd(r#loop: &Loop) -> c_int {
    timer::watch_deadlines();
    r#loop.backend_fd().0
}

/// How many milliseconds an embedder may wait on uv_backend_fd(), or -1 for no limit. It is never
/// later than the first timer, and changes nothing in the loop.
#[unsafe(no_mangle)]
pub extern "C" fn uv_backend_timeout(r#loop: &Loop) -> c_int {
    timer::watch_deadlines();
    let has_run = r#loop.reactor.counters.iterations() > 0;
    if !has_run || r#loop.reactor.watchers.has_changes() {
        return 0;
    }
    poll_timeout(r#loop).map_or(-1, |timeout| timeout.try_into().unwrap_or(c_int::MAX))
}

/// Calls `walk_cb` for each handle before returning, oldest first, closing ones too. It may close
/// them. Handles that it makes are not visited.
#[unsafe(no_mangle)]
pub extern "C" fn uv_walk(r#loop: In<Loop>, walk_cb: WalkCb, arg: *mut c_void) {
    r#loop.enter_to(Access::Walk).handles.cycle(|handle| handle.call(walk_cb, (arg,)));
}

/// `loop->data`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_get_data(r#loop: &Loop) -> *mut c_void {
    r#loop.data.get()
}

/// Sets `loop->data`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_set_data(r#loop: Uninit<Loop>, data: *mut c_void) {
    r#loop.set_data(data);
}

/// Stores the loop's counters in `metrics`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_metrics_info(r#loop: In<Loop>, metrics: Out<Metrics>) -> Result {
    metrics.write(r#loop.peek().reactor.counters.report());
    Ok(())
}

/// Nanoseconds that the loop has waited since UV_METRICS_IDLE_TIME was set. Safe from any thread.
#[unsafe(no_mangle)]
pub extern "C" fn uv_metrics_idle_time(r#loop: In<Loop>) -> u64 {
    r#loop.peek().reactor.counters.total_idle_time()
}

fn forget_if_default(closed: Ptr<Loop>) -> bool {
    DEFAULT.compare_exchange(closed.raw(), ptr::null_mut(), Release, Relaxed).is_ok()
}
