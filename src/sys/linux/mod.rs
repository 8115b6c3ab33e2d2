//! Linux 4.18 or later, with glibc 2.28 or musl 1.2.3 or later.

pub mod clock;
pub mod env;
pub mod fd;
pub mod file;
pub mod futex;
pub mod interface;
pub mod journal;
pub mod loader;
pub mod machine;
pub mod memory;
pub mod poller;
pub mod process;
pub mod resolver;
pub mod sanitizer;
pub mod schedule;
pub mod signal;
pub mod socket;
pub mod symbols;
pub mod terminal;
pub mod thread;
#[cfg(target_env = "musl")]
mod unwind;

use core::ffi::c_int;

use crate::raw::{Error, Result};

fn errno() -> c_int {
    // SAFETY: every thread has an `errno`.
    unsafe { *libc::__errno_location() }
}

fn set_errno(errno: c_int) {
    // SAFETY: every thread has an `errno`.
    unsafe { *libc::__errno_location() = errno }
}

pub fn last_error() -> Error {
    Error::from_errno(errno())
}

pub fn leading_integer(text: &core::ffi::CStr) -> c_int {
    // SAFETY: `text` is terminated.
    unsafe { libc::atoi(text.as_ptr()) }
}

/// For calls that return -1 and set `errno`.
#[inline]
pub fn check<T: PartialEq + From<i8>>(returned: T) -> Result<T> {
    if returned == T::from(-1) { Err(last_error()) } else { Ok(returned) }
}

/// For calls that return an error number, as pthreads do.
pub fn check_code(returned: c_int) -> Result {
    if returned == 0 { Ok(()) } else { Err(Error::from_errno(returned)) }
}

/// Repeats a call for as long as signals interrupt it.
pub fn retry<T: PartialEq + From<i8>>(mut call: impl FnMut() -> T) -> Result<T> {
    loop {
        match check(call()) {
            Err(Error::EINTR) => {}
            result => return result,
        }
    }
}

/// [`retry`] for calls that return nothing but success.
fn perform(call: impl FnMut() -> c_int) -> Result {
    retry(call).map(drop)
}

/// [`retry`] for calls that return a count of bytes.
fn transfer(call: impl FnMut() -> isize) -> Result<usize> {
    retry(call).map(isize::cast_unsigned)
}
