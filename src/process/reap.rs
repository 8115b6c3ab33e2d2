//! Finding the children that have exited, and no others: the program may have some of its own.

use core::ffi::c_int;

use super::Process;
use crate::raw::{List, Owned, Ptr, Result, has};
use crate::reactor::{Handle, Loop, Source, Watcher};
use crate::signal::{Mode, Signal};
use crate::sys::poller::Events;
use crate::sys::process::{self, Exit};
use crate::sys::signal;

/// A loop's child processes.
#[derive(Default)]
pub struct Children {
    running: List<Process>,
    sigchld: Owned<Signal>,
}

impl Children {
    pub(super) fn stop_if_idle(&self) {
        self.sigchld.get().filter(|_| self.running.is_empty()).inspect(|signal| signal.stop());
    }
}

/// Watches a child's pidfd.
pub struct ExitWatcher {
    watcher: Watcher,
    event_loop: Ptr<Loop>,
}
has!(ExitWatcher: Watcher = watcher);

impl Source for ExitWatcher {
    fn event_loop(&self) -> Ptr<Loop> {
        self.event_loop
    }

    /// Goes the way of the signal, so that the exit still comes after the other I/O of its batch.
    fn on_ready(this: Ptr<Self>, _: Result<Events>) {
        this.event_loop.features.children.sigchld.get().inspect(|signal| signal.simulate());
    }
}

pub fn watch_sigchld(event_loop: Ptr<Loop>) -> Result {
    let make = || Handle::build(event_loop, Signal::new);
    let handle = event_loop.features.children.sigchld.get_or_try_init(make)?;
    handle.start(Some(on_sigchld), signal::CHILD, Mode::Persistent)
}

/// Frees what a closing loop kept for its children.
pub fn release(event_loop: Ptr<Loop>) {
    let sigchld = &event_loop.features.children.sigchld;
    sigchld.get().inspect(|signal| signal.stop());
    // SAFETY: a stopped handle is in no list.
    #[allow(unsafe_code)]
    drop(unsafe { sigchld.take() });
}

impl Ptr<Process> {
    pub(super) fn start_watching(self) {
        self.r#loop.features.children.running.push_back(self);
        if signal::is_blocked(signal::CHILD) {
            // The child is running, and another thread may yet take the signal.
            let _ = self.watch_pidfd();
        }
    }

    /// For when SIGCHLD may never be delivered. Unblocking it would take it from a program that
    /// uses `sigwait` or a signalfd.
    fn watch_pidfd(self) -> Result {
        let pidfd = process::open_pidfd(self.pid.get())?;
        self.r#loop.reactor.watchers.reserve(*pidfd)?;
        let make = || ExitWatcher { watcher: Watcher::new(), event_loop: self.r#loop };
        let exit = self.pidfd.get_or_try_init(make)?;
        exit.watcher.adopt(pidfd);
        exit.watch(Events::READABLE);
        Ok(())
    }

    /// Takes the child off its loop's list.
    pub(super) fn stop_watching(self) {
        self.link.unlink();
        self.pidfd.get().inspect(|exit| exit.close_fd());
        // SAFETY: the loop has let go of the watcher.
        #[allow(unsafe_code)]
        drop(unsafe { self.pidfd.take() });
    }
}

extern "C" fn on_sigchld(signal: Ptr<Signal>, _: c_int) {
    let children = &signal.r#loop.features.children.running;
    // One pass answers them all.
    signal.discard_pending();
    // `waitid` could name the dead ones, but libuv never calls it, so a sandbox may kill for it.
    for child in children.iter().filter(|child| child.exit.get().is_none()) {
        child.exit.set(process::try_reap(child.pid.get()));
    }
    let exited = children.iter().filter(|child| child.exit.get().is_some());
    List::<_>::drain_items(exited.inspect(|child| child.stop_watching()), call_exit_cb);
}

fn call_exit_cb(child: Ptr<Process>) {
    let (status, signum) = match child.exit.get() {
        Some(Exit::Status(status)) => (status.into(), 0),
        Some(Exit::Signal(signum)) => (0, signum),
        // The program knows more than we do, and will close the handle.
        Some(Exit::ReapedElsewhere) | None => return,
    };
    child.deactivate();
    child.call(child.exit_cb.get(), (status, signum));
}
