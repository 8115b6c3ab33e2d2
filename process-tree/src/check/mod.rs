//! What the checker shares with the launcher: the findings of a run, and how they are silenced.

pub mod mistakes;
pub mod suppressions;
mod timeout;

use core::fmt;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};

pub use timeout::{TIMED_OUT, Timeout, WATCHDOG, parse_seconds};

/// Counts distinct findings. It prints as the line that ends a run.
#[repr(C)]
pub struct Findings {
    pub errors: AtomicU32,
    pub warnings: AtomicU32,
    pub suppressed: AtomicU32,
    pub seen: HashSet,
}

impl Findings {
    pub const fn new() -> Self {
        let seen = HashSet([const { AtomicU64::new(0) }; _]);
        Self {
            errors: AtomicU32::new(0),
            warnings: AtomicU32::new(0),
            suppressed: AtomicU32::new(0),
            seen,
        }
    }

    /// Whether any was not suppressed.
    pub fn any(&self) -> bool {
        self.errors.load(Relaxed) > 0 || self.warnings.load(Relaxed) > 0
    }

    pub fn reset_counts(&self) {
        [&self.errors, &self.warnings, &self.suppressed].iter().for_each(|it| it.store(0, Relaxed));
    }
}

impl Default for Findings {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (errors, warnings) = (self.errors.load(Relaxed), self.warnings.load(Relaxed));
        let s = |count| if count == 1 { "" } else { "s" };
        if self.any() {
            write!(out, "check: {errors} error{}, {warnings} warning{}", s(errors), s(warnings))?;
        } else {
            out.write_str("check: no findings")?;
        }
        match self.suppressed.load(Relaxed) {
            0 => Ok(()),
            suppressed => write!(out, " ({suppressed} suppressed)"),
        }
    }
}

/// A lock-free set of hashes, with open addressing.
#[repr(transparent)]
pub struct HashSet([AtomicU64; 4096]);

impl HashSet {
    /// Whether it is new. Once the set is full, whatever is not in it is always new.
    pub fn insert(&self, hash: u64) -> bool {
        let hash = hash.max(1);
        let (before, after) = self.0.split_at(hash as usize % self.0.len());
        let claim = |slot: &AtomicU64| match slot.compare_exchange(0, hash, Relaxed, Relaxed) {
            Ok(_) => Some(true),
            Err(taken) => (taken == hash).then_some(false),
        };
        after.iter().chain(before).find_map(claim).unwrap_or(true)
    }
}

#[cfg(test)]
#[test]
fn the_set_behaves_like_std_s() {
    let (set, mut model) = (Findings::new().seen, std::collections::HashSet::new());
    let mut random = fastrand::Rng::with_seed(3);
    for hash in (0..20_000).map(|_| random.u64(1..4000) * 1000) {
        assert_eq!(set.insert(hash), model.insert(hash));
    }
}
