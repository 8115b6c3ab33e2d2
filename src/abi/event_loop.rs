//! The loop, and the state that it holds for the floors above.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::{c_uint, c_void};
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, AtomicU32};

use super::{
    Changed, Handle, Member, Notifier, Padding, Pending, Process, Signal, TimerQueue, Watcher,
};
use crate::raw::{Link, List, Mailbox, Private, Ptr, c_enum, has};
use crate::sys::Lock;
use crate::sys::fd::OwnedFd;
use crate::sys::poller::{EdgePoller, Poller};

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
    pub(crate) _spare: Padding<1>,
    /// Whether uv_stop() has been called. Read-only.
    pub stop_flag: Cell<c_uint>,
    pub(crate) reactor: Private<Reactor, 55>,
    /// libuv's loop holds a mutex, whose size differs between architectures.
    pub(crate) _mutex: MaybeUninit<libc::pthread_mutex_t>,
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
}

/// In this order, so that what other threads write is far from what the loop's thread reads most.
#[repr(C)]
pub(crate) struct Reactor {
    pub watchers: Watchers,
    /// Handles that await their close callback, newest first.
    pub closing: List<Handle>,
    pub next_rank: Cell<u64>,
    pub counters: Counters,
    pub spinner: Spinner,
    pub inbox: Inbox,
}

#[derive(Default)]
pub(crate) struct Watchers {
    /// Indexed by descriptor.
    pub by_fd: RefCell<Vec<Option<Ptr<Watcher>>>>,
    /// Those whose wishes the kernel has yet to hear.
    pub changed: List<Watcher, Changed>,
    /// Those that have asked to be left alone until `rest_ends`.
    pub resting: List<Watcher, Changed>,
    pub rest_ends: Cell<u64>,
    /// Those to call in the pending phase.
    pub pending: List<Watcher, Pending>,
    pub registered: Cell<u32>,
    pub last_generation: Cell<u32>,
    /// Made when a stale registration first keeps the loop from sleeping.
    pub edge_poller: Cell<Option<EdgePoller>>,
    pub block_profiler: Cell<bool>,
    /// The program has asked for the poller's descriptor, and may be watching it.
    pub is_embedded: AtomicBool,
}

/// Where other threads and signal handlers leave word for the loop.
#[repr(C)]
pub(crate) struct Inbox {
    /// Letters that the loop has received and not yet acted on, by [`Topic`].
    pub sorted: [List<Letter>; 3],
    /// The last wait ended with a letter, so the next one may too.
    pub is_lively: Cell<bool>,
    /// Keeps the rest, which senders use, out of the cache line of the above.
    pub _gap: Padding<6>,
    /// Changed only in the child of a `fork()`.
    pub poller: Cell<Poller>,
    pub mailbox: Mailbox<Letter>,
}

/// The part of a handle or request that travels through an [`Inbox`].
pub(crate) struct Letter {
    pub link: Link,
    pub topic: Topic,
    /// Events since the loop last looked. Whoever raises it from zero posts the letter.
    pub events: AtomicU32,
}
has!(Letter: Link = link);

#[derive(Clone, Copy)]
pub(crate) enum Topic {
    JobDone,
    Wake,
    Signal,
}

/// Decides whether a thread that is about to sleep should spin first.
#[derive(Default)]
pub(crate) struct Spinner {
    /// Nanoseconds that may still be spent spinning.
    pub credit: Cell<u32>,
    /// How many grants of credit in a row have been spent in vain.
    pub failures: Cell<u32>,
    pub last_grant: Cell<u64>,
    pub last_wait: Cell<u64>,
}

#[derive(Default)]
pub(crate) struct Counters {
    pub iterations: Cell<u64>,
    pub events: Cell<u64>,
    pub events_waiting: Cell<u64>,
    pub measures_idle_time: Cell<bool>,
    /// Any thread may ask for it.
    pub idle_time: Lock<IdleTime>,
}

#[derive(Default)]
pub(crate) struct IdleTime {
    pub total: u64,
    pub since: Option<core::num::NonZeroU64>,
}

#[derive(Default)]
pub(crate) struct Features {
    pub timers: TimerQueue,
    /// The started idle, prepare and check handles.
    pub hooks: [List<Handle>; 3],
    pub children: List<Process>,
    /// Watches for SIGCHLD on behalf of `children`.
    pub child_signal: Cell<Option<Ptr<Signal>>>,
    /// Made for the first fs_event handle that starts.
    pub notifier: Cell<Option<Ptr<Notifier>>>,
    /// Given up to turn connections away when descriptors run out.
    pub spare_fd: Cell<Option<OwnedFd>>,
    pub runner: super::Runner,
    pub rolls: super::Rolls,
}

c_enum! {
    /// How far uv_run() goes.
    pub enum RunMode as "uv_run_mode", prefix "UV_RUN_" {
        /// Until nothing keeps the loop alive, or uv_stop() is called.
        Default = 0,
        /// One iteration, which waits if nothing is ready.
        Once = 1,
        /// One iteration, which does not wait.
        Nowait = 2,
    }
}

c_enum! {
    /// An option for uv_loop_configure().
    pub enum LoopOption as "uv_loop_option", prefix "UV_" {
        /// Block the signal given as the next argument, which must be SIGPROF, while waiting.
        LoopBlockSignal = 0,
        /// Measure time spent waiting, for uv_metrics_idle_time().
        MetricsIdleTime = 1,
        /// Accepted and ignored.
        LoopUseIoUringSqpoll = 2,
    }
}

/// What uv_metrics_info() reports.
#[doc(alias = "uv_metrics_t", alias = "struct uv_metrics_s")]
#[repr(C)]
pub struct Metrics {
    /// Iterations of the loop.
    pub loop_count: u64,
    /// Events that the loop has processed.
    pub events: u64,
    /// Those that were ready before the loop began to wait. Needs UV_METRICS_IDLE_TIME.
    pub events_waiting: u64,
    pub reserved: [*mut u64; 13],
}

/// Called by uv_walk() for each handle.
#[doc(alias = "uv_walk_cb")]
pub type WalkCb = Option<extern "C" fn(handle: Ptr<Handle>, arg: *mut c_void)>;
