//! The thread that moves the clock, and the one rule for when it may:
//!
//! **Skip to the next loop timer only while every thread of every process in the tree is asleep,
//! no other timed wait would end first, and no peer outside may be about to answer.**
//!
//! Otherwise real time passes, which is always right. The launcher runs a keeper for its tree, and
//! without a launcher the first process that loads uvrs does.

mod diag;
mod heartbeat;
mod pace;
mod peers;
mod tree;
mod wait;

use crate::clock::{Clock, Sleeper, Stamper};
use crate::sys::{self, MICROSECOND, MILLISECOND, SECOND, real_time};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use heartbeat::Heartbeats;
use libc::pid_t;
use pace::Pace;
use peers::Peers;
use tree::Tree;
use wait::Wait;

pub use peers::Inherited;
pub use tree::Name;
pub use wait::futex_clock;

/// How long a peer outside the tree gets to answer, unless the user says otherwise.
pub const DEFAULT_GRACE_MS: u64 = 300;

/// While the clock is held, the keeper looks again after a pause that doubles between these.
const MIN_PAUSE: u64 = 50 * MICROSECOND;
const MAX_PAUSE: u64 = 20 * MILLISECOND;

/// Why time is not being skipped.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// No loop is waiting for a timer.
    NoTimer,
    /// A thread is running, stopped or waiting for the disk.
    Busy,
    /// Something other than a loop timer would end first.
    TimedWait,
    /// A thread is in a system call whose end cannot be foreseen.
    UnknownWait,
    /// /proc does not show a thread, or there are too many.
    Hidden,
    /// A peer outside the tree may yet answer.
    Grace,
    /// The kernel has yet to deliver bytes within the tree.
    InTransit,
    /// Nothing happens but the same timers, over and over.
    Idle,
}

#[derive(Clone, Copy)]
pub struct Hold {
    pub reason: Reason,
    /// Of the process to blame, if there is one.
    pub name: Name,
}

impl Hold {
    fn by(pid: pid_t, reason: Reason) -> Self {
        Self { reason, name: tree::name_of(pid) }
    }
}

impl From<Reason> for Hold {
    fn from(reason: Reason) -> Self {
        Self { reason, name: Name::default() }
    }
}

/// Takes about a megabyte, most of which is never touched.
pub struct Keeper {
    clock: &'static Clock,
    tree: Tree,
    peers: Peers,
    pace: Pace,
    heartbeats: Heartbeats,
    /// Only where file times follow the clock.
    stamper: Option<Stamper>,
}

/// The time to which the clock must not be skipped because of a wait that cannot be cut short.
///
/// Such a wait ends late by all that is skipped during it. So a short one holds the clock all the
/// while. A long one is most likely a watchdog or an idle child, which should hold nothing up.
pub(crate) fn barrier(start: u64, length: u64) -> u64 {
    const SHORT: u64 = 10 * SECOND;
    if length < SHORT { 0 } else { start.saturating_add(length) }
}

impl Keeper {
    /// For the process that it is made in and all its descendants. `grace` is in nanoseconds.
    pub fn new(clock: &'static Clock, inherited: Inherited, grace: u64) -> Self {
        Self {
            clock,
            tree: Tree::new(),
            peers: Peers::new(clock, inherited, grace),
            pace: Pace::default(),
            heartbeats: Heartbeats::default(),
            stamper: clock.is_launched().then(Stamper::new),
        }
    }

    /// Keeps the clock, on a thread that does nothing else, for as long as `observe` returns true.
    /// That is told of each skip, and else of what holds the clock.
    pub fn run(&mut self, observe: &mut dyn FnMut(Result<(), Hold>) -> bool) {
        let mut pause = MIN_PAUSE;
        loop {
            self.clock.prepare_to_park();
            let next_due = self.interrupt_sleepers();
            let outcome = self.try_to_skip();
            if !observe(outcome) {
                return;
            }
            let Err(Hold { reason, .. }) = outcome else {
                self.interrupt_sleepers();
                pause = MIN_PAUSE;
                continue;
            };
            let limit = match reason {
                Reason::NoTimer => 5 * MAX_PAUSE,
                Reason::Idle => self.pace.time_left(),
                _ => pause,
            };
            let start = real_time();
            self.clock.park(limit.min(next_due.saturating_sub(self.clock.now())));
            // A loop with much I/O falls asleep very often. Looking each time would take a core.
            if let Some(rest) = (pause / 16).checked_sub(real_time() - start) {
                sys::futex_wait(&AtomicU32::new(0), 0, rest);
            }
            pause = MAX_PAUSE.min(pause + pause / 2);
        }
    }

    /// The rule.
    fn try_to_skip(&mut self) -> Result<(), Hold> {
        let clock = self.clock;
        if !clock.sleepers.asleep().any(Sleeper::is_timer) {
            return Err(Reason::NoTimer.into());
        }
        self.tree.scan(clock)?;
        let timer = self.tree.first_timer(clock).ok_or(Reason::NoTimer)?;
        for thread in self.tree.threads().filter(|thread| thread.barrier(clock) <= timer) {
            let hold = Hold::by(thread.pid, Reason::TimedWait);
            let is_excused = clock.is_launched()
                && thread.is_beyond_reach(clock)
                && self.heartbeats.has(thread, hold.name)
                && thread.real_end.saturating_add(clock.lead()) > timer;
            if !is_excused {
                return Err(hold);
            }
        }
        clock.alarms.retain(|pid| sys::signal_thread(pid, pid, 0));
        if let Some(pid) = clock.alarms.before(timer) {
            return Err(Hold::by(pid, Reason::TimedWait));
        }
        let is_reachable = self.peers.check(&self.tree)?;
        let gap = timer.saturating_sub(clock.now());
        if !self.pace.allows(gap, clock.io_events.load(Relaxed)) {
            return Err(Reason::Idle.into());
        }
        let boundary = self.stamper.as_ref().map(|it| it.boundary(self.tree.asleep_for(None)));
        // Threads are read one by one, so one may have woken another and gone back to sleep.
        if let Some(pid) = self.tree.scan(clock)? {
            return Err(Hold::by(pid, Reason::Busy));
        }
        clock.skip_to(timer, boundary);
        self.pace.note_skip(gap, is_reachable);
        Ok(())
    }

    /// Ends the waits that a skip has made too long. Returns when the next such wait is due.
    fn interrupt_sleepers(&self) -> u64 {
        let (clock, mut next_due) = (self.clock, u64::MAX);
        for sleeper in clock.sleepers.asleep() {
            sleeper.free_if_gone();
            // A loop is told at once, so that it is on time even if the keeper is killed.
            let is_due = || sleeper.is_timer() || sleeper.deadline() <= clock.now();
            if !sleeper.is_stale(clock) {
                continue;
            } else if !is_due() {
                next_due = next_due.min(sleeper.deadline());
            } else if !sleeper.was_interrupted() || is_in_timed_wait(sleeper.ids()) {
                // A second time only if the first came just before the wait.
                sleeper.interrupt(|| sleeper.is_stale(clock) && is_due());
            }
        }
        next_due
    }
}

fn is_in_timed_wait((pid, tid): (pid_t, pid_t)) -> bool {
    Wait::of(pid, tid).is_ok_and(|wait| wait.limit.is_some())
}
