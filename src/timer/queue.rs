//! The queue of started timers: timing wheels that are made where timers crowd.
//!
//! A wheel cuts a span of time into 64 slots. A slot holds a list of timers or, once that is long,
//! a finer wheel; the coarsest wheel spans all time and the finest has a slot per millisecond.
//! Unlike a classic hierarchical wheel, this one has no hand that must follow the clock. Nothing
//! cascades, a jump of the clock costs nothing, and the exact next deadline is always the front of
//! the first slot.
//!
//! - Starting a timer appends it to a list, at most 11 wheels from the last one used.
//! - Stopping one unlinks it. A wheel is freed with its last timer.
//! - Postponing one, as idle timeouts are all day, leaves it filed too early. It is moved only if it
//!   reaches the front, however often it was postponed.
//! - A slot is put in order only when it becomes the first.
//!
//! Without memory for a finer wheel, the list just stays long, so starting a timer cannot fail.

use core::cell::Cell;

use crate::abi::{SLOTS, Slot, Timer, TimerQueue, Turn, Wheel};
use crate::raw::{Ptr, Result};

const SLOT_BITS: u32 = SLOTS.ilog2();
const COARSEST: u32 = u64::BITS / SLOT_BITS * SLOT_BITS;

/// A slot this full is worth a wheel of its own.
const CROWDED: usize = 128;
/// So is the first slot, if it has more timers to sort than this.
const QUICK_TO_SORT: usize = 8;

impl TimerQueue {
    pub fn new() -> Result<Self> {
        let all_time = Some(Wheel::allocate(0, COARSEST, None)?);
        Ok(Self {
            first_wheel: Cell::new(all_time),
            recent_wheel: Cell::new(all_time),
            quiet_until: Cell::new(u64::MAX),
        })
    }

    /// Frees a queue that holds no timers, and so only the coarsest wheel.
    pub fn release(&self) {
        self.recent_wheel.take();
        if let Some(all_time) = self.first_wheel.take() {
            all_time.deallocate();
        }
    }

    /// Files `timer` under its present turn, wherever it was before.
    pub(super) fn refile(&self, timer: Ptr<Timer>) {
        self.remove(timer);
        let turn = timer.turn();
        timer.filed.set(turn);
        self.quiet_until.update(|quiet_until| quiet_until.min(turn.due));
        let wheel = self.wheel_for(turn.due);
        if self.first_wheel.get().is_some_and(|first| turn.due < first.start) {
            self.first_wheel.set(Some(wheel));
        }
        let index = wheel.add(timer);
        if wheel.crowd[index].get() == u8::MAX {
            wheel.relieve(index);
        }
    }

    #[inline]
    pub(super) fn remove(&self, timer: Ptr<Timer>) {
        if timer.link.unlink() {
            self.vacate(timer.filed.get().due);
        }
    }

    /// The first timer, if its turn comes before `horizon`.
    #[inline]
    pub(super) fn next_before(&self, horizon: Turn) -> Option<Ptr<Timer>> {
        if horizon.due < self.quiet_until.get() {
            return None;
        }
        self.first(horizon.due).filter(|timer| timer.turn() < horizon)
    }

    pub(super) fn next_deadline(&self) -> Option<u64> {
        self.first(0).map(|timer| timer.timeout.get())
    }

    /// A timer with the earliest deadline. If that is no later than `now`, the one to fire first.
    fn first(&self, now: u64) -> Option<Ptr<Timer>> {
        loop {
            let wheel = self.first_wheel.get()?;
            let index = wheel.occupied.get().trailing_zeros() as usize;
            let Some(slot) = wheel.slots.get(index) else {
                self.quiet_until.set(u64::MAX);
                return None;
            };
            if wheel.is_shuffled(index) && (wheel.scale > 0 || wheel.start_of(index) <= now) {
                wheel.put_in_order(index);
            }
            match slot.timers.front() {
                None => self.first_wheel.set(slot.finer.get()),
                Some(timer) if timer.filed.get() != timer.turn() => self.refile(timer),
                Some(timer) => {
                    self.quiet_until.set(timer.timeout.get());
                    return Some(timer);
                }
            }
        }
    }

    /// The finest wheel that spans `due`.
    #[inline]
    fn wheel_for(&self, due: u64) -> Ptr<Wheel> {
        let mut wheel = self.recent_wheel.get().expect("the loop is initialised");
        while !wheel.spans(due) {
            wheel = wheel.parent.expect("the coarsest wheel spans all time");
        }
        while let Some(finer) = wheel.slots[wheel.index_of(due)].finer.get() {
            wheel = finer;
        }
        self.recent_wheel.set(Some(wheel));
        wheel
    }

    /// Notes that the slot for `due` has emptied, and frees the wheels that it leaves empty.
    fn vacate(&self, due: u64) {
        let mut wheel = self.wheel_for(due);
        loop {
            wheel.reset(wheel.index_of(due));
            let (0, Some(parent)) = (wheel.occupied.get(), wheel.parent) else { return };
            self.recent_wheel.set(Some(parent));
            if self.first_wheel.get() == Some(wheel) {
                self.first_wheel.set(Some(parent));
            }
            wheel.deallocate();
            wheel = parent;
        }
    }
}

impl Wheel {
    fn allocate(start: u64, scale: u32, parent: Option<Ptr<Self>>) -> Result<Ptr<Self>> {
        Ptr::allocate(Self {
            start,
            scale,
            parent,
            occupied: Cell::new(0),
            shuffled: Cell::new(0),
            crowd: [const { Cell::new(0) }; SLOTS],
            slots: core::array::from_fn(|_| Slot::default()),
        })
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

    fn is_shuffled(&self, index: usize) -> bool {
        self.shuffled.get() & 1 << index != 0
    }

    /// Returns the index of the slot that took `timer`.
    #[inline]
    fn add(&self, timer: Ptr<Timer>) -> usize {
        let index = self.index_of(timer.filed.get().due);
        let timers = &self.slots[index].timers;
        let is_early = timers.back().is_some_and(|last| timer.filed.get() < last.filed.get());
        timers.push_back(timer);
        self.shuffled.update(|bits| bits | u64::from(is_early) << index);
        self.occupied.update(|bits| bits | 1 << index);
        self.crowd[index].update(|crowd| crowd.saturating_add(u8::from(self.scale > 0)));
        index
    }

    fn reset(&self, index: usize) {
        self.occupied.update(|bits| bits & !(1 << index));
        self.shuffled.update(|bits| bits & !(1 << index));
        self.crowd[index].set(0);
        self.slots[index].finer.set(None);
    }
}

impl Ptr<Wheel> {
    /// Stopping a timer does not lower its slot's count, so count again before believing it.
    #[cold]
    fn relieve(self, index: usize) {
        let crowd = self.slots[index].timers.iter().take(CROWDED).count();
        if crowd < CROWDED || self.split(index).is_err() {
            self.crowd[index].set(crowd as u8);
        }
    }

    #[inline(never)]
    fn put_in_order(self, index: usize) {
        let timers = &self.slots[index].timers;
        if self.scale > 0 && timers.iter().nth(QUICK_TO_SORT).is_some() && self.split(index).is_ok()
        {
            return;
        }
        // Timers restarted for the same millisecond stay here: sort them now, not one by one.
        for timer in timers.iter().filter(|timer| timer.timeout.get() == timer.filed.get().due) {
            timer.filed.set(timer.turn());
        }
        timers.sort_by_key(|timer| timer.filed.get());
        self.shuffled.update(|bits| bits & !(1 << index));
    }

    fn split(self, index: usize) -> Result {
        let finer = Wheel::allocate(self.start_of(index), self.scale - SLOT_BITS, Some(self))?;
        while let Some(timer) = self.slots[index].timers.pop_front() {
            finer.add(timer);
        }
        self.shuffled.update(|bits| bits & !(1 << index));
        self.slots[index].finer.set(Some(finer));
        Ok(())
    }
}
