//! Timers that end in a signal, of which /proc does not say when they are due.

use super::Clock;
use crate::sys::{self, real_time};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicI32, AtomicU64};
use libc::pid_t;

const MAX_ALARMS: usize = 256;

/// How a timer has been set.
#[derive(Clone, Copy)]
pub struct Alarm {
    /// Nanoseconds until it first goes off, or zero for never.
    pub delay: u64,
    pub repeats: bool,
    /// It is set to a time on the clock, and so must not be late.
    pub is_absolute: bool,
}

impl Alarm {
    pub const OFF: Self = Self { delay: 0, repeats: false, is_absolute: false };
}

#[repr(C)]
pub struct Alarms([Entry; MAX_ALARMS]);

#[repr(C)]
struct Entry {
    /// Zero while the entry is free.
    pid: AtomicI32,
    id: AtomicU64,
    /// The clock is not to be skipped to this time or beyond...
    barrier: AtomicU64,
    /// ...until this real time.
    expiry: AtomicU64,
}

impl Clock {
    /// This process has set its timer `id`.
    pub fn note_alarm(&self, id: u64, Alarm { delay, repeats, is_absolute }: Alarm) {
        let (pid, entries) = (sys::process_id(), &self.alarms.0);
        let own = entries.iter().find(|it| it.pid.load(SeqCst) == pid && it.id.load(SeqCst) == id);
        if delay == 0 || !self.shares_pids() {
            return own.into_iter().for_each(|entry| entry.pid.store(0, SeqCst));
        }
        let claim = |it: &&Entry| it.pid.compare_exchange(0, pid, SeqCst, SeqCst).is_ok();
        let Some(entry) = own.or_else(|| entries.iter().find(claim)) else { return };
        let expiry = if repeats { u64::MAX } else { real_time().saturating_add(delay) };
        entry.id.store(id, SeqCst);
        entry
            .barrier
            .store(if is_absolute { 0 } else { crate::keeper::barrier(self.now(), delay) }, SeqCst);
        entry.expiry.store(expiry, SeqCst);
    }
}

impl Alarms {
    /// Frees the entries of processes that have gone.
    pub(crate) fn retain(&self, is_alive: impl Fn(pid_t) -> bool) {
        for entry in &self.0 {
            let pid = entry.pid.load(SeqCst);
            if pid != 0 && !is_alive(pid) {
                _ = entry.pid.compare_exchange(pid, 0, SeqCst, SeqCst);
            }
        }
    }

    /// A process whose alarm forbids a skip to `time`.
    pub(crate) fn before(&self, time: u64) -> Option<pid_t> {
        self.0.iter().find_map(|entry| {
            let pid = entry.pid.load(SeqCst);
            let is_first = pid != 0 && entry.barrier.load(SeqCst) <= time;
            (is_first && entry.expiry.load(SeqCst) > real_time()).then_some(pid)
        })
    }
}
