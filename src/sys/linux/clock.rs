//! Clocks, and sleeping.

use core::time::Duration;

use super::{check, retry};
use crate::raw::Result;

pub const NANOS_PER_MILLI: u64 = 1_000_000;

pub fn timespec(time: Duration) -> libc::timespec {
    libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos().into() }
}

#[inline(always)] // For `call_gettimeofday`.
pub fn read(clock: libc::clockid_t) -> Result<libc::timespec> {
    let mut now = timespec(Duration::ZERO);
    // SAFETY: the pointer is valid.
    check(unsafe { libc::clock_gettime(clock, &mut now) })?;
    // Field by field, for `call_gettimeofday` too.
    Ok(libc::timespec { tv_sec: now.tv_sec, tv_nsec: now.tv_nsec })
}

/// Nanoseconds since some moment in the past. Under the launcher, it follows the virtual clock.
pub fn monotonic() -> u64 {
    let mut now = timespec(Duration::ZERO);
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Sleeps for the whole time, whatever signals arrive.
pub fn sleep(milliseconds: u32) {
    let left: *mut _ = &mut timespec(Duration::from_millis(milliseconds.into()));
    // SAFETY: the two arguments may be the same. Only a signal can make the call fail.
    let _ = retry(|| unsafe { libc::nanosleep(left, left) });
}
