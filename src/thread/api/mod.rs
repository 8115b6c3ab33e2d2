mod lock;
mod thread;
mod wait;

use core::ffi::CStr;

use crate::diag::say;
use crate::raw::{Error, Result};
use crate::sys::process;

/// For a call that cannot report failure, when going on as if it had worked would corrupt data.
#[inline]
fn abort_on_error(function: &CStr, result: Result) {
    if let Err(error) = result {
        give_up(function, error);
    }
}

#[cold]
fn give_up(function: &CStr, error: Error) -> ! {
    let reason = match error {
        error if error == Error::from_errno(libc::EDEADLK) => c"this thread holds the lock already",
        _ => error.message().unwrap_or(c"unknown error"),
    };
    say!(function, " failed: ", reason);
    process::abort()
}
