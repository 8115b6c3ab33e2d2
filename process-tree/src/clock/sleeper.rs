//! The table of threads that are in a timed wait, and how the keeper interrupts one.
//!
//! An entry holds only numbers, so it does no harm if its thread never comes back for it.

use super::{Clock, END_OF_TIME};
use crate::sys::{self, MILLISECOND, SECOND};
use core::ffi::c_int;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};
use libc::pid_t;

/// As in Go's runtime: it is ignored by default, debuggers pass it on, and few programs use it.
const INTERRUPT: c_int = libc::SIGURG;

/// A thread that finds the table full is taken for one whose wait cannot be cut short.
const MAX_SLEEPERS: usize = 1024;

// An entry's states. Only the keeper moves one to the last two.
const AWAKE: u32 = 0;
const ASLEEP: u32 = 1;
const INTERRUPTING: u32 = 2;
const INTERRUPTED: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A loop's wait for its first timer. The clock may skip to it, and interrupts it at each skip.
    Timer,
    /// Any other. The clock does not skip past it, and interrupts it once it is due.
    Other,
}

#[repr(C)]
pub struct Sleepers {
    /// No entry from here on has ever been used.
    used: AtomicU32,
    entries: [Sleeper; MAX_SLEEPERS],
}

#[repr(C)]
pub struct Sleeper {
    /// Zero while the entry is free.
    tid: AtomicI32,
    pid: AtomicI32,
    state: AtomicU32,
    kind: AtomicU32,
    deadline: AtomicU64,
    /// The clock's lead when the real timeout was worked out.
    lead: AtomicU64,
    /// Where on its stack the thread began to wait.
    frame: AtomicU64,
    /// See [`Sleep::real_deadline`].
    timespec: [AtomicU64; 2],
}

/// An announced wait, which ends when this is dropped.
pub struct Sleep {
    entry: &'static Sleeper,
    was_blocked: bool,
}

impl Clock {
    /// Announces a loop's wait for its first timer, which ends with EINTR at each skip.
    ///
    /// No real wait ends on the dot, and programs count on that when they compare a timer with a
    /// clock that is rounded differently. So a skip goes 1% too far, up to a millisecond.
    pub fn sleep_for_timer(&'static self, start: u64, length: u64) -> Option<Sleep> {
        let slack = MILLISECOND.min(length / 100);
        self.announce(Kind::Timer, start.saturating_add(length).saturating_add(slack))
    }

    /// Announces any other wait, which ends with EINTR if a skip has brought `deadline` forward.
    pub fn sleep_until(&'static self, deadline: u64) -> Option<Sleep> {
        self.announce(Kind::Other, deadline)
    }

    /// None if the wait is to run its course: it never ends, is part of another, or cannot be
    /// interrupted. It has a frame of its own, so that an inner wait's is lower on the stack.
    #[inline(never)]
    fn announce(&'static self, kind: Kind, deadline: u64) -> Option<Sleep> {
        if deadline > END_OF_TIME || !self.shares_pids() || !sys::claim_signal(INTERRUPT) {
            return None;
        }
        let tid = sys::thread_id();
        let frame = (&raw const tid).addr() as u64;
        let entry = match self.sleepers.iter().find(|entry| entry.tid.load(SeqCst) == tid) {
            Some(outer) if kind == Kind::Other && outer.frame.load(Relaxed) > frame => return None,
            // The thread left an earlier wait by a jump or an exec.
            Some(abandoned) => abandoned,
            None => self.sleepers.claim(tid)?,
        };
        let was_blocked = sys::mask_signal(libc::SIG_UNBLOCK, INTERRUPT);
        entry.pid.store(sys::process_id(), Relaxed);
        entry.kind.store(kind as u32, Relaxed);
        entry.deadline.store(deadline, Relaxed);
        entry.lead.store(self.lead(), Relaxed);
        entry.frame.store(frame, Relaxed);
        entry.state.store(ASLEEP, SeqCst);
        if kind == Kind::Timer {
            self.unpark();
        }
        Some(Sleep { entry, was_blocked })
    }
}

impl Sleep {
    /// For a wait that brings its own signal mask.
    pub fn interruptible(mut mask: libc::sigset_t) -> libc::sigset_t {
        if Self::is_interrupt_in(&mask) && sys::claim_signal(INTERRUPT) {
            // SAFETY: the set outlives the call.
            unsafe { libc::sigdelset(&mut mask, INTERRUPT) };
        }
        mask
    }

    pub fn is_interrupt_in(set: &libc::sigset_t) -> bool {
        // SAFETY: the set outlives the call.
        unsafe { libc::sigismember(set, INTERRUPT) == 1 }
    }

    /// Stores an absolute deadline for libc to wait for. libc goes back to sleep after a signal,
    /// but reads the deadline again, which the keeper has by then moved into the past.
    pub fn real_deadline(&self, time: u64) -> *const libc::timespec {
        self.entry.timespec[0].store(time / SECOND, SeqCst);
        self.entry.timespec[1].store(time % SECOND, SeqCst);
        self.entry.timespec.as_ptr().cast()
    }
}

impl Drop for Sleep {
    /// Lets no interrupt stray into the program's next call.
    fn drop(&mut self) {
        let state = &self.entry.state;
        let is_disturbed = state.compare_exchange(ASLEEP, AWAKE, SeqCst, SeqCst).is_err();
        if is_disturbed {
            // Not for ever, because the keeper may have been killed.
            let deadline = sys::real_time() + 100 * MILLISECOND;
            while state.compare_exchange(INTERRUPTED, AWAKE, SeqCst, SeqCst) == Err(INTERRUPTING)
                && sys::real_time() < deadline
            {
                // SAFETY: takes no argument.
                unsafe { libc::sched_yield() };
            }
            // Any system call delivers it.
            sys::thread_id();
        }
        if self.was_blocked {
            sys::mask_signal(libc::SIG_BLOCK, INTERRUPT);
        }
        // In the child of a handler that forked, the entry is still the parent's.
        if self.entry.pid.load(Relaxed) == sys::process_id() {
            self.entry.free();
        }
    }
}

impl Sleepers {
    fn iter(&self) -> impl Iterator<Item = &Sleeper> {
        self.entries.iter().take(self.used.load(SeqCst) as usize)
    }

    fn claim(&self, tid: pid_t) -> Option<&Sleeper> {
        let take = |entry: &Sleeper| entry.tid.compare_exchange(0, tid, SeqCst, SeqCst).is_ok();
        let index = self.entries.iter().position(take)?;
        self.used.fetch_max(index as u32 + 1, SeqCst);
        Some(&self.entries[index])
    }

    pub fn asleep(&self) -> impl Iterator<Item = &Sleeper> {
        self.iter().filter(|entry| entry.state.load(SeqCst) != AWAKE)
    }

    pub fn find(&self, tid: pid_t) -> Option<&Sleeper> {
        self.asleep().find(|entry| entry.tid.load(SeqCst) == tid)
    }
}

impl Sleeper {
    /// Its process and thread.
    pub fn ids(&self) -> (pid_t, pid_t) {
        (self.pid.load(Relaxed), self.tid.load(Relaxed))
    }

    pub fn is_timer(&self) -> bool {
        self.kind.load(Relaxed) == Kind::Timer as u32
    }

    pub fn deadline(&self) -> u64 {
        self.deadline.load(Relaxed)
    }

    /// Whether time has been skipped during the wait, so that the kernel would end it too late.
    pub fn is_stale(&self, clock: &Clock) -> bool {
        self.lead.load(Relaxed) != clock.lead()
    }

    pub fn was_interrupted(&self) -> bool {
        self.state.load(SeqCst) == INTERRUPTED
    }

    /// Interrupts the wait, if `is_needed` says so while the thread cannot go on to another.
    pub fn interrupt(&self, is_needed: impl FnOnce() -> bool) {
        let seize = |state| matches!(state, ASLEEP | INTERRUPTED).then_some(INTERRUPTING);
        if self.state.try_update(SeqCst, SeqCst, seize).is_err() {
            return;
        }
        if is_needed() {
            self.timespec.iter().for_each(|part| part.store(0, SeqCst));
            let (pid, tid) = self.ids();
            sys::signal_thread(pid, tid, INTERRUPT);
        }
        _ = self.state.compare_exchange(INTERRUPTING, INTERRUPTED, SeqCst, SeqCst);
    }

    pub fn free(&self) {
        self.state.store(AWAKE, SeqCst);
        self.tid.store(0, SeqCst);
    }

    /// For the keeper. The thread is read again, because the entry may have changed hands.
    pub fn free_if_gone(&self) {
        let (pid, tid) = self.ids();
        if !sys::signal_thread(pid, tid, 0) && self.ids() == (pid, tid) && tid != 0 {
            self.free();
        }
    }
}
