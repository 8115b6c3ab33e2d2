mod lock;
mod thread;
mod wait;

use crate::raw::{self, Error, Result};

/// For a call that cannot report failure, when going on as if it had worked would corrupt data.
#[inline] // For the call_mutex and call_rwlock benchmarks.
fn abort_on_error(function: &str, result: Result) {
    if let Err(error) = result {
        abort(function, error);
    }
}

#[cold] // Keeps the formatting out of those benchmarks' paths.
fn abort(function: &str, error: Error) -> ! {
    let reason = match error.message().and_then(|message| message.to_str().ok()) {
        _ if error == Error::from_errno(libc::EDEADLK) => "this thread holds the lock already",
        message => message.unwrap_or("unknown error"),
    };
    raw::abort(format_args!("{function} failed: {reason}"))
}
