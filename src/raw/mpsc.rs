//! A lock-free queue from any thread or signal handler to one receiver, who may be asleep.
//!
//! One word holds both the newest item and whether the receiver wants waking, so a single
//! compare-and-swap delivers an item and learns if a system call is needed. Of all the senders
//! that find the receiver asleep, exactly one wakes it.

use core::marker::PhantomData;
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32};

use super::{Has, Link, Ptr};

/// The value of the word that asks for a wake-up. It is no link's address.
const ARMED: usize = 1;

pub struct MpscQueue<T, Role = ()> {
    newest: AtomicPtr<Link<Role>>,
    /// How many [`WakerGuard`]s there are.
    wakers: AtomicU32,
    items: PhantomData<fn(T)>,
}

/// Keeps the receiver from going away while a sender wakes it.
pub struct WakerGuard(Ptr<AtomicU32>);

impl Drop for WakerGuard {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Release);
    }
}

impl<T: Has<Link<Role>>, Role> Ptr<MpscQueue<T, Role>> {
    /// Hands over `item`, which is in no list. If the queue was armed, the caller must wake the
    /// receiver, and only then drop the guard.
    #[must_use]
    pub fn push(self, item: Ptr<T>) -> Option<WakerGuard> {
        let link = item.part::<Link<Role>>();
        let mut newest = self.newest.load(Relaxed);
        loop {
            link.next.set(as_link(newest));
            let guard = (newest.addr() == ARMED).then(|| {
                self.wakers.fetch_add(1, Relaxed);
                // SAFETY: the receiver keeps the queue until the count is zero.
                WakerGuard(unsafe { Ptr::from_ref(&self.wakers) })
            });
            // Once this succeeds, the receiver may free the item and, without a guard, the queue.
            match self.newest.compare_exchange(newest, link.raw(), AcqRel, Relaxed) {
                Ok(_) => return guard,
                Err(newer) => newest = newer,
            }
        }
    }
}

impl<T: Has<Link<Role>>, Role> MpscQueue<T, Role> {
    /// An empty queue, armed.
    pub const fn new() -> Self {
        Self {
            newest: AtomicPtr::new(ptr::without_provenance_mut(ARMED)),
            wakers: AtomicU32::new(0),
            items: PhantomData,
        }
    }

    pub fn has_items(&self) -> bool {
        self.newest.load(Relaxed).addr() > ARMED
    }

    /// Takes all items, and visits them oldest first.
    pub fn drain(&self, mut visit: impl FnMut(Ptr<T>)) {
        if !self.has_items() {
            return;
        }
        let (mut newest, mut oldest) = (as_link(self.newest.swap(ptr::null_mut(), Acquire)), None);
        while let Some(link) = newest {
            newest = link.next.replace(oldest.replace(link));
        }
        while let Some(link) = oldest {
            oldest = link.next.take();
            // SAFETY: `push` takes only the link of a `T`.
            visit(unsafe { link.container_of() });
        }
    }

    /// Asks the next sender for a wake-up. Returns false, and asks nothing, if there are items.
    pub fn arm(&self) -> bool {
        let arm = |word| as_link(word).is_none().then_some(ptr::without_provenance_mut(ARMED));
        self.newest.fetch_update(Release, Relaxed, arm).is_ok()
    }

    /// Withdraws the request for a wake-up.
    pub fn disarm(&self) {
        let disarm = |word: *mut Link<Role>| (word.addr() == ARMED).then_some(ptr::null_mut());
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

fn as_link<Role>(word: *mut Link<Role>) -> Option<Ptr<Link<Role>>> {
    // SAFETY: a queue's word is null, `ARMED`, or came from a `Ptr`.
    unsafe { Ptr::from_raw(word.map_addr(|address| address & !ARMED)) }
}
