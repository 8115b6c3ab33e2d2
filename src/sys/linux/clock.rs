//! Monotonic time.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

pub const NANOS_PER_MILLI: u64 = 1_000_000;

/// How many nanoseconds [`Clock::AHEAD`] is ahead. It stays below 2^63.
pub static LEAD: AtomicU64 = AtomicU64::new(0);

/// A call into libc goes through a pointer anyway, so a choice of clock costs nothing.
#[derive(Clone, Copy)]
pub struct Clock(unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> c_int);

impl Clock {
    pub const REAL: Self = Self(libc::clock_gettime);
    pub const AHEAD: Self = Self(read_ahead);

    /// Nanoseconds since some moment in the past.
    #[inline(always)]
    pub fn read(self) -> u64 {
        let mut now = MaybeUninit::uninit();
        // SAFETY: with this clock and a valid pointer, the call cannot fail.
        let now = unsafe {
            self.0(libc::CLOCK_MONOTONIC, now.as_mut_ptr());
            now.assume_init()
        };
        now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
    }
}

unsafe extern "C" fn read_ahead(_: libc::clockid_t, now: *mut libc::timespec) -> c_int {
    let ahead = monotonic() + LEAD.load(Relaxed);
    let (tv_sec, tv_nsec) = ((ahead / 1_000_000_000) as _, (ahead % 1_000_000_000) as _);
    // SAFETY: `Clock::read` passes room for it.
    unsafe { now.write(libc::timespec { tv_sec, tv_nsec }) };
    0
}

pub fn monotonic() -> u64 {
    Clock::REAL.read()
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
