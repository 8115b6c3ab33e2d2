//! Starting the pool's threads, stopping them, and losing them to `fork()`.

use core::cell::{Cell, RefCell};
use core::ffi::CStr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use arrayvec::ArrayVec;

use super::scheduler::Scheduler;
use super::{POOL, worker};
use crate::raw::Result;
use crate::sys::thread::{self, JoinHandle, Thread};
use crate::sys::{self, env};

const DEFAULT_SIZE: usize = 4;
const MAX_SIZE: usize = 1024;
const STACK_SIZE: usize = 8 << 20;

static IS_STARTED: AtomicBool = AtomicBool::new(false);

/// This is the child of a `fork()`, and the pool has not been used in it yet.
static IS_FORKED: AtomicBool = AtomicBool::new(false);

pub struct Pool {
    pub scheduler: Scheduler,
    threads: RefCell<ArrayVec<JoinHandle, MAX_SIZE>>,
    /// The thread that is in `exit()`.
    exiting: Cell<Option<Thread>>,
}

// SAFETY: the jobs and workers that it points at are touched only under its lock while listed.
#[allow(unsafe_code)]
unsafe impl Send for Pool {}

impl Pool {
    pub const fn new() -> Self {
        Self {
            scheduler: Scheduler::new(),
            threads: RefCell::new(ArrayVec::new_const()),
            exiting: Cell::new(None),
        }
    }

    /// Makes do with fewer threads if the system allows no more.
    fn spawn_threads(&self) -> Result {
        let size = env::with_var(c"UV_THREADPOOL_SIZE", parse_size).unwrap_or(DEFAULT_SIZE);
        let mut threads = self.threads.borrow_mut();
        let survivors = threads.len();
        while threads.len() < size {
            match thread::spawn(STACK_SIZE, worker::main) {
                Ok(thread) => threads.push(thread),
                Err(error) if threads.is_empty() => return Err(error),
                Err(_) => break,
            }
            self.scheduler.add_worker();
        }
        worker::await_started(threads.len() - survivors);
        Ok(())
    }

    fn take_other_thread(&self) -> Option<JoinHandle> {
        let mut threads = self.threads.borrow_mut();
        let index = threads.iter().rposition(|handle| handle.thread() != Thread::current())?;
        threads.swap_pop(index)
    }

    fn forget_threads(&self) {
        self.scheduler.forget_workers();
        self.threads.borrow_mut().clear();
        self.exiting.set(None);
        IS_STARTED.store(false, Relaxed);
    }
}

pub fn ensure_started() -> Result {
    if IS_STARTED.load(Acquire) { Ok(()) } else { start() }
}

#[cold]
fn start() -> Result {
    recover_from_fork();
    let pool = POOL.lock();
    // A later destructor may still need the pool. What other threads submit by then just waits.
    let is_too_late = pool.exiting.get().is_some_and(|thread| thread != Thread::current());
    if !IS_STARTED.load(Relaxed) && !is_too_late {
        pool.spawn_threads()?;
        IS_STARTED.store(true, Release);
    }
    Ok(())
}

/// Reads the leading number as libuv does, since luv sizes an array by the same variable.
fn parse_size(value: &CStr) -> usize {
    (sys::atoi(value).cast_unsigned() as usize).clamp(1, MAX_SIZE)
}

/// Finishes the jobs that are queued now and joins the threads. A later job starts them again.
pub fn shut_down(is_exit: bool) {
    if !IS_STARTED.load(Acquire) {
        return;
    }
    {
        let pool = POOL.lock();
        if pool.scheduler.queue.is_closed() {
            return;
        }
        pool.exiting.set(is_exit.then(Thread::current));
        pool.scheduler.receive_new_jobs();
        pool.scheduler.queue.close();
        core::iter::from_fn(|| pool.scheduler.unpark()).for_each(drop);
    }
    // Without the lock, which the workers need. If a job has called this, its thread stays.
    for thread in core::iter::from_fn(|| POOL.lock().take_other_thread()) {
        // It fails only if the program has detached or joined a worker.
        let _ = thread.join();
    }
    let pool = POOL.lock();
    IS_STARTED.store(false, Relaxed);
    pool.scheduler.queue.reopen();
    pool.scheduler.receive_new_jobs();
    if !is_exit && pool.scheduler.queue.peek(true).is_some() {
        drop(pool);
        // Another thread has submitted meanwhile. With no threads to be had, the next job retries.
        let _ = start();
    }
}

pub fn before_fork() {
    POOL.before_fork();
}

pub fn after_fork_in_parent() {
    POOL.after_fork();
}

/// At once if possible, since the child may reuse the memory of other threads' requests.
pub fn after_fork_in_child() {
    IS_STARTED.store(false, Relaxed);
    IS_FORKED.store(true, Relaxed);
    POOL.after_fork().inspect(|pool| pool.forget_threads());
}

/// Does what [`after_fork_in_child`] could not, if the `fork()` came from a signal handler that had
/// interrupted the pool's own code.
pub fn recover_from_fork() {
    let pool = POOL.lock();
    if IS_FORKED.swap(false, Relaxed) {
        pool.forget_threads();
    }
}

#[cfg(test)]
#[test]
fn size_is_read_as_libuv_reads_it() {
    let sizes =
        ["8", " 8\r\n", "+8", "8x", "0", "", "many", "-1", "1025", "99999999999999999999999"];
    assert_eq!(
        sizes.map(|size| parse_size(&std::ffi::CString::new(size).unwrap())),
        [8, 8, 8, 8, 1, 1, 1, 1024, 1024, 1024]
    );
}
