//! A lock-free queue from any thread or signal handler to one receiver, who may be asleep.
//!
//! One word holds both the newest item and what the receiver wants waking for, so a single
//! compare-and-swap delivers an item and learns if a system call is needed. Of all the senders
//! that find the receiver asleep, exactly one wakes it.

use core::marker::PhantomData;
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32};

use super::{Has, Link, List, Ptr};

/// How soon the receiver should see an item. As a bit of the word, a request to be woken for it.
#[derive(Clone, Copy)]
pub enum Haste {
    Urgent = 1,
    /// It can wait for a receiver who will soon look anyway.
    Routine = 2,
}

const ARMED: usize = Haste::Urgent as usize | Haste::Routine as usize;
const EMPTY: *mut Link = ptr::null_mut();

pub struct Mailbox<T> {
    newest: AtomicPtr<Link>,
    /// Senders that may yet call their `wake`, and so need the receiver to exist.
    wakers: AtomicU32,
    items: PhantomData<fn(T)>,
}

impl<T: Has<Link>> Mailbox<T> {
    /// An empty mailbox, armed.
    pub const fn new() -> Self {
        Self {
            newest: AtomicPtr::new(ptr::without_provenance_mut(ARMED)),
            wakers: AtomicU32::new(0),
            items: PhantomData,
        }
    }

    /// Hands over `item`, which is in no list, and calls `wake` if the mailbox was armed for it.
    #[inline]
    pub fn send(&self, item: Ptr<T>, haste: Haste, wake: impl FnOnce()) {
        let link = item.part::<Link>();
        let mut newest = self.newest.load(Relaxed);
        loop {
            let armed = newest.addr() & haste as usize != 0;
            let still_armed = if armed { 0 } else { newest.addr() & ARMED };
            let word = link.raw().map_addr(|address| address | still_armed);
            link.next.set(as_link(newest));
            if armed {
                self.wakers.fetch_add(1, Relaxed);
            }
            // Once this succeeds, the receiver may free the item and, unless we count among the
            // wakers, the mailbox.
            match self.newest.compare_exchange(newest, word, AcqRel, Relaxed) {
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

    /// Moves all items to the back of `list`, oldest first, and returns how many they were.
    pub fn receive(&self, list: &List<T>) -> usize {
        if !self.has_mail() {
            return 0;
        }
        let (arrivals, mut count) = (List::new(), 0);
        let mut next = as_link(self.newest.swap(EMPTY, Acquire));
        while let Some(link) = next {
            next = link.next.take();
            arrivals.push_front(link.whole());
            count += 1;
        }
        list.append(&arrivals);
        count
    }

    /// Asks the next sender for a wake-up. Returns false, and asks nothing, if there is mail.
    pub fn arm(&self) -> bool {
        self.arm_for(ARMED)
    }

    /// The same, but routine items pile up in silence.
    pub fn arm_for_urgent(&self) -> bool {
        self.arm_for(Haste::Urgent as usize)
    }

    fn arm_for(&self, bits: usize) -> bool {
        let arm = |word| as_link(word).is_none().then_some(ptr::without_provenance_mut(bits));
        self.newest.fetch_update(Release, Relaxed, arm).is_ok()
    }

    /// Withdraws the request for a wake-up.
    pub fn disarm(&self) {
        let disarm = |word: *mut Link| (word.addr() & ARMED != 0).then(|| without_requests(word));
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

impl<T: Has<Link>> Default for Mailbox<T> {
    fn default() -> Self {
        Self::new()
    }
}

fn without_requests(word: *mut Link) -> *mut Link {
    word.map_addr(|address| address & !ARMED)
}

fn as_link(word: *mut Link) -> Option<Ptr<Link>> {
    Ptr::from_raw(without_requests(word))
}
