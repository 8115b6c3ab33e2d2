//! Timers, and the queue that orders them.

use core::cell::Cell;

use super::Handle;
use crate::raw::{Link, List, Private, Ptr, extends, has};

/// Calls back after a delay, once or repeatedly.
#[doc(alias = "uv_timer_t", alias = "struct uv_timer_s")]
#[repr(C)]
pub struct Timer {
    pub base: Handle,
    pub(crate) callback: Cell<TimerCb>,
    /// Where the queue holds it: no later than (`timeout`, `start_id`).
    pub(crate) filed: Private<Cell<Turn>, 2>,
    pub(crate) wheel: Private<Cell<Option<Ptr<Wheel>>>, 1>,
    /// When it is due, on uv_now()'s scale. Read-only.
    pub timeout: Cell<u64>,
    pub(crate) repeat: Cell<u64>,
    pub(crate) start_id: Cell<u64>,
}
extends!(Timer: Handle);
has!(Timer: Link = base.link);

#[doc(alias = "uv_timer_cb")]
pub type TimerCb = Option<extern "C" fn(handle: Ptr<Timer>)>;

/// A place in the order that timers fire in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Turn {
    pub due: u64,
    pub start_id: u64,
}

/// See `timer::queue`.
#[derive(Default)]
pub(crate) struct TimerQueue {
    /// A wheel that nothing is filed before. There is none while the loop is not initialised.
    pub first_wheel: Cell<Option<Ptr<Wheel>>>,
    /// Where the last timer was filed, and the next probably will be.
    pub recent_wheel: Cell<Option<Ptr<Wheel>>>,
    /// No timer is due before this. It is exact unless the first timers have been postponed.
    pub earliest: Cell<u64>,
    pub is_empty: Cell<bool>,
    /// How many timers are filed before their deadline.
    pub postponed: Cell<usize>,
}

pub(crate) const SLOTS: usize = 64;

/// A span of time in equal slots, each holding either timers or a finer wheel.
pub(crate) struct Wheel {
    pub start: u64,
    /// A slot is `1 << scale` milliseconds long.
    pub scale: u32,
    pub parent: Option<Ptr<Wheel>>,
    /// One bit for each slot that holds anything.
    pub occupied: Cell<u64>,
    /// One bit for each slot whose timers may be out of order.
    pub shuffled: Cell<u64>,
    pub slots: [Slot; SLOTS],
}

#[derive(Default)]
pub(crate) struct Slot {
    pub timers: List<Timer>,
    pub count: Cell<usize>,
    pub finer: Cell<Option<Ptr<Wheel>>>,
}
