//! Clocks, and sleeping.

pub const NANOS_PER_MILLI: u64 = 1_000_000;

/// Nanoseconds since some moment in the past. Under the launcher, it follows the virtual clock.
pub fn monotonic() -> u64 {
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
