//! Where UVRS_CHECK, UVRS_TRACE and ThreadSanitizer hear of what the library does.
//!
//! ThreadSanitizer cannot see the atomics by which an uninstrumented library hands a job or an
//! async send to another thread, and would take every hand-over for a race. So it is told.

use super::{Switch, check, clock, is_on, trace};
use crate::async_handle::Async;
use crate::raw::{Has, LoadTime, Ptr, Result};
use crate::reactor::{Handle, Loop, Request};
use crate::sys::fd::Fd;
use crate::sys::{self, sanitizer};

/// The switches that want to hear of every callback and pool job.
pub const OBSERVERS: Switch = Switch::CHECK.union(Switch::TRACE).union(Switch::SANITIZER);

/// Null, or the highest address there is while anyone observes.
pub(super) static GATE: LoadTime<*const ()> = LoadTime::new(core::ptr::null());

/// Whether `function` is not null and nobody observes. Where the first must be tested anyway, the
/// second comes free.
#[inline(always)]
pub fn is_plain(function: *const ()) -> bool {
    let is_plain = function > GATE.get();
    if !is_plain {
        core::hint::cold_path();
    }
    is_plain
}

/// Keeps `code`, and the registers that it needs, out of its caller.
#[cold]
#[inline(never)]
pub fn out_of_line<R>(code: impl FnOnce() -> R) -> R {
    code()
}

/// What a callback is about.
#[derive(Clone, Copy)]
pub enum Subject {
    Handle(Ptr<Handle>),
    Request(Ptr<Request>),
}

/// Makes a [`Subject`] of anything that starts with a `Base`.
pub trait Extends<Base>: Sized {
    fn subject(this: Ptr<Self>) -> Subject;
}

impl<T: Has<Handle>> Extends<Handle> for T {
    fn subject(this: Ptr<Self>) -> Subject {
        Subject::Handle(this.part())
    }
}

impl<T: Has<Request>> Extends<Request> for T {
    fn subject(this: Ptr<Self>) -> Subject {
        Subject::Request(this.part())
    }
}

impl Subject {
    pub(super) fn addr(self) -> usize {
        match self {
            Self::Handle(handle) => handle.addr(),
            Self::Request(request) => request.addr(),
        }
    }

    pub(super) fn type_name(self) -> &'static [u8] {
        let name = match self {
            Self::Handle(handle) => handle.r#type.name(),
            Self::Request(request) => request.r#type.name(),
        };
        name.unwrap_or_default().to_bytes()
    }

    /// Surrounds `call`, which calls the program's `function` unless that is null.
    #[cold]
    #[inline(never)]
    pub fn observe_callback(self, function: usize, call: &dyn Fn()) {
        sanitizer::acquire(self.addr());
        let visit = is_on(Switch::CHECK).then(|| check::before_callback(self, function)).flatten();
        if is_on(Switch::TRACE) && function != 0 {
            trace::callback(self, function, call)
        } else {
            call()
        }
        if let Some(visit) = visit {
            visit.end();
        }
    }
}

impl<T: Has<Handle>> Ptr<T> {
    /// The handle, on its way into an export that only its loop's thread may call.
    #[inline(always)]
    pub fn checked(self) -> Self {
        if is_on(Switch::CHECK) { check::handle_used(self.part()).whole() } else { self }
    }

    /// The same for an export that stops the handle, which does no harm to one that is closed.
    #[inline(always)]
    pub fn checked_to_stop(self) -> Self {
        if is_on(Switch::CHECK) { check::handle_stopped(self.part()).whole() } else { self }
    }

    #[inline(always)]
    pub fn note_descriptor(self, fd: Fd) {
        if is_on(Switch::CHECK) {
            check::descriptor_attached(self.part(), fd);
        }
    }
}

#[cold]
#[inline(never)]
pub fn loop_initialised(event_loop: Ptr<Loop>) {
    if is_on(Switch::CHECK) {
        check::loop_initialised(event_loop);
    }
    // This also makes the file early, before a server gives up its rights.
    if is_on(Switch::TRACE) {
        trace::about_loop(event_loop, "init", sys::clock::monotonic());
    }
}

impl<T: Has<Request>> Ptr<T> {
    /// The request, which is about to be written over or cleaned up.
    #[inline(always)]
    pub fn claimed(self) -> Self {
        if is_on(Switch::CHECK) { check::request_claimed(self.part()).whole() } else { self }
    }

    /// For a request that does not go through the pool.
    #[inline(always)]
    pub fn note_accepted(self, event_loop: Ptr<Loop>) {
        if is_on(Switch::CHECK) {
            check::request_accepted(self.part(), event_loop);
        }
    }
}

/// Surrounds `uv_run` while any switch is on.
#[cold]
#[inline(never)]
pub fn around_run(event_loop: Ptr<Loop>, run: &mut dyn FnMut() -> bool) -> bool {
    if is_on(Switch::CHECK) {
        check::run_begins(event_loop);
    }
    let is_alive = if is_on(Switch::CLOCK) { clock::while_running(event_loop, run) } else { run() };
    if is_on(Switch::CHECK) {
        check::run_ends(event_loop);
    }
    is_alive
}

/// Runs one phase of an iteration.
#[inline(always)]
pub fn phase<const OBSERVED: bool>(event_loop: Ptr<Loop>, name: &str, mut run: impl FnMut()) {
    if OBSERVED && is_on(Switch::TRACE) { trace::phase(event_loop, name, &mut run) } else { run() }
}

/// A request is about to be queued for the pool, unless its work has been done on the spot.
#[cold]
#[inline(never)]
pub fn job_submitted(request: Ptr<Request>, event_loop: Ptr<Loop>, is_queued: bool) {
    if is_on(Switch::CHECK) {
        check::job_accepted(request, event_loop);
    }
    if is_on(Switch::TRACE) && is_queued {
        trace::job_queued(request);
    }
    sanitizer::release(request.addr());
}

/// Has one of the pool's threads `run` a request.
#[cold]
#[inline(never)]
pub fn run_job(request: Ptr<Request>, run: fn(Ptr<Request>)) {
    sanitizer::acquire(request.addr());
    if is_on(Switch::CHECK) {
        check::job_starts(request);
    }
    if is_on(Switch::TRACE) {
        trace::job(request, run)
    } else {
        run(request)
    }
    sanitizer::release(request.addr());
}

/// A request is back from the pool, and about to be called back.
#[cold]
#[inline(never)]
pub fn job_returned(request: Ptr<Request>, outcome: Result) {
    sanitizer::acquire(request.addr());
    if is_on(Switch::CHECK) {
        check::job_returned(request);
    }
    if is_on(Switch::TRACE) && outcome.is_err() {
        trace::job_dequeued(request);
    }
}

impl Ptr<Async> {
    /// The handle, which any thread or a signal handler is about to send to.
    #[inline(always)]
    pub fn observed(self) -> Self {
        if is_on(OBSERVERS) { async_sent(self.part()).whole() } else { self }
    }
}

#[cold]
#[inline(never)]
fn async_sent(handle: Ptr<Handle>) -> Ptr<Handle> {
    if is_on(Switch::CHECK) {
        check::async_sent(handle);
    }
    sanitizer::release(handle.addr());
    handle
}
