mod lock;
mod thread;
mod wait;

use core::ffi::CStr;

use crate::raw::{self, Error, Result};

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
    let text = CStr::to_str;
    raw::abort(format_args!(
        "{} failed: {}",
        text(function).unwrap_or("?"),
        text(reason).unwrap_or("?")
    ))
}
