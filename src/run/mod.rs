//! Running the loop.

#[allow(unsafe_code)]
mod api;
pub mod close;
mod lifetime;

use core::ffi::c_void;

use crate::diag::{self, Switch, check, is_on, phase as in_phase};
use crate::phase::{self, Check, Idle, PhaseHandle, Prepare};
use crate::raw::{Ptr, c_enum};
use crate::reactor::{Handle, Loop, PollOutcome};
use crate::{async_handle, pool, signal, timer};

/// Write callbacks that write again could otherwise keep the pending phase going for ever.
const MAX_PENDING_ROUNDS: u32 = 8;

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

/// Called by uv_walk() for each handle.
#[doc(alias = "uv_walk_cb")]
pub type WalkCb = Option<extern "C" fn(handle: Ptr<Handle>, arg: *mut c_void)>;

impl Ptr<Loop> {
    /// Returns whether the loop is still alive.
    pub(crate) fn run(self, mode: RunMode) -> bool {
        if is_on(Switch::all()) {
            return diag::around_run(self, &mut || self.run_phases::<true>(mode));
        }
        self.run_phases::<false>(mode)
    }

    /// There are two copies, so that the usual one has no tests of switches between its phases.
    #[inline(always)]
    fn run_phases<const OBSERVED: bool>(self, mode: RunMode) -> bool {
        self.reactor.remote.attend();
        let mut is_alive = self.is_alive();
        if !is_alive {
            self.uv__update_time();
        } else if mode == RunMode::Default && !self.is_stopping() {
            self.run_timers::<OBSERVED>();
        }
        while is_alive && !self.is_stopping() {
            self.iterate::<OBSERVED>(mode);
            is_alive = self.is_alive();
            if mode != RunMode::Default {
                break;
            }
        }
        self.stop_flag.set(0);
        self.reactor.remote.leave();
        is_alive
    }

    fn iterate<const OBSERVED: bool>(self, mode: RunMode) {
        let may_wait = match mode {
            RunMode::Default => true,
            RunMode::Once => !self.has_ready_work(),
            RunMode::Nowait => false,
        };
        in_phase::<OBSERVED>(self, "pending", || self.run_pending());
        in_phase::<OBSERVED>(self, "idle", || phase::run::<Idle>(self));
        in_phase::<OBSERVED>(self, "prepare", || phase::run::<Prepare>(self));

        if OBSERVED && is_on(Switch::CHECK) {
            check::before_waiting(self);
        }
        self.reactor.counters.iterations.update(|count| count + 1);
        in_phase::<OBSERVED>(self, "poll", || {
            let outcome = if may_wait { self.wait_for_work() } else { self.poll(Some(0)) };
            if outcome.is_woken {
                pool::run_finished::<OBSERVED>(self);
                async_handle::run_sent(self);
            }
            if outcome.is_signalled {
                signal::run_caught(self);
            }
        });
        for _ in 0..MAX_PENDING_ROUNDS {
            if !self.has_pending() {
                break;
            }
            in_phase::<OBSERVED>(self, "pending", || self.run_pending());
        }

        in_phase::<OBSERVED>(self, "check", || phase::run::<Check>(self));
        in_phase::<OBSERVED>(self, "closing", || close::finish_all(self));
        self.run_timers::<OBSERVED>();
    }

    /// The timers' deadline may be early, and reaching it then is no reason to end the iteration.
    fn wait_for_work(self) -> PollOutcome {
        let timeout = || {
            timer::refresh_deadline(&self);
            self.poll_timeout()
        };
        let mut outcome = self.poll(timeout());
        while outcome.has_timed_out
            && let longer @ (None | Some(1..)) = timeout()
        {
            outcome = self.poll(longer);
        }
        outcome
    }

    fn run_timers<const OBSERVED: bool>(self) {
        self.uv__update_time();
        in_phase::<OBSERVED>(self, "timers", || timer::run_due(self));
    }
}

impl Loop {
    fn is_alive(&self) -> bool {
        self.has_active_work() || self.has_pending() || !self.reactor.closing.is_empty()
    }

    fn is_stopping(&self) -> bool {
        self.stop_flag.get() != 0
    }

    fn has_ready_work(&self) -> bool {
        self.has_pending() || !Idle::started(self).is_empty()
    }

    /// How many milliseconds the poll phase may wait, if there is a limit. It only reads.
    fn poll_timeout(&self) -> Option<u64> {
        let must_go_on = self.is_stopping()
            || !self.has_active_work()
            || self.has_ready_work()
            || !self.reactor.closing.is_empty();
        if must_go_on {
            return Some(0);
        }
        let deadlines = [timer::next_deadline(self), self.reactor.watchers.end_of_back_off()];
        deadlines.into_iter().flatten().min().map(|first| first.saturating_sub(self.time.get()))
    }
}
