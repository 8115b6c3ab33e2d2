//! UVRS_CLOCK: real time, plus all the waiting that has been skipped.
//!
//! A loop only announces when its first timer is due. The `process_tree` crate has the rest: the
//! clock that the processes share, and the rule for when it may skip.

#[allow(unsafe_code)]
mod api;

use core::sync::atomic::Ordering::Relaxed;

use process_tree::{Clock, standalone};

use super::settings::GRACE_MS;
use crate::raw::{Error, Result};
use crate::reactor::Loop;
use crate::sys::clock::{self, NANOS_PER_MILLI, virtual_clock};
use crate::sys::poller::Readiness;

/// Nanoseconds on the program's clock.
pub fn now() -> u64 {
    virtual_clock().map_or_else(clock::monotonic, Clock::now)
}

fn grace() -> u64 {
    GRACE_MS.load(Relaxed).saturating_mul(NANOS_PER_MILLI)
}

/// While the library loads.
pub(super) fn start() {
    clock::join_virtual_clock(grace());
}

/// Surrounds `wait`, which may take that many milliseconds. A skip ends it early.
pub(super) fn around_wait<'a>(
    event_loop: &Loop,
    timeout: Option<u64>,
    wait: impl FnOnce(Option<u64>) -> &'a mut [Readiness],
) -> &'a mut [Readiness] {
    let Some(clock) = virtual_clock() else { return wait(timeout) };
    clock.note_process_with_loop();
    let batch = match timeout {
        None | Some(0) => wait(timeout),
        Some(timeout) => {
            standalone::ensure_keeper(clock, grace());
            let due = event_loop.time.get().saturating_add(timeout);
            // The clock may have skipped since the loop read it.
            let left = |now| due.saturating_sub(now / NANOS_PER_MILLI);
            let now = clock.now();
            let _sleep = clock.sleep_for_timer(now, left(now).saturating_mul(NANOS_PER_MILLI));
            wait(Some(left(clock.now())))
        }
    };
    if batch.iter().any(|event| event.token().is_some()) {
        clock.note_io();
    }
    batch
}

fn advance(milliseconds: u64) -> Result {
    let clock = virtual_clock().ok_or(Error::ENOTSUP)?;
    clock.advance(milliseconds.saturating_mul(NANOS_PER_MILLI)).then_some(()).ok_or(Error::EINVAL)
}
