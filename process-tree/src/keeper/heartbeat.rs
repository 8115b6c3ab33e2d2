//! Programs that the clock cannot reach, and that are always in a timed wait.
//!
//! A static or Go program keeps real time. One with a heartbeat, such as esbuild, would hold the
//! clock for a whole run. Once it has done so for a while, it holds only the skips that are longer
//! than its wait really has left.

use super::tree::{Name, Thread};
use crate::sys::{MILLISECOND, real_time};
use arrayvec::ArrayVec;
use libc::pid_t;

/// A process has a heartbeat if it begins a wait this long after it first held the clock.
const MIN_HOLD: u64 = 1500 * MILLISECOND;

#[derive(Default)]
pub struct Heartbeats {
    /// The process that last held the clock, and since when.
    suspect: (pid_t, u64),
    known: ArrayVec<Name, 16>,
}

impl Heartbeats {
    /// Asked about a thread whose unannounced wait holds the clock.
    pub fn has(&mut self, thread: &Thread, name: Name) -> bool {
        if self.suspect.0 != thread.pid {
            self.suspect = (thread.pid, real_time());
        }
        self.known.contains(&name)
            || thread.asleep_since > self.suspect.1 + MIN_HOLD && self.known.try_push(name).is_ok()
    }
}
