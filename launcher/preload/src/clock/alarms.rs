//! The kernel's timers. None can be brought forward, so the clock has to wait for them.

use super::{clock, nanos};
use core::ffi::{c_int, c_uint};
use libc::{itimerspec, itimerval, timer_t};
use process_tree::{Alarm, to_nanos, to_timespec};

/// The id of the one timer behind `alarm` and `ITIMER_REAL`.
const INTERVAL_TIMER: u64 = u64::MAX;

pub mod libc_next {
    use super::*;
    crate::next::next! {
        fn alarm(seconds: c_uint) -> c_uint;
        fn setitimer(which: c_int, new: *const itimerval, old: *mut itimerval) -> c_int;
        fn timer_settime(timer: timer_t, flags: c_int, new: *const itimerspec, old: *mut itimerspec) -> c_int;
        fn timer_delete(timer: timer_t) -> c_int;
        fn timerfd_settime(fd: c_int, flags: c_int, new: *const itimerspec, old: *mut itimerspec) -> c_int;
    }
}

fn note(id: u64, alarm: Alarm) {
    if let Some(clock) = clock() {
        crate::keeping_errno(|| clock.note_alarm(id, alarm));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn alarm(seconds: c_uint) -> c_uint {
    note(INTERVAL_TIMER, Alarm { delay: u64::from(seconds) * 1_000_000_000, ..Alarm::OFF });
    // SAFETY: takes no pointer.
    unsafe { libc_next::alarm(seconds) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn setitimer(
    which: c_int,
    new: *const itimerval,
    old: *mut itimerval,
) -> c_int {
    let nanos = |it: libc::timeval| {
        to_nanos(libc::timespec { tv_sec: it.tv_sec, tv_nsec: it.tv_usec.saturating_mul(1000) })
    };
    // SAFETY: the caller's arguments are passed on. `new` is read first, as it may also be `old`.
    unsafe {
        let alarm = new.as_ref().map_or(Alarm::OFF, |new| Alarm {
            delay: nanos(new.it_value),
            repeats: nanos(new.it_interval) != 0,
            is_absolute: false,
        });
        let result = libc_next::setitimer(which, new, old);
        if (result, which) == (0, libc::ITIMER_REAL) {
            note(INTERVAL_TIMER, alarm);
        }
        result
    }
}

/// Calls `set` with the real time for an absolute setting.
pub unsafe fn in_real_time<R>(
    flags: c_int,
    new: *const itimerspec,
    set: impl FnOnce(*const itimerspec) -> R,
) -> R {
    // SAFETY: the caller passes null or a setting.
    let (new_setting, end) =
        unsafe { (new.as_ref(), new.as_ref().and_then(|it| nanos(&it.it_value))) };
    match (clock(), new_setting, end) {
        // Zero would stop the timer.
        (Some(clock), Some(&new), Some(end @ 1..)) if flags & libc::TIMER_ABSTIME != 0 => {
            set(&itimerspec {
                it_value: to_timespec(end.saturating_sub(clock.lead()).max(1)),
                ..new
            })
        }
        _ => set(new),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn timer_settime(
    timer: timer_t,
    flags: c_int,
    new: *const itimerspec,
    old: *mut itimerspec,
) -> c_int {
    let mut now = itimerspec { it_value: to_timespec(0), it_interval: to_timespec(0) };
    // SAFETY: the caller's arguments are passed on.
    unsafe {
        let result =
            in_real_time(flags, new, |new| libc_next::timer_settime(timer, flags, new, old));
        // Before glibc 2.34 this call also links librt, in which the others are looked up.
        if result == 0 && clock().is_some() && libc::timer_gettime(timer, &mut now) == 0 {
            let (delay, repeats) = (to_nanos(now.it_value), to_nanos(now.it_interval) != 0);
            note(
                timer as u64,
                Alarm { delay, repeats, is_absolute: flags & libc::TIMER_ABSTIME != 0 },
            );
        }
        result
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn timer_delete(timer: timer_t) -> c_int {
    note(timer as u64, Alarm::OFF);
    // SAFETY: the caller's argument is passed on.
    unsafe { libc_next::timer_delete(timer) }
}

/// The keeper sees for itself when a thread waits for one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn timerfd_settime(
    fd: c_int,
    flags: c_int,
    new: *const itimerspec,
    old: *mut itimerspec,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    unsafe { in_real_time(flags, new, |new| libc_next::timerfd_settime(fd, flags, new, old)) }
}
