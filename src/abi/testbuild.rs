//! What a loop holds for the virtual clock and for injected faults.

use core::cell::Cell;

use super::Loop;
use crate::raw::{Link, Ptr, has};

/// A loop as the virtual clock knows it.
#[derive(Default)]
pub(crate) struct Runner {
    pub link: Link,
    pub home: Cell<Option<Ptr<Loop>>>,
    pub thread: Cell<libc::pthread_t>,
    pub sleep: Cell<Option<Sleep>>,
    /// The watchers' `last_generation` when it last fell asleep.
    pub last_watch: Cell<u32>,
}
has!(Runner: Link = link);

#[derive(Clone, Copy)]
pub(crate) struct Sleep {
    /// When its first timer is due, or else the largest number.
    pub until: u64,
    /// It watches descriptors, through which news may come.
    pub has_peers: bool,
    /// It waits for something that takes real time and is sure to call back.
    pub holds_clock: bool,
}

/// How many times a loop has made each kind of random choice.
pub(crate) type Rolls = [Cell<u32>; 4];
