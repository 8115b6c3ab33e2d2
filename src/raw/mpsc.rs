//! A lock-free queue from any thread or signal handler to one receiver, who may be asleep.
//!
//! One word holds both the newest item and whether the receiver wants waking, so a single
//! compare-and-swap delivers an item and learns if a system call is needed. Of all the senders
//! that find the receiver asleep, exactly one wakes it.

use core::marker::PhantomData;
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32};

use super::{Has, Link, List, Ptr};

/// The bit of the word that asks for a wake-up.
const ARMED: usize = 1;
const EMPTY: *mut Link = ptr::null_mut();

pub struct MpscQueue<T> {
    newest: AtomicPtr<Link>,
    /// Senders that may yet call their `wake`, and so need the receiver to exist.
    wakers: AtomicU32,
    items: PhantomData<fn(T)>,
}

impl<T: Has<Link>> MpscQueue<T> {
    /// An empty mailbox, armed.
    pub const fn new() -> Self {
        Self {
            newest: AtomicPtr::new(ptr::without_provenance_mut(ARMED)),
            wakers: AtomicU32::new(0),
            items: PhantomData,
        }
    }

    /// Hands over `item`, which is in no list. If the mailbox was armed, the caller must wake the
    /// receiver, and only then drop the result.
    #[inline]
    #[must_use]
    pub fn send(&self, item: Ptr<T>) -> Option<WakerGuard> {
        let link = item.part::<Link>();
        let mut newest = self.newest.load(Relaxed);
        loop {
            link.next.set(as_link(newest));
            let waking = (newest.addr() == ARMED).then(|| WakerGuard::begin(&self.wakers));
            // Once this succeeds, the receiver may free the item and, unless we count among the
            // wakers, the mailbox.
            match self.newest.compare_exchange(newest, link.raw(), AcqRel, Relaxed) {
                Ok(_) => return waking,
                Err(newer) => newest = newer,
            }
        }
    }

    pub fn has_items(&self) -> bool {
        as_link(self.newest.load(Relaxed)).is_some()
    }

    /// Moves all items to the back of `list`, oldest first.
    pub fn receive(&self, list: &List<T>) {
        if !self.has_items() {
            return;
        }
        let arrivals = List::new();
        let mut next = as_link(self.newest.swap(EMPTY, Acquire));
        while let Some(link) = next {
            next = link.next.take();
            arrivals.push_front(link.whole());
        }
        list.append(&arrivals);
    }

    /// Asks the next sender for a wake-up. Returns false, and asks nothing, if there is mail.
    pub fn arm(&self) -> bool {
        let arm = |word| as_link(word).is_none().then_some(ptr::without_provenance_mut(ARMED));
        self.newest.fetch_update(Release, Relaxed, arm).is_ok()
    }

    /// Withdraws the request for a wake-up.
    pub fn disarm(&self) {
        let disarm = |word: *mut Link| (word.addr() == ARMED).then_some(EMPTY);
        let _was_not_armed = self.newest.fetch_update(Relaxed, Relaxed, disarm);
    }

    /// Whether the sender of an item already received is still at work on the wake-up.
    pub fn is_being_woken(&self) -> bool {
        self.wakers.load(Acquire) > 0
    }

    /// Forgets senders that were on other threads at a `fork()`, and so will never finish.
    pub fn forget_wakers(&self) {
        self.wakers.store(0, Relaxed);
    }
}

impl<T: Has<Link>> Default for MpscQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Keeps the receiver from going away while a sender wakes it.
pub struct WakerGuard(Ptr<AtomicU32>);

impl WakerGuard {
    fn begin(wakers: &AtomicU32) -> Self {
        wakers.fetch_add(1, Relaxed);
        Self(Ptr::to(wakers))
    }
}

impl Drop for WakerGuard {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Release);
    }
}

fn as_link(word: *mut Link) -> Option<Ptr<Link>> {
    Ptr::from_raw(word.map_addr(|address| address & !ARMED))
}
