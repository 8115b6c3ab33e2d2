//! Pool jobs: held up, and called back in an order that only the seed decides.
//!
//! Jobs are called back in rounds. A new job joins the next round, at a random place, and a delayed
//! one joins a round far ahead. Finished jobs are held until their round is the first and is
//! complete, so it does not matter which thread was quicker. A job may also block until another's
//! callback has run, so none is held for longer than [`MAX_HOLD`].

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::fmt::{self, Display};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use process_tree::faults::Kind;

use super::random::Rng;
use super::{is_on, note};
use crate::diag::files::Described;
use crate::diag::type_name;
use crate::fs::FsRequest;
use crate::pool::{self, JobHeader};
use crate::raw::Ptr;
use crate::reactor::probe::Subject;
use crate::reactor::{Loop, Request};
use crate::sys::{clock, futex};

/// In milliseconds. It is well above the longest delay.
const MAX_HOLD: u64 = 250;

/// A round takes a fraction of a millisecond, so this many overtake a job for each of its delay.
const ROUNDS_PER_MILLI: u32 = 4;

/// The schedule is searched from end to end. Further jobs are called back as they finish.
const MAX_SCHEDULED: usize = 1024;

/// Longer than it takes to wake another thread of the pool, so that it can overtake.
const MAX_JITTER_MICROS: usize = 400;

#[derive(Default)]
pub struct Schedule {
    /// In the order of their callbacks. It holds no memory while it is empty.
    entries: RefCell<Vec<Entry>>,
    last_round: Cell<u64>,
    submitted: Cell<u16>,
}

struct Entry {
    job: Ptr<JobHeader>,
    round: u64,
    place: u32,
    /// Set once it has finished.
    held_until: Option<u64>,
}

/// On the loop's thread, before the pool has the request.
pub fn schedule(request: Ptr<Request>, event_loop: &Loop) {
    let schedule = &event_loop.features.diag.faults.jobs;
    let number = schedule.submitted.replace(schedule.submitted.get().wrapping_add(1));
    request.job.number.set(number);
    let mut entries = schedule.entries.borrow_mut();
    // A single thread keeps the order, and programs count on that.
    if pool::size() == 1 || entries.len() == MAX_SCHEDULED || entries.try_reserve(1).is_err() {
        return;
    }
    let rounds = 1 + delay_of(request).unwrap_or(0) * ROUNDS_PER_MILLI;
    let round = schedule.last_round.get() + u64::from(rounds);
    let places = if is_on(Kind::Order) { u32::MAX as usize } else { 1 };
    let place = Rng::new(Kind::Order, 0, number.into()).below(places) as u32;
    let at = entries.partition_point(|entry| (entry.round, entry.place) <= (round, place));
    #[expect(clippy::disallowed_methods, reason = "the capacity is reserved")]
    entries.insert(at, Entry { job: request.part(), round, place, held_until: None });
}

/// On one of the pool's threads, before it does the work.
pub fn hold_up(request: Ptr<Request>) {
    if let Some(delay) = delay_of(request) {
        let job = fmt::from_fn(|f| match request.downcast::<FsRequest>() {
            Some(request) => Described(request).fmt(f),
            None => write!(f, "a {} request", type_name(Subject::Request(request))),
        });
        note(Kind::Delays, format_args!("delayed by {delay} ms: {job}"));
        clock::sleep(delay);
    }
    let mut rng = Rng::new(Kind::Order, 2, request.job.number.get().into());
    if is_on(Kind::Order) && rng.one_in(4) {
        let jitter = Duration::from_micros(rng.below(MAX_JITTER_MICROS) as u64);
        futex::wait(&AtomicU32::new(0), 0, Some(jitter));
    }
}

/// Any job may be file work: Node.js writes a whole file in one uv_queue_work().
fn delay_of(request: Ptr<Request>) -> Option<u32> {
    is_on(Kind::Delays)
        .then(|| Rng::new(Kind::Delays, 0, request.job.number.get().into()).delay())?
}

/// Holds the jobs that have finished, and hands the loop those whose turn has come.
pub fn release_next_round(event_loop: &Loop) {
    let schedule = &event_loop.features.diag.faults.jobs;
    let mut entries = schedule.entries.borrow_mut();
    let Some(first) = entries.first() else { return };
    let (first_round, now) = (first.round, event_loop.time.get());

    let received = event_loop.reactor.remote.received::<JobHeader>();
    received.drain(|job| match entries.iter().position(|entry| entry.job == job) {
        Some(at) if job.is_cancelled() => received.push_back(entries.remove(at).job),
        Some(at) => entries[at].held_until = Some(now + MAX_HOLD),
        None => received.push_back(job),
    });

    // Nothing could wake an embedded loop when a hold ends.
    let is_embedded = event_loop.reactor.watchers.is_embedded.load(Relaxed);
    let is_overdue = |entry: &Entry| entry.held_until.is_some_and(|end| end <= now || is_embedded);
    let round = entries.partition_point(|entry| entry.round == first_round);
    let count = match entries.iter().rposition(is_overdue) {
        Some(last) => last + 1,
        // The callbacks of what the loop has already may add jobs to an earlier round.
        None if !received.is_empty() => 0,
        None if entries[..round].iter().all(|entry| entry.held_until.is_some()) => round,
        None => 0,
    };
    for entry in entries.drain(..count) {
        schedule.last_round.set(entry.round);
        entry.held_until.inspect(|_| received.push_back(entry.job));
    }
    if count > 1 && is_on(Kind::Order) {
        note(Kind::Order, format_args!("shuffled the callbacks of {count} pool jobs"));
    }
    if entries.is_empty() {
        *entries = Vec::new();
    }
}

/// How many milliseconds the loop may wait, of the `timeout` that it asks for.
pub fn limit_wait(event_loop: &Loop, timeout: Option<u64>) -> Option<u64> {
    let entries = &event_loop.features.diag.faults.jobs.entries;
    let Some(end) = entries.borrow().iter().filter_map(|entry| entry.held_until).min() else {
        return timeout;
    };
    let left = end.saturating_sub(event_loop.time.get());
    if left == 0 {
        release_next_round(event_loop);
    }
    Some(timeout.map_or(left, |timeout| timeout.min(left)))
}
