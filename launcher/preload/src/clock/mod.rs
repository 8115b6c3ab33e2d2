//! Makes libc follow the launcher's virtual clock, whether or not the program uses libuv.
//!
//! Its clocks and file times show the time that has been skipped, each absolute deadline has that taken off again
//! for the kernel, and each timed wait is announced, so that a skip does not make it end late.
//! Without a virtual clock, every function here only calls libc's.

#![allow(clippy::missing_safety_doc, reason = "each has the contract of libc's function")]

mod absolute;
mod alarms;
mod datagrams;
mod files;
mod read;
mod relative;
mod syscall;

use core::ffi::{c_char, c_int};
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr};
use libc::{clockid_t, timespec};
use process_tree::Clock;

pub fn set_up() {
    read::libc_next::resolve();
    absolute::libc_next::resolve();
    relative::libc_next::resolve();
    alarms::libc_next::resolve();
    files::libc_next::resolve();
    datagrams::libc_next::resolve();
    clock();
}

static CLOCK: AtomicPtr<Clock> = AtomicPtr::new(ptr::null_mut());
static IS_KNOWN: AtomicBool = AtomicBool::new(false);

/// Attaches on first use, because other libraries' constructors may run before ours.
fn clock() -> Option<&'static Clock> {
    if !IS_KNOWN.load(Acquire) {
        attach();
    }
    // SAFETY: it is null, or stays mapped.
    unsafe { CLOCK.load(Acquire).as_ref() }
}

#[cold]
fn attach() {
    unsafe extern "C" {
        static environ: *const *const c_char;
    }
    // A sanitizer starts before libc has found the environment.
    // SAFETY: only the pointer is read.
    if unsafe { environ }.is_null() {
        return;
    }
    crate::keeping_errno(|| {
        if let Some(clock) = Clock::attach().filter(|clock| clock.is_launched()) {
            CLOCK.store(ptr::from_ref(clock).cast_mut(), Release);
        }
    });
    IS_KNOWN.store(true, Release);
}

/// The virtual clock, if libc's clock `id` follows it. Those that count CPU time do not.
fn clock_for(id: clockid_t) -> Option<&'static Clock> {
    let counts_cpu =
        matches!(id, ..0 | libc::CLOCK_PROCESS_CPUTIME_ID | libc::CLOCK_THREAD_CPUTIME_ID);
    clock().filter(|_| !counts_cpu)
}

/// None for a time that libc is to judge for itself: one that is missing, invalid or for ever.
unsafe fn nanos(time: *const timespec) -> Option<u64> {
    // SAFETY: the caller passes null or a time.
    let time = unsafe { time.as_ref() }?;
    let is_valid = time.tv_sec >= 0 && (0..1_000_000_000).contains(&time.tv_nsec);
    Some(process_tree::to_nanos(*time)).filter(|&nanos| is_valid && nanos < u64::MAX)
}

fn errno() -> c_int {
    // SAFETY: the C library gives each thread a valid `errno`.
    unsafe { *libc::__errno_location() }
}

/// Some functions return the error, and others -1.
fn is_interrupted(result: i64, returns_error: bool) -> bool {
    if returns_error {
        result == libc::EINTR.into()
    } else {
        result == -1 && errno() == libc::EINTR
    }
}
