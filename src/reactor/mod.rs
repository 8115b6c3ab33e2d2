//! What features share: the life cycle of handles and requests, the clock, watching descriptors,
//! and waking the loop from elsewhere.

mod callback;
mod clock;
mod descriptor;
mod handle;
mod inbox;
mod metrics;
mod request;
mod spinner;
mod wait;
mod watcher;

pub use clock::hrtime;
pub use descriptor::{Origin, guess_kind};
pub use inbox::Wakeup;
pub use wait::News;

use core::cell::Cell;

use crate::abi::{Inbox, Loop, Reactor};
use crate::raw::{List, Result};
use crate::sys::poller::Poller;

impl Reactor {
    pub fn new(poller: Poller) -> Self {
        Self {
            watchers: Default::default(),
            closing: List::new(),
            next_rank: Cell::new(0),
            counters: Default::default(),
            spinner: Default::default(),
            inbox: Inbox::new(poller),
        }
    }

    /// Gives back the descriptors and memory of a loop that has no handles or requests left.
    pub fn release(&self) {
        self.inbox.await_wakers();
        self.inbox.poller.get().close();
        self.watchers.edge_poller.take();
        self.watchers.by_fd.take();
    }

    /// Parts from the parent's loop, in the child of a `fork()`.
    pub fn reopen_after_fork(&self) -> Result {
        self.inbox.mailbox.forget_wakers();
        self.watchers.forget_registrations();
        self.watchers.edge_poller.take();
        // First, so that no descriptors need be spare.
        self.inbox.poller.replace(Poller::CLOSED).close();
        Poller::open().map(|poller| self.inbox.poller.set(poller))
    }
}

impl Loop {
    pub(crate) fn poller(&self) -> Poller {
        self.reactor.inbox.poller.get()
    }

    /// Whether the program has asked for the poller's descriptor, and so may be waiting on it.
    pub(crate) fn is_embedded(&self) -> bool {
        self.reactor.watchers.is_embedded.load(core::sync::atomic::Ordering::Relaxed)
    }

    /// Whether any referenced handle or any request is waiting for something.
    pub(crate) fn is_expecting(&self) -> bool {
        self.active_handles.get() > 0 || self.active_reqs.count.get() > 0
    }

    /// Whether callbacks are due in the pending phase.
    pub(crate) fn has_pending(&self) -> bool {
        !self.reactor.watchers.pending.is_empty()
    }
}
