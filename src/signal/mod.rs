//! Signal handles.
//!
//! The handler counts the signal in each handle that watches for it, and notifies the handle's loop
//! if the count was zero. Nothing can overflow, so no burst of one signal hides another.

#[allow(unsafe_code)]
mod api;
mod history;
mod registry;

use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};

pub use registry::{after_fork_in_child, after_fork_in_parent, before_fork};

use crate::raw::{Error, Link, List, Private, Ptr, Result, extends, has, tagged};
use crate::reactor::{Handle, HandleKind, Loop, Notification, NotificationKind, Remote};
use crate::sys::signal::can_be_caught;

/// The most signals reported in one iteration, so that a flood cannot starve everything else.
const MAX_ROUNDS: u32 = 65_536;

/// Turns a signal into a callback on the loop's thread.
#[doc(alias = "uv_signal_t", alias = "struct uv_signal_s")]
#[repr(C)]
pub struct Signal {
    pub base: Handle,
    pub signal_cb: Cell<SignalCb>,
    /// The signal being watched, or 0. Read-only.
    pub signum: Cell<c_int>,
    is_one_shot: Cell<bool>,
    /// The sequence number, among all signals caught, of the oldest that is yet to be reported.
    sequence: Private<AtomicU64, 1>,
    notification: Private<Notification, 4>,
}
extends!(Signal: Handle, HandleKind::Signal);
has!(Signal: Link = base.link, Notification = notification);
tagged!(Signal = NotificationKind::Signal);

#[doc(alias = "uv_signal_cb")]
pub type SignalCb = Option<extern "C" fn(handle: Ptr<Signal>, signum: c_int)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    OneShot,
    Persistent,
}

impl Signal {
    pub(crate) fn new(base: Handle) -> Self {
        Self {
            base,
            signal_cb: Cell::new(None),
            signum: Cell::new(0),
            is_one_shot: Cell::new(false),
            sequence: Private::new(AtomicU64::new(0)),
            notification: Private::default(),
        }
    }
}

impl Ptr<Signal> {
    pub fn start(self, callback: SignalCb, signum: c_int, mode: Mode) -> Result {
        self.ensure_open()?;
        Error::EINVAL.when(!can_be_caught(signum) || callback.is_none())?;
        if signum != self.signum.get() {
            self.stop();
            registry::add(self, signum, mode)?;
            self.activate();
        }
        self.signal_cb.set(callback);
        Ok(())
    }

    /// Signals that were caught and not yet reported are dropped.
    pub fn stop(self) {
        if self.is_active() {
            registry::remove(self);
            self.discard_pending();
            self.deactivate();
        }
    }

    /// Drops the signals that await their callback.
    pub fn discard_pending(self) {
        self.r#loop.reactor.remote.withdraw(&self.notification, 0);
    }

    /// Has the handle called back as if its signal had been caught.
    pub fn simulate(self) {
        self.count_one(history::count());
    }

    /// Runs in the signal handler, on any thread.
    fn count_one(self, sequence: u64) {
        if self.notification.events.fetch_add(1, AcqRel) == 0 {
            self.sequence.store(sequence, Relaxed);
            self.r#loop.notify(self);
        }
    }

    /// Forgets the signals that the parent caught.
    pub fn reset_after_fork(self) {
        if self.notification.link.is_linked() {
            self.notification.link.unlink();
            self.notification.events.store(0, Relaxed);
        }
    }
}

/// Calls back once for each signal caught, in the order caught.
pub fn run_caught(event_loop: Ptr<Loop>) {
    let caught = event_loop.reactor.remote.received::<Signal>();
    let sequence = |signal: Ptr<Signal>| signal.sequence.load(Relaxed);
    for _ in 0..MAX_ROUNDS {
        let Some(oldest) = caught.iter().map(sequence).min() else { return };
        let due = caught.iter().filter(|signal| sequence(*signal) == oldest);
        List::<_, Remote>::drain_items(due, |signal| dispatch(signal, caught));
    }
}

fn dispatch(signal: Ptr<Signal>, caught: &List<Signal, Remote>) {
    let signum = signal.signum.get();
    if signal.notification.events.fetch_sub(1, AcqRel) > 1 {
        signal.sequence.store(history::next(signum, signal.sequence.load(Relaxed)), Relaxed);
        caught.push_back(signal);
    }
    let was_one_shot = signal.is_one_shot.get();
    signal.call(signal.signal_cb.get(), (signum,));
    // Unless the callback has restarted the handle.
    if was_one_shot && signal.is_one_shot.get() && signal.signum.get() == signum {
        signal.stop();
    }
}
