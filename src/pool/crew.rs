//! The queue, and who is to take from it. All of this runs under the pool's lock.
//!
//! Waking a thread costs more than most jobs do, so the rule is to keep exactly one *lookout*: a
//! worker that will look at the queue without being woken. While there is one, submitting a job is
//! a single atomic operation. A lookout that takes a job and leaves others summons the next
//! lookout, so jobs that block all start in the end, and short ones wake nobody.

use core::time::Duration;

use super::worker::{Roster, Sleeper};
use super::{CREW, INTAKE, Stage};
use crate::abi::{Job, Letter};
use crate::raw::{Error, Haste, List, Ptr, Result};
use crate::sys::clock;

/// While jobs start more often than this (in nanoseconds), a further worker would only contend.
const BRISK_PACE: u64 = 500;
/// The same, when that worker would take its core from another.
const BRISK_PACE_WITHOUT_A_CORE: u64 = 2_000;
/// How long the watchman leaves a brisk queue alone, in case its workers then block.
pub const NAP: Duration = Duration::from_micros(200);

/// A worker makes way for the others after its first job, and again after this many, because
/// programs exist that send jobs one by one until they have met every thread.
const SHIFT: u64 = 1 << 18;

pub struct Crew {
    pub size: usize,
    pub cores: usize,
    pub is_stopping: bool,
    pub workers: List<Sleeper, Roster>,
    pub queued: List<Letter>,
    /// Lookups that reached the front while their share of the threads was taken.
    pub held_back: List<Letter>,
    pub running: List<Letter>,
    /// How many jobs are in `queued` and `held_back`.
    waiting: usize,
    /// How many have finished since one was last reported as urgent.
    unannounced: usize,
    busy: usize,
    busy_with_lookups: usize,
    /// Lookouts that are spinning, or have been woken and have yet to look.
    pub searching: usize,
    /// The lookout who naps between looks, while the others keep up.
    watchman: Option<Ptr<Sleeper>>,
    /// The most recent first, whose stack and caches are still warm.
    pub sleepers: List<Sleeper>,
    jobs_started: u64,
}

/// What a worker does between two visits to the lock.
#[derive(Clone, Copy)]
pub enum Step {
    Run(Ptr<Job>),
    Search,
    Nap,
    Sleep,
    Exit,
}

/// How far the pool had got at some moment.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    time: u64,
    jobs_started: u64,
}

pub fn summon_if_needed() {
    let summoned = CREW.lock().keep_a_lookout();
    summoned.inspect(|sleeper| sleeper.wake());
}

impl Crew {
    pub const fn new() -> Self {
        Self {
            size: 0,
            cores: 0,
            is_stopping: false,
            workers: List::new(),
            queued: List::new(),
            held_back: List::new(),
            running: List::new(),
            waiting: 0,
            unannounced: 0,
            busy: 0,
            busy_with_lookups: 0,
            searching: 0,
            watchman: None,
            sleepers: List::new(),
            jobs_started: 0,
        }
    }

    /// Decides what the worker `me` does after `previous`.
    pub fn next_step(&mut self, me: Ptr<Sleeper>, previous: Step) -> Step {
        let has_waited = self.check_in(me, previous);
        if has_waited && self.others_keep_up(me.fell_behind.get()) && self.watchman.is_none() {
            self.watchman = Some(me);
            me.fell_behind.set(self.progress());
            self.sleepers.push_back(me.lie_down());
            return Step::Nap;
        }
        if let Some(job) = self.take_job() {
            me.last_job.set(self.jobs_started);
            return Step::Run(job);
        }
        if self.is_stopping {
            return Step::Exit;
        }
        // If another worker has started a job since ours, leave the next one to it as well.
        let is_spare = self.busy > 0 && me.last_job.get() != self.jobs_started;
        let has_worked = matches!(previous, Step::Run(_));
        let ends_shift =
            has_worked && (!me.has_idled.replace(true) || self.jobs_started.is_multiple_of(SHIFT));
        if has_worked && self.searching == 0 && !is_spare && !ends_shift {
            self.searching += 1;
            return Step::Search;
        }
        if !is_spare {
            // The queue has run dry, and the next job must not wait out a nap.
            self.watchman = None;
        }
        if ends_shift {
            self.sleepers.push_back(me.lie_down());
        } else {
            self.sleepers.push_front(me.lie_down());
        }
        Step::Sleep
    }

    /// Ends `previous`. Returns whether the worker has been asleep.
    fn check_in(&mut self, me: Ptr<Sleeper>, previous: Step) -> bool {
        match previous {
            Step::Run(job) => {
                job.letter.link.unlink();
                self.busy -= 1;
                self.busy_with_lookups -= usize::from(job.errand().steps.is_lookup);
            }
            Step::Nap if !me.is_summoned() => {
                me.link.unlink();
                self.watchman.take_if(|watchman| *watchman == me);
            }
            _ => self.searching -= 1,
        }
        matches!(previous, Step::Nap | Step::Sleep)
    }

    /// Makes sure that a job, queued now or later, will be seen. Returns whom to wake for that.
    pub fn keep_a_lookout(&mut self) -> Option<Ptr<Sleeper>> {
        if self.searching > 0 || self.watchman.is_some() {
            INTAKE.disarm();
            return None;
        }
        if self.queued.is_empty() && !self.may_release_lookup() && INTAKE.arm() {
            return None;
        }
        self.summon()
    }

    /// Without a sleeper, every worker is busy and will look when it is done.
    pub fn summon(&mut self) -> Option<Ptr<Sleeper>> {
        let sleeper = self.sleepers.pop_front()?;
        self.watchman.take_if(|watchman| *watchman == sleeper);
        self.searching += 1;
        sleeper.fell_behind.set(self.progress());
        sleeper.summon();
        Some(sleeper)
    }

    /// How soon its loop should hear of a job that has just finished. Waking it when half the
    /// backlog is done lets it collect a batch, and send more before the queue runs dry.
    pub fn haste_for_finished(&mut self) -> Haste {
        self.unannounced += 1;
        if self.waiting <= self.unannounced {
            self.take_in_new_jobs();
        }
        if self.waiting > self.unannounced {
            return Haste::Routine;
        }
        self.unannounced = 0;
        Haste::Urgent
    }

    pub fn withdraw(&mut self, job: Ptr<Job>) -> Result {
        if !job.is_at(Stage::Queued) {
            return Err(Error::EBUSY);
        }
        self.take_in_new_jobs();
        self.waiting -= 1;
        job.letter.link.unlink();
        job.set_stage(Stage::Cancelled);
        Ok(())
    }

    fn take_in_new_jobs(&mut self) {
        self.waiting += INTAKE.receive(&self.queued);
    }

    fn take_job(&mut self) -> Option<Ptr<Job>> {
        let letter = loop {
            if self.may_release_lookup() {
                break self.held_back.pop_front()?;
            }
            if self.queued.is_empty() {
                self.take_in_new_jobs();
            }
            let letter = self.queued.pop_front()?;
            if !letter.whole::<Job>().errand().steps.is_lookup {
                break letter;
            }
            self.held_back.push_back(letter);
        };
        let job = letter.whole::<Job>();
        job.set_stage(Stage::Started);
        self.running.push_back(letter);
        self.waiting -= 1;
        self.busy += 1;
        self.busy_with_lookups += usize::from(job.errand().steps.is_lookup);
        self.jobs_started += 1;
        Some(job)
    }

    fn may_release_lookup(&self) -> bool {
        !self.held_back.is_empty() && self.busy_with_lookups < self.size.div_ceil(2)
    }

    fn progress(&self) -> Progress {
        Progress { time: clock::monotonic(), jobs_started: self.jobs_started }
    }

    fn others_keep_up(&self, since: Progress) -> bool {
        let started = self.jobs_started - since.jobs_started;
        let awake = self.busy + self.searching;
        let has_core = awake < self.cores;
        let pace = if has_core { BRISK_PACE } else { BRISK_PACE_WITHOUT_A_CORE };
        awake > 0 && !self.is_stopping && clock::monotonic() - since.time < started * pace
    }
}
