//! Starting, signalling and reaping processes.
//!
//! `fork()` copies the page tables, so its cost grows with the heap. A child that is only going to
//! exec can borrow our memory instead, while this thread waits, and that is the usual way here.

mod atfork;
mod child;

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_void};

use libc::{gid_t, pid_t, uid_t};

use super::fd::{self, Fd};
use super::signal::Blocked;
use super::{check, retry};
use crate::raw::{Error, Result, Str};
use child::Child;

/// Enough for the child's few frames, a path, and the dynamic linker.
const CHILD_STACK: usize = 48 * 1024;

#[derive(Clone, Copy)]
pub enum Exit {
    Status(c_int),
    Signal(c_int),
    /// The program has waited for the child itself.
    ReapedElsewhere,
}

/// C strings up to a null, like `argv`.
#[derive(Clone, Copy)]
pub struct StrArray(*const Str);

impl StrArray {
    /// # Safety
    ///
    /// `array` is null or ends in null, and outlives the result.
    pub unsafe fn new(array: *mut *mut c_char) -> Option<Self> {
        (!array.is_null()).then_some(Self(array.cast()))
    }

    pub fn iter<'a>(self) -> impl Iterator<Item = &'a CStr> {
        // SAFETY: reading stops at the null.
        (0..).map_while(move |index| unsafe { *self.0.add(index) }.get())
    }
}

pub struct Command<'a> {
    pub file: &'a CStr,
    pub args: Option<StrArray>,
    pub env: Option<StrArray>,
    pub cwd: Option<&'a CStr>,
    pub is_detached: bool,
    pub uid: Option<uid_t>,
    pub gid: Option<gid_t>,
}

impl Command<'_> {
    /// Returns once the program is running, with descriptor `i` a copy of `fds[i]`.
    pub fn spawn(&self, fds: &mut [Option<Fd>]) -> Result<pid_t> {
        // A pipe and not shared memory, because valgrind and qemu give every child a copy.
        let [verdict, report_to] = fd::pipe()?;
        let pid = self.start(&mut Child { command: self, fds, report_to: *report_to })?;
        drop(report_to);
        let mut code = [0; size_of::<c_int>()];
        // A successful exec closes the pipe with nothing written.
        if verdict.read_bytes(&mut code) != Ok(code.len()) {
            return Ok(pid);
        }
        wait(pid, 0);
        Err(Error::from_code(c_int::from_ne_bytes(code)).unwrap_or(Error::UNKNOWN))
    }

    fn start(&self, child: &mut Child) -> Result<pid_t> {
        // A change of identity would also mark the memory that we share as not dumpable.
        if self.uid.is_some() || self.gid.is_some() || atfork::handlers_matter() {
            let _blocked = Blocked::all();
            // SAFETY: the child only makes system calls.
            return match check(unsafe { libc::fork() })? {
                0 => Child::exit(child.run()),
                pid => Ok(pid),
            };
        }
        // To run a script, libc copies the arguments to the stack.
        let args = self.args.map_or(0, |args| args.iter().count());
        let mut stack = Vec::<Str>::new();
        stack.try_reserve_exact(CHILD_STACK / size_of::<Str>() + args)?;
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end.map_addr(|top| top & !15);
        // No handler of ours may run in the child, on our memory.
        let _blocked = Blocked::all();
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: this thread is suspended until the child has finished with `child` and the stack.
        check(unsafe { __clone(run_child, top.cast(), flags, core::ptr::from_mut(child).cast()) })
    }
}

unsafe extern "C" {
    /// `clone` under the name that ThreadSanitizer leaves alone: it takes `clone` for a `fork`.
    fn __clone(
        entry: extern "C" fn(*mut c_void) -> c_int,
        stack: *mut c_void,
        flags: c_int,
        argument: *mut c_void,
        ...
    ) -> pid_t;
}

/// It returns to exit: AddressSanitizer warns of a call that never returns on a borrowed stack.
extern "C" fn run_child(child: *mut c_void) -> c_int {
    // SAFETY: `Command::start` passes a `Child`, and does not touch it meanwhile.
    unsafe { &mut *child.cast::<Child>() }.run()
}

pub fn kill(pid: pid_t, signal: c_int) -> Result {
    // SAFETY: takes no pointer.
    check(unsafe { libc::kill(pid, signal) }).map(drop)
}

/// How the child ended, unless it is still running.
pub fn try_reap(pid: pid_t) -> Option<Exit> {
    wait(pid, libc::WNOHANG)
}

fn wait(pid: pid_t, flags: c_int) -> Option<Exit> {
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

/// This process's environment, which is null once cleared.
pub fn environment() -> Option<StrArray> {
    unsafe extern "C" {
        static mut environ: *mut *mut c_char;
    }
    // SAFETY: libc keeps it an array that ends in null.
    unsafe { StrArray::new(environ) }
}

pub fn own_id() -> libc::pid_t {
    // SAFETY: takes no pointer.
    unsafe { libc::getpid() }
}

pub fn abort() -> ! {
    // SAFETY: takes no pointer.
    unsafe { libc::abort() }
}
