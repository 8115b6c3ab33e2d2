//! Starting, signalling and reaping processes.

mod atfork;
mod child;
pub(super) mod loader_lock;
mod spawn;
mod stack;
mod wait;

use core::ffi::{CStr, c_char, c_int};

use libc::pid_t;
pub use spawn::Command;
pub use wait::{Exit, open_pidfd, try_reap};

use super::check;
use crate::raw::{Result, Str};

/// C strings up to a null, like `argv`.
#[derive(Clone, Copy)]
pub struct StrArray<'a>(*const Str<'a>);

impl<'a> StrArray<'a> {
    /// # Safety
    ///
    /// `array` is null or ends in null, and lasts for `'a`.
    pub unsafe fn new(array: *mut *mut c_char) -> Option<Self> {
        (!array.is_null()).then_some(Self(array.cast()))
    }

    pub fn iter(self) -> impl Iterator<Item = &'a CStr> {
        // SAFETY: reading stops at the null.
        (0..).map_while(move |index| unsafe { *self.0.add(index) }.get())
    }
}

pub fn kill(pid: pid_t, signal: c_int) -> Result {
    // SAFETY: takes no pointer.
    check(unsafe { libc::kill(pid, signal) }).map(drop)
}

pub fn own_id() -> libc::pid_t {
    // SAFETY: takes no pointer.
    unsafe { libc::getpid() }
}

pub fn abort() -> ! {
    // SAFETY: takes no pointer.
    unsafe { libc::abort() }
}

/// Ends every thread, and runs no exit handler.
pub fn exit_at_once(status: c_int) -> ! {
    // SAFETY: takes no pointer.
    unsafe { libc::_exit(status) }
}

pub fn flush_stdio() {
    // SAFETY: null means every stream.
    unsafe { libc::fflush(core::ptr::null_mut()) };
}
