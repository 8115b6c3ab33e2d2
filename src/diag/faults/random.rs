//! Choices that a seed repeats.
//!
//! There is no shared generator, whose sequence would depend on timing. A choice is a hash of the
//! seed, its kind, the stream or job that it is about, and how many like it were made for that one.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use process_tree::faults::Kind;

use crate::sys::fd::Fd;

/// In milliseconds.
const DELAYS: core::ops::Range<u32> = 20..60;

static SEED: AtomicU64 = AtomicU64::new(0);

/// They do not fit in a handle, so they go by descriptor.
static STREAMS: [StreamCounts; 4096] = [const {
    StreamCounts {
        number: AtomicU32::new(0),
        choices: [const { AtomicU32::new(0) }; _],
        unanswered: AtomicUsize::new(0),
    }
}; _];

struct StreamCounts {
    /// Among its loop's descriptors. Other handles do not count, as V8 makes timers at any moment.
    number: AtomicU32,
    /// How many of each kind it has had.
    choices: [AtomicU32; 5],
    unanswered: AtomicUsize,
}

pub fn set_seed(seed: u64) {
    SEED.store(seed, Relaxed);
}

/// A new stream has the descriptor.
pub fn restart(fd: Fd, number: u32) {
    stream_of(fd).number.store(number, Relaxed);
    stream_of(fd).choices.iter().for_each(|count| count.store(0, Relaxed));
    unanswered(fd).store(0, Relaxed);
}

/// How many bytes the stream has written since it last read any.
pub fn unanswered(fd: Fd) -> &'static AtomicUsize {
    &stream_of(fd).unanswered
}

fn stream_of(fd: Fd) -> &'static StreamCounts {
    &STREAMS[fd.0 as usize % STREAMS.len()]
}

/// The random numbers for one choice.
pub struct Rng {
    state: u64,
    /// Roughly, how many such choices came before.
    age: u64,
}

impl Rng {
    /// For the `count`th choice about `subject`.
    pub fn new(kind: Kind, subject: u64, count: u64) -> Self {
        let mut rng = Self { state: SEED.load(Relaxed), age: subject + count };
        for part in [kind as u64, subject, count] {
            rng.state = rng.next() ^ part;
        }
        rng
    }

    /// For the next choice about the stream that has `fd`.
    pub fn for_stream(kind: Kind, fd: Fd) -> Self {
        let count = stream_of(fd).choices[kind as usize].fetch_add(1, Relaxed);
        Self::new(kind, stream_of(fd).number.load(Relaxed).into(), count.into())
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    /// In milliseconds. Delays thin out, so that a short test meets some and a long one still ends.
    pub fn delay(&mut self) -> Option<u32> {
        let odds = (4 + self.age / 4).min(256);
        self.one_in(odds as usize).then(|| DELAYS.start + self.below(DELAYS.len()) as u32)
    }

    /// SplitMix64.
    fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }
}
