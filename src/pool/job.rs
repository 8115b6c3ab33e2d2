//! A request's passage through the pool.
//!
//! From [`submit`](super::submit) until the loop receives it back, a request belongs to the pool.
//! The loop's thread then touches only its `state`, and changes that only under the pool's lock.

use core::cell::Cell;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use super::queue::Ticket;
use crate::raw::{Error, Ptr, Result, has, tagged};
use crate::reactor::{Loop, Notification, NotificationKind, Request, RequestType, Wakeup};

/// A type of request that runs on the pool.
pub trait Task: RequestType {
    /// Lookups can block for long, so they may occupy only half the threads.
    const IS_LOOKUP: bool = false;

    /// Does the work, on one of the pool's threads.
    fn run(request: Ptr<Self>);

    /// Calls back, on the loop's thread. The only error is `ECANCELED`.
    fn finish(request: Ptr<Self>, outcome: Result);

    /// In the child of a `fork()` that came during `run`: forgets what that left half done, and
    /// returns the outcome for `finish`.
    fn abandon(_request: Ptr<Self>) -> Result {
        Err(Error::ECANCELED)
    }
}

/// The pool's state in every request.
#[derive(Default)]
pub struct JobHeader {
    /// Its link serves the pool's queues on the way out, and the loop's on the way back.
    notification: Notification,
    binding: Cell<Option<Binding>>,
    state: AtomicU8,
    /// For the probe, which counts a loop's jobs.
    pub number: Cell<u16>,
    pub(super) ticket: Cell<Ticket>,
}
has!(JobHeader: Notification = notification);
has!(Request: JobHeader = job);
tagged!(JobHeader = NotificationKind::Job);

#[derive(Clone, Copy)]
struct Binding {
    vtable: &'static Vtable,
    owner: Ptr<Loop>,
}

/// A [`Task`] with its type erased.
struct Vtable {
    run: fn(Ptr<JobHeader>),
    finish: fn(Ptr<JobHeader>, Result),
    abandon: fn(Ptr<JobHeader>) -> Result,
    is_lookup: bool,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    /// It never went to the pool, or has been called back.
    Idle = 0,
    Queued,
    Started,
    Cancelled,
}

impl JobHeader {
    /// Makes `request` a job of `owner`, ready to be queued.
    pub(super) fn bind<T: Task>(request: Ptr<T>, owner: Ptr<Loop>) -> Ptr<Self> {
        fn downcast<T: Task>(job: Ptr<JobHeader>) -> Ptr<T> {
            job.request().downcast().expect("a request keeps its type until its callback")
        }
        let vtable = &const {
            Vtable {
                run: |job| T::run(downcast(job)),
                finish: |job, outcome| T::finish(downcast(job), outcome),
                abandon: |job| T::abandon(downcast(job)),
                is_lookup: T::IS_LOOKUP,
            }
        };
        let job = request.request().part::<JobHeader>();
        job.binding.set(Some(Binding { vtable, owner }));
        job.set_state(State::Queued);
        job
    }
}

impl Ptr<JobHeader> {
    pub(super) fn request(self) -> Ptr<Request> {
        // SAFETY: headers are made only inside requests.
        #[allow(unsafe_code)]
        unsafe {
            self.container_of()
        }
    }

    pub(super) fn run(self) {
        (self.binding().vtable.run)(self);
    }

    /// Hands the job back to its loop. This is the pool's last use of it.
    pub(super) fn complete(self) -> Option<Wakeup> {
        self.binding().owner.notify(self)
    }

    pub(super) fn cancel(self) {
        self.set_state(State::Cancelled);
        self.complete();
    }

    pub(super) fn abandon(self) {
        match (self.binding().vtable.abandon)(self) {
            Ok(()) => drop(self.complete()),
            Err(_) => self.cancel(),
        }
    }

    /// Calls back, on the loop's thread.
    pub(super) fn finish(self) {
        let Binding { vtable, owner } = self.binding();
        let outcome = Error::ECANCELED.when(self.is_cancelled());
        self.request().retire_from(owner);
        self.set_state(State::Idle);
        (vtable.finish)(self, outcome);
    }
}

impl JobHeader {
    pub fn is_cancelled(&self) -> bool {
        self.is(State::Cancelled)
    }

    /// Whether the pool has it, or is about to.
    pub fn is_pooled(&self) -> bool {
        !self.is(State::Idle)
    }

    pub(super) fn is(&self, state: State) -> bool {
        self.state.load(Relaxed) == state as u8
    }

    pub(super) fn set_state(&self, state: State) {
        self.state.store(state as u8, Relaxed);
    }

    pub(super) fn is_lookup(&self) -> bool {
        self.binding().vtable.is_lookup
    }

    pub(super) fn unlink(&self) {
        self.notification.link.unlink();
    }

    fn binding(&self) -> Binding {
        self.binding.get().expect("a job in the pool is bound")
    }
}
