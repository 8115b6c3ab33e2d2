//! Timers.

#[allow(unsafe_code)]
mod api;
mod queue;
#[cfg(test)]
mod tests;

use core::cell::Cell;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

pub use queue::TimerQueue;
use queue::Wheel;

use crate::raw::{Error, Link, Private, Ptr, Result, extends, has};
use crate::reactor::{Handle, HandleKind, Loop};

/// Calls back after a delay, once or repeatedly.
#[doc(alias = "uv_timer_t", alias = "struct uv_timer_s")]
#[repr(C)]
pub struct Timer {
    pub base: Handle,
    callback: Cell<TimerCb>,
    /// Where the queue holds it: no later than (`timeout`, `start_id`).
    filed: Private<Cell<TimerKey>, 2>,
    wheel: Private<Cell<Option<Ptr<Wheel>>>, 1>,
    /// When it is due, on uv_now()'s scale. Read-only.
    pub timeout: Cell<u64>,
    repeat: Cell<u64>,
    start_id: Cell<u64>,
}
extends!(Timer: Handle, HandleKind::Timer);
has!(Timer: Link = base.link);

#[doc(alias = "uv_timer_cb")]
pub type TimerCb = Option<extern "C" fn(handle: Ptr<Timer>)>;

/// A place in the order that timers fire in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct TimerKey {
    due: u64,
    start_id: u64,
}

static IS_DEADLINE_WATCHED: AtomicBool = AtomicBool::new(false);

impl Timer {
    pub(crate) fn new(base: Handle) -> Self {
        Self {
            base,
            callback: Cell::new(None),
            filed: Private::default(),
            wheel: Private::default(),
            timeout: Cell::new(0),
            repeat: Cell::new(0),
            start_id: Cell::new(0),
        }
    }

    fn key(&self) -> TimerKey {
        TimerKey { due: self.timeout.get(), start_id: self.start_id.get() }
    }

    /// Whether it has been restarted since it was filed, if it is active.
    fn is_postponed(&self) -> bool {
        self.start_id.get() != self.filed.get().start_id
    }
}

impl Ptr<Timer> {
    #[inline(always)] // `timer_restart_few` is this function, without `schedule`.
    pub fn start(self, callback: TimerCb, delay: u64, repeat: u64) -> Result {
        // A postponed timer stays where it is, and the queue moves it when it gets there.
        // `due > now` leaves both no delay and one that overflows to `schedule`.
        if self.is_active()
            && self.is_postponed()
            && callback.is_some()
            && let now = self.r#loop.time.get()
            && let due = now.wrapping_add(delay)
            && due > now
            && due >= self.filed.get().due
        {
            self.callback.set(callback);
            self.repeat.set(repeat);
            self.set_due(due);
            return Ok(());
        }
        self.schedule(callback, delay, repeat)
    }

    fn set_due(self, due: u64) {
        let counter = &self.r#loop.timer_counter;
        self.timeout.set(due);
        self.start_id.set(counter.replace(counter.get() + 1));
    }

    #[inline(never)]
    fn schedule(self, callback: TimerCb, delay: u64, repeat: u64) -> Result {
        self.ensure_open()?;
        callback.ok_or(Error::EINVAL)?;
        let due = self.r#loop.time.get().saturating_add(delay);
        self.callback.set(callback);
        self.repeat.set(repeat);
        if self.is_active() && !self.is_postponed() && self.try_stay_until(due) {
            self.set_due(due);
            return Ok(());
        }
        self.r#loop.features.timers.ensure_open()?;
        self.stop();
        self.set_due(due);
        self.r#loop.features.timers.insert(self);
        self.activate();
        Ok(())
    }

    fn try_stay_until(self, due: u64) -> bool {
        let (timers, filed) = (&self.r#loop.features.timers, self.filed.get().due);
        if due < filed || due <= self.r#loop.time.get() {
            return false;
        }
        let is_watched = filed == timers.earliest.get() && IS_DEADLINE_WATCHED.load(Relaxed);
        !is_watched && timers.try_postpone()
    }

    pub fn stop(self) {
        if self.is_active() {
            let timers = &self.r#loop.features.timers;
            timers.remove(self);
            self.deactivate();
            if self.filed.get().due == timers.earliest.get() {
                timers.first(0);
            }
        }
    }

    fn again(self) -> Result {
        self.callback.get().ok_or(Error::EINVAL)?;
        match self.repeat.get() {
            0 => Ok(()),
            repeat => self.start(self.callback.get(), repeat, repeat),
        }
    }
}

pub fn may_be_due(event_loop: &Loop) -> bool {
    event_loop.features.timers.earliest.get() <= event_loop.time.get()
}

/// Fires the timers that are due now. Those that their callbacks start wait for the next time.
pub fn run_due(event_loop: Ptr<Loop>) {
    let horizon = TimerKey { due: event_loop.time.get(), start_id: event_loop.timer_counter.get() };
    while let Some(timer) = event_loop.features.timers.next_before(horizon) {
        timer.stop();
        // A timer that was active has a callback and is not closing.
        let _ = timer.again();
        timer.call(timer.callback.get(), ());
    }
}

/// No timer is due before this. It is early only if the first timers have been postponed.
///
/// It reads the loop alone, since embedders ask from another thread.
pub fn next_deadline(event_loop: &Loop) -> Option<u64> {
    let timers = &event_loop.features.timers;
    (!timers.is_empty.get()).then(|| timers.earliest.get())
}

/// From now on a loop's first timer is moved as soon as it is postponed, so that [`next_deadline`]
/// stays exact. That makes restarts among few timers ten times slower, so only embedders pay for it.
pub fn watch_deadlines() {
    IS_DEADLINE_WATCHED.store(true, Relaxed);
}

/// Works towards making [`next_deadline`] exact. Afterwards it is in the past only if a timer is due.
pub fn refresh_deadline(event_loop: &Loop) {
    let timers = &event_loop.features.timers;
    if timers.postponed.get() > 0 {
        timers.first(event_loop.time.get());
    }
}
