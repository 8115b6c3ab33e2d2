//! Child processes.

use core::cell::Cell;
use core::ffi::{c_char, c_int, c_uint};

use super::{Handle, Poll, Stream};
use crate::raw::{Link, Private, Ptr, Str, c_flags, extends, has};
use crate::sys::fd::Fd;
use crate::sys::process::Exit;

#[doc(alias = "uv_pid_t")]
pub type Pid = libc::pid_t;

#[doc(alias = "uv_uid_t")]
pub type Uid = libc::uid_t;

#[doc(alias = "uv_gid_t")]
pub type Gid = libc::gid_t;

/// A child process.
#[doc(alias = "uv_process_t", alias = "struct uv_process_s")]
#[repr(C)]
pub struct Process {
    pub base: Handle,
    pub exit_cb: Cell<ExitCb>,
    /// 0 if uv_spawn() failed. Read-only.
    pub pid: Cell<c_int>,
    pub(crate) exit: Private<Cell<Option<Exit>>, 1>,
    /// Only if SIGCHLD was blocked at the spawn.
    pub(crate) pidfd: Private<Cell<Option<Ptr<Poll>>>, 2>,
}
extends!(Process: Handle);
has!(Process: Link = base.link);

/// Reports the child's exit status, or the signal that ended it.
#[doc(alias = "uv_exit_cb")]
pub type ExitCb = Option<extern "C" fn(handle: Ptr<Process>, exit_status: i64, term_signal: c_int)>;

/// What uv_spawn() is to run, and how.
#[doc(alias = "uv_process_options_t", alias = "struct uv_process_options_s")]
#[repr(C)]
pub struct ProcessOptions {
    pub exit_cb: ExitCb,
    /// The program. Without a slash, it is looked up on the child's PATH.
    pub file: Str,
    /// Its arguments, from argv[0] to a NULL.
    pub args: *mut *mut c_char,
    /// Its environment, ending in NULL. NULL inherits ours.
    pub env: *mut *mut c_char,
    /// Its working directory. NULL inherits ours.
    pub cwd: Str,
    /// Any of `uv_process_flags`.
    pub flags: c_uint,
    pub stdio_count: c_int,
    /// What becomes its descriptors 0, 1, 2 and so on.
    pub stdio: *mut StdioContainer,
    /// Used with UV_PROCESS_SETUID.
    pub uid: Uid,
    /// Used with UV_PROCESS_SETGID.
    pub gid: Gid,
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

/// One of a child's descriptors.
#[doc(alias = "uv_stdio_container_t", alias = "struct uv_stdio_container_s")]
#[repr(C)]
pub struct StdioContainer {
    pub flags: StdioFlags,
    pub data: StdioSource,
}

#[repr(C)]
pub union StdioSource {
    /// For UV_CREATE_PIPE and UV_INHERIT_STREAM.
    pub stream: Option<Ptr<Stream>>,
    /// For UV_INHERIT_FD.
    pub fd: Fd,
}

c_flags! {
    /// Where one of a child's descriptors comes from.
    pub struct StdioFlags as "uv_stdio_flags", prefix "UV_" {
        /// /dev/null for descriptors 0 to 2, and nothing for the rest.
        const IGNORE = 0;
        /// A new socket, whose other end opens the given uv_pipe_t.
        const CREATE_PIPE = 0x1;
        const INHERIT_FD = 0x2;
        const INHERIT_STREAM = 0x4;
        /// With UV_CREATE_PIPE: the child reads.
        const READABLE_PIPE = 0x10;
        /// With UV_CREATE_PIPE: the child writes.
        const WRITABLE_PIPE = 0x20;
        /// For uv_pipe() and uv_socketpair(): this end does not block.
        const NONBLOCK_PIPE = 0x40;
        const OVERLAPPED_PIPE = 0x40;
    }
}
