//! What the loop counts about itself.

use core::num::NonZeroU64;

use super::hrtime;
use crate::abi::{Counters, Metrics};

impl Counters {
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
    pub(super) fn idling<T>(&self, wait: impl FnOnce() -> T) -> T {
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
