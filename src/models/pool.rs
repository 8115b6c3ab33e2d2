//! The thread pool.

use core::ffi::CStr;
use core::ptr;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::{close_loop, explore, open_loop};
use crate::pool;
use crate::pool::Work;
use crate::pool::api::uv_queue_work;
use crate::raw::{Error, Ptr, Result};
use crate::reactor::{Loop, Uninit};
use crate::run::RunMode;
use crate::sys::futex;

struct Program {
    event_loop: Ptr<Loop>,
}

impl Program {
    fn with_workers(size: &'static CStr) -> Self {
        libc::POOL_SIZE.set(size);
        Self { event_loop: open_loop() }
    }

    fn queue(&self, run: extern "C" fn(Ptr<Work>)) -> Ptr<Work> {
        let job = Uninit::leak();
        assert_eq!(uv_queue_work(self.event_loop.into(), job, Some(run), Some(after_work)), Ok(()));
        job.assume_zeroed()
    }

    fn await_jobs(&self) {
        crate::run::run(self.event_loop, RunMode::Default);
    }

    fn finish(self) {
        self.await_jobs();
        close_loop(self.event_loop);
        core::model::stop_exploring();
        pool::shut_down(false);
    }
}

fn has_run(job: Ptr<Work>) -> bool {
    !job.data.get().is_null()
}

extern "C" fn run(job: Ptr<Work>) {
    assert!(!has_run(job));
    job.data.set(ptr::dangling_mut());
}

extern "C" fn after_work(job: Ptr<Work>, status: Result) {
    assert_eq!(status, if has_run(job) { Ok(()) } else { Err(Error::ECANCELED) });
    core::model::assert_may_free(&*job);
}

/// Blocks until two such jobs have started.
extern "C" fn meet(job: Ptr<Work>) {
    static ARRIVED: AtomicU32 = AtomicU32::new(0);
    run(job);
    match ARRIVED.fetch_add(1, Relaxed) {
        0 => futex::wait(&ARRIVED, 1, None),
        _ => futex::wake_one(&ARRIVED),
    }
}

#[test]
fn a_job_wakes_a_worker_that_is_on_its_way_to_sleep() {
    explore(Some(2), || {
        let program = Program::with_workers(c"1");
        program.queue(run);
        program.await_jobs();
        program.queue(run);
        program.finish();
    });
}

#[test]
fn jobs_that_block_all_start() {
    explore(Some(1), || {
        let program = Program::with_workers(c"2");
        program.queue(meet);
        program.queue(meet);
        program.finish();
    });
}

#[test]
fn jobs_that_block_all_start_behind_a_short_one() {
    explore(Some(0), || {
        // One way of getting both workers to sleep is enough.
        core::model::stop_exploring();
        let program = Program::with_workers(c"2");
        program.queue(run);
        program.await_jobs();
        while libc::sleeper_count() < 2 {
            crate::sys::thread::yield_now();
        }
        core::model::resume_exploring();
        program.queue(run);
        program.queue(meet);
        program.queue(meet);
        program.finish();
    });
}

#[test]
fn a_job_is_either_cancelled_or_run_and_the_next_is_not_lost() {
    explore(Some(2), || {
        let program = Program::with_workers(c"1");
        let (first, second) = (program.queue(run), program.queue(run));
        let is_cancelled = pool::cancel(first.request()).is_ok();
        program.await_jobs();
        assert!(has_run(first) != is_cancelled && has_run(second));
        program.finish();
    });
}
