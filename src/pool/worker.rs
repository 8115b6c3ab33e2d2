//! A thread of the pool.

use core::cell::Cell;
use core::ffi::c_void;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::scheduler::Step;
use super::{INJECT, POOL, State};
use crate::raw::{Link, Ptr, has};
use crate::reactor::Spinner;
use crate::reactor::probe::{self, Span};
use crate::sys::{futex, thread};

const PARKED: u32 = 0;
const UNPARKED: u32 = 1;

/// How many new threads have reached [`main`].
static STARTED: AtomicU32 = AtomicU32::new(0);

/// What the scheduler knows of a worker. It lives on that worker's stack.
#[derive(Default)]
pub struct Worker {
    link: Link,
    /// The pool's count of jobs when it started its last one.
    pub last_job: Cell<u64>,
    /// It has finished a job and found no other.
    pub has_idled: Cell<bool>,
    state: AtomicU32,
}
has!(Worker: Link = link);

/// Wakes a worker when dropped, which is best done once the pool's lock is released.
pub struct Unparked(*const AtomicU32);

impl Drop for Unparked {
    fn drop(&mut self) {
        futex::wake_one(self.0);
    }
}

impl Ptr<Worker> {
    /// Under the pool's lock, so that no [`Self::unpark`] is missed.
    pub fn prepare_to_park(self) {
        self.state.store(PARKED, Relaxed);
    }

    pub fn unpark(self) -> Unparked {
        let unparked = Unparked(&raw const self.state);
        self.state.store(UNPARKED, Release);
        unparked
    }

    fn park(self) {
        while self.state.load(Acquire) == PARKED {
            futex::wait(&self.state, PARKED, None);
        }
    }
}

/// A thread that is still starting may hold locks of a sanitizer or an allocator, and a `fork()`
/// at that moment would leave them locked in the child.
pub fn await_started(count: usize) {
    loop {
        match STARTED.load(Acquire) {
            all if all as usize == count => return STARTED.store(0, Relaxed),
            some => futex::wait(&STARTED, some, None),
        }
    }
}

pub extern "C" fn main(_: *mut c_void) {
    // The name is only for people.
    let _ = thread::set_name(c"libuv-worker");
    STARTED.fetch_add(1, Release);
    futex::wake_one(&STARTED);

    let (worker, spinner) = (Worker::default(), Spinner::default());
    // SAFETY: it is listed only while this thread is parked.
    #[allow(unsafe_code)]
    let worker = unsafe { Ptr::from_ref(&worker) };
    let mut step = Step::Search;
    loop {
        step = check_in(worker, step);
        match step {
            Step::Run(job) => {
                probe::span(|| Span::Job(job.request()), || job.run());
                // The job has called `fork()`, and this is the child, whose pool has started anew.
                if !job.is(State::Started) {
                    return;
                }
            }
            Step::Search => _ = spinner.spin_until(|| INJECT.has_items()),
            Step::Park => probe::span(|| Span::Park, || worker.park()),
            Step::Exit => return,
        }
    }
}

/// Reports to the scheduler, and hands a finished job to its loop.
fn check_in(worker: Ptr<Worker>, previous: Step) -> Step {
    let pool = POOL.lock();
    let next = pool.scheduler.next_step(worker, previous);
    let searcher = pool.scheduler.ensure_searcher();
    // Under the lock, so that a `fork()` finds every job in some queue. And last, so that a job
    // that is submitted in reply finds the searcher ready.
    let wakeup = match previous {
        Step::Run(job) => job.complete(),
        _ => None,
    };
    drop(pool);
    drop((searcher, wakeup));
    next
}
