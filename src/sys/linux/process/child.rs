//! What the child does before it execs.
//!
//! It may be running on the parent's memory, beside the parent's other threads, so it takes no
//! lock, allocates nothing, and goes to the kernel directly: libc's wrappers, and a sanitizer's
//! around them, keep state that belongs to the parent.

use alloc::vec::Vec;
use core::convert::Infallible;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;

use arrayvec::ArrayVec;

use super::super::fd::Fd;
use super::super::{check, env, last_error, signal};
use super::{Command, StrArray};
use crate::raw::heap::TryGrow;
use crate::raw::{Error, Result, Str};

/// What a child reports, in place of an error, if it should be started again.
pub const GAVE_UP: c_int = 1;

const SHELL: &CStr = c"/bin/sh";

const DEFAULT_PATH: &[u8] = b"/bin:/usr/bin";

/// The size of the kernel's signal set.
const SIGNAL_SET: usize = 8;

/// What a terminal sends to a whole job, and that stops a process or dumps its core. Before Linux
/// 5.16, a core dump kills every process that shares the memory.
const JOB_SIGNALS: [c_int; 4] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU, libc::SIGQUIT];

/// A signal handler that never returns.
type Handler = unsafe extern "C" fn(c_int, *mut c_void, *mut c_void);

type Path = ArrayVec<u8, { libc::PATH_MAX as usize }>;

macro_rules! syscall {
    ($name:ident $(, $argument:expr)*) => {{
        let arguments = [$($argument as usize,)* 0, 0, 0, 0];
        check(libc::syscall(libc::$name, arguments[0], arguments[1], arguments[2], arguments[3]))
    }};
}

pub struct Child<'a> {
    command: &'a Command<'a>,
    fds: Vec<Option<Fd>>,
    /// The shell, a place for a script's path, the arguments after the first, and a null.
    shell_args: Vec<*const c_char>,
    report_to: Fd,
    /// The parent sees it set only if the two share their memory.
    pub has_run: bool,
}

impl<'a> Child<'a> {
    /// Runs in the parent, and allocates all that the child will need.
    pub fn new(command: &'a Command<'a>, sources: &[Option<Fd>], report_to: Fd) -> Result<Self> {
        let (mut fds, mut shell_args) = (Vec::new(), Vec::new());
        fds.try_extend(sources.iter().copied())?;
        let args = command.args.into_iter().flat_map(StrArray::iter).skip(1).map(Str::from);
        for arg in [SHELL.into(), Str::from(None)].into_iter().chain(args).chain([Str::from(None)])
        {
            shell_args.try_push(arg.raw())?;
        }
        Ok(Self { command, fds, shell_args, report_to, has_run: false })
    }

    /// Returns, with the status to exit with, only if the program cannot be started.
    pub fn run(&mut self, on_job_signal: Option<Handler>) -> c_int {
        self.has_run = true;
        reset_signals(on_job_signal);
        let Err(error) = self
            .prepare()
            .and_then(|()| env::with_all(|own| self.execute(self.command.env.or(own))));
        self.report(error.code());
        127
    }

    pub fn report(&self, code: c_int) {
        // SAFETY: the size is that of `code`. If this fails, the parent still sees the exit status.
        let _ =
            unsafe { syscall!(SYS_write, self.report_to.0, &raw const code, size_of_val(&code)) };
    }

    pub fn exit(status: c_int) -> ! {
        loop {
            // SAFETY: takes no pointer.
            let _ = unsafe { syscall!(SYS_exit_group, status) };
        }
    }

    fn prepare(&mut self) -> Result {
        if self.command.is_detached {
            // SAFETY: takes no pointer.
            let _fails_if_done_already = unsafe { syscall!(SYS_setsid) };
        }
        self.arrange_fds()?;
        if let Some(directory) = self.command.cwd {
            // SAFETY: the path ends in a NUL.
            unsafe { syscall!(SYS_chdir, directory.as_ptr()) }?;
        }
        self.change_identity()?;
        let none = [0u8; SIGNAL_SET];
        // SAFETY: the size is that of the set.
        unsafe { syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, none.as_ptr(), 0, SIGNAL_SET) }
            .map(drop)
    }

    /// Such a child comes from `fork()`, so it may use libc, where fakeroot and its like step in.
    fn change_identity(&self) -> Result {
        let Command { uid, gid, .. } = *self.command;
        // SAFETY: the only pointer is to an empty list.
        unsafe {
            if uid.is_some() || gid.is_some() {
                let _fails_unless_privileged = libc::setgroups(0, ptr::null());
            }
            gid.map(|gid| check(libc::setgid(gid))).transpose()?;
            uid.map(|uid| check(libc::setuid(uid))).transpose().map(drop)
        }
    }

    fn arrange_fds(&mut self) -> Result {
        // Move aside whatever would be overwritten before it is used.
        let count = self.fds.len() as c_int;
        let move_aside = |fd: &mut Fd| {
            // SAFETY: the command takes a number.
            unsafe { syscall!(SYS_fcntl, fd.0, libc::F_DUPFD_CLOEXEC, count) }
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
                None if target.is_stdio() => install_null_device(target)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Searches as `execvp` does, but on the child's `PATH`.
    fn execute(&mut self, env: Option<StrArray>) -> Result<Infallible> {
        let file = self.command.file;
        if file.is_empty() || file.to_bytes().contains(&b'/') {
            return Err(self.try_program(file, env));
        }
        let mut variables = env.into_iter().flat_map(StrArray::iter);
        let path = variables.find_map(|variable| variable.to_bytes().strip_prefix(b"PATH="));
        let mut buf = Path::new();
        let (mut was_denied, mut last) = (false, Error::ENAMETOOLONG);
        for directory in path.unwrap_or(DEFAULT_PATH).split(|&byte| byte == b':') {
            let Some(candidate) = join(directory, file, &mut buf) else { continue };
            last = self.try_program(candidate, env);
            const STALE: Error = Error::from_errno(libc::ESTALE);
            match last {
                Error::EACCES => was_denied = true,
                Error::ENOENT | Error::ENOTDIR | Error::ENODEV | Error::ETIMEDOUT | STALE => {}
                error => return Err(error),
            }
        }
        Err(if was_denied { Error::EACCES } else { last })
    }

    /// It goes through libc, so that preloaded libraries see the exec.
    fn try_program(&mut self, path: &CStr, env: Option<StrArray>) -> Error {
        let only_name = [self.command.file.into(), Str::from(None)];
        let args = self.command.args.map_or(only_name.as_ptr(), |args| args.0);
        let no_variables = [Str::from(None)];
        let env = env.map_or(no_variables.as_ptr(), |env| env.0);
        let exec = |path: &CStr, args: *const Str| {
            // SAFETY: the arrays end in null.
            unsafe { libc::execve(path.as_ptr(), args.cast(), env.cast()) };
            last_error()
        };
        match exec(path, args) {
            Error::ENOEXEC => {
                self.shell_args[1] = path.as_ptr();
                exec(SHELL, self.shell_args.as_ptr().cast())
            }
            error => error,
        }
    }
}

/// As in libuv, only real-time signals stay ignored. After a `fork()` their handlers stay too: libc's
/// `setuid` needs its own, if a fork handler has started a thread.
fn reset_signals(on_job_signal: Option<Handler>) {
    let shares_memory = on_job_signal.is_some();
    for signal in 1..if shares_memory { signal::LIMIT as c_int } else { signal::FIRST_REAL_TIME } {
        let handler = on_job_signal.filter(|_| JOB_SIGNALS.contains(&signal));
        let before = swap_handler(signal, handler.map_or(libc::SIG_DFL, |it| it as usize));
        if before == libc::SIG_IGN && signal >= signal::FIRST_REAL_TIME {
            swap_handler(signal, before);
        }
    }
}

fn swap_handler(signal: c_int, handler: libc::sighandler_t) -> libc::sighandler_t {
    /// x86-64 insists on it, though a handler that never returns needs no restorer.
    const SA_RESTORER: c_int = 0x0400_0000;
    // The kernel's `sigaction`: handler, flags, restorer and mask.
    let action = [handler, (libc::SA_SIGINFO | SA_RESTORER) as usize, 0, usize::MAX];
    let mut before = [libc::SIG_DFL; 4];
    // SAFETY: both arrays have that layout, and a handler is a `Handler` or was installed before.
    let _fails_for_kill_and_stop = unsafe {
        syscall!(SYS_rt_sigaction, signal, action.as_ptr(), before.as_mut_ptr(), SIGNAL_SET)
    };
    before[0]
}

fn install(source: Fd, target: Fd) -> Result {
    // SAFETY: these calls take only numbers.
    unsafe {
        if source == target {
            syscall!(SYS_fcntl, target.0, libc::F_SETFD, 0)?;
        } else {
            // The call that libc's `dup2` makes is the one that sandboxes allow.
            cfg_select! {
                target_arch = "x86_64" => { syscall!(SYS_dup2, source.0, target.0)?; }
                _ => { syscall!(SYS_dup3, source.0, target.0, 0)?; }
            }
        }
        // Few programs cope with stdio that does not block.
        if target.is_stdio()
            && let Ok(flags) = syscall!(SYS_fcntl, target.0, libc::F_GETFL)
            && flags as c_int & libc::O_NONBLOCK != 0
        {
            let _ =
                syscall!(SYS_fcntl, target.0, libc::F_SETFL, flags as c_int & !libc::O_NONBLOCK);
        }
    }
    Ok(())
}

fn install_null_device(target: Fd) -> Result {
    let access = if target == Fd(0) { libc::O_RDONLY } else { libc::O_RDWR };
    // SAFETY: the path ends in a NUL, and the child's descriptors are its own.
    let device = unsafe {
        // Frees a number, in case there is no other.
        let _may_be_closed = syscall!(SYS_close, target.0);
        Fd(syscall!(SYS_openat, libc::AT_FDCWD, c"/dev/null".as_ptr(), access)? as c_int)
    };
    if device == target { Ok(()) } else { install(device, target) }
}

/// An empty directory is the current one. Gives nothing if the path does not fit.
fn join<'a>(directory: &[u8], file: &CStr, path: &'a mut Path) -> Option<&'a CStr> {
    path.clear();
    for piece in
        [if directory.is_empty() { b"." } else { directory }, b"/", file.to_bytes_with_nul()]
    {
        path.try_extend_from_slice(piece).ok()?;
    }
    CStr::from_bytes_with_nul(path).ok()
}
