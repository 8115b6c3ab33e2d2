//! The parent's side of starting a program.
//!
//! `fork()` copies the page tables, so its cost grows with the heap. A child that is only going to
//! exec can share our memory instead, while this thread waits. Whenever that fails or could be
//! noticed, `fork()` takes over.

use core::ffi::{CStr, c_int, c_void};
use core::ptr;

use libc::{gid_t, pid_t, uid_t};

use super::super::fd::{self, Fd, OwnedFd};
use super::super::signal::Blocked;
use super::super::{check, retry};
use super::child::{Child, GAVE_UP};
use super::stack::Stack;
use super::wait::wait;
use super::{StrArray, atfork};
use crate::raw::{Error, Result};

/// How many milliseconds an exec that can no longer fail is given to close its descriptors.
const EXEC_GRACE: c_int = 250;

pub struct Command<'a> {
    pub file: &'a CStr,
    pub args: Option<StrArray<'a>>,
    pub env: Option<StrArray<'a>>,
    pub cwd: Option<&'a CStr>,
    pub is_detached: bool,
    pub uid: Option<uid_t>,
    pub gid: Option<gid_t>,
}

impl Command<'_> {
    /// Returns once the program is running, with descriptor `i` a copy of `fds[i]`.
    pub fn spawn(&self, fds: &[Option<Fd>]) -> Result<pid_t> {
        // A change of identity would also mark the memory that we share as not dumpable.
        let needs_fork = self.uid.is_some() || self.gid.is_some() || atfork::handlers_matter();
        if !needs_fork && let Some(pid) = self.attempt(fds, vfork)? {
            return Ok(pid);
        }
        self.attempt(fds, |child| fork(child).map(Some))?.ok_or(Error::UNKNOWN)
    }

    /// Gives `None` if nothing has happened, and another way may work.
    fn attempt(
        &self,
        fds: &[Option<Fd>],
        start: fn(&mut Child) -> Result<Option<pid_t>>,
    ) -> Result<Option<pid_t>> {
        // A pipe and not shared memory, because valgrind and qemu give every child a copy.
        let [report, report_to] = fd::pipe(false)?;
        let mut child = Child::new(self, fds, *report_to)?;
        let Some(pid) = start(&mut child)? else { return Ok(None) };
        drop(report_to);
        let Some(code) = read_report(&report, child.has_run) else { return Ok(Some(pid)) };
        wait(pid, 0);
        if code == GAVE_UP {
            Ok(None)
        } else {
            Err(Error::from_code(code).unwrap_or(Error::UNKNOWN))
        }
    }
}

/// A successful exec closes the pipe with nothing written.
///
/// A process that another thread has just forked holds it open too, perhaps for good. But a child
/// that is seen to have run on our memory has left it by now, and has written all that it will.
fn read_report(pipe: &OwnedFd, is_written: bool) -> Option<c_int> {
    let mut entry = libc::pollfd { fd: pipe.0, events: libc::POLLIN, revents: 0 };
    let mut timeout = EXEC_GRACE * 2;
    // Halving it keeps a stream of signals from prolonging the wait for ever.
    let poll = || {
        timeout /= 2;
        // SAFETY: the array has one entry.
        unsafe { libc::poll(&mut entry, 1, timeout) }
    };
    if is_written && retry(poll) == Ok(0) {
        return None;
    }
    let mut code = [0; size_of::<c_int>()];
    (pipe.read_bytes(&mut code) == Ok(code.len())).then(|| c_int::from_ne_bytes(code))
}

fn fork(child: &mut Child) -> Result<pid_t> {
    let _blocked = Blocked::all_but_faults();
    // SAFETY: the child makes only async-signal-safe calls.
    match check(unsafe { libc::fork() })? {
        0 => Child::exit(child.run(None)),
        pid => Ok(pid),
    }
}

fn vfork(child: &mut Child) -> Result<Option<pid_t>> {
    let child = ptr::from_mut(child).cast();
    let Ok(stack) = Stack::new(child) else { return Ok(None) };
    // No handler of ours may run in the child, on our memory.
    let _blocked = Blocked::all_but_faults();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: this thread is suspended until the child has finished with `child` and the stack.
    Ok(check(unsafe { clone(run_child, stack.top(), flags, child) }).ok())
}

unsafe extern "C" {
    /// glibc has a second name for it, which ThreadSanitizer does not take for a `fork`.
    #[cfg_attr(target_env = "gnu", link_name = "__clone")]
    fn clone(
        entry: unsafe extern "C" fn(*mut c_void) -> c_int,
        stack: *mut c_void,
        flags: c_int,
        argument: *mut c_void,
        ...
    ) -> pid_t;
}

/// It returns to exit: AddressSanitizer warns of a call that never returns on a borrowed stack.
unsafe extern "C" fn run_child(child: *mut c_void) -> c_int {
    // SAFETY: `vfork` passes a `Child`, and does not touch it meanwhile.
    unsafe { &mut *child.cast::<Child>() }.run(Some(give_up))
}

/// Handles Ctrl-Z and its like in the child. If the child stopped, this thread could neither stop
/// nor go on, and the shell would never get its terminal back. So the child makes way for another,
/// as if the signal had come just before the spawn.
unsafe extern "C" fn give_up(_: c_int, _: *mut c_void, frame: *mut c_void) {
    // SAFETY: the kernel put the frame on the child's stack. The code that was interrupted never
    // resumes.
    unsafe { &*Stack::context(frame).cast::<Child>() }.report(GAVE_UP);
    Child::exit(0);
}
