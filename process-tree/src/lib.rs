//! What the processes of a test run share. The launcher, its preload library and `libuv.so.1` all
//! use this crate, so it never allocates. It is for Linux only.

#![cfg_attr(not(test), no_std)]

pub mod check;
mod clock;
pub mod faults;
mod keeper;
pub mod procfs;
mod run;
mod segment;
pub mod standalone;
mod sys;
pub mod usage;

pub use clock::{Alarm, Clock, END_OF_TIME, MIN_ANNOUNCED, Sleep};
pub use keeper::{DEFAULT_GRACE_MS, Hold, Inherited, Keeper, Name, Reason, futex_clock};
pub use run::Run;
pub use segment::{Segment, Shared};
pub use sys::{kernel_time, real_time, to_nanos, to_timespec};

use core::ffi::{CStr, c_char};

unsafe extern "C" {
    fn secure_getenv(name: *const c_char) -> *const c_char;
}

/// An environment variable, unless this program has more rights than whoever set it.
pub fn variable(name: &CStr) -> Option<&'static CStr> {
    // SAFETY: the result is null or a string, which libc never frees.
    unsafe { secure_getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) }
}
