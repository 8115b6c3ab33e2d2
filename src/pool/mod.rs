//! The thread pool, which all loops share, and `uv_queue_work`.

#[allow(unsafe_code)]
pub mod api;
mod job;
mod lifetime;
mod queue;
mod scheduler;
mod worker;

use core::cell::Cell;

use crossbeam_utils::CachePadded;
use job::State;
pub use job::{JobHeader, Task};
use lifetime::Pool;
pub use lifetime::{
    after_fork_in_child, after_fork_in_parent, before_fork, recover_from_fork, shut_down,
};

use crate::raw::{Error, MpscQueue, Padding, Ptr, Result, extends};
use crate::reactor::probe::{self, Event};
use crate::reactor::{Loop, Remote, Request, RequestKind};
use crate::sys::Lock;

/// A function of yours to run on the thread pool.
#[doc(alias = "uv_work_t", alias = "struct uv_work_s")]
#[repr(C)]
pub struct Work {
    pub base: Request,
    pub r#loop: Ptr<Loop>,
    pub work_cb: Cell<WorkCb>,
    pub after_work_cb: Cell<AfterWorkCb>,
    _spare: Padding<5>,
}
extends!(Work: Request, RequestKind::Work);

/// Runs on one of the pool's threads.
#[doc(alias = "uv_work_cb")]
pub type WorkCb = Option<extern "C" fn(req: Ptr<Work>)>;

/// Runs on the loop's thread afterwards, with 0 or UV_ECANCELED.
#[doc(alias = "uv_after_work_cb")]
pub type AfterWorkCb = Option<extern "C" fn(req: Ptr<Work>, status: Result)>;

impl Task for Work {
    fn run(work: Ptr<Self>) {
        work.call(work.work_cb.get(), ());
    }

    fn finish(work: Ptr<Self>, outcome: Result) {
        work.call(work.after_work_cb.get(), (outcome,));
    }
}

/// New jobs. It is armed while no worker is searching.
static INJECT: CachePadded<MpscQueue<JobHeader, Remote>> = CachePadded::new(MpscQueue::new());
static POOL: CachePadded<Lock<Pool>> = CachePadded::new(Lock::new(Pool::new()));

/// Queues an initialised request. Fails only if the pool can get no thread at all.
pub fn submit(request: Ptr<impl Task>, event_loop: Ptr<Loop>) -> Result {
    lifetime::ensure_started()?;
    let job = JobHeader::bind(request, event_loop);
    request.accept_on(event_loop);
    if Ptr::from_static(&*INJECT).push(job).is_some() {
        // The job may have ended by now, and the program's races with it must still be reported.
        let searcher = POOL.lock_unannounced().scheduler.ensure_searcher();
        drop(searcher);
    }
    Ok(())
}

/// Takes a job that has not started out of the queue. Its callback gets `ECANCELED`.
pub fn cancel(request: Ptr<Request>) -> Result {
    let job = request.part::<JobHeader>();
    if job.is_cancelled() {
        return Ok(());
    }
    Error::EBUSY.unless(job.is(State::Queued))?;
    POOL.lock().scheduler.withdraw(job)?;
    job.complete();
    Ok(())
}

/// Calls back the jobs that are done.
pub fn run_finished(event_loop: Ptr<Loop>) {
    let jobs = event_loop.reactor.remote.received::<JobHeader>();
    probe::emit(Event::JobsReceived(event_loop));
    jobs.drain(|job| {
        event_loop.reactor.counters.count_event();
        job.finish();
    });
}

/// How many threads the pool has now.
pub fn size() -> usize {
    POOL.lock().scheduler.size()
}
