//! Learning that a child has ended.

use core::ffi::c_int;
use core::mem;

use libc::pid_t;

use super::super::fd::OwnedFd;
use super::super::retry;
use crate::raw::{Error, Result};

const ECHILD: Error = Error::from_errno(libc::ECHILD);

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

/// Some child of this process that has ended, whoever started it. It is left to be reaped.
pub fn peek_zombie() -> Result<Option<pid_t>> {
    let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all zeros is a valid record, whose pid stays 0 if no child has ended.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        match retry(|| libc::waitid(libc::P_ALL, 0, &mut info, flags)) {
            Ok(_) | Err(ECHILD) => Ok(Some(info.si_pid()).filter(|pid| *pid != 0)),
            Err(error) => Err(error),
        }
    }
}

/// A descriptor that is readable once the process has ended. It takes Linux 5.3.
pub fn open_pidfd(pid: pid_t) -> Result<OwnedFd> {
    // SAFETY: takes no pointer.
    OwnedFd::from_call(unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) } as c_int)?
        .clear_of_stdio()
}
