//! What the child does before it execs.
//!
//! It may be running on the parent's memory, beside the parent's other threads, so it takes no
//! lock, allocates nothing, and goes to the kernel directly: libc's wrappers, and a sanitizer's
//! around them, keep state that belongs to the parent.

use core::convert::Infallible;
use core::ffi::{CStr, c_int};
use core::ptr;

use super::super::fd::Fd;
use super::super::{check, last_error, signal};
use super::{Command, StrArray};
use crate::raw::{Error, Result, Str};

const DEFAULT_PATH: &[u8] = b"/bin:/usr/bin";

/// The size of the kernel's signal set.
const SIGNAL_SET: usize = 8;

macro_rules! syscall {
    ($name:ident $(, $argument:expr)*) => {{
        let arguments = [$($argument as usize,)* 0, 0, 0, 0];
        // SAFETY: every use passes the arguments that the call takes, and ignores the rest.
        check(unsafe {
            libc::syscall(libc::$name, arguments[0], arguments[1], arguments[2], arguments[3])
        })
    }};
}

pub struct Child<'a> {
    pub command: &'a Command<'a>,
    pub fds: &'a mut [Option<Fd>],
    pub report_to: Fd,
}

impl Child<'_> {
    /// Returns, with the status to exit with, only if the program cannot be started.
    pub fn run(&mut self) -> c_int {
        let Err(error) = self.prepare().and_then(|()| self.execute());
        let code = error.code().to_ne_bytes();
        // If this fails, the parent still sees the exit status.
        let _ = syscall!(SYS_write, self.report_to.0, code.as_ptr(), code.len());
        127
    }

    pub fn exit(status: c_int) -> ! {
        loop {
            let _ = syscall!(SYS_exit_group, status);
        }
    }

    fn prepare(&mut self) -> Result {
        // Also an empty set, and in any layout a `sigaction` that means the default.
        let zeros = [0usize; 4];
        for signal in 1..signal::LIMIT {
            let _fails_for_kill_and_stop =
                syscall!(SYS_rt_sigaction, signal, zeros.as_ptr(), 0, SIGNAL_SET);
        }
        if self.command.is_detached {
            let _fails_if_done_already = syscall!(SYS_setsid);
        }
        self.arrange_fds()?;
        if let Some(folder) = self.command.cwd {
            syscall!(SYS_chdir, folder.as_ptr())?;
        }
        if self.command.uid.is_some() || self.command.gid.is_some() {
            let _fails_unless_privileged = syscall!(SYS_setgroups, 0, 0);
        }
        if let Some(gid) = self.command.gid {
            syscall!(SYS_setgid, gid)?;
        }
        if let Some(uid) = self.command.uid {
            syscall!(SYS_setuid, uid)?;
        }
        syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, zeros.as_ptr(), 0, SIGNAL_SET).map(drop)
    }

    fn arrange_fds(&mut self) -> Result {
        // Move aside whatever would be overwritten before it is used.
        let count = self.fds.len() as c_int;
        let move_aside = |fd: &mut Fd| {
            syscall!(SYS_fcntl, fd.0, libc::F_DUPFD_CLOEXEC, count)
                .map(|copy| *fd = Fd(copy as c_int))
        };
        if self.report_to.0 < count {
            move_aside(&mut self.report_to)?;
        }
        for (target, source) in (0..).zip(self.fds.iter_mut()) {
            source.as_mut().filter(|source| source.0 < target).map(move_aside).transpose()?;
        }

        for (target, source) in (0..).map(Fd).zip(self.fds.iter()) {
            match *source {
                Some(source) => install(source, target)?,
                None if target.is_stdio() => install(null_device_for(target)?, target)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Searches as `execvp` does, but on the child's `PATH`.
    fn execute(&self) -> Result<Infallible> {
        let file = self.command.file;
        if file.is_empty() || file.to_bytes().contains(&b'/') {
            return Err(self.try_program(file));
        }
        let mut variables = self.environment().into_iter().flat_map(StrArray::iter);
        let path = variables.find_map(|variable| variable.to_bytes().strip_prefix(b"PATH="));
        let mut room = [0; libc::PATH_MAX as usize];
        let (mut was_denied, mut last) = (false, Error::ENAMETOOLONG);
        for folder in path.unwrap_or(DEFAULT_PATH).split(|&byte| byte == b':') {
            let Some(candidate) = join(folder, file, &mut room) else { continue };
            last = self.try_program(candidate);
            const STALE: Error = Error::from_errno(libc::ESTALE);
            match last {
                Error::EACCES => was_denied = true,
                Error::ENOENT | Error::ENOTDIR | Error::ENODEV | Error::ETIMEDOUT | STALE => {}
                error => return Err(error),
            }
        }
        Err(if was_denied { Error::EACCES } else { last })
    }

    /// With a slash in `path`, all that `execvpe` adds is to give a bare script to the shell.
    fn try_program(&self, path: &CStr) -> Error {
        let only_name = [self.command.file.into(), Str::NULL];
        let args = self.command.args.map_or(only_name.as_ptr(), |args| args.0);
        let env = self.environment().map_or(ptr::null(), |env| env.0);
        // SAFETY: the arrays end in null.
        unsafe { libc::execvpe(path.as_ptr(), args.cast(), env.cast()) };
        last_error()
    }

    fn environment(&self) -> Option<StrArray> {
        self.command.env.or_else(super::environment)
    }
}

fn install(source: Fd, target: Fd) -> Result {
    if source == target {
        syscall!(SYS_fcntl, target.0, libc::F_SETFD, 0)?;
    } else {
        syscall!(SYS_dup3, source.0, target.0, 0)?;
    }
    if target.is_stdio() {
        // Few programs cope with stdio that does not block.
        let _cannot_for_a_path = syscall!(SYS_ioctl, target.0, libc::FIONBIO, ptr::from_ref(&0));
    }
    Ok(())
}

fn null_device_for(target: Fd) -> Result<Fd> {
    // Frees a number, in case there is no other.
    let _may_be_closed = syscall!(SYS_close, target.0);
    let access = if target == Fd(0) { libc::O_RDONLY } else { libc::O_RDWR };
    syscall!(SYS_openat, libc::AT_FDCWD, c"/dev/null".as_ptr(), access).map(|fd| Fd(fd as c_int))
}

/// An empty folder is the current one. Gives nothing if the path does not fit.
fn join<'a>(folder: &[u8], file: &CStr, room: &'a mut [u8]) -> Option<&'a CStr> {
    let folder = if folder.is_empty() { b"." } else { folder };
    let path = room.get_mut(..folder.len() + 1 + file.to_bytes_with_nul().len())?;
    let bytes = folder.iter().chain(b"/").chain(file.to_bytes_with_nul());
    path.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = *byte);
    CStr::from_bytes_with_nul(path).ok()
}
