//! A mutex that a signal handler can take and that the child of a `fork()` can release.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::ptr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::thread::Thread;
use super::{futex, sanitizer};

const NOBODY: usize = 0;

/// Locks are held for a few instructions, so a short wait usually saves a sleep.
const SPINS: u32 = 50;

#[derive(Default)]
pub struct Lock<T> {
    state: State,
    value: UnsafeCell<T>,
}

#[derive(Default)]
struct State {
    /// The thread that has the lock, so that a signal handler can tell if it has interrupted it.
    holder: AtomicUsize,
    /// The futex: 1 if a thread may be asleep on it.
    is_contended: AtomicU32,
    is_held_for_fork: AtomicBool,
}

// SAFETY: one thread at a time reaches the value.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Guard<'a, T>(&'a Lock<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        let state = State {
            holder: AtomicUsize::new(NOBODY),
            is_contended: AtomicU32::new(0),
            is_held_for_fork: AtomicBool::new(false),
        };
        Self { state, value: UnsafeCell::new(value) }
    }

    pub fn lock(&self) -> Guard<'_, T> {
        self.lock_unannounced().announce()
    }

    /// ThreadSanitizer then takes nothing that earlier holders did to have happened before.
    pub fn lock_unannounced(&self) -> Guard<'_, T> {
        if !self.state.try_acquire() {
            self.state.acquire_slowly();
        }
        Guard(self)
    }

    /// Gives nothing to a signal handler that has interrupted the holder.
    pub fn lock_unless_held(&self) -> Option<Guard<'_, T>> {
        (!self.state.is_mine()).then(|| self.lock())
    }

    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        self.state.try_acquire().then(|| Guard(self).announce())
    }

    /// Holds the lock across a `fork()`, so that the child gets a consistent value.
    ///
    /// It does nothing if the `fork()` comes from a signal handler that interrupted the holder.
    pub fn before_fork(&self) {
        self.before_fork_with(|_| ());
    }

    /// The same, lending the value first. No guard is returned, since `after_fork` makes one.
    pub fn before_fork_with(&self, prepare: impl FnOnce(&T)) {
        let Some(guard) = self.lock_unless_held() else { return };
        prepare(&guard);
        core::mem::forget(guard);
        self.state.is_held_for_fork.store(true, Relaxed);
    }

    /// Picks up, on either side of the `fork()`, the lock that [`Lock::before_fork`] took.
    pub fn after_fork(&self) -> Option<Guard<'_, T>> {
        let is_held = self.state.is_mine() && self.state.is_held_for_fork.swap(false, Relaxed);
        is_held.then(|| Guard(self))
    }
}

impl State {
    fn is_mine(&self) -> bool {
        self.holder.load(Relaxed) == Thread::current().number()
    }

    fn try_acquire(&self) -> bool {
        self.holder.compare_exchange(NOBODY, Thread::current().number(), SeqCst, SeqCst).is_ok()
    }

    #[cold]
    fn acquire_slowly(&self) {
        for _ in 0..SPINS {
            if self.holder.load(Relaxed) == NOBODY && self.try_acquire() {
                return;
            }
            core::hint::spin_loop();
        }
        loop {
            // Either the holder sees this as it leaves, or we see that it has left.
            self.is_contended.store(1, SeqCst);
            if self.try_acquire() {
                return;
            }
            futex::wait(&self.is_contended, 1, None);
        }
    }

    fn release(&self) {
        sanitizer::release(ptr::from_ref(self).addr());
        self.holder.store(NOBODY, SeqCst);
        if self.is_contended.load(SeqCst) == 1 {
            self.is_contended.store(0, SeqCst);
            futex::wake_one(&self.is_contended);
        }
    }
}

impl<T> Guard<'_, T> {
    /// ThreadSanitizer sees the library's calls to `memcpy`, so it has to see its locks.
    fn announce(self) -> Self {
        sanitizer::acquire(ptr::from_ref(&self.0.state).addr());
        self
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        self.0.state.release();
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lock is held.
        unsafe { &*self.0.value.get() }
    }
}

/// Not for a value with lists in it, whose items write to it through pointers of their own.
impl<T: Unpin> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lock is held.
        unsafe { &mut *self.0.value.get() }
    }
}
