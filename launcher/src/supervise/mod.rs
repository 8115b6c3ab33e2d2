//! The launcher as a parent that nobody notices.
//!
//! The program stays in the launcher's process group, so the terminal treats it as it would have.
//! The launcher passes on the signals that only it got, stops when the program stops, and ends as
//! the program ended.

mod signals;
mod witness;

use libc::pid_t;
use signals::Signal;
use std::ffi::c_int;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::process::{self, ExitStatus};
use witness::Witness;

pub struct Supervisor {
    program: pid_t,
    witness: Option<Witness>,
}

impl Supervisor {
    /// Calls `exec` in a child that has the signal state and the descriptors that the launcher was
    /// started with. The launcher must have only one thread so far.
    pub fn start(exec: impl FnOnce()) -> io::Result<Self> {
        let inherited = signals::take_over();
        // Orphans stay our descendants, which the virtual clock must see and be allowed to inspect.
        // SAFETY: takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
        let program = fork(|| {
            inherited.restore();
            exec();
        })?;
        // A reader sees the end of a pipe when the program closes it.
        close_all_but(libc::STDERR_FILENO);
        reserve_stdio();
        Ok(Self { program, witness: Witness::start(program).ok() })
    }

    /// Until the program has ended. Its descendants may live on.
    pub fn wait(self) -> ExitStatus {
        loop {
            let signal = signals::next();
            if signal.number != libc::SIGCHLD {
                self.relay(&signal);
            } else if let Some(status) = self.reap() {
                return status;
            }
        }
    }

    fn relay(&self, signal: &Signal) {
        let witness = self.witness.as_ref();
        let went_to_group = witness.is_some_and(|witness| witness.also_got(signal.number));
        let is_ours = |pid| pid == process::id() as pid_t || witness.is_some_and(|it| it.is(pid));
        // SAFETY: they take no pointer.
        let is_in_group = unsafe { libc::getpgid(self.program) == libc::getpgrp() };
        match signal.sender() {
            _ if went_to_group && is_in_group => {}
            Some(sender) if is_ours(sender) => {}
            // It was meant for the program's parent, as when a server says that it is ready.
            Some(sender) if sender == self.program => {
                if !went_to_group && parent_id() != 0 {
                    signal.send_to(parent_id() as pid_t);
                }
            }
            _ => signal.send_to(self.program),
        }
    }

    /// Collects every child that has ended, orphans too. Returns how the program did, if it has.
    fn reap(&self) -> Option<ExitStatus> {
        loop {
            let mut status = 0;
            // SAFETY: `status` outlives the call.
            let pid = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG | libc::WUNTRACED) };
            let status = ExitStatus::from_raw(status);
            match status.stopped_signal() {
                _ if pid <= 0 => return None,
                _ if pid != self.program => {}
                None => return Some(status),
                Some(stop) => self.stop(stop),
            }
        }
    }

    fn stop(&self, signal: c_int) {
        // Stopping would discard it.
        if let Some(continued) = signals::take(libc::SIGCONT) {
            self.relay(&continued);
            if !is_stopped(self.program) {
                return;
            }
        }
        self.witness.iter().for_each(Witness::wake_us_with_the_program);
        signals::take_default_action(signal);
    }
}

/// Exits with the status, or dies of the signal.
pub fn end_like(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // Our core dump would be no use, and might replace the program's.
        // SAFETY: takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0) };
        signals::take_default_action(signal);
        // The first process of a container cannot be killed from within.
        process::exit(128 + signal);
    }
    process::exit(status.code().expect("it has ended"))
}

fn fork(child: impl FnOnce()) -> io::Result<pid_t> {
    // SAFETY: the launcher starts its threads only after its children.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            child();
            // SAFETY: takes no pointer.
            unsafe { libc::_exit(127) }
        }
        pid => Ok(pid),
    }
}

fn close_all_but(kept: RawFd) {
    let names = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = names.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    for fd in open.into_iter().filter(|&fd| fd != kept) {
        // SAFETY: nothing that owns one of these is used or dropped afterwards.
        unsafe { libc::close(fd) };
    }
}

/// Keeps what the launcher opens later from being taken for its stderr.
fn reserve_stdio() {
    while let Ok(null) = File::open("/dev/null")
        && null.as_raw_fd() <= libc::STDERR_FILENO
    {
        _ = null.into_raw_fd();
    }
}

fn is_stopped(pid: pid_t) -> bool {
    let stat = fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
    // "PID (NAME) STATE", and then numbers.
    matches!(stat.rsplit(|&byte| byte == b')').next(), Some([_, b'T', ..]))
}
