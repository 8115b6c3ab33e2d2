//! Linux 4.18 or later, with glibc 2.28 or musl 1.2.3 or later.

pub mod clock;
pub mod env;
pub mod fd;
pub mod file;
pub mod futex;
pub mod inspect;
pub mod interface;
pub mod loader;
pub mod locked_file;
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
pub mod thread_local;
pub mod unwind;
pub mod whole_file;

use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;
use core::ptr::NonNull;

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

pub fn atoi(text: &CStr) -> c_int {
    // SAFETY: `text` is terminated.
    unsafe { libc::atoi(text.as_ptr()) }
}

/// For calls that return -1 and set `errno`.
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
fn retry_void(call: impl FnMut() -> c_int) -> Result {
    retry(call).map(drop)
}

/// [`retry`] for calls that return a count of bytes.
fn retry_len(call: impl FnMut() -> isize) -> Result<usize> {
    retry(call).map(isize::cast_unsigned)
}

/// [`retry`] for calls that fail with null. Signals interrupt those on FUSE and SMB mounts.
fn retry_ptr<T>(mut call: impl FnMut() -> *mut T) -> Result<NonNull<T>> {
    loop {
        match NonNull::new(call()).ok_or_else(last_error) {
            Err(Error::EINTR) => {}
            result => return result,
        }
    }
}

/// [`retry`] for calls that store their result through a pointer.
///
/// # Safety
///
/// `call` writes a whole `T` if it returns 0.
unsafe fn retry_out<T>(call: impl Fn(*mut T) -> c_int) -> Result<T> {
    let mut out = MaybeUninit::uninit();
    match retry(|| call(out.as_mut_ptr()))? {
        // SAFETY: as documented above.
        0 => Ok(unsafe { out.assume_init() }),
        // Some containers answer a call that they lack with a positive number.
        _ => Err(Error::ENOSYS),
    }
}
