//! Which worker takes which job, and who is woken. All of this runs under the pool's lock.
//!
//! Waking a thread costs more than most jobs do. So while some worker is *searching* (awake and
//! about to look at the queue), a new job wakes nobody. The last searcher to take a job, if it
//! leaves others behind, unparks the next searcher. Jobs that block therefore all start, and short
//! ones wake few threads (`work_one`).
//!
//! A rule that is here for speed names a workload of `make bench` that loses 5% or more without it.

use core::cell::Cell;

use super::job::State;
use super::queue::Queue;
use super::worker::{Unparked, Worker};
use super::{INJECT, JobHeader};
use crate::raw::{Error, List, Ptr, Result};
use crate::reactor::Remote;

/// After this many jobs, and after its first, a worker makes way for the others. That is not for
/// speed: programs exist that send jobs one by one until they have met every thread.
const JOBS_PER_ROTATION: u64 = 1 << 18;

pub struct Scheduler {
    pub queue: Queue,
    size: Cell<usize>,
    /// For the child of a `fork()` to cancel.
    running: List<JobHeader, Remote>,
    running_lookups: Cell<usize>,
    searching: Cell<usize>,
    parked: List<Worker>,
    jobs_started: Cell<u64>,
}

/// What a worker does between two visits to the lock.
#[derive(Clone, Copy)]
pub enum Step {
    Run(Ptr<JobHeader>),
    Search,
    Park,
    Exit,
}

impl Scheduler {
    pub const fn new() -> Self {
        Self {
            queue: Queue::new(),
            size: Cell::new(0),
            running: List::new(),
            running_lookups: Cell::new(0),
            searching: Cell::new(0),
            parked: List::new(),
            jobs_started: Cell::new(0),
        }
    }

    pub fn size(&self) -> usize {
        self.size.get()
    }

    /// Counts in a new thread, which begins by searching.
    pub fn add_worker(&self) {
        self.size.update(|size| size + 1);
        self.searching.update(|count| count + 1);
    }

    /// Ends the step that `worker` has taken, and decides on its next.
    pub fn next_step(&self, worker: Ptr<Worker>, previous: Step) -> Step {
        match previous {
            Step::Run(job) => {
                job.unlink();
                self.running_lookups.update(|count| count - usize::from(job.is_lookup()));
            }
            _ => self.searching.update(|count| count - 1),
        }
        if let Some(job) = self.start_job() {
            worker.last_job.set(self.jobs_started.get());
            return Step::Run(job);
        }
        if self.queue.is_closed() {
            self.size.update(|size| size - 1);
            return Step::Exit;
        }
        let has_worked = matches!(previous, Step::Run(_));
        let must_rotate = has_worked
            && (!worker.has_idled.replace(true)
                || self.jobs_started.get().is_multiple_of(JOBS_PER_ROTATION));
        // If another worker has started a job since ours, leave the next one to it as well, for
        // `work_many` and `fs_read_many`.
        let is_spare = !self.running.is_empty() && worker.last_job.get() != self.jobs_started.get();
        if has_worked && self.searching.get() == 0 && !is_spare && !must_rotate {
            self.searching.set(1);
            return Step::Search;
        }
        worker.prepare_to_park();
        if must_rotate {
            self.parked.push_back(worker)
        } else {
            // Last in, first out, so that one warm thread does the work: `work_many` with 4 jobs.
            self.parked.push_front(worker)
        }
        Step::Park
    }

    /// Makes sure that a job, queued now or later, will be seen.
    pub fn ensure_searcher(&self) -> Option<Unparked> {
        if self.searching.get() > 0 {
            INJECT.disarm();
            return None;
        }
        if self.queue.peek(self.may_start_lookup()).is_none() && INJECT.arm() {
            return None;
        }
        self.unpark()
    }

    /// If nobody is parked, every worker is busy and will look when it is done.
    pub fn unpark(&self) -> Option<Unparked> {
        let worker = self.parked.pop_front()?;
        self.searching.update(|count| count + 1);
        Some(worker.unpark())
    }

    pub fn withdraw(&self, job: Ptr<JobHeader>) -> Result {
        Error::EBUSY.unless(job.is(State::Queued))?;
        self.receive_new_jobs();
        job.unlink();
        job.set_state(State::Cancelled);
        Ok(())
    }

    pub fn receive_new_jobs(&self) {
        INJECT.drain(|job| self.queue.push(job));
    }

    /// In the child of a `fork()`, where the workers are gone: cancels the jobs that they leave.
    pub fn forget_workers(&self) {
        self.running.drain(Ptr::abandon);
        self.receive_new_jobs();
        self.queue.reopen();
        core::iter::from_fn(|| self.queue.pop(true)).for_each(Ptr::<JobHeader>::cancel);
        self.parked.forget_items();
        for count in [&self.size, &self.running_lookups, &self.searching] {
            count.set(0);
        }
    }

    fn start_job(&self) -> Option<Ptr<JobHeader>> {
        // Not before it matters, as the submitter writes to that cache line: `work_many`, one thread.
        if !self.queue.has_plain_job() {
            self.receive_new_jobs();
        }
        let job = self.queue.pop(self.may_start_lookup())?;
        job.set_state(State::Started);
        self.running.push_back(job);
        self.running_lookups.update(|count| count + usize::from(job.is_lookup()));
        self.jobs_started.update(|count| count + 1);
        Some(job)
    }

    /// As in libuv, lookups get half the threads.
    fn may_start_lookup(&self) -> bool {
        self.running_lookups.get() < self.size.get().div_ceil(2)
    }
}
