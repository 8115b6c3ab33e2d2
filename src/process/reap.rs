//! Finding the children that have exited, and no others: the program may have some of its own.

use core::cell::Cell;
use core::ffi::c_int;

use super::Process;
use crate::poll::Poll;
use crate::raw::{List, Ptr, Result};
use crate::reactor::{Handle, HandleKind, Loop, Watcher};
use crate::signal::{Signal, Times};
use crate::sys::poller::Events;
use crate::sys::process::{self, Exit};
use crate::sys::signal;

/// With no more children than this, asking after each takes the fewest system calls.
const FEW_CHILDREN: usize = 3;

pub fn watch_sigchld(event_loop: Ptr<Loop>) -> Result {
    let slot = &event_loop.features.child_signal;
    let allocate = || Ptr::allocate(Signal::new(Handle::internal(event_loop, HandleKind::Signal)));
    let handle = slot.get().map_or_else(allocate, Ok)?;
    slot.set(Some(handle));
    handle.start(Some(on_sigchld), signal::CHILD, Times::Every)
}

/// Frees what a closing loop kept for its children.
pub fn release(event_loop: Ptr<Loop>) {
    if let Some(signal) = event_loop.features.child_signal.take() {
        signal.stop();
        signal.deallocate();
    }
}

impl Ptr<Process> {
    /// For when SIGCHLD may never be delivered. Unblocking it would take it from a program that
    /// uses `sigwait` or a signalfd.
    pub(super) fn watch_pidfd(self) -> Result {
        let pidfd = process::open_pidfd(self.pid.get())?;
        self.r#loop.reactor.watchers.reserve(*pidfd)?;
        let poll = Ptr::allocate(Poll {
            base: Handle::internal(self.r#loop, HandleKind::Poll),
            poll_cb: Cell::new(None),
            io_watcher: Watcher::new(on_pidfd, *pidfd),
        })?;
        pidfd.release();
        poll.watch(Events::READABLE);
        self.pidfd.set(Some(poll));
        Ok(())
    }

    /// Takes the child off its loop's list.
    pub(super) fn stop_watching(self) {
        self.link.unlink();
        if let Some(poll) = self.pidfd.take() {
            poll.close_fd();
            poll.deallocate();
        }
    }

    fn try_reap(self) -> bool {
        self.exit.set(process::try_reap(self.pid.get()));
        self.exit.get().is_some()
    }
}

/// Goes the way of the signal, so that the exit still comes after the other I/O of its batch.
fn on_pidfd(watcher: Ptr<Watcher>, _: Result<Events>) {
    let signal = watcher.whole::<Poll>().r#loop.features.child_signal.get();
    signal.inspect(|signal| signal.simulate());
}

extern "C" fn on_sigchld(signal: Ptr<Signal>, _: c_int) {
    let children = &signal.r#loop.features.children;
    let signals = 1 + signal.skip_caught();
    // A signal that no zombie explains may be for a child that the program has reaped. That one
    // must be forgotten before another process gets its number.
    let is_crowded = children.iter().nth(FEW_CHILDREN).is_some();
    if !is_crowded || reap_zombies(children).is_none_or(|count| count < signals) {
        for child in children.iter().filter(|child| child.exit.get().is_none()) {
            child.try_reap();
        }
    }
    let exited = List::<Process>::new();
    for child in children.iter().filter(|child| child.exit.get().is_some()) {
        child.stop_watching();
        exited.push_back(child);
    }
    exited.drain(report_exit);
}

/// Lets the kernel name them, and returns how many there were. It cannot look past a zombie that
/// is not this loop's, and then this gives `None`.
fn reap_zombies(children: &List<Process>) -> Option<u32> {
    let mut count = 0;
    while let Some(pid) = process::peek_zombie().ok()? {
        // If two have the number, the program has reaped the older.
        let child = children.iter().filter(|child| child.pid.get() == pid).last()?;
        (child.exit.get().is_none() && child.try_reap()).then_some(())?;
        count += 1;
    }
    Some(count)
}

fn report_exit(child: Ptr<Process>) {
    let (status, signum) = match child.exit.get() {
        Some(Exit::Status(status)) => (status.into(), 0),
        Some(Exit::Signal(signum)) => (0, signum),
        // The program knows more than we do, and will close the handle.
        Some(Exit::ReapedElsewhere) | None => return,
    };
    child.deactivate();
    child.call(child.exit_cb.get(), (status, signum));
}
