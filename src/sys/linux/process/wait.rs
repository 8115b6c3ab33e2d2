//! Learning that a child has ended.

use core::ffi::c_int;

use libc::pid_t;

use super::super::fd::OwnedFd;
use super::super::retry;
use crate::raw::Result;

#[derive(Clone, Copy)]
pub enum Exit {
    Status(c_int),
    Signal(c_int),
    /// The program has waited for the child itself.
    ReapedElsewhere,
}

/// How the child ended, unless it is still running.
pub fn try_reap(pid: pid_t) -> Option<Exit> {
    wait(pid, libc::WNOHANG)
}

pub(super) fn wait(pid: pid_t, flags: c_int) -> Option<Exit> {
    let mut status = 0;
    // SAFETY: `status` is valid for the call.
    match retry(|| unsafe { libc::waitpid(pid, &mut status, flags) }) {
        Ok(0) => None,
        Ok(_) if libc::WIFEXITED(status) => Some(Exit::Status(libc::WEXITSTATUS(status))),
        Ok(_) if libc::WIFSIGNALED(status) => Some(Exit::Signal(libc::WTERMSIG(status))),
        // A child that we trace has stopped.
        Ok(_) => None,
        Err(_) => Some(Exit::ReapedElsewhere),
    }
}

/// A descriptor that is readable once the process has ended. It takes Linux 5.3.
pub fn open_pidfd(pid: pid_t) -> Result<OwnedFd> {
    // SAFETY: takes no pointer.
    OwnedFd::from_call(unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) } as c_int)?
        .clear_of_stdio()
}
