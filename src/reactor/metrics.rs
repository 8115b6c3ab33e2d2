//! What the loop counts about itself.

use core::cell::Cell;
use core::num::NonZeroU64;

use super::hrtime;
use crate::sys::Lock;

#[derive(Default)]
pub struct Counters {
    iterations: Cell<u64>,
    pub(super) events: Cell<u64>,
    pub(super) events_waiting: Cell<u64>,
    pub measures_idle_time: Cell<bool>,
    /// Any thread may ask for it.
    idle_time: Lock<IdleTime>,
}

#[derive(Default)]
struct IdleTime {
    total: u64,
    since: Option<NonZeroU64>,
}

/// What uv_metrics_info() reports.
#[doc(alias = "uv_metrics_t", alias = "struct uv_metrics_s")]
#[repr(C)]
pub struct Metrics {
    /// Iterations of the loop.
    pub loop_count: u64,
    /// Events that the loop has processed.
    pub events: u64,
    /// Those that were ready before the loop began to wait. Needs UV_METRICS_IDLE_TIME.
    pub events_waiting: u64,
    pub reserved: [*mut u64; 13],
}

impl Counters {
    pub fn iterations(&self) -> u64 {
        self.iterations.get()
    }

    pub fn count_iteration(&self) {
        self.iterations.update(|count| count + 1);
    }

    pub fn count_event(&self) {
        self.events.update(|count| count + 1);
    }

    pub fn report(&self) -> Metrics {
        Metrics {
            loop_count: self.iterations.get(),
            events: self.events.get(),
            events_waiting: self.events_waiting.get(),
            reserved: [core::ptr::null_mut(); _],
        }
    }

    /// Nanoseconds spent waiting, including a wait that is going on now.
    pub fn total_idle_time(&self) -> u64 {
        let idle = self.idle_time.lock();
        idle.total + idle.since.map_or(0, |since| hrtime() - since.get())
    }

    /// Runs `wait`, and counts its time as idle if the program has asked for that.
    pub(super) fn measure_idle<T>(&self, wait: impl FnOnce() -> T) -> T {
        let measures = self.measures_idle_time.get();
        if measures {
            self.idle_time.lock().since = NonZeroU64::new(hrtime());
        }
        let outcome = wait();
        if measures {
            let mut idle = self.idle_time.lock();
            idle.total += idle.since.take().map_or(0, |since| hrtime() - since.get());
        }
        outcome
    }
}
