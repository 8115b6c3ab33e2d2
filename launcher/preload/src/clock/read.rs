//! Reading the time.

use super::{clock, clock_for};
use core::ffi::{c_int, c_void};
use libc::{clockid_t, timespec, timeval};
use process_tree::{to_nanos, to_timespec};

pub mod libc_next {
    use super::*;
    crate::next::next! {
        fn clock_gettime(id: clockid_t, now: *mut timespec) -> c_int;
        fn gettimeofday(now: *mut timeval, zone: *mut c_void) -> c_int;
        fn time(now: *mut i64) -> i64;
        fn timespec_get(now: *mut timespec, base: c_int) -> c_int;
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clock_gettime(id: clockid_t, now: *mut timespec) -> c_int {
    // SAFETY: the caller passes room for the time, which a successful call fills.
    unsafe {
        // Allocators read the time as they start, and looking up a symbol may allocate.
        let result = match libc_next::clock_gettime::SYMBOL.is_resolved() {
            true => libc_next::clock_gettime(id, now),
            false => libc::syscall(libc::SYS_clock_gettime, id, now) as c_int,
        };
        if let (0, Some(clock)) = (result, clock_for(id)) {
            *now = to_timespec(to_nanos(*now).saturating_add(clock.lead()));
        }
        result
    }
}

fn wall_clock() -> timespec {
    let mut now = to_timespec(0);
    // SAFETY: there is room for the time.
    unsafe { clock_gettime(libc::CLOCK_REALTIME, &mut now) };
    now
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gettimeofday(now: *mut timeval, zone: *mut c_void) -> c_int {
    // SAFETY: the caller passes null or room for each.
    unsafe {
        let result = libc_next::gettimeofday(now, zone);
        if result == 0 && !now.is_null() && clock().is_some() {
            let time = wall_clock();
            *now = timeval { tv_sec: time.tv_sec, tv_usec: time.tv_nsec / 1000 };
        }
        result
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn time(now: *mut i64) -> i64 {
    // SAFETY: the caller passes null or room for the time.
    unsafe {
        if clock().is_none() {
            return libc_next::time(now);
        }
        let seconds = wall_clock().tv_sec;
        now.as_mut().into_iter().for_each(|now| *now = seconds);
        seconds
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn timespec_get(now: *mut timespec, base: c_int) -> c_int {
    const TIME_UTC: c_int = 1;
    // SAFETY: the caller passes room for the time.
    unsafe {
        let result = libc_next::timespec_get(now, base);
        if result == TIME_UTC {
            *now = wall_clock();
        }
        result
    }
}
