//! The queue of started timers: timing wheels that are made where timers crowd.
//!
//! A wheel cuts a span of time into 64 slots. A slot holds a list of timers or, once that is long,
//! a finer wheel; the coarsest wheel spans all time and the finest has a slot per millisecond.
//! Unlike a classic hierarchical wheel, this one has no current slot that follows the clock. Nothing
//! cascades, a jump of the clock costs nothing, and the exact next deadline is always the front of
//! the first slot.
//!
//! - Starting a timer appends it to a list, at most 11 wheels from the last one used.
//! - Stopping one unlinks it. A wheel is freed with its last timer.
//! - Postponing one, as idle timeouts are all day, leaves it filed too early. It is moved only if it
//!   reaches the front, however often it was postponed. Two limits keep that from causing a pause.
//! - A slot is put in order only when it becomes the first.
//!
//! Without memory for a finer wheel, the list just stays long, so starting a timer cannot fail.

use core::cell::Cell;

use super::{Timer, TimerKey};
use crate::raw::{Error, List, Owned, Ptr, Result};

const SLOT_BITS: u32 = SLOTS.ilog2();
const COARSEST: u32 = u64::BITS / SLOT_BITS * SLOT_BITS;

/// A slot this full is worth a wheel of its own.
const CROWDED: usize = 256;
/// So is the first slot, if it has more timers to sort than this.
const QUICK_TO_SORT: usize = 8;

/// How many timers may be filed too early: the most that one iteration can ever have to move.
const MAX_POSTPONED: usize = 1 << 17;
/// How many of those are moved ahead of their time, in one search for the deadline.
const MAX_MOVED_EARLY: usize = 64;

/// See `timer::queue`.
#[derive(Default)]
pub struct TimerQueue {
    all_time: Owned<Wheel>,
    /// A wheel that nothing is filed before. There is none while the loop is not initialised.
    pub(super) first_wheel: Cell<Option<Ptr<Wheel>>>,
    /// Where the last timer was filed, and the next probably will be.
    recent_wheel: Cell<Option<Ptr<Wheel>>>,
    /// No timer is due before this. It is exact unless the first timers have been postponed.
    pub(super) earliest: Cell<u64>,
    pub(super) is_empty: Cell<bool>,
    /// How many timers are filed before their deadline.
    pub(super) postponed: Cell<usize>,
}

pub(crate) const SLOTS: usize = 64;

/// A span of time in equal slots, each holding either timers or a finer wheel.
pub struct Wheel {
    start: u64,
    /// A slot is `1 << scale` milliseconds long.
    pub(super) scale: u32,
    pub(super) parent: Option<Ptr<Wheel>>,
    /// One bit for each slot that holds anything.
    occupied: Cell<u64>,
    /// One bit for each slot whose timers may be out of order.
    unsorted: Cell<u64>,
    slots: [Slot; SLOTS],
}

#[derive(Default)]
struct Slot {
    timers: List<Timer>,
    count: Cell<usize>,
    finer: Owned<Wheel>,
}

impl TimerQueue {
    pub fn new() -> Result<Self> {
        let queue = Self::default();
        let all_time = queue.all_time.get_or_try_init(|| Wheel::new(0, COARSEST, None))?;
        queue.first_wheel.set(Some(all_time));
        queue.recent_wheel.set(Some(all_time));
        queue.earliest.set(u64::MAX);
        queue.is_empty.set(true);
        Ok(queue)
    }

    /// Frees a queue that holds no timers, and so only the coarsest wheel.
    pub fn release(&self) {
        self.recent_wheel.take();
        self.first_wheel.take();
        // SAFETY: those were the only pointers to it.
        #[allow(unsafe_code)]
        drop(unsafe { self.all_time.take() });
    }

    pub(super) fn ensure_open(&self) -> Result {
        self.all_time.get().map(drop).ok_or(Error::EINVAL)
    }

    /// Counts one more timer as postponed, unless there are too many.
    pub(super) fn try_postpone(&self) -> bool {
        let is_allowed = self.postponed.get() < MAX_POSTPONED;
        self.postponed.update(|count| count + usize::from(is_allowed));
        is_allowed
    }

    pub(super) fn insert(&self, timer: Ptr<Timer>) {
        let key = timer.key();
        timer.filed.set(key);
        self.earliest.update(|earliest| earliest.min(key.due));
        self.is_empty.set(false);
        let Some(wheel) = self.wheel_for(key.due) else { return };
        if self.first_wheel.get().is_some_and(|first| key.due < first.start) {
            self.first_wheel.set(Some(wheel));
        }
        let index = wheel.add(timer);
        if wheel.slots[index].count.get().is_multiple_of(CROWDED) {
            wheel.try_split(index);
        }
    }

    pub(super) fn remove(&self, timer: Ptr<Timer>) {
        let Some(wheel) = timer.wheel.take() else { return };
        let due = timer.filed.get().due;
        self.postponed.update(|count| count - usize::from(timer.is_postponed()));
        wheel.slots[wheel.index_of(due)].count.update(|count| count - 1);
        if timer.link.unlink() {
            self.release_slot(wheel, due);
        }
    }

    /// The first timer, if its key is before `horizon`.
    pub(super) fn next_before(&self, horizon: TimerKey) -> Option<Ptr<Timer>> {
        self.first(horizon.due).filter(|timer| timer.key() < horizon)
    }

    /// Brings `earliest` up to date, and returns a timer that is due then. If that is no later than
    /// `now`, it is the one to fire first. Behind many postponed timers it may find none.
    pub(super) fn first(&self, now: u64) -> Option<Ptr<Timer>> {
        let mut moved = 0;
        loop {
            let wheel = self.first_wheel.get()?;
            let index = wheel.occupied.get().trailing_zeros() as usize;
            let Some(slot) = wheel.slots.get(index) else {
                self.earliest.set(u64::MAX);
                self.is_empty.set(true);
                return None;
            };
            if wheel.is_unsorted(index) && (wheel.scale > 0 || wheel.start_of(index) <= now) {
                self.sort_slot(wheel, index);
            }
            match slot.timers.front() {
                None => self.first_wheel.set(slot.finer.get()),
                Some(timer) => {
                    let filed = timer.filed.get();
                    self.earliest.set(filed.due);
                    if filed == timer.key() {
                        return Some(timer);
                    }
                    if moved >= MAX_MOVED_EARLY && filed.due > now {
                        return None;
                    }
                    self.remove(timer);
                    self.insert(timer);
                    moved += 1;
                }
            }
        }
    }

    fn sort_slot(&self, wheel: Ptr<Wheel>, index: usize) {
        let Slot { timers, count, .. } = &wheel.slots[index];
        if count.get() > QUICK_TO_SORT && wheel.try_split(index) {
            return;
        }
        // Timers restarted for the same millisecond stay here: sort them now, not one by one.
        for timer in timers.iter().filter(|timer| timer.timeout.get() == timer.filed.get().due) {
            self.postponed.update(|count| count - usize::from(timer.is_postponed()));
            timer.filed.set(timer.key());
        }
        timers.sort_by_key(|timer| timer.filed.get());
        wheel.unsorted.update(|bits| bits & !(1 << index));
    }

    /// The finest wheel that spans `due`. There is none once the loop is closed.
    fn wheel_for(&self, due: u64) -> Option<Ptr<Wheel>> {
        let mut wheel = self.recent_wheel.get()?;
        while !wheel.spans(due) {
            wheel = wheel.parent?;
        }
        while let Some(finer) = wheel.slots[wheel.index_of(due)].finer.get() {
            wheel = finer;
        }
        self.recent_wheel.set(Some(wheel));
        Some(wheel)
    }

    /// Notes that the slot for `due` has emptied, and frees the wheels that it leaves empty.
    fn release_slot(&self, mut wheel: Ptr<Wheel>, due: u64) {
        loop {
            wheel.reset(wheel.index_of(due));
            let (0, Some(parent)) = (wheel.occupied.get(), wheel.parent) else { return };
            self.recent_wheel.set(Some(parent));
            if self.first_wheel.get() == Some(wheel) {
                self.first_wheel.set(Some(parent));
            }
            wheel = parent;
        }
    }
}

impl Wheel {
    fn new(start: u64, scale: u32, parent: Option<Ptr<Self>>) -> Self {
        Self {
            start,
            scale,
            parent,
            occupied: Cell::new(0),
            unsorted: Cell::new(0),
            slots: core::array::from_fn(|_| Slot::default()),
        }
    }

    fn spans(&self, due: u64) -> bool {
        (due ^ self.start) >> self.scale < SLOTS as u64
    }

    fn index_of(&self, due: u64) -> usize {
        (due >> self.scale) as usize % SLOTS
    }

    fn start_of(&self, index: usize) -> u64 {
        self.start + ((index as u64) << self.scale)
    }

    fn is_unsorted(&self, index: usize) -> bool {
        self.unsorted.get() & 1 << index != 0
    }

    fn reset(&self, index: usize) {
        self.occupied.update(|bits| bits & !(1 << index));
        self.unsorted.update(|bits| bits & !(1 << index));
        // SAFETY: a finer wheel here is empty, so no timer points at it, and the queue has let go.
        #[allow(unsafe_code)]
        drop(unsafe { self.slots[index].finer.take() });
    }
}

impl Ptr<Wheel> {
    /// Returns the index of the slot that took `timer`.
    fn add(self, timer: Ptr<Timer>) -> usize {
        let key = timer.filed.get();
        let index = self.index_of(key.due);
        let Slot { timers, count, .. } = &self.slots[index];
        if !self.is_unsorted(index) && timers.back().is_some_and(|last| key < last.filed.get()) {
            self.unsorted.update(|bits| bits | 1 << index);
        }
        timers.push_back(timer);
        count.update(|count| count + 1);
        timer.wheel.set(Some(self));
        self.occupied.update(|bits| bits | 1 << index);
        index
    }

    /// Moves a slot's timers to a finer wheel, if there is such a thing and memory for it.
    #[cold]
    fn try_split(self, index: usize) -> bool {
        let Some(scale) = self.scale.checked_sub(SLOT_BITS) else { return false };
        let slot = &self.slots[index];
        let make = || Wheel::new(self.start_of(index), scale, Some(self));
        let Ok(finer) = slot.finer.get_or_try_init(make) else { return false };
        slot.timers.drain(|timer| _ = finer.add(timer));
        slot.count.set(0);
        self.unsorted.update(|bits| bits & !(1 << index));
        true
    }
}
