//! Turns the real times that the kernel stamps on files into times on the virtual clock.
//!
//! Each skip is recorded with a boundary that lies after all earlier stamps and not after any later
//! one. Times that a program has set itself are on the virtual clock already, and are remembered.

use super::Clock;
use crate::sys::{self, File, MILLISECOND, kernel_time};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

/// Beyond these, the oldest skips are forgotten, and further set times are taken for stamps.
const MAX_SKIPS: usize = 1 << 20;
const MAX_SET_TIMES: usize = 1 << 18;

/// Its pages take memory only once they are used.
#[repr(C)]
pub struct FileTimes {
    /// When the clock was made. No earlier time needs changing.
    pub(super) origin: AtomicU64,
    count: AtomicU64,
    /// A ring of each skip's boundary and the lead before it.
    skips: [[AtomicU64; 2]; MAX_SKIPS],
    /// A hash set, in which zero is a free slot.
    set_times: [AtomicU64; MAX_SET_TIMES],
}

/// Finds boundaries, by having the kernel stamp a file of its own.
pub struct Stamper(Option<File>);

impl Stamper {
    pub fn new() -> Self {
        Self(File::in_memory())
    }

    /// The boundary after all that happened until `silence` nanoseconds ago.
    ///
    /// Since Linux 6.13, a file whose times have been read gets a precise stamp, and no later stamp
    /// on any file is earlier. Before that, stamps move with the scheduler's tick, and this waits.
    pub fn boundary(&self, silence: u64) -> u64 {
        let last_activity = kernel_time(libc::CLOCK_REALTIME).saturating_sub(silence);
        let coarse = || kernel_time(libc::CLOCK_REALTIME_COARSE);
        // Bounded, in case somebody sets the date.
        for attempt in 0..40 {
            let stamp = self.0.as_ref().and_then(File::touch).unwrap_or_else(coarse);
            if stamp > last_activity {
                return stamp;
            }
            // The first stamp after a tick is never precise.
            if attempt > 0 {
                sys::futex_wait(&AtomicU32::new(0), 0, MILLISECOND / 2);
            }
        }
        last_activity
    }
}

impl FileTimes {
    pub(super) fn note_skip(&self, boundary: u64, lead_before: u64) {
        let count = self.count.load(Relaxed);
        let entry = self.skip(count);
        entry[0].store(boundary, Relaxed);
        entry[1].store(lead_before, Relaxed);
        self.count.fetch_max(count + 1, Release);
    }

    fn skip(&self, index: u64) -> &[AtomicU64; 2] {
        &self.skips[index as usize % MAX_SKIPS]
    }

    /// The lead at the time of a stamp, if there has been a skip since.
    fn lead_at(&self, stamp: u64) -> Option<u64> {
        let count = self.count.load(Acquire);
        let (mut low, mut high) = (count.saturating_sub(MAX_SKIPS as u64), count);
        while low < high {
            let middle = low.midpoint(high);
            if self.skip(middle)[0].load(Relaxed) <= stamp {
                low = middle + 1
            } else {
                high = middle
            }
        }
        (low < count).then(|| self.skip(low)[1].load(Relaxed))
    }

    fn slots(&self, time: u64) -> impl Iterator<Item = &AtomicU64> {
        const MAX_PROBES: usize = 64;
        let first = (time.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        (first..first + MAX_PROBES).map(|index| &self.set_times[index % MAX_SET_TIMES])
    }

    fn was_set(&self, time: u64) -> bool {
        self.slots(time)
            .map(|slot| slot.load(Relaxed))
            .take_while(|&it| it != 0)
            .any(|it| it == time)
    }
}

impl Clock {
    /// What a time that the kernel reports for a file is on this clock.
    pub fn file_time(&self, time: u64) -> u64 {
        let times = &self.file_times;
        let is_stamp = self.lead() != 0
            && time >= times.origin.load(Relaxed)
            && !times.was_set(time)
            && time <= kernel_time(libc::CLOCK_REALTIME);
        if is_stamp { time + times.lead_at(time).unwrap_or_else(|| self.lead()) } else { time }
    }

    /// A program has given a file this time.
    pub fn note_file_time(&self, time: u64) {
        if time >= self.file_times.origin.load(Relaxed) {
            let store = |slot: &AtomicU64| slot.compare_exchange(0, time, Relaxed, Relaxed);
            _ = self
                .file_times
                .slots(time)
                .any(|slot| store(slot).err().is_none_or(|it| it == time));
        }
    }
}

#[cfg(test)]
#[test]
fn a_stamp_gets_the_lead_of_its_time() {
    let times = &Clock::create(true).unwrap().get().file_times;
    let (mut random, mut model) = (fastrand::Rng::with_seed(1), Vec::new());
    for index in 0..200 {
        model.push((index * 10 + random.u64(..10), random.u64(..)));
        times.note_skip(model[index as usize].0, model[index as usize].1);
        for stamp in (0..20).map(|_| random.u64(..2100)) {
            let expected = model.iter().find(|(boundary, _)| *boundary > stamp);
            assert_eq!(times.lead_at(stamp), expected.map(|(_, lead)| *lead));
        }
    }
}
