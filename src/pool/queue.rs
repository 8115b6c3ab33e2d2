//! The jobs that wait for a worker, in the order that they are to start.
//!
//! Jobs start first come, first served. Lookups can block for long, so they wait in a line of their
//! own, of which only the head has a place among the other jobs. When that one starts, the next goes
//! to the back. Neither kind can then starve the other.

use core::cell::Cell;

use super::JobHeader;
use crate::raw::{List, Ptr};
use crate::reactor::Remote;

/// A job's place in the pool's queue.
#[derive(Clone, Copy, Default)]
pub struct Ticket(u32);

pub struct Queue {
    jobs: List<JobHeader, Remote>,
    lookups: List<JobHeader, Remote>,
    next_ticket: Cell<Ticket>,
    /// The first lookup's place among the jobs.
    lookup_turn: Cell<Ticket>,
    /// Nothing starts from this ticket on.
    closed_at: Cell<Option<Ticket>>,
}

impl Ticket {
    /// Tickets wrap, but those in the queue are never 2^31 apart.
    fn is_before(self, other: Self) -> bool {
        self.0.wrapping_sub(other.0).cast_signed() < 0
    }
}

impl Queue {
    pub const fn new() -> Self {
        Self {
            jobs: List::new(),
            lookups: List::new(),
            next_ticket: Cell::new(Ticket(0)),
            lookup_turn: Cell::new(Ticket(0)),
            closed_at: Cell::new(None),
        }
    }

    pub fn push(&self, job: Ptr<JobHeader>) {
        job.ticket.set(self.take_ticket());
        if self.lookups.is_empty() {
            self.lookup_turn.set(job.ticket.get());
        }
        (if job.is_lookup() { &self.lookups } else { &self.jobs }).push_back(job);
    }

    /// The job that is to start next.
    pub fn peek(&self, may_be_lookup: bool) -> Option<Ptr<JobHeader>> {
        let lookup = self.head_of(&self.lookups).filter(|_| may_be_lookup);
        let job = self.head_of(&self.jobs);
        job.filter(|job| job.ticket.get().is_before(self.lookup_turn.get())).or(lookup).or(job)
    }

    pub fn pop(&self, may_be_lookup: bool) -> Option<Ptr<JobHeader>> {
        let job = self.peek(may_be_lookup)?;
        job.unlink();
        if job.is_lookup() {
            self.lookup_turn.set(self.take_ticket());
        }
        Some(job)
    }

    /// Whether the next to start is a job that was pushed already, whatever is pushed meanwhile.
    pub fn has_plain_job(&self) -> bool {
        !self.jobs.is_empty() && self.lookups.is_empty()
    }

    /// Holds back whatever is pushed from now on.
    pub fn close(&self) {
        self.closed_at.set(Some(self.next_ticket.get()));
    }

    pub fn reopen(&self) {
        self.closed_at.set(None);
    }

    pub fn is_closed(&self) -> bool {
        self.closed_at.get().is_some()
    }

    fn head_of(&self, line: &List<JobHeader, Remote>) -> Option<Ptr<JobHeader>> {
        let job = line.front()?;
        self.closed_at.get().is_none_or(|end| job.ticket.get().is_before(end)).then_some(job)
    }

    fn take_ticket(&self) -> Ticket {
        self.next_ticket.replace(Ticket(self.next_ticket.get().0.wrapping_add(1)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;
    use crate::dns::GetNameInfo;
    use crate::pool::Work;
    use crate::reactor::Uninit;

    const TURN: usize = usize::MAX;

    /// The model is one line of jobs, with a marker in it for the first lookup.
    #[test]
    fn starts_jobs_as_a_line_with_a_marker_does() {
        let mut random = fastrand::Rng::with_seed(7);
        let owner = crate::run::init(Uninit::leak()).unwrap();
        let mut jobs = Vec::new();
        let queue = Queue::new();
        queue.next_ticket.set(Ticket(u32::MAX - 5_000));
        let (mut line, mut lookups) = (VecDeque::new(), VecDeque::new());
        for id in 0..20_000 {
            let is_lookup = random.u8(..3) == 0;
            jobs.push(match is_lookup {
                true => JobHeader::bind(Uninit::<GetNameInfo>::leak().assume_zeroed(), owner),
                false => JobHeader::bind(Uninit::<Work>::leak().assume_zeroed(), owner),
            });
            queue.push(jobs[id]);
            if is_lookup && lookups.is_empty() {
                line.push_back(TURN);
            }
            (if is_lookup { &mut lookups } else { &mut line }).push_back(id);

            for _ in 0..random.u8(..3) {
                let may_be_lookup = random.u8(..4) > 0;
                let first = line.iter().position(|&id| may_be_lookup || id != TURN);
                let mut expected = first.and_then(|first| line.remove(first));
                if expected == Some(TURN) {
                    expected = lookups.pop_front();
                    line.extend(lookups.front().map(|_| TURN));
                }
                assert!(queue.pop(may_be_lookup) == expected.map(|id: usize| jobs[id]));
            }
        }
    }
}
