//! A second child, which tells the launcher two things that it cannot see for itself.
//!
//! A signal does not say whether it went to the whole process group, in which case the program has
//! it already, and many programs take a second SIGINT or SIGTERM as an order to quit at once. Nor
//! does a stopped launcher notice when the program alone is continued or killed.

use super::{close_all_but, fork, is_stopped, signals};
use libc::pid_t;
use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{process, ptr};

/// The one request that is not a signal's number.
const WATCH: u8 = 0;
/// How often each looks at a process that may be stopped.
const INTERVAL: Duration = Duration::from_millis(50);

pub struct Witness {
    pid: pid_t,
    socket: UnixStream,
}

impl Witness {
    /// Every signal must be blocked.
    pub fn start(program: pid_t) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(INTERVAL))?;
        let launcher = process::id() as pid_t;
        Ok(Self { pid: fork(|| serve(&theirs, launcher, program))?, socket })
    }

    pub fn is(&self, pid: pid_t) -> bool {
        pid == self.pid
    }

    /// The kernel signals a group's newest member first, so the witness has it by now if at all.
    pub fn also_got(&self, signal: c_int) -> bool {
        let (mut socket, mut answer, mut was_woken) = (&self.socket, [0], false);
        _ = socket.write_all(&[signal as u8]);
        // A SIGSTOP to the group stops the witness too, and only we may have been continued.
        while socket.read(&mut answer).is_err_and(|error| is_timeout(&error)) {
            if is_stopped(self.pid) {
                // SAFETY: takes no pointer.
                unsafe { libc::kill(self.pid, libc::SIGCONT) };
                was_woken = true;
            }
        }
        if was_woken && signal != libc::SIGCONT {
            self.also_got(libc::SIGCONT);
        }
        answer == [1] && !(was_woken && signal == libc::SIGCONT)
    }

    /// Holds until the next question, which the SIGCONT that wakes the launcher brings about.
    pub fn wake_us_with_the_program(&self) {
        _ = (&self.socket).write_all(&[WATCH]);
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // SAFETY: a null status is allowed.
        unsafe {
            // If it has been collected already, its pid may be another's by now.
            if libc::waitpid(self.pid, ptr::null_mut(), libc::WNOHANG) == 0 {
                libc::kill(self.pid, libc::SIGKILL);
                libc::waitpid(self.pid, ptr::null_mut(), 0);
            }
        }
    }
}

/// Until the launcher has gone.
fn serve(mut socket: &UnixStream, launcher: pid_t, program: pid_t) {
    close_all_but(socket.as_raw_fd());
    // Or else `killall uvrs` would look like a signal to the group.
    // SAFETY: the name is a string.
    unsafe { libc::prctl(libc::PR_SET_NAME, c"signal-witness".as_ptr()) };
    let mut request = [0];
    loop {
        match socket.read(&mut request) {
            Ok(0) => return,
            Ok(_) if request == [WATCH] => {
                // These discard one another, so the launcher may never ask about them.
                for signal in [libc::SIGCONT, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
                    signals::take(signal);
                }
                _ = socket.set_read_timeout(Some(INTERVAL));
            }
            Ok(_) => {
                _ = socket.set_read_timeout(None);
                _ = socket.write_all(&[signals::take(request[0].into()).is_some().into()]);
            }
            Err(error) if !is_timeout(&error) => return,
            Err(_) if is_stopped(program) => {}
            // SAFETY: takes no pointer.
            Err(_) => _ = unsafe { libc::kill(launcher, libc::SIGCONT) },
        }
    }
}

/// A read with a timeout is also interrupted by a stop.
fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}
