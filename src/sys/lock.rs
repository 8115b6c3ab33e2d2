//! A mutex that a signal handler can take and that the child of a `fork()` can release.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::futex;

const FREE: u32 = 0;
const HELD: u32 = 1;
const CONTENDED: u32 = 2;

/// Locks are held for a few instructions, so a short wait usually saves a sleep.
const SPINS: u32 = 50;

#[derive(Default)]
pub struct Lock<T> {
    state: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: one thread at a time reaches the value. It need not be `Send`: what the `Ptr`s in it
// lead to is guarded by the same lock, as each user of a lock explains.
unsafe impl<T> Sync for Lock<T> {}

pub struct Guard<'a, T>(&'a Lock<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { state: AtomicU32::new(FREE), value: UnsafeCell::new(value) }
    }

    pub fn lock(&self) -> Guard<'_, T> {
        if !try_acquire(&self.state) {
            acquire_slowly(&self.state);
        }
        Guard(self)
    }

    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        try_acquire(&self.state).then(|| Guard(self))
    }

    /// Picks up, on either side of the `fork()`, the lock that [`Guard::hold_for_fork`] kept.
    pub fn resume_after_fork(&self) -> Guard<'_, T> {
        assert!(self.state.load(Relaxed) != FREE);
        Guard(self)
    }
}

fn try_acquire(state: &AtomicU32) -> bool {
    state.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
}

#[cold]
fn acquire_slowly(state: &AtomicU32) {
    for _ in 0..SPINS {
        if state.load(Relaxed) == FREE && try_acquire(state) {
            return;
        }
        core::hint::spin_loop();
    }
    while state.swap(CONTENDED, Acquire) != FREE {
        futex::wait(state, CONTENDED, None);
    }
}

impl<T> Guard<'_, T> {
    /// Keeps the lock across a `fork()`, so that the child gets a consistent value.
    pub fn hold_for_fork(self) {
        core::mem::forget(self);
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        if self.0.state.swap(FREE, Release) == CONTENDED {
            futex::wake_one(&self.0.state);
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lock is held.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lock is held.
        unsafe { &mut *self.0.value.get() }
    }
}
