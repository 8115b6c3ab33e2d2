//! Clocks, and sleeping.

use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use process_tree::{Clock, standalone};

pub const NANOS_PER_MILLI: u64 = 1_000_000;

static VIRTUAL: AtomicPtr<Clock> = AtomicPtr::new(ptr::null_mut());

/// Only while the library loads. Where no clock can be shared, there is none.
pub fn join_virtual_clock(grace: u64) {
    // SAFETY: a program has to expect that libraries use the environment as they load.
    if let Some(clock) = unsafe { standalone::join(grace) } {
        VIRTUAL.store(ptr::from_ref(clock).cast_mut(), Relaxed);
    }
}

pub fn virtual_clock() -> Option<&'static Clock> {
    // SAFETY: it is null or came from a static reference.
    cfg!(feature = "diag").then(|| unsafe { VIRTUAL.load(Relaxed).as_ref() })?
}

/// Real nanoseconds since some moment in the past, also under the virtual clock.
pub fn monotonic() -> u64 {
    if virtual_clock().is_some() { process_tree::real_time() } else { libc_monotonic() }
}

/// What libc measures deadlines against. Under the launcher, that follows the virtual clock.
pub fn libc_monotonic() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Sleeps for the whole time, whatever signals arrive.
pub fn sleep(milliseconds: u32) {
    let mut left = libc::timespec {
        tv_sec: (milliseconds / 1000).into(),
        tv_nsec: (milliseconds % 1000 * 1_000_000).into(),
    };
    let left = &raw mut left;
    // SAFETY: the two arguments may be the same. Only a signal can make the call fail.
    let _ = super::retry(|| unsafe { libc::nanosleep(left, left) });
}
