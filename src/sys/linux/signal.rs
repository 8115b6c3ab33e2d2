//! Signal handlers and masks.

use core::ffi::c_int;
use core::{mem, ptr};

use super::{check, errno, set_errno};
use crate::raw::Result;

/// One more than the highest signal number.
pub const LIMIT: usize = 65;

pub(super) const FIRST_REAL_TIME: c_int = 32;

pub const CHILD: c_int = libc::SIGCHLD;

#[derive(Clone, Copy)]
pub enum Disposition {
    Default,
    Catch(extern "C" fn(c_int)),
    /// Catch one signal, then return to the default.
    CatchOnce(extern "C" fn(c_int)),
}

/// What a thread brings on itself. If one is blocked at that moment, the kernel kills the process
/// instead of running its handler, and sandboxes answer system calls from one for SIGSYS.
const FAULTS: [c_int; 6] =
    [libc::SIGSYS, libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGTRAP, libc::SIGABRT];

/// The numbers between the classic signals and `SIGRTMIN` are libc's own.
pub fn can_be_caught(signal: c_int) -> bool {
    let is_classic =
        (1..FIRST_REAL_TIME).contains(&signal) && !matches!(signal, libc::SIGKILL | libc::SIGSTOP);
    is_classic || (libc::SIGRTMIN()..LIMIT as c_int).contains(&signal)
}

/// Handlers run with every signal blocked.
pub fn set_disposition(signal: c_int, disposition: Disposition) -> Result {
    // SAFETY: all zeros is a valid `sigaction`, and means the default.
    let mut action: libc::sigaction = unsafe { mem::zeroed() };
    (action.sa_sigaction, action.sa_flags) = match disposition {
        Disposition::Default => (libc::SIG_DFL, 0),
        Disposition::Catch(handler) => (handler as usize, libc::SA_RESTART),
        Disposition::CatchOnce(handler) => {
            (handler as usize, libc::SA_RESTART | libc::SA_RESETHAND)
        }
    };
    action.sa_mask = full_set();
    // SAFETY: `action` is valid for the call.
    check(unsafe { libc::sigaction(signal, &action, ptr::null_mut()) }).map(drop)
}

/// Runs code that may have interrupted other code, which must find its `errno` unchanged.
pub fn preserving_errno<T>(code: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = code();
    set_errno(saved);
    result
}

/// Blocks signals on this thread until dropped.
pub struct Blocked(libc::sigset_t);

impl Blocked {
    pub fn all() -> Self {
        Self(change_mask(libc::SIG_SETMASK, Some(&full_set())))
    }

    /// For the time of a `fork()`, or of anything else that a sandbox may trap.
    pub fn all_but_faults() -> Self {
        let mut set = full_set();
        for signal in FAULTS {
            // SAFETY: the set is initialised.
            unsafe { libc::sigdelset(&mut set, signal) };
        }
        Self(change_mask(libc::SIG_BLOCK, Some(&set)))
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        change_mask(libc::SIG_SETMASK, Some(&self.0));
    }
}

/// Whether this thread blocks `signal`.
pub fn is_blocked(signal: c_int) -> bool {
    // SAFETY: the set is initialised.
    unsafe { libc::sigismember(&change_mask(libc::SIG_BLOCK, None), signal) == 1 }
}

pub(super) fn current_mask_with(signal: c_int) -> libc::sigset_t {
    let mut mask = change_mask(libc::SIG_BLOCK, None);
    // SAFETY: `mask` is an initialised set.
    unsafe { libc::sigaddset(&mut mask, signal) };
    mask
}

fn full_set() -> libc::sigset_t {
    // SAFETY: all zeros is a valid set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigfillset(&mut set);
        set
    }
}

/// Returns the mask as it was.
fn change_mask(how: c_int, set: Option<&libc::sigset_t>) -> libc::sigset_t {
    // SAFETY: all zeros is a valid set, and with valid arguments the call cannot fail.
    unsafe {
        let mut old = mem::zeroed();
        libc::pthread_sigmask(how, set.map_or(ptr::null(), ptr::from_ref), &mut old);
        old
    }
}
