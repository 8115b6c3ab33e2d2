//! Waiting for other threads: semaphores, conditions, barriers and `uv_once`.

use core::ffi::{c_int, c_uint};
use core::mem::MaybeUninit;
use core::ptr;
use core::time::Duration;

use super::abort_on_error;
use crate::raw::{Error, Result};
use crate::sys::{check, check_code, clock, retry};
use crate::thread::{Barrier, Condition, Mutex, Once, Semaphore};

/// Initialises a semaphore with a count of `value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_init(sem: *mut Semaphore, value: c_uint) -> Result {
    // SAFETY: the caller passes memory for the object.
    check(unsafe { libc::sem_init(sem, 0, value) }).map(drop)
}

/// Ends the life of a semaphore that nobody waits for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_destroy(sem: *mut Semaphore) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::sem_destroy(sem) };
}

/// Adds one to the count. A signal handler may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_post(sem: *mut Semaphore) {
    // SAFETY: the caller passes an initialised object.
    abort_on_error("uv_sem_post", check(unsafe { libc::sem_post(sem) }).map(drop));
}

/// Waits until the count is above zero, whatever signals arrive, and takes one from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_wait(sem: *mut Semaphore) {
    // SAFETY: the caller passes an initialised object.
    abort_on_error("uv_sem_wait", retry(|| unsafe { libc::sem_wait(sem) }).map(drop));
}

/// Takes one from the count, or returns UV_EAGAIN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_trywait(sem: *mut Semaphore) -> Result {
    // SAFETY: the caller passes an initialised object.
    retry(|| unsafe { libc::sem_trywait(sem) }).map(drop)
}

/// Initialises a condition variable. Setting the time of day does not affect its timeouts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_init(cond: *mut Condition) -> Result {
    let mut attributes = MaybeUninit::uninit();
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are initialised before use, and this clock is one that they take.
    unsafe {
        check_code(libc::pthread_condattr_init(attributes))?;
        libc::pthread_condattr_setclock(attributes, libc::CLOCK_MONOTONIC);
        let returned = libc::pthread_cond_init(cond, attributes);
        libc::pthread_condattr_destroy(attributes);
        check_code(returned)
    }
}

/// Ends the life of a condition variable that nobody waits for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_destroy(cond: *mut Condition) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_cond_destroy(cond) };
}

/// Wakes at least one waiting thread, if there is any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_signal(cond: *mut Condition) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_cond_signal(cond) };
}

/// Wakes every waiting thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_broadcast(cond: *mut Condition) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_cond_broadcast(cond) };
}

/// Releases `mutex`, waits to be woken, and takes it again. It may wake for no reason.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_wait(cond: *mut Condition, mutex: *mut Mutex) {
    // SAFETY: the caller passes an initialised object.
    abort_on_error("uv_cond_wait", check_code(unsafe { libc::pthread_cond_wait(cond, mutex) }));
}

/// Like uv_cond_wait(), but returns UV_ETIMEDOUT after `timeout` nanoseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_timedwait(
    cond: *mut Condition,
    mutex: *mut Mutex,
    timeout: u64,
) -> Result {
    let due = clock::timespec(Duration::from_nanos(clock::monotonic().saturating_add(timeout)));
    // SAFETY: the caller passes initialised objects.
    check_code(unsafe { libc::pthread_cond_timedwait(cond, mutex, &due) })
}

/// Initialises a barrier for `count` threads. UV_EINVAL if that is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_barrier_init(barrier: *mut Barrier, count: c_uint) -> Result {
    // SAFETY: the caller passes memory for the object.
    check_code(unsafe { libc::pthread_barrier_init(barrier, ptr::null(), count) })
}

/// Ends the life of a barrier, once the threads that it has released have left it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_barrier_destroy(barrier: *mut Barrier) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_barrier_destroy(barrier) };
}

/// Waits until `count` threads wait. Returns 1 to one of them, and 0 to the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_barrier_wait(barrier: *mut Barrier) -> c_int {
    // SAFETY: the caller passes an initialised object.
    match unsafe { libc::pthread_barrier_wait(barrier) } {
        libc::PTHREAD_BARRIER_SERIAL_THREAD => 1,
        returned => check_code(returned).map_or_else(Error::code, |()| 0),
    }
}

/// Runs `callback` on the first call with this `guard`. Every call returns after it has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_once(guard: *mut Once, callback: extern "C" fn()) {
    // SAFETY: the caller passes an initialised object.
    abort_on_error("uv_once", check_code(unsafe { libc::pthread_once(guard, callback) }));
}
