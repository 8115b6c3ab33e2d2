//! The order in which signals were caught: to a program that pauses on one and resumes on another,
//! it matters. Handles keep their own counts, so overflowing this ring loses nothing but order.

use core::ffi::c_int;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicU64};

/// As many as libuv's pipe holds.
const CAPACITY: u64 = 4096;

static RING: [AtomicU8; CAPACITY as usize] = [const { AtomicU8::new(0) }; _];
static COUNT: AtomicU64 = AtomicU64::new(0);

fn slot(arrival: u64) -> &'static AtomicU8 {
    &RING[(arrival % CAPACITY) as usize]
}

pub fn count() -> u64 {
    COUNT.load(Acquire)
}

/// Returns the signal's place in the order. The caller holds the registry's lock.
pub fn record(signum: c_int) -> u64 {
    let arrival = count();
    slot(arrival).store(signum as u8, Relaxed);
    COUNT.store(arrival + 1, Release);
    arrival
}

/// The place of the next `signum` after `arrival`, or the last place if that is forgotten.
pub fn next(signum: c_int, arrival: u64) -> u64 {
    let end = count();
    let start = end.saturating_sub(CAPACITY).max(arrival + 1);
    (start..end).find(|arrival| slot(*arrival).load(Relaxed) == signum as u8).unwrap_or(end)
}
