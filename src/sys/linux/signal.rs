//! Signal handlers and masks.

use core::ffi::c_int;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

use super::{check, errno, set_errno};
use crate::raw::Result;

/// One more than the highest signal number.
pub const LIMIT: usize = 65;

pub const CHILD: c_int = libc::SIGCHLD;

#[derive(Clone, Copy)]
pub enum Disposition {
    Default,
    Catch(extern "C" fn(c_int)),
    /// Catch one signal, then return to the default.
    CatchOnce(extern "C" fn(c_int)),
}

/// The numbers between the classic signals and `SIGRTMIN` are libc's own.
pub fn can_be_caught(signal: c_int) -> bool {
    let is_classic = (1..32).contains(&signal) && !matches!(signal, libc::SIGKILL | libc::SIGSTOP);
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

/// Blocks every signal on this thread until dropped.
pub struct Blocked(libc::sigset_t);

impl Blocked {
    pub fn all() -> Self {
        Self(change_mask(libc::SIG_SETMASK, Some(&full_set())))
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        change_mask(libc::SIG_SETMASK, Some(&self.0));
    }
}

/// Whether SIGPIPE was ignored when this was first asked. Asking again would cost as much as the
/// precaution that the answer saves, and a program that later restores the signal wants it.
pub fn has_ignored_sigpipe() -> bool {
    const UNKNOWN: u8 = 2;
    static WAS_IGNORED: AtomicU8 = AtomicU8::new(UNKNOWN);
    if WAS_IGNORED.load(Relaxed) == UNKNOWN {
        // SAFETY: all zeros is a valid `sigaction`. If the call fails, it stays the default.
        let action = unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(libc::SIGPIPE, ptr::null(), &mut action);
            action
        };
        WAS_IGNORED.store((action.sa_sigaction == libc::SIG_IGN).into(), Relaxed);
    }
    WAS_IGNORED.load(Relaxed) != 0
}

/// For calls that write to a socket and have no `MSG_NOSIGNAL`.
pub fn without_sigpipe<T>(write: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is the empty set, and no time at all.
    let (mut pipe, no_wait) = unsafe { mem::zeroed() };
    // SAFETY: `pipe` is an initialised set.
    unsafe { libc::sigaddset(&mut pipe, libc::SIGPIPE) };
    let _blocked = Blocked(change_mask(libc::SIG_BLOCK, Some(&pipe)));
    let result = write();
    // SAFETY: the arguments are valid for the call, which takes the signal if it was raised.
    unsafe { libc::sigtimedwait(&pipe, ptr::null_mut(), &no_wait) };
    result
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
