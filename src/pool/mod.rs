//! The thread pool, which all loops share, and `uv_queue_work`.
//!
//! From [`Ptr::submit`] until its letter is back in the loop's inbox, a request belongs to the
//! pool; the loop's thread touches only its `stage`, and only under the pool's lock.

#[allow(unsafe_code)]
pub mod api;
mod lifetime;
mod queue;
mod scheduler;
mod worker;

use core::cell::Cell;
use core::ffi::c_int;
use core::ops::Deref;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use lifetime::Pool;
pub use lifetime::{
    after_fork_in_child, after_fork_in_parent, before_fork, recover_from_fork, shut_down,
};
use queue::Ticket;

use crate::diag::{self, OBSERVERS, Switch, faults, is_on};
use crate::raw::{Error, Has, MpscQueue, Padding, Ptr, Result, Status, extends};
use crate::reactor::{Loop, Notification, NotificationKind, Request, Wakeup};
use crate::sys::Lock;

/// A request's passage through the thread pool.
pub struct JobHeader {
    /// Its link serves the pool's queues on the way out, and the loop's inbox on the way back.
    pub notification: Notification,
    pub errand: Cell<Option<Errand>>,
    /// A `pool::Stage`.
    pub stage: AtomicU8,
    pub ticket: Cell<Ticket>,
}

#[derive(Clone, Copy)]
pub struct Errand {
    pub vtable: &'static Vtable,
    pub home: Ptr<Loop>,
}

/// What the pool does with one type of request.
pub struct Vtable {
    pub run: fn(Ptr<Request>),
    pub finish: fn(Ptr<Request>, Result),
    pub abandon: fn(Ptr<Request>) -> Result,
    pub is_lookup: bool,
}

/// A function of yours to run on the thread pool.
#[doc(alias = "uv_work_t", alias = "struct uv_work_s")]
#[repr(C)]
pub struct Work {
    pub base: Request,
    pub r#loop: Ptr<Loop>,
    pub work_cb: Cell<WorkCb>,
    pub after_work_cb: Cell<AfterWorkCb>,
    pub(crate) _spare: Padding<5>,
}
extends!(Work: Request);

/// Runs on one of the pool's threads.
#[doc(alias = "uv_work_cb")]
pub type WorkCb = Option<extern "C" fn(req: Ptr<Work>)>;

/// Runs on the loop's thread afterwards, with 0 or UV_ECANCELED.
#[doc(alias = "uv_after_work_cb")]
pub type AfterWorkCb = Option<extern "C" fn(req: Ptr<Work>, status: c_int)>;

/// New jobs. It is armed while no worker is searching.
static INJECT: CachePadded<MpscQueue<Notification>> = CachePadded(MpscQueue::new());
static POOL: CachePadded<Lock<Pool>> = CachePadded(Lock::new(Pool::new()));

/// Keeps what threads write all the time out of the cache lines of its neighbours.
#[repr(align(128))]
struct CachePadded<T>(T);

impl<T> Deref for CachePadded<T> {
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

    /// In the child of a `fork()` that came during `run`: forgets what that left half done, and
    /// returns the outcome for `finish`.
    fn abandon(_request: Ptr<Self>) -> Result {
        Err(Error::ECANCELED)
    }
}

impl Vtable {
    const fn of<T: Task>() -> Self {
        Self {
            run: |request| T::run(request.whole()),
            finish: |request, outcome| T::finish(request.whole(), outcome),
            abandon: |request| T::abandon(request.whole()),
            is_lookup: T::IS_LOOKUP,
        }
    }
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
        let job = self.bind(event_loop);
        job.set_stage(Stage::Queued);
        if let Some(_waking) = INJECT.send(job.part()) {
            let searcher = POOL.lock().scheduler.ensure_searcher();
            searcher.inspect(|worker| worker.wake());
        }
        Ok(())
    }

    fn bind(self, home: Ptr<Loop>) -> Ptr<JobHeader> {
        let mut vtable = &const { Vtable::of::<T>() };
        let observed_steps = &const {
            Vtable {
                run: |request| diag::run_job(request, |request| T::run(request.whole())),
                finish: |request, outcome| {
                    diag::job_returned(request, outcome);
                    T::finish(request.whole(), outcome);
                },
                ..Vtable::of::<T>()
            }
        };
        if is_on(OBSERVERS) {
            diag::job_submitted(self.request(), home, true);
            vtable = observed_steps;
        }
        self.accept_on(home);
        let job = self.request().part::<JobHeader>();
        job.errand.set(Some(Errand { vtable, home }));
        job
    }
}

impl Ptr<JobHeader> {
    fn errand(self) -> Errand {
        self.errand.get().expect("a job in the pool was submitted")
    }

    fn set_stage(self, stage: Stage) {
        self.stage.store(stage as u8, Relaxed);
    }

    fn is_at(self, stage: Stage) -> bool {
        self.stage.load(Relaxed) == stage as u8
    }

    fn is_lookup(self) -> bool {
        self.errand().vtable.is_lookup
    }

    /// Hands the job back to its loop. This is the pool's last use of it.
    fn complete(self) -> Option<Wakeup> {
        self.errand().home.reactor.remote.post(self.part())
    }

    fn cancel(self) {
        self.set_stage(Stage::Cancelled);
        self.complete();
    }
}

/// Takes a job that has not started out of the queue. Its callback gets `ECANCELED`.
pub fn cancel(request: Ptr<Request>) -> Result {
    let job = request.part::<JobHeader>();
    if job.is_at(Stage::Cancelled) {
        return Ok(());
    }
    if !job.is_at(Stage::Queued) {
        return Err(Error::EBUSY);
    }
    POOL.lock().scheduler.withdraw(job)?;
    job.complete();
    Ok(())
}

/// Calls back the jobs that have come home.
#[inline(always)]
pub fn run_finished<const OBSERVED: bool>(event_loop: Ptr<Loop>) {
    let finished = event_loop.reactor.remote.latest_about(NotificationKind::JobDone);
    // A single thread does keep the order.
    if OBSERVED && is_on(Switch::FAULTS) && POOL.lock().scheduler.size.get() > 1 {
        faults::shuffle_jobs(&event_loop, finished);
    }
    finished.drain(|notification| {
        let job = notification.whole::<JobHeader>();
        let outcome = if job.is_at(Stage::Cancelled) { Err(Error::ECANCELED) } else { Ok(()) };
        job.set_stage(Stage::Home);
        event_loop.reactor.counters.events.update(|count| count + 1);
        let request = job.whole::<Request>();
        request.retire_from(event_loop);
        (job.errand().vtable.finish)(request, outcome);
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
