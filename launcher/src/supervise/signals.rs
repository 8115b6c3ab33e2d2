//! Signals, which the launcher blocks and takes one at a time.

use libc::{pid_t, sigset_t};
use std::ffi::c_int;
use std::{mem, ptr};

/// What the launcher changes of the state that it was started with.
pub struct Inherited {
    mask: sigset_t,
    on_child: libc::sighandler_t,
}

/// Blocks every signal, in this thread and in those that it starts.
pub fn take_over() -> Inherited {
    let mask = change_mask(libc::SIG_SETMASK, &all());
    // While SIGCHLD is ignored, the kernel throws exit statuses away.
    // SAFETY: it installs no handler.
    Inherited { mask, on_child: unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) } }
}

impl Inherited {
    pub fn restore(&self) {
        // SAFETY: it is SIG_DFL or SIG_IGN, because no handler survives an exec.
        unsafe { libc::signal(libc::SIGCHLD, self.on_child) };
        change_mask(libc::SIG_SETMASK, &self.mask);
    }
}

pub struct Signal {
    pub number: c_int,
    info: libc::siginfo_t,
}

impl Signal {
    /// None if it came from the kernel.
    pub fn sender(&self) -> Option<pid_t> {
        let is_sent = matches!(self.info.si_code, libc::SI_USER | libc::SI_QUEUE | libc::SI_TKILL);
        // SAFETY: with these codes, that part of the union is in use.
        is_sent.then(|| unsafe { self.info.si_pid() })
    }

    pub fn send_to(&self, pid: pid_t) {
        // SAFETY: with SI_QUEUE, the union holds a value.
        unsafe {
            match self.info.si_code {
                libc::SI_QUEUE => libc::sigqueue(pid, self.number, self.info.si_value()),
                _ => libc::kill(pid, self.number),
            }
        };
    }
}

/// Waits for a signal.
pub fn next() -> Signal {
    loop {
        if let Some(signal) = wait(&all(), None) {
            return signal;
        }
    }
}

/// Takes that signal if it is pending.
pub fn take(number: c_int) -> Option<Signal> {
    wait(&only(number), Some(&libc::timespec { tv_sec: 0, tv_nsec: 0 }))
}

fn wait(set: &sigset_t, limit: Option<&libc::timespec>) -> Option<Signal> {
    // SAFETY: all zeros is a valid value, and the pointers outlive the call.
    unsafe {
        let mut info = mem::zeroed();
        let number = libc::sigtimedwait(set, &mut info, limit.map_or(ptr::null(), ptr::from_ref));
        (number > 0).then_some(Signal { number, info })
    }
}

/// Dies of the signal, or stops until it is continued.
pub fn take_default_action(number: c_int) {
    // SAFETY: it installs no handler.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
    let blocked = change_mask(libc::SIG_UNBLOCK, &only(number));
    change_mask(libc::SIG_SETMASK, &blocked);
}

/// Returns the mask as it was.
fn change_mask(how: c_int, set: &sigset_t) -> sigset_t {
    let mut old = all();
    // SAFETY: the pointers outlive the call.
    unsafe { libc::pthread_sigmask(how, set, &mut old) };
    old
}

fn all() -> sigset_t {
    // SAFETY: all zeros is a valid set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigfillset(&mut set);
        set
    }
}

fn only(number: c_int) -> sigset_t {
    // SAFETY: all zeros is the empty set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, number);
        set
    }
}
