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

const EMPTY: *mut Link = ptr::null_mut();
/// Empty, and the next sender is to wake the receiver.
const ARMED: *mut Link = ptr::without_provenance_mut(1);

pub struct Mailbox<T> {
    newest: AtomicPtr<Link>,
    /// Senders that may yet call their `wake`, and so need the receiver to exist.
    wakers: AtomicU32,
    items: PhantomData<fn(T)>,
}

impl<T: Has<Link>> Mailbox<T> {
    /// An empty mailbox, armed.
    pub const fn new() -> Self {
        Self { newest: AtomicPtr::new(ARMED), wakers: AtomicU32::new(0), items: PhantomData }
    }

    /// Hands over `item`, which is in no list, and calls `wake` if the mailbox was armed.
    #[inline]
    pub fn send(&self, item: Ptr<T>, wake: impl FnOnce()) {
        let link = item.part::<Link>();
        let mut newest = self.newest.load(Relaxed);
        loop {
            let armed = newest == ARMED;
            link.next.set(as_link(newest));
            if armed {
                self.wakers.fetch_add(1, Relaxed);
            }
            // Once this succeeds, the receiver may free the item and, unless we count among the
            // wakers, the mailbox.
            match self.newest.compare_exchange(newest, link.raw(), AcqRel, Relaxed) {
                Ok(_) if armed => break,
                Ok(_) => return,
                Err(newer) => newest = newer,
            }
            if armed {
                self.wakers.fetch_sub(1, Relaxed);
            }
        }
        wake();
        self.wakers.fetch_sub(1, Release);
    }

    pub fn has_mail(&self) -> bool {
        as_link(self.newest.load(Relaxed)).is_some()
    }

    /// Moves all items to the back of `list`, oldest first.
    pub fn receive(&self, list: &List<T>) {
        if !self.has_mail() {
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
        matches!(self.newest.compare_exchange(EMPTY, ARMED, Release, Relaxed), Ok(_) | Err(ARMED))
    }

    /// Withdraws the request for a wake-up.
    pub fn disarm(&self) {
        if self.newest.load(Relaxed) == ARMED {
            // Failing means that a sender got there first, which disarms it too.
            let _ = self.newest.compare_exchange(ARMED, EMPTY, Relaxed, Relaxed);
        }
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

impl<T: Has<Link>> Default for Mailbox<T> {
    fn default() -> Self {
        Self::new()
    }
}

fn as_link(word: *mut Link) -> Option<Ptr<Link>> {
    if word == ARMED { None } else { Ptr::from_raw(word) }
}
