//! Starting the pool's threads, stopping them, and losing them to `fork()`.

use core::ptr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::crew::Crew;
use super::{CREW, INTAKE, Stage, worker};
use crate::abi::Job;
use crate::raw::{Haste, Ptr, Result};
use crate::sys::Lock;
use crate::sys::thread::{self, Thread};

const DEFAULT_SIZE: usize = 4;
const MAX_SIZE: usize = 1024;
const STACK_SIZE: usize = 8 << 20;

struct Threads {
    started: [Thread; MAX_SIZE],
    count: usize,
}

/// Taken before [`CREW`].
static THREADS: Lock<Threads> = Lock::new(Threads { started: [Thread(0); MAX_SIZE], count: 0 });
static IS_STARTED: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn ensure_started() -> Result {
    if IS_STARTED.load(Acquire) { Ok(()) } else { start() }
}

/// Makes do with fewer threads if the system allows no more.
#[cold]
fn start() -> Result {
    let mut threads = THREADS.lock();
    if threads.count > 0 {
        return Ok(());
    }
    let setting = thread::environment_variable(c"UV_THREADPOOL_SIZE");
    let size = setting.map_or(DEFAULT_SIZE, |setting| parse_size(setting.to_bytes()));
    let mut crew = CREW.lock();
    for index in 0..size {
        match Thread::spawn(STACK_SIZE, worker::main, ptr::null_mut()) {
            Ok(thread) => threads.started[index] = thread,
            Err(error) if index == 0 => return Err(error),
            Err(_) => break,
        }
        threads.count += 1;
    }
    (crew.size, crew.searching) = (threads.count, threads.count);
    crew.cores = thread::usable_cores().unwrap_or(usize::MAX);
    drop(crew);
    worker::await_arrivals(threads.count);
    IS_STARTED.store(true, Release);
    Ok(())
}

/// Reads the leading number as libuv does, since luv sizes an array by the same variable.
fn parse_size(setting: &[u8]) -> usize {
    let (is_negative, number) = match setting.trim_ascii_start() {
        [sign @ (b'+' | b'-'), number @ ..] => (*sign == b'-', number),
        number => (false, number),
    };
    let digits = number.iter().take_while(|byte| byte.is_ascii_digit());
    match digits.fold(0, |size, digit| MAX_SIZE.min(size * 10 + usize::from(digit - b'0'))) {
        0 => 1,
        _ if is_negative => MAX_SIZE,
        size => size,
    }
}

/// Finishes every queued job and joins the threads. A later job starts them again.
pub fn shut_down() {
    {
        let mut crew = CREW.lock();
        if crew.size == 0 || core::mem::replace(&mut crew.is_stopping, true) {
            return;
        }
        while let Some(sleeper) = crew.summon() {
            sleeper.wake();
        }
    }
    // No lock is held while joining: a job that is still running may fork.
    let (count, mut caller) = (THREADS.lock().count, None);
    for index in 0..count {
        let thread = THREADS.lock().started[index];
        // Fails only for the calling thread, when a job has called exit().
        if thread.join().is_err() {
            caller = Some(thread);
        }
    }
    let (mut threads, mut crew) = (THREADS.lock(), CREW.lock());
    let Some(caller) = caller else { return forget_threads(&mut threads, &mut crew) };
    // That job is still running. Cancelling it would let its loop end, and race it to exit().
    (threads.started[0], threads.count) = (caller, 1);
    (crew.size, crew.is_stopping) = (1, false);
}

/// Leaves the pool as if it had never started, and cancels the jobs that nobody will now finish.
fn forget_threads(threads: &mut Threads, crew: &mut Crew) {
    INTAKE.receive(&crew.queued);
    for jobs in [&crew.running, &crew.held_back, &crew.queued] {
        jobs.drain(|letter| {
            let job = letter.whole::<Job>();
            job.set_stage(Stage::Cancelled);
            job.send_home(Haste::Urgent);
        });
    }
    *crew = Crew::new();
    threads.count = 0;
    IS_STARTED.store(false, Relaxed);
}

pub fn before_fork() {
    THREADS.lock().hold_for_fork();
    let crew = CREW.lock();
    crew.workers.iter().for_each(Ptr::await_delivery);
    crew.hold_for_fork();
}

pub fn after_fork_in_parent() {
    drop(CREW.resume_after_fork());
    drop(THREADS.resume_after_fork());
}

pub fn after_fork_in_child() {
    forget_threads(&mut THREADS.resume_after_fork(), &mut CREW.resume_after_fork());
}

#[cfg(test)]
#[test]
fn size_is_read_as_libuv_reads_it() {
    let sizes =
        ["8", " 8\r\n", "+8", "8x", "0", "", "many", "-1", "1025", "99999999999999999999999"];
    assert_eq!(
        sizes.map(|size| parse_size(size.as_bytes())),
        [8, 8, 8, 8, 1, 1, 1, 1024, 1024, 1024]
    );
}
