//! The kinds of fault, and the last ones that the processes of a run have injected.

use arrayvec::{ArrayString, ArrayVec};
use core::fmt::{Arguments, Write};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU64};

/// A seed that differs from run to run, and is short enough to type.
pub fn random_seed() -> u64 {
    crate::real_time() % 999_999_937 + 1
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Reads,
    Writes,
    Order,
    Delays,
    Errors,
}

const NAMES: [&str; 5] = ["reads", "writes", "order", "delays", "errors"];

/// A set, with a bit for each [`Kind`].
#[derive(Clone, Copy)]
pub struct Kinds(pub u8);

impl Kinds {
    const ALL: Self = Self((1 << NAMES.len()) - 1);
    /// Those under which a correct program still works.
    pub const DEFAULT: Self = Self(Self::ALL.0 & !(1 << Kind::Errors as u8));
    /// What [`Kinds::parse`] takes.
    pub const SYNTAX: &str = "a list of reads, writes, order, delays and errors, or all";

    /// Names in any letter case, with commas or spaces between them.
    pub fn parse(list: &[u8]) -> Option<Self> {
        let words = list.split(|byte| *byte == b',' || byte.is_ascii_whitespace());
        let bits = words.filter(|word| !word.is_empty()).try_fold(0, |bits, word| {
            let is = |name: &&str| word.eq_ignore_ascii_case(name.as_bytes());
            Some(bits | if is(&"all") { Self::ALL.0 } else { 1 << NAMES.iter().position(is)? })
        });
        bits.filter(|&bits| bits != 0).map(Self)
    }

    pub fn has(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }
}

/// Each kind has its own, or a hundred short reads would push out the one error before them.
const SLOTS_PER_KIND: usize = 3;
const LINE_SIZE: usize = 240;

#[repr(C)]
pub struct Log {
    count: AtomicU64,
    rings: [Ring; NAMES.len()],
}

#[repr(C)]
struct Ring {
    count: AtomicU64,
    slots: [Slot; SLOTS_PER_KIND],
}

#[repr(C)]
struct Slot {
    /// Its place among all of the run's faults, from 1.
    number: AtomicU64,
    /// Up to the first zero.
    line: [AtomicU8; LINE_SIZE],
}

impl Log {
    /// What does not fit is dropped.
    pub fn add(&self, kind: Kind, fault: Arguments) {
        let mut line = ArrayString::<LINE_SIZE>::new();
        _ = write!(line, "pid {}: {fault}", crate::sys::process_id());
        let ring = &self.rings[kind as usize];
        let slot = &ring.slots[ring.count.fetch_add(1, Relaxed) as usize % SLOTS_PER_KIND];
        let bytes = line.bytes().chain([0]);
        slot.line.iter().zip(bytes).for_each(|(place, byte)| place.store(byte, Relaxed));
        slot.number.store(self.count.fetch_add(1, Relaxed) + 1, Relaxed);
    }

    /// The last few of each kind, with their numbers, in no order.
    pub fn last(&self) -> impl Iterator<Item = (u64, ArrayVec<u8, LINE_SIZE>)> {
        let read = |slot: &Slot| {
            let bytes = slot.line.iter().map(|byte| byte.load(Relaxed));
            (slot.number.load(Relaxed), bytes.take_while(|&byte| byte != 0).collect())
        };
        self.rings.iter().flat_map(|ring| &ring.slots).map(read).filter(|(number, _)| *number > 0)
    }
}
