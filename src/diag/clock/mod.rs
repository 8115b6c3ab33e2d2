//! UVRS_CLOCK: real time, plus all the waiting that has been skipped.
//!
//! A loop only announces when its first timer is due. The `process_tree` crate has the rest: the
//! clock that the processes share, and the rule for when it may skip.

#[allow(unsafe_code)]
mod api;

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceRef;
use process_tree::{Clock, standalone};

use super::{Switch, turn_on};
use crate::raw::{Error, Result};
use crate::reactor::Loop;
use crate::sys::clock::{self, NANOS_PER_MILLI};
use crate::sys::poller::Readiness;

static VIRTUAL: OnceRef<Clock> = OnceRef::new();

/// How many nanoseconds a peer outside the process tree is given.
static GRACE: AtomicU64 = AtomicU64::new(0);

/// Nanoseconds on the program's clock.
pub fn now() -> u64 {
    VIRTUAL.get().map_or_else(clock::monotonic, Clock::now)
}

/// Nanoseconds with nothing skipped.
pub fn real_time() -> u64 {
    if VIRTUAL.get().is_some() { process_tree::real_time() } else { clock::monotonic() }
}

/// While the library loads. Where no clock can be shared, time stays real.
#[allow(unsafe_code)]
pub(super) fn start(grace_ms: u64) {
    GRACE.store(grace_ms.saturating_mul(NANOS_PER_MILLI), Relaxed);
    // SAFETY: a program has to expect that libraries use the environment as they load.
    if let Some(clock) = unsafe { standalone::join(GRACE.load(Relaxed)) } {
        VIRTUAL.get_or_init(|| clock);
    }
    turn_on(Switch::CLOCK);
}

/// Surrounds `wait`, which may take that many milliseconds. A skip ends it early.
pub(super) fn around_wait<'a>(
    event_loop: &Loop,
    timeout: Option<u64>,
    wait: impl FnOnce(Option<u64>) -> &'a mut [Readiness],
) -> &'a mut [Readiness] {
    let Some(clock) = VIRTUAL.get() else { return wait(timeout) };
    clock.note_process_with_loop();
    let batch = match timeout {
        None | Some(0) => wait(timeout),
        Some(timeout) => {
            standalone::ensure_keeper(clock, GRACE.load(Relaxed));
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
    let clock = VIRTUAL.get().ok_or(Error::ENOTSUP)?;
    clock.advance(milliseconds.saturating_mul(NANOS_PER_MILLI)).then_some(()).ok_or(Error::EINVAL)
}
