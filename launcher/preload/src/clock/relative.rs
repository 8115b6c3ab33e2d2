//! Waits with a timeout.

use super::{absolute, clock, clock_for, is_interrupted, nanos};
use core::ffi::{c_int, c_uint, c_void};
use core::ptr;
use libc::{clockid_t, sigset_t, timespec, timeval};
use process_tree::{MIN_ANNOUNCED, Sleep, to_timespec};

const NO_TIME: timespec = timespec { tv_sec: 0, tv_nsec: 0 };

type Buffer = *mut c_void;

pub mod libc_next {
    use super::*;
    crate::next::next! {
        fn clock_nanosleep(id: clockid_t, flags: c_int, time: *const timespec, left: *mut timespec) -> c_int;
        fn nanosleep(time: *const timespec, left: *mut timespec) -> c_int;
        fn poll(fds: Buffer, count: libc::nfds_t, timeout: c_int) -> c_int;
        fn ppoll(fds: Buffer, count: libc::nfds_t, time: *const timespec, mask: *const sigset_t) -> c_int;
        fn select(count: c_int, read: Buffer, write: Buffer, urgent: Buffer, time: *mut timeval) -> c_int;
        fn pselect(count: c_int, read: Buffer, write: Buffer, urgent: Buffer, time: *const timespec, mask: *const sigset_t) -> c_int;
        fn epoll_wait(fd: c_int, events: Buffer, count: c_int, timeout: c_int) -> c_int;
        fn epoll_pwait(fd: c_int, events: Buffer, count: c_int, timeout: c_int, mask: *const sigset_t) -> c_int;
        fn sigtimedwait(set: *const sigset_t, info: Buffer, time: *const timespec) -> c_int;
    }
}

pub enum Turn {
    /// With the caller's own timeout.
    First,
    /// With none, because a skip has used the time up. That gives libc's own result for a timeout.
    Last,
}

impl Turn {
    pub fn pick<T>(&self, timeout: T, none: T) -> T {
        if matches!(self, Self::First) { timeout } else { none }
    }
}

/// Runs a wait of `length` nanoseconds. Returns also how many are left, if time was skipped.
pub fn lasting<R: Into<i64> + Copy>(
    length: Option<u64>,
    returns_error: bool,
    mut wait: impl FnMut(Turn) -> R,
) -> (R, Option<u64>) {
    let Some((clock, length @ MIN_ANNOUNCED..)) = clock().zip(length) else {
        return (wait(Turn::First), None);
    };
    let (lead, due) = (clock.lead(), clock.now().saturating_add(length));
    let sleep = clock.sleep_until(due);
    let (result, is_announced) = (wait(Turn::First), sleep.is_some());
    drop(sleep);
    let left = (is_announced && clock.lead() != lead).then(|| due.saturating_sub(clock.now()));
    let is_cut_short = left == Some(0) && is_interrupted(result.into(), returns_error);
    (if is_cut_short { wait(Turn::Last) } else { result }, left)
}

fn millis(timeout: c_int) -> Option<u64> {
    Some(u64::try_from(timeout).ok()? * 1_000_000)
}

/// Calls `wait` with a signal mask that lets the clock interrupt it.
unsafe fn unmasked(mask: *const sigset_t, wait: impl FnOnce(*const sigset_t) -> c_int) -> c_int {
    if mask.is_null() || clock().is_none() {
        return wait(mask);
    }
    // SAFETY: the caller passes a set.
    wait(&Sleep::interruptible(unsafe { *mask }))
}

/// Corrects the time that an interrupted sleep says it has left.
unsafe fn report_left((result, nanos): (c_int, Option<u64>), left: *mut timespec) -> c_int {
    // SAFETY: the caller passes null or room for a time.
    if let Some((nanos, left)) = nanos.zip(unsafe { left.as_mut() })
        && result != 0
    {
        *left = to_timespec(nanos);
    }
    result
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clock_nanosleep(
    id: clockid_t,
    flags: c_int,
    time: *const timespec,
    left: *mut timespec,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    unsafe {
        let wait = |time| libc_next::clock_nanosleep(id, flags, time, left);
        if flags & libc::TIMER_ABSTIME != 0 {
            return absolute::until(id, time, true, wait);
        }
        let length = clock_for(id).and_then(|_| nanos(time));
        report_left(lasting(length, true, |turn| wait(turn.pick(time, &NO_TIME))), left)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nanosleep(time: *const timespec, left: *mut timespec) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    unsafe {
        let wait = |turn: Turn| libc_next::nanosleep(turn.pick(time, &NO_TIME), left);
        report_left(lasting(nanos(time), false, wait), left)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn usleep(microseconds: c_uint) -> c_int {
    // SAFETY: the time outlives the call.
    unsafe { nanosleep(&to_timespec(u64::from(microseconds) * 1000), ptr::null_mut()) }
}

#[unsafe(no_mangle)]
pub extern "C" fn sleep(seconds: c_uint) -> c_uint {
    let mut time = timespec { tv_sec: seconds.into(), tv_nsec: 0 };
    let time = &raw mut time;
    // SAFETY: the two arguments may be the same.
    unsafe { if nanosleep(time, time) == 0 { 0 } else { (*time).tv_sec as c_uint } }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn poll(fds: Buffer, count: libc::nfds_t, timeout: c_int) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    lasting(millis(timeout), false, |turn| unsafe {
        libc_next::poll(fds, count, turn.pick(timeout, 0))
    })
    .0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppoll(
    fds: Buffer,
    count: libc::nfds_t,
    time: *const timespec,
    mask: *const sigset_t,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    unsafe {
        let wait = |turn: Turn| {
            unmasked(mask, |mask| libc_next::ppoll(fds, count, turn.pick(time, &NO_TIME), mask))
        };
        lasting(nanos(time), false, wait).0
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn select(
    count: c_int,
    read: Buffer,
    write: Buffer,
    urgent: Buffer,
    time: *mut timeval,
) -> c_int {
    let mut no_time = timeval { tv_sec: 0, tv_usec: 0 };
    // SAFETY: the caller's arguments are passed on. Linux stores the time that is left.
    unsafe {
        let precise =
            |it: &timeval| timespec { tv_sec: it.tv_sec, tv_nsec: it.tv_usec.saturating_mul(1000) };
        let length = time.as_ref().and_then(|time| nanos(&precise(time)));
        let wait = |turn: Turn| {
            libc_next::select(count, read, write, urgent, turn.pick(time, &raw mut no_time))
        };
        let (result, left) = lasting(length, false, wait);
        if let Some(left) = left.map(to_timespec) {
            *time = timeval { tv_sec: left.tv_sec, tv_usec: left.tv_nsec / 1000 };
        }
        result
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn pselect(
    count: c_int,
    read: Buffer,
    write: Buffer,
    urgent: Buffer,
    time: *const timespec,
    mask: *const sigset_t,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    unsafe {
        let wait = |turn: Turn| {
            let time = turn.pick(time, &NO_TIME);
            unmasked(mask, |mask| libc_next::pselect(count, read, write, urgent, time, mask))
        };
        lasting(nanos(time), false, wait).0
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn epoll_wait(
    fd: c_int,
    events: Buffer,
    count: c_int,
    timeout: c_int,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    let wait =
        |turn: Turn| unsafe { libc_next::epoll_wait(fd, events, count, turn.pick(timeout, 0)) };
    lasting(millis(timeout), false, wait).0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn epoll_pwait(
    fd: c_int,
    events: Buffer,
    count: c_int,
    timeout: c_int,
    mask: *const sigset_t,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    let wait = |turn: Turn| unsafe {
        unmasked(mask, |mask| {
            libc_next::epoll_pwait(fd, events, count, turn.pick(timeout, 0), mask)
        })
    };
    lasting(millis(timeout), false, wait).0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigtimedwait(
    set: *const sigset_t,
    info: Buffer,
    time: *const timespec,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    unsafe {
        // A wait for every signal would take the interrupt for one of them.
        let length = nanos(time).filter(|_| !set.as_ref().is_some_and(Sleep::is_interrupt_in));
        lasting(length, false, |turn| libc_next::sigtimedwait(set, info, turn.pick(time, &NO_TIME)))
            .0
    }
}
