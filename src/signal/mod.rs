//! Signal handles.
//!
//! The handler counts the signal in each handle that watches for it, and posts the handle's letter
//! if the count was zero. Nothing can overflow, so no burst of one signal hides another.

#[allow(unsafe_code)]
mod api;
mod registry;

pub use registry::{after_fork_in_child, after_fork_in_parent, before_fork};

use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};

use crate::abi::{Handle, HandleKind, Letter, Loop, Signal, SignalCb, Topic};
use crate::raw::{Error, Haste, Private, Ptr, Result};
use crate::sys::signal::can_be_caught;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Times {
    Once,
    Every,
}

/// The most signal callbacks in one iteration, so that a flood cannot starve everything else.
const MOST_ROUNDS: u32 = 65_536;

impl Signal {
    pub(crate) fn new(base: Handle) -> Self {
        Self {
            base,
            signal_cb: Cell::new(None),
            signum: Cell::new(0),
            is_one_shot: Cell::new(false),
            letter: Private::new(Letter::new(Topic::Signal)),
        }
    }
}

impl Ptr<Signal> {
    fn init(self, event_loop: Ptr<Loop>) {
        self.init_handle(event_loop, HandleKind::Signal, Signal::new);
    }

    pub fn start(self, callback: SignalCb, signum: c_int, times: Times) -> Result {
        self.ensure_open()?;
        if !can_be_caught(signum) || callback.is_none() {
            return Err(Error::EINVAL);
        }
        if signum != self.signum.get() {
            self.stop();
            registry::add(self, signum, times)?;
            self.activate();
        }
        self.signal_cb.set(callback);
        Ok(())
    }

    /// Signals that were caught and not yet reported are dropped.
    pub fn stop(self) {
        if self.is_active() {
            registry::remove(self);
            self.r#loop.reactor.inbox.withdraw(self.part(), 0);
            self.deactivate();
        }
    }

    /// Runs in the signal handler, on any thread.
    fn count_one(self) {
        if self.letter.events.fetch_add(1, AcqRel) == 0 {
            self.r#loop.reactor.inbox.post(self.part(), Haste::Urgent);
        }
    }

    /// Forgets the signals that the parent caught.
    pub fn reset_after_fork(self) {
        if self.letter.link.is_linked() {
            self.letter.link.unlink();
            self.letter.events.store(0, Relaxed);
        }
    }
}

/// Calls back once for each signal caught, taking the handles in turn.
#[inline(always)]
pub fn run_caught(event_loop: Ptr<Loop>) {
    let caught = event_loop.reactor.inbox.latest_about(Topic::Signal);
    for _ in 0..MOST_ROUNDS {
        let Some(letter) = caught.pop_front() else { return };
        if letter.events.fetch_sub(1, AcqRel) > 1 {
            caught.push_back(letter);
        }
        let signal = letter.whole::<Signal>();
        let last_of = signal.is_one_shot.get().then(|| signal.signum.get());
        signal.call(signal.signal_cb.get(), (signal.signum.get(),));
        // Unless the callback has given the handle a new job.
        if signal.is_one_shot.get() && last_of == Some(signal.signum.get()) {
            signal.stop();
        }
    }
}
