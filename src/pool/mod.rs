//! The thread pool, which all loops share, and `uv_queue_work`.
//!
//! From [`Ptr::submit`] until its letter is back in the loop's inbox, a request belongs to the
//! pool; the loop's thread touches only its `stage`, and only under the pool's lock.

#[allow(unsafe_code)]
pub mod api;
mod crew;
mod lifetime;
mod worker;

pub use lifetime::{after_fork_in_child, after_fork_in_parent, before_fork, shut_down};

use core::ops::Deref;
use core::sync::atomic::Ordering::Relaxed;

use crate::abi::{Errand, Job, Letter, Loop, Request, Steps, Topic, Work};
use crate::raw::{Error, Has, Haste, Mailbox, Ptr, Result, Status};
use crate::sys::Lock;
use crate::testbuild::{self, OBSERVERS, Switch, faults, is_on};
use crew::Crew;

/// New jobs. It is armed while no worker is about to look at it.
static INTAKE: Apart<Mailbox<Letter>> = Apart(Mailbox::new());
static CREW: Apart<Lock<Crew>> = Apart(Lock::new(Crew::new()));

/// Keeps what threads write all the time out of the cache lines of its neighbours.
#[repr(align(128))]
struct Apart<T>(T);

impl<T> Deref for Apart<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A type of request that runs on the pool.
pub trait Task: Has<Request> + Sized {
    /// Lookups can block for long, so they may occupy only half the threads.
    const IS_LOOKUP: bool = false;

    /// Does the work, on one of the pool's threads.
    fn run(request: Ptr<Self>);

    /// Calls back, on the loop's thread. The only error is `ECANCELED`, when `run` was not called.
    fn finish(request: Ptr<Self>, outcome: Result);
}

#[derive(Clone, Copy)]
enum Stage {
    /// It never went to the pool, or has been called back.
    Home = 0,
    Queued,
    Started,
    Cancelled,
}

impl<T: Task> Ptr<T> {
    /// Queues an initialised request. Fails only if the pool can get no thread at all.
    pub fn submit(self, event_loop: Ptr<Loop>) -> Result {
        lifetime::ensure_started()?;
        let job = self.entrust(event_loop, true);
        job.set_stage(Stage::Queued);
        event_loop.active_reqs.in_pool.update(|count| count + 1);
        INTAKE.send(job.part(), Haste::Urgent, crew::summon_if_needed);
        Ok(())
    }

    /// Schedules the callback of a request whose work has been done on the spot.
    pub fn submit_as_done(self, event_loop: Ptr<Loop>) {
        self.entrust(event_loop, false).send_home(Haste::Urgent);
    }

    fn entrust(self, home: Ptr<Loop>, is_queued: bool) -> Ptr<Job> {
        let mut steps = &const {
            Steps {
                run: |request| T::run(request.whole()),
                finish: |request, outcome| T::finish(request.whole(), outcome),
                is_lookup: T::IS_LOOKUP,
            }
        };
        let observed_steps = &const {
            Steps {
                run: |request| testbuild::run_job(request, |request| T::run(request.whole())),
                finish: |request, outcome| {
                    testbuild::job_returned(request, outcome);
                    T::finish(request.whole(), outcome);
                },
                is_lookup: T::IS_LOOKUP,
            }
        };
        if is_on(OBSERVERS) {
            testbuild::job_submitted(self.request(), home, is_queued);
            steps = observed_steps;
        }
        self.accept_on(home);
        let job = self.request().part::<Job>();
        job.errand.set(Some(Errand { steps, home }));
        job
    }
}

impl Ptr<Job> {
    fn errand(self) -> Errand {
        self.errand.get().expect("a job in the pool was submitted")
    }

    fn set_stage(self, stage: Stage) {
        self.stage.store(stage as u8, Relaxed);
    }

    fn is_at(self, stage: Stage) -> bool {
        self.stage.load(Relaxed) == stage as u8
    }

    /// The pool's last use of the job.
    fn send_home(self, haste: Haste) {
        self.errand().home.reactor.inbox.post(self.part(), haste);
    }
}

/// Whether every job that `event_loop` gave the pool has been run, so none can be overtaken.
pub fn is_idle_for(event_loop: &Loop) -> bool {
    event_loop.active_reqs.in_pool.get() == 0
}

/// Takes a job that has not started out of the queue. Its callback gets `ECANCELED`.
pub fn cancel(request: Ptr<Request>) -> Result {
    let job = request.part::<Job>();
    if job.is_at(Stage::Cancelled) {
        return Ok(());
    }
    if !job.is_at(Stage::Queued) {
        return Err(Error::EBUSY);
    }
    CREW.lock().withdraw(job)?;
    job.send_home(Haste::Urgent);
    Ok(())
}

/// Calls back the jobs that have come home.
#[inline(always)]
pub fn run_finished<const OBSERVED: bool>(event_loop: Ptr<Loop>) {
    let finished = event_loop.reactor.inbox.latest_about(Topic::JobDone);
    // A single thread does keep the order.
    if OBSERVED && is_on(Switch::FAULTS) && CREW.lock().size > 1 {
        faults::shuffle_jobs(&event_loop, finished);
    }
    finished.drain(|letter| {
        let job = letter.whole::<Job>();
        let outcome = if job.is_at(Stage::Cancelled) { Err(Error::ECANCELED) } else { Ok(()) };
        if !job.is_at(Stage::Home) {
            event_loop.active_reqs.in_pool.update(|count| count - 1);
            job.set_stage(Stage::Home);
        }
        event_loop.reactor.counters.events.update(|count| count + 1);
        let request = job.whole::<Request>();
        request.retire_from(event_loop);
        (job.errand().steps.finish)(request, outcome);
    });
}

impl Task for Work {
    fn run(work: Ptr<Self>) {
        work.call(work.work_cb.get(), ());
    }

    fn finish(work: Ptr<Self>, outcome: Result) {
        work.call(work.after_work_cb.get(), (outcome.status(),));
    }
}
