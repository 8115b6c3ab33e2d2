//! Child processes.

#[allow(unsafe_code)]
mod api;
mod reap;
mod stdio;

use core::cell::Cell;
use core::ffi::{c_char, c_int, c_uint};
use core::mem::MaybeUninit;

use reap::ExitWatcher;
pub use reap::{Children, release};
pub use stdio::StdioContainer;
use stdio::{ChildStdio, Slot};

use crate::raw::{Error, Link, Owned, Private, Ptr, Result, c_flags, extends, has};
use crate::reactor::probe::Span;
use crate::reactor::{Handle, HandleKind, probe};
use crate::sys::process::{self, Command, Exit};

#[doc(alias = "uv_pid_t")]
pub type Pid = libc::pid_t;

#[doc(alias = "uv_uid_t")]
pub type Uid = libc::uid_t;

#[doc(alias = "uv_gid_t")]
pub type Gid = libc::gid_t;

/// A child process. Use it only on its loop's thread.
///
/// It needs uv_close(), usually in the exit callback. Closing it sooner neither kills the child nor
/// reaps it, so waitpid() is then up to you.
#[doc(alias = "uv_process_t", alias = "struct uv_process_s")]
#[repr(C)]
pub struct Process {
    pub base: Handle,
    pub exit_cb: Cell<ExitCb>,
    /// 0 if uv_spawn() failed. Read-only.
    pub pid: Cell<c_int>,
    exit: Private<Cell<Option<Exit>>, 1>,
    /// Only if SIGCHLD was blocked at the spawn.
    pidfd: Private<Owned<ExitWatcher>, 2>,
}
extends!(Process: Handle, HandleKind::Process);
has!(Process: Link = base.link);

/// Reports the child's exit status, or the signal that ended it. It runs once, in the poll phase,
/// and output may still be waiting in the child's pipes. It never runs if you reap the child yourself.
#[doc(alias = "uv_exit_cb")]
pub type ExitCb = Option<extern "C" fn(handle: Ptr<Process>, exit_status: i64, term_signal: c_int)>;

/// What uv_spawn() is to run, and how.
#[doc(alias = "uv_process_options_t", alias = "struct uv_process_options_s")]
#[repr(C)]
pub struct ProcessOptions {
    pub exit_cb: ExitCb,
    /// The program. Without a slash, it is looked up on the child's PATH.
    pub file: *const c_char,
    /// Its arguments, from argv[0] to a NULL.
    pub args: *mut *mut c_char,
    /// Its environment, ending in NULL. NULL inherits ours.
    pub env: *mut *mut c_char,
    /// Its working directory. NULL inherits ours.
    pub cwd: *const c_char,
    /// Any of `uv_process_flags`.
    pub flags: c_uint,
    pub stdio_count: c_int,
    /// What becomes its descriptors 0, 1, 2 and so on.
    pub stdio: *mut StdioContainer,
    /// Used with UV_PROCESS_SETUID.
    pub uid: MaybeUninit<Uid>,
    /// Used with UV_PROCESS_SETGID.
    pub gid: MaybeUninit<Gid>,
}

c_flags! {
    /// Flags for uv_spawn(). Those for Windows are accepted and ignored.
    pub struct ProcessFlags as "enum uv_process_flags", prefix "UV_PROCESS_" {
        const SETUID = 0x1;
        const SETGID = 0x2;
        const WINDOWS_VERBATIM_ARGUMENTS = 0x4;
        /// Make the child the leader of a new session.
        const DETACHED = 0x8;
        const WINDOWS_HIDE = 0x10;
        const WINDOWS_HIDE_CONSOLE = 0x20;
        const WINDOWS_HIDE_GUI = 0x40;
        const WINDOWS_FILE_PATH_EXACT_NAME = 0x80;
    }
}

impl Process {
    fn new(base: Handle, exit_cb: ExitCb) -> Self {
        let (exit, pidfd) = Default::default();
        Self { base, exit_cb: Cell::new(exit_cb), pid: Cell::new(0), exit, pidfd }
    }
}

impl Ptr<Process> {
    /// If the program cannot be started, the streams in `stdio` are open all the same, and at
    /// their end. Any earlier failure leaves them as they were.
    fn spawn(
        self,
        command: &Command,
        stdio: impl ExactSizeIterator<Item = Result<Slot>>,
    ) -> Result {
        // Before the child exists, so that its exit cannot be missed.
        reap::watch_sigchld(self.r#loop)?;
        let child_stdio = ChildStdio::new(stdio)?;
        let outcome = Cell::new(Ok(0));
        let spawn = || outcome.set(command.spawn(child_stdio.fds()));
        probe::span(|| Span::Spawn(command, &outcome), spawn);
        self.pid.set(outcome.get()?);
        self.start_watching();
        self.activate();
        Ok(())
    }

    /// Once the child has been reaped, its number may be another process's.
    fn kill(self, signum: c_int) -> Result {
        Error::ESRCH.when(self.pid.get() == 0 || self.exit.get().is_some())?;
        process::kill(self.pid.get(), signum)
    }

    pub fn close(self) {
        self.stop_watching();
        self.deactivate();
        self.r#loop.features.children.stop_if_idle();
    }
}
