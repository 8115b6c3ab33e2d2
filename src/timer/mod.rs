//! Timers.

#[allow(unsafe_code)]
mod api;
mod queue;
#[cfg(test)]
mod tests;

use core::cell::Cell;

use crate::abi::{Handle, HandleKind, Loop, Timer, TimerCb, Turn};
use crate::raw::{Error, Private, Ptr, Result};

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

    fn turn(&self) -> Turn {
        Turn { due: self.timeout.get(), start_id: self.start_id.get() }
    }

    fn due_in(&self) -> u64 {
        self.timeout.get().saturating_sub(self.r#loop.time.get())
    }
}

impl Ptr<Timer> {
    fn init(self, event_loop: Ptr<Loop>) {
        self.init_handle(event_loop, HandleKind::Timer, Timer::new);
    }

    #[inline]
    pub fn start(self, callback: TimerCb, delay: u64, repeat: u64) -> Result {
        self.ensure_open()?;
        callback.ok_or(Error::EINVAL)?;
        let (event_loop, was_active) = (self.r#loop, self.is_active());
        let due = event_loop.time.get().saturating_add(delay);
        self.callback.set(callback);
        self.timeout.set(due);
        self.repeat.set(repeat);
        self.start_id.set(event_loop.timer_counter.replace(event_loop.timer_counter.get() + 1));
        // A postponed timer stays where it is, and the queue moves it when it gets there.
        let is_postponed = was_active && delay > 0 && due >= self.filed.get().due;
        if !is_postponed {
            self.schedule();
        }
        Ok(())
    }

    #[inline(never)]
    fn schedule(self) {
        self.r#loop.features.timers.refile(self);
        self.activate();
    }

    pub fn stop(self) {
        if self.is_active() {
            self.r#loop.features.timers.remove(self);
            self.deactivate();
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

/// Fires the timers that are due now. Those that their callbacks start wait for the next time.
#[inline(always)]
pub fn run_due(event_loop: Ptr<Loop>) {
    if event_loop.time.get() >= event_loop.features.timers.quiet_until.get() {
        fire_due(event_loop);
    }
}

#[inline(never)]
fn fire_due(event_loop: Ptr<Loop>) {
    let horizon = Turn { due: event_loop.time.get(), start_id: event_loop.timer_counter.get() };
    while let Some(timer) = event_loop.features.timers.next_before(horizon) {
        timer.stop();
        // A timer that was active has a callback and is not closing.
        let _ = timer.again();
        timer.call(timer.callback.get(), ());
    }
}

/// When the first timer is due.
pub fn next_deadline(event_loop: &Loop) -> Option<u64> {
    event_loop.features.timers.next_deadline()
}
