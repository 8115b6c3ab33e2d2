//! Slows the clock for a program in which the same timers go off for ever.
//!
//! Nobody can tell an idle server from a test that counts to a thousand. So a repeated skip runs up
//! a debt, and waits a real microsecond for each unit of that. Skips grow ever rarer, until there
//! is I/O and a new timer.

use crate::sys::{MICROSECOND, MILLISECOND, SECOND, real_time};

/// Up to this debt, a skip waits for nothing.
const ALLOWANCE: u64 = 1000;
/// A skip costs one unit, and one more for each of these that it skips...
const UNIT: u64 = 60 * SECOND;
/// ...times this, if somebody outside could be about to call.
const REACHABLE_FACTOR: u64 = 10;

#[derive(Default)]
pub struct Pace {
    debt: u64,
    /// The latest lengths of skips that were unlike those before them.
    lengths: [u64; 8],
    /// The real time of the last skip.
    last_skip: u64,
    io_events: u32,
    had_io: bool,
}

impl Pace {
    /// Whether to skip that many nanoseconds now.
    pub fn allows(&mut self, gap: u64, io_events: u32) -> bool {
        self.had_io |= core::mem::replace(&mut self.io_events, io_events) != io_events;
        !self.is_repeat(gap + (real_time() - self.last_skip).min(self.pause()))
            || self.time_left() == 0
    }

    /// Until a repeated skip is allowed.
    pub fn time_left(&self) -> u64 {
        self.pause().saturating_sub(real_time() - self.last_skip)
    }

    pub fn note_skip(&mut self, gap: u64, is_reachable: bool) {
        let gap = gap + (real_time() - self.last_skip).min(self.pause());
        if self.is_repeat(gap) {
            self.debt += (1 + gap / UNIT) * if is_reachable { REACHABLE_FACTOR } else { 1 };
        } else {
            self.lengths.rotate_right(1);
            self.lengths[0] = gap;
            self.debt *= u64::from(!self.had_io);
        }
        (self.last_skip, self.had_io) = (real_time(), false);
    }

    fn pause(&self) -> u64 {
        if self.debt < ALLOWANCE { 0 } else { self.debt * MICROSECOND }
    }

    fn is_repeat(&self, gap: u64) -> bool {
        self.lengths.iter().any(|length| length.abs_diff(gap) <= length / 4 + 2 * MILLISECOND)
    }
}
