//! Child processes.

#[allow(unsafe_code)]
mod api;
mod stdio;

use core::cell::Cell;
use core::ffi::c_int;

use crate::abi::{ExitCb, Handle, HandleKind, Loop, Process, Signal};
use crate::raw::{Error, List, Private, Ptr, Result};
use crate::signal::Times;
use crate::sys::process::{self, Command, Exit};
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
        child_signal(event_loop)?.start(Some(reap), signal::CHILD, Times::Every)?;
        let mut plumbing = Plumbing::new(stdio)?;
        let mut spawn = || command.spawn(&mut plumbing.child_fds);
        self.pid.set(if is_on(Switch::TRACE) {
            trace::spawn(command, &mut spawn)
        } else {
            spawn()
        }?);
        event_loop.features.children.push_back(self);
        self.activate();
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
        self.link.unlink();
        self.deactivate();
        stop_watching_if_childless(&self.r#loop);
    }
}

fn child_signal(event_loop: Ptr<Loop>) -> Result<Ptr<Signal>> {
    let slot = &event_loop.features.child_signal;
    let allocate = || Ptr::allocate(Signal::new(Handle::internal(event_loop, HandleKind::Signal)));
    slot.get().map_or_else(allocate, Ok).inspect(|&signal| slot.set(Some(signal)))
}

fn stop_watching_if_childless(event_loop: &Loop) {
    if event_loop.features.children.is_empty() {
        event_loop.features.child_signal.get().inspect(|signal| signal.stop());
    }
}

/// Frees what a closing loop kept for its children.
pub fn release(event_loop: Ptr<Loop>) {
    if let Some(signal) = event_loop.features.child_signal.take() {
        signal.stop();
        signal.deallocate();
    }
}

/// Asks after each child by its number: the program may have children of its own.
extern "C" fn reap(signal: Ptr<Signal>, _: c_int) {
    let exited = List::<Process>::new();
    for child in signal.r#loop.features.children.iter() {
        let Some(exit) = process::try_reap(child.pid.get()) else { continue };
        child.exit.set(Some(exit));
        child.link.unlink();
        exited.push_back(child);
    }
    exited.drain(|child| {
        let (status, signum) = match child.exit.get() {
            Some(Exit::Status(status)) => (status.into(), 0),
            Some(Exit::Signal(signum)) => (0, signum),
            // The program knows more than we do, and will close the handle.
            Some(Exit::ReapedElsewhere) | None => return,
        };
        child.deactivate();
        child.call(child.exit_cb.get(), (status, signum));
    });
}
