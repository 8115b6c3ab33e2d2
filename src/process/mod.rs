//! Child processes.

#[allow(unsafe_code)]
mod api;
mod reap;
mod stdio;

pub use reap::release;

use core::cell::Cell;
use core::ffi::c_int;

use crate::abi::{ExitCb, HandleKind, Loop, Process};
use crate::raw::{Error, Private, Ptr, Result};
use crate::sys::process::{self, Command};
use crate::sys::signal;
use crate::testbuild::{Switch, is_on, trace};
use stdio::{Plumbing, Source};

impl Ptr<Process> {
    fn init(self, event_loop: Ptr<Loop>, exit_cb: ExitCb) {
        self.init_handle(event_loop, HandleKind::Process, |base| Process {
            base,
            exit_cb: Cell::new(exit_cb),
            pid: Cell::new(0),
            exit: Private::default(),
            pidfd: Private::default(),
        });
    }

    /// If the program cannot be started, the streams in `stdio` are open all the same, and at
    /// their end. Any earlier failure leaves them as they were.
    fn spawn(
        self,
        command: &Command,
        stdio: impl ExactSizeIterator<Item = Result<Source>>,
    ) -> Result {
        let event_loop = self.r#loop;
        // Before the child exists, so that its exit cannot be missed.
        reap::watch_sigchld(event_loop)?;
        let plumbing = Plumbing::new(stdio)?;
        let mut spawn = || command.spawn(&plumbing.child_fds);
        self.pid.set(if is_on(Switch::TRACE) {
            trace::spawn(command, &mut spawn)
        } else {
            spawn()
        }?);
        event_loop.features.children.push_back(self);
        self.activate();
        if signal::is_blocked(signal::CHILD) {
            // The child is running, and another thread may yet take the signal.
            let _ = self.watch_pidfd();
        }
        Ok(())
    }

    /// Once the child has been reaped, its number may be another process's.
    fn kill(self, signum: c_int) -> Result {
        if self.pid.get() == 0 || self.exit.get().is_some() {
            return Err(Error::ESRCH);
        }
        process::kill(self.pid.get(), signum)
    }

    pub fn close(self) {
        self.stop_watching();
        self.deactivate();
        let features = &self.r#loop.features;
        if features.children.is_empty() {
            features.child_signal.get().inspect(|signal| signal.stop());
        }
    }
}
