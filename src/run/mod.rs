//! Running the loop.

#[allow(unsafe_code)]
mod api;
pub mod close;
mod lifetime;

use core::ffi::c_void;

#[cfg(test)]
pub use lifetime::{close, init};

use crate::phase::{self, Check, Idle, PhaseHandle, Prepare};
use crate::raw::{Ptr, c_enum};
use crate::reactor::probe::{self, Phase, Span};
use crate::reactor::{Handle, Loop};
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

/// Returns whether the loop is still alive.
pub fn run(event_loop: Ptr<Loop>, mode: RunMode) -> bool {
    let mut is_alive = false;
    let span = || Span::Run(event_loop, mode != RunMode::Default);
    probe::span(span, || is_alive = run_iterations(event_loop, mode));
    is_alive
}

fn run_iterations(event_loop: Ptr<Loop>, mode: RunMode) -> bool {
    event_loop.reactor.remote.disarm();
    let mut is_alive = event_loop.is_alive();
    if !is_alive {
        event_loop.uv__update_time();
    } else if mode == RunMode::Default && !event_loop.is_stopping() {
        run_timers(event_loop);
    }
    while is_alive && !event_loop.is_stopping() {
        iterate(event_loop, mode);
        is_alive = event_loop.is_alive();
        if mode != RunMode::Default {
            break;
        }
    }
    event_loop.stop_flag.set(0);
    event_loop.reactor.remote.arm();
    is_alive
}

fn iterate(event_loop: Ptr<Loop>, mode: RunMode) {
    let may_wait = match mode {
        RunMode::Default => true,
        RunMode::Once => !has_ready_work(&event_loop),
        RunMode::Nowait => false,
    };
    run_pending(event_loop);
    run_handles::<Idle>(event_loop, Phase::Idle);
    run_handles::<Prepare>(event_loop, Phase::Prepare);
    event_loop.reactor.counters.count_iteration();
    probe::span(
        || Span::Phase(event_loop, Phase::Poll),
        #[inline(always)]
        move || poll(event_loop, may_wait),
    );
    for _ in (0..MAX_PENDING_ROUNDS).take_while(|_| event_loop.has_pending()) {
        run_pending(event_loop);
    }
    run_handles::<Check>(event_loop, Phase::Check);
    run_phase(event_loop, Phase::Closing, event_loop.has_closing(), close::finish_all);
    run_timers(event_loop);
}

#[inline(always)] // For `loop_iterate`, as are those below.
fn run_phase(event_loop: Ptr<Loop>, phase: Phase, has_work: bool, run: fn(Ptr<Loop>)) {
    if has_work {
        probe::span(|| Span::Phase(event_loop, phase), move || run(event_loop));
    }
}

#[inline(always)]
fn run_pending(event_loop: Ptr<Loop>) {
    run_phase(event_loop, Phase::Pending, event_loop.has_pending(), Ptr::run_pending);
}

fn run_handles<T: PhaseHandle>(event_loop: Ptr<Loop>, phase: Phase) {
    run_phase(event_loop, phase, !T::started(&event_loop).is_empty(), phase::run::<T>);
}

#[inline(always)]
fn run_timers(event_loop: Ptr<Loop>) {
    event_loop.uv__update_time();
    run_phase(event_loop, Phase::Timers, timer::may_be_due(&event_loop), timer::run_due);
}

#[inline(always)]
fn poll(event_loop: Ptr<Loop>, may_wait: bool) {
    let timeout = if may_wait { fresh_timeout(&event_loop) } else { Some(0) };
    if timeout == Some(0) && event_loop.is_quiet() {
        event_loop.uv__update_time();
    } else {
        wait_and_dispatch(event_loop, timeout);
    }
}

/// Handles I/O, then finished jobs and async sends, and last signals and child exits.
#[inline(never)]
fn wait_and_dispatch(event_loop: Ptr<Loop>, mut timeout: Option<u64>) {
    let outcome = loop {
        let outcome = event_loop.poll(timeout);
        // The timers' deadline may be early, and reaching it then is no reason to end the iteration.
        if outcome.has_timed_out && timeout != Some(0) {
            timeout = fresh_timeout(&event_loop);
        }
        if !outcome.has_timed_out || timeout == Some(0) {
            break outcome;
        }
    };
    if outcome.is_woken {
        pool::run_finished(event_loop);
        async_handle::run_sent(event_loop);
    }
    if outcome.is_signalled {
        signal::run_caught(event_loop);
    }
}

#[inline(always)]
fn fresh_timeout(event_loop: &Loop) -> Option<u64> {
    timer::refresh_deadline(event_loop);
    poll_timeout(event_loop)
}

fn has_ready_work(event_loop: &Loop) -> bool {
    event_loop.has_pending() || !Idle::started(event_loop).is_empty()
}

/// How many milliseconds the poll phase may wait, if there is a limit. It only reads.
fn poll_timeout(event_loop: &Loop) -> Option<u64> {
    let must_go_on = event_loop.is_stopping()
        || !event_loop.has_active_work()
        || has_ready_work(event_loop)
        || event_loop.has_closing();
    if must_go_on {
        return Some(0);
    }
    let timer = timer::next_deadline(event_loop);
    let back_off = event_loop.reactor.watchers.end_of_back_off();
    // The earlier of the two, without an iterator, for `async_wake`.
    let first = timer.or(back_off)?.min(back_off.unwrap_or(u64::MAX));
    Some(first.saturating_sub(event_loop.time.get()))
}
