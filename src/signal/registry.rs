//! Which handles, of all loops, watch for which signal.
//!
//! The handler takes the registry's lock, so everyone else blocks signals while they hold it. The
//! lock also guards a listed handle's `link`, `signum` and `is_one_shot` against change.
//!
//! A `fork()` holds the lock while it waits for malloc's, which an interrupted thread may have. So
//! a handler never waits for a `fork()`, but leaves its signal for the parent to count afterwards.

use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicU32};

use super::{Mode, Signal, history};
use crate::raw::{Error, List, Ptr, Result};
use crate::sys::signal::{self, Blocked, Disposition};
use crate::sys::{Lock, thread};

struct Registry {
    subscribers: [Subscribers; signal::LIMIT],
    /// Held, with the lock, from one side of a `fork()` to the other.
    blocked_for_fork: Cell<Option<Blocked>>,
}

// SAFETY: a listed handle is touched only under the lock, or through atomics.
#[allow(unsafe_code)]
unsafe impl Send for Registry {}

struct Subscribers {
    persistent: List<Signal>,
    one_shot: List<Signal>,
}

static REGISTRY: Lock<Registry> = Lock::new(Registry {
    subscribers: [const { Subscribers { persistent: List::new(), one_shot: List::new() } };
        signal::LIMIT],
    blocked_for_fork: Cell::new(None),
});

static IS_FORKING: AtomicBool = AtomicBool::new(false);

/// Signals that were caught and have yet to be counted in their handles.
static UNCOUNTED: [AtomicU32; signal::LIMIT] = [const { AtomicU32::new(0) }; _];

impl Registry {
    fn count(&self, signum: usize) {
        let Subscribers { persistent, one_shot } = &self.subscribers[signum];
        for _ in 0..UNCOUNTED[signum].swap(0, SeqCst) {
            let sequence = history::record(signum as c_int);
            persistent.iter().chain(one_shot.iter()).for_each(|handle| handle.count_one(sequence));
        }
    }
}

impl Subscribers {
    fn disposition(&self) -> Disposition {
        match (self.persistent.is_empty(), self.one_shot.is_empty()) {
            (false, _) => Disposition::Catch(on_signal),
            // So that a second Ctrl-C ends a program whose loop is stuck.
            (true, false) => Disposition::CatchOnce(on_signal),
            (true, true) => Disposition::Default,
        }
    }
}

pub fn add(handle: Ptr<Signal>, signum: c_int, mode: Mode) -> Result {
    let _blocked = Blocked::all();
    let registry = REGISTRY.lock();
    let subscribers = registry.subscribers.get(signum as usize).ok_or(Error::EINVAL)?;
    let is_caught = !subscribers.persistent.is_empty();
    match mode {
        Mode::Persistent => subscribers.persistent.push_back(handle),
        Mode::OneShot => subscribers.one_shot.push_back(handle),
    }
    if !is_caught && let Err(error) = signal::set_disposition(signum, subscribers.disposition()) {
        handle.link.unlink();
        return Err(error);
    }
    handle.signum.set(signum);
    handle.is_one_shot.set(mode == Mode::OneShot);
    Ok(())
}

pub fn remove(handle: Ptr<Signal>) {
    let _blocked = Blocked::all();
    let registry = REGISTRY.lock();
    let signum = handle.signum.replace(0);
    let subscribers = &registry.subscribers[signum as usize];
    if handle.link.unlink() && subscribers.persistent.is_empty() {
        // The kernel took this number before, so it cannot refuse it now.
        let _ = signal::set_disposition(signum, subscribers.disposition());
    }
}

extern "C" fn on_signal(signum: c_int) {
    let Some(uncounted) = UNCOUNTED.get(signum as usize) else { return };
    uncounted.fetch_add(1, SeqCst);
    signal::preserving_errno(|| {
        while !IS_FORKING.load(SeqCst) {
            match REGISTRY.try_lock() {
                Some(registry) => return registry.count(signum as usize),
                None => thread::yield_now(),
            }
        }
    });
}

pub fn before_fork() {
    let blocked = Blocked::all_but_faults();
    // Until the flag is set, any signal's handler would wait for the lock.
    let _even_faults = Blocked::all();
    REGISTRY.before_fork_with(|registry| {
        registry.blocked_for_fork.set(Some(blocked));
        IS_FORKING.store(true, SeqCst);
    });
}

pub fn after_fork_in_parent() {
    let even_faults = Blocked::all();
    let Some(registry) = REGISTRY.after_fork() else { return };
    IS_FORKING.store(false, SeqCst);
    (0..signal::LIMIT).for_each(|signum| registry.count(signum));
    let blocked = registry.blocked_for_fork.take();
    drop((registry, even_faults, blocked));
}

pub fn after_fork_in_child() {
    UNCOUNTED.iter().for_each(|signals| signals.store(0, SeqCst));
    after_fork_in_parent();
}
