//! The order in which signals were caught: to a program that pauses on one and resumes on another,
//! it matters. Handles keep their own counts, so overflowing this ring loses nothing but order.

use core::ffi::c_int;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicU64};

/// As many as libuv's pipe holds.
const CAPACITY: u64 = 4096;

static RING: [AtomicU8; CAPACITY as usize] = [const { AtomicU8::new(0) }; _];
static COUNT: AtomicU64 = AtomicU64::new(0);

fn slot(sequence: u64) -> &'static AtomicU8 {
    &RING[(sequence % CAPACITY) as usize]
}

pub fn count() -> u64 {
    COUNT.load(Acquire)
}

/// Returns the signal's sequence number. The caller holds the registry's lock.
pub fn record(signum: c_int) -> u64 {
    let sequence = count();
    slot(sequence).store(signum as u8, Relaxed);
    COUNT.store(sequence + 1, Release);
    sequence
}

/// The number of the next `signum` after `sequence`, or the latest if that is forgotten.
pub fn next(signum: c_int, sequence: u64) -> u64 {
    let end = count();
    let start = end.saturating_sub(CAPACITY).max(sequence + 1);
    (start..end).find(|sequence| slot(*sequence).load(Relaxed) == signum as u8).unwrap_or(end)
}
