//! The loop: what it holds, and its idea of the time.

use core::cell::Cell;
use core::ffi::{c_uint, c_void};
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use super::handle::{Handle, Member};
use super::metrics::Counters;
use super::probe;
use super::remote::RemoteQueue;
use super::spinner::Spinner;
use super::state::Features;
use super::watcher::Watchers;
use crate::raw::{List, Padding, Private, Result};
use crate::sys::clock::{self, NANOS_PER_MILLI};
use crate::sys::fd::Fd;
use crate::sys::poller::Poller;

/// An event loop. It belongs to one thread at a time.
#[doc(alias = "uv_loop_t", alias = "struct uv_loop_s")]
#[repr(C)]
pub struct Loop {
    /// Yours. The library never changes it.
    pub data: Cell<*mut c_void>,
    /// How many active, referenced handles there are. Read-only.
    pub active_handles: Cell<c_uint>,
    pub(crate) handles: List<Handle, Member>,
    pub active_reqs: ActiveRequests,
    _spare: Padding<1>,
    /// Whether uv_stop() has been called. Read-only.
    pub stop_flag: Cell<c_uint>,
    pub(crate) reactor: Private<Reactor, 55>,
    /// libuv's loop holds a mutex, whose size differs between architectures.
    _mutex: MaybeUninit<libc::pthread_mutex_t>,
    /// How many times a timer has been started. Read-only.
    pub timer_counter: Cell<u64>,
    /// What uv_now() returns. Read-only.
    pub time: Cell<u64>,
    pub(crate) features: Private<Features, 37>,
}

#[repr(C)]
#[derive(Default)]
pub struct ActiveRequests {
    /// How many requests await their callback. Read-only.
    pub count: Cell<c_uint>,
    _padding: c_uint,
}

/// In this order, so that what other threads write is far from what the loop's thread reads most.
#[repr(C)]
pub struct Reactor {
    pub watchers: Watchers,
    /// Handles that await their close callback, newest first.
    pub closing: List<Handle>,
    pub next_rank: Cell<u64>,
    pub counters: Counters,
    pub(super) spinner: Spinner,
    pub remote: RemoteQueue,
}

/// The clock, in nanoseconds, that the program sees and that timers run on.
#[inline(always)] // For `async_wake`.
pub fn hrtime() -> u64 {
    probe::active().map_or_else(clock::monotonic, |probe| (probe.now)())
}

impl Reactor {
    fn new(poller: Poller) -> Self {
        Self {
            watchers: Default::default(),
            closing: List::new(),
            next_rank: Cell::new(0),
            counters: Default::default(),
            spinner: Default::default(),
            remote: RemoteQueue::new(poller),
        }
    }

    /// Gives back the descriptors and memory of a loop that has no handles or requests left.
    pub fn release(&self) {
        self.remote.await_wakers();
        self.remote.poller.replace(Poller::CLOSED).close();
        self.watchers.release();
    }

    /// Parts from the parent's loop, in the child of a `fork()`.
    pub fn reopen_after_fork(&self) -> Result {
        self.remote.queue.forget_wakers();
        self.watchers.forget_registrations();
        // First, so that no descriptors need be spare.
        self.remote.poller.replace(Poller::CLOSED).close();
        Poller::open().map(|poller| self.remote.poller.set(poller))
    }
}

impl Loop {
    pub(crate) fn new(poller: Poller, features: Features) -> Self {
        Self {
            data: Cell::default(),
            active_handles: Cell::new(0),
            handles: List::new(),
            active_reqs: Default::default(),
            _spare: Default::default(),
            stop_flag: Cell::new(0),
            reactor: Private::new(Reactor::new(poller)),
            _mutex: MaybeUninit::uninit(),
            timer_counter: Cell::new(0),
            time: Cell::new(0),
            features: Private::new(features),
        }
    }

    /// The only routine that changes `time`.
    #[expect(non_snake_case, reason = "libuv's name, which people know to break on")]
    #[inline(always)] // For `async_wake`.
    pub(crate) fn uv__update_time(&self) {
        self.time.set(hrtime() / NANOS_PER_MILLI);
    }

    /// Whether uv_run() has anything to go on for.
    pub(crate) fn is_alive(&self) -> bool {
        self.has_active_work() || self.has_pending() || self.has_closing()
    }

    /// Whether any handle or request still needs the loop, so that it cannot be closed.
    pub(crate) fn is_busy(&self) -> bool {
        !self.handles.is_empty() || self.has_closing() || self.active_reqs.count.get() > 0
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stop_flag.get() != 0
    }

    pub(crate) fn poller(&self) -> Poller {
        self.reactor.remote.poller.get()
    }

    /// The poller's descriptor, for a program that is going to wait on it.
    pub(crate) fn backend_fd(&self) -> Fd {
        self.reactor.watchers.is_embedded.store(true, Relaxed);
        self.poller().fd()
    }

    /// Whether any referenced handle or any request is waiting for something.
    pub(crate) fn has_active_work(&self) -> bool {
        self.active_handles.get() > 0 || self.active_reqs.count.get() > 0
    }

    pub(crate) fn has_closing(&self) -> bool {
        !self.reactor.closing.is_empty()
    }

    /// Whether callbacks are due in the pending phase.
    pub(crate) fn has_pending(&self) -> bool {
        !self.reactor.watchers.pending.is_empty()
    }
}
