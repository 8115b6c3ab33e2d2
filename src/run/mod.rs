//! Running the loop.

#[allow(unsafe_code)]
mod api;
mod close;
mod lifetime;

use crate::abi::{Check, Idle, Loop, Prepare, RunMode};
use crate::hook::{self, Hook};
use crate::raw::Ptr;
use crate::testbuild::{Switch, clock, is_on};
use crate::{pool, signal, timer, wake};

/// Write callbacks that write again could otherwise keep the pending phase going for ever.
const MOST_PENDING_ROUNDS: u32 = 8;

impl Ptr<Loop> {
    /// Returns whether the loop is still alive.
    fn run(self, mode: RunMode) -> bool {
        if is_on(Switch::CLOCK) {
            return clock::while_running(self, || self.run_phases(mode));
        }
        self.run_phases(mode)
    }

    #[inline(never)]
    fn run_phases(self, mode: RunMode) -> bool {
        self.reactor.inbox.attend();
        let mut is_alive = self.is_alive();
        if !is_alive {
            self.uv__update_time();
        } else if mode == RunMode::Default && !self.is_stopping() {
            self.run_timers();
        }
        while is_alive && !self.is_stopping() {
            self.iterate(mode);
            is_alive = self.is_alive();
            if mode != RunMode::Default {
                break;
            }
        }
        self.stop_flag.set(0);
        self.reactor.inbox.leave();
        is_alive
    }

    fn iterate(self, mode: RunMode) {
        let may_wait = match mode {
            RunMode::Default => true,
            RunMode::Once => !self.has_work_at_hand(),
            RunMode::Nowait => false,
        };
        self.run_pending();
        hook::run::<Idle>(self);
        hook::run::<Prepare>(self);

        self.reactor.counters.iterations.update(|count| count + 1);
        if self.poll(if may_wait { self.patience() } else { Some(0) }) {
            pool::run_finished(self);
            wake::run_woken(self);
            signal::run_caught(self);
        }
        for _ in 0..MOST_PENDING_ROUNDS {
            if !self.has_pending() {
                break;
            }
            self.run_pending();
        }

        hook::run::<Check>(self);
        self.reactor.closing.drain(close::finish);
        self.run_timers();
    }

    fn run_timers(self) {
        self.uv__update_time();
        timer::run_due(self);
    }
}

impl Loop {
    fn is_alive(&self) -> bool {
        self.is_expecting() || self.has_pending() || !self.reactor.closing.is_empty()
    }

    fn is_stopping(&self) -> bool {
        self.stop_flag.get() != 0
    }

    fn has_work_at_hand(&self) -> bool {
        self.has_pending() || !Idle::started(self).is_empty()
    }

    /// How many milliseconds the poll phase may wait, if there is a limit.
    fn patience(&self) -> Option<u64> {
        let must_go_on = self.is_stopping()
            || !self.is_expecting()
            || self.has_work_at_hand()
            || !self.reactor.closing.is_empty();
        if must_go_on {
            return Some(0);
        }
        let deadlines = [timer::next_deadline(self), self.reactor.watchers.end_of_rest()];
        deadlines.into_iter().flatten().min().map(|first| first.saturating_sub(self.time.get()))
    }
}
