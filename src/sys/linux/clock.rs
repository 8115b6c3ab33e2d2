//! Monotonic time.

use core::mem::MaybeUninit;

pub const NANOS_PER_MILLI: u64 = 1_000_000;

/// Nanoseconds since some moment in the past.
pub fn monotonic() -> u64 {
    let mut now = MaybeUninit::uninit();
    // SAFETY: with this clock and a valid pointer, the call cannot fail.
    let now = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, now.as_mut_ptr());
        now.assume_init()
    };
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
