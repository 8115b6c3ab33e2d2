//! Timers that end in a signal, of which /proc does not say when they are due.

use super::Clock;
use crate::sys::{self, real_time};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicI32, AtomicU64};
use libc::pid_t;

const MAX_ALARMS: usize = 256;

#[repr(C)]
pub struct Alarms([Alarm; MAX_ALARMS]);

#[repr(C)]
struct Alarm {
    /// Zero while the entry is free.
    pid: AtomicI32,
    id: AtomicU64,
    /// The clock is not to be skipped to this time or beyond...
    barrier: AtomicU64,
    /// ...until this real time.
    expiry: AtomicU64,
}

impl Clock {
    /// This process has set its timer `id` to go off after `delay`, or with zero, stopped it.
    pub fn note_alarm(&self, id: u64, delay: u64, repeats: bool) {
        let (pid, entries) = (sys::process_id(), &self.alarms.0);
        let own = entries.iter().find(|it| it.pid.load(SeqCst) == pid && it.id.load(SeqCst) == id);
        if delay == 0 || !self.shares_pids() {
            return own.into_iter().for_each(|entry| entry.pid.store(0, SeqCst));
        }
        let claim = |it: &&Alarm| it.pid.compare_exchange(0, pid, SeqCst, SeqCst).is_ok();
        let Some(entry) = own.or_else(|| entries.iter().find(claim)) else { return };
        let expiry = if repeats { u64::MAX } else { real_time().saturating_add(delay) };
        entry.id.store(id, SeqCst);
        entry.barrier.store(crate::keeper::barrier(self.now(), delay), SeqCst);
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
