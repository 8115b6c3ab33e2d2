//! All that the library knows of the switches for test builds.
//!
//! `diag` installs a [`Probe`] as the library loads, if any switch is on. Without one, each use of
//! this module costs one test of a pointer; without the `diag` feature, nothing.

use core::ffi::{CStr, c_int};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use super::{Handle, HandleKind, Loop, Request};
use crate::raw::{Buf, Has, Ptr, Result};
use crate::sys::fd::Fd;
use crate::sys::poller::{EventBuf, Readiness};
use crate::sys::process::Command;

pub struct Probe {
    pub event: fn(Event),
    /// Calls the body once. That may never return, if the program leaves a callback by `longjmp`.
    pub span: fn(Span, &mut dyn FnMut()),
    /// The program's monotonic clock, in nanoseconds.
    pub now: fn() -> u64,
    /// Stands in for `wait(buf, timeout)`. It may return early, and reorder the events.
    pub wait: for<'a> fn(Ptr<Loop>, EventBuf<'a>, Option<u64>, &Wait<'_>) -> &'a [Readiness],
    /// The error, if any, that is to take the place of an operation.
    pub inject: fn(Operation) -> Result,
    /// How many short reads to make of a ready stream, before reading it as usual.
    pub short_reads: fn(Ptr<Handle>) -> u32,
    /// The part of a buffer that one of those may fill, or an error to give in its place.
    pub shorten_read: fn(Ptr<Handle>, Buf) -> Result<Buf>,
    /// What a uv_try_write() is to send in place of its buffers, or an error to give.
    pub shorten_write: fn(Ptr<Handle>, &[Buf]) -> Result<Option<Buf>>,
}

/// Asks the kernel for events, for up to that many milliseconds or for ever.
pub type Wait<'a> = dyn Fn(EventBuf, Option<u64>) -> &mut [Readiness] + 'a;

#[derive(Clone, Copy)]
pub enum Event {
    /// The program has passed this to an export, which has yet to touch it.
    Entered(Subject, Access),
    LoopInitialised(Ptr<Loop>),
    /// The memory at `address` is about to become a handle.
    InitialisingHandle {
        address: usize,
        event_loop: Ptr<Loop>,
        kind: HandleKind,
    },
    /// That could not be completed, so the program need not close it.
    InitAbandoned(Ptr<Handle>),
    DescriptorAttached(Ptr<Handle>, Fd),
    /// The memory at `address` is about to become a request.
    InitialisingRequest {
        address: usize,
    },
    RequestAccepted(Ptr<Request>, Ptr<Loop>),
    /// Its callback is next.
    RequestRetired(Ptr<Request>),
    /// The loop is about to call back the jobs that it has received.
    JobsReceived(Ptr<Loop>),
    /// What came of reading a stream or a socket.
    Read(Ptr<Handle>, Result<usize>),
    Wrote(Ptr<Handle>, Result<usize>),
}

/// Something that is about to be asked of the system.
#[derive(Clone, Copy)]
pub enum Operation<'a> {
    /// Of a stream that is ready. After an error, it is left alone for a moment.
    Read(Ptr<Handle>),
    Write(Ptr<Handle>),
    Connect(Ptr<Handle>),
    Accept(Ptr<Handle>),
    File(Ptr<Request>),
    /// With the name of the host.
    Lookup(&'a CStr),
}

/// Something with a beginning and an end.
#[derive(Clone, Copy)]
pub enum Span<'a> {
    /// With whether it is for one iteration only.
    Run(Ptr<Loop>, bool),
    /// Only a phase that has something to do, as the poll phase always has.
    Phase(Ptr<Loop>, Phase),
    /// With the address of the program's function, or zero if it gave none.
    Callback(Subject, usize),
    /// On one of the pool's threads.
    Job(Ptr<Request>),
    /// One of those threads sleeps.
    Park,
    /// A file request does its work, on any thread.
    File(Ptr<Request>),
    /// With the place where the child's pid, or the error, is left.
    Spawn(&'a Command<'a>, &'a core::cell::Cell<Result<c_int>>),
}

#[derive(Clone, Copy, Debug)]
pub enum Phase {
    Timers,
    Pending,
    Idle,
    Prepare,
    Poll,
    Check,
    Closing,
}

/// What an export is about to do with its argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Use,
    /// Stop it, which does no harm to a handle that is closed.
    Stop,
    /// Close it, or clean a request up.
    Close,
    /// Go through all the handles of a loop.
    Walk,
    /// Send to an async handle, from any thread or a signal handler.
    Send,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Loop(Ptr<Loop>),
    Handle(Ptr<Handle>),
    Request(Ptr<Request>),
}

/// A loop, a handle or a request. `Base` only keeps the three implementations apart.
pub trait Object<Base>: Sized {
    fn subject(this: Ptr<Self>) -> Subject;
}

impl Object<Loop> for Loop {
    fn subject(this: Ptr<Self>) -> Subject {
        Subject::Loop(this)
    }
}

impl<T: Has<Handle>> Object<Handle> for T {
    fn subject(this: Ptr<Self>) -> Subject {
        Subject::Handle(this.part())
    }
}

impl<T: Has<Request>> Object<Request> for T {
    fn subject(this: Ptr<Self>) -> Subject {
        Subject::Request(this.part())
    }
}

static PROBE: AtomicPtr<Probe> = AtomicPtr::new(core::ptr::null_mut());

pub fn install(probe: &'static Probe) {
    PROBE.store(core::ptr::from_ref(probe).cast_mut(), Relaxed);
}

// The `inline(always)` functions are the "one test". The `cold` ones keep the other branch out of
// line, as `cold_path` does not when optimising for size. `loop_iterate` and `fs_stat` need both.

#[inline(always)]
pub fn is_active() -> bool {
    cfg!(feature = "diag") && !PROBE.load(Relaxed).is_null()
}

#[inline(always)]
pub fn active() -> Option<&'static Probe> {
    if is_active() { Some(installed()) } else { None }
}

#[inline(always)]
pub fn emit(event: Event) {
    if is_active() {
        emit_to_probe(event);
    }
}

#[inline(always)]
pub fn inject(operation: Operation) -> Result {
    active().map_or(Ok(()), |probe| (probe.inject)(operation))
}

/// Runs `body`, inside the span that `describe` makes if there is a probe.
#[inline(always)]
pub fn span<'a>(describe: impl FnOnce() -> Span<'a>, mut body: impl FnMut()) {
    // Moved, so that the usual path need not keep what it captures in memory.
    if is_active() { span_with_probe(describe(), &mut { body }) } else { body() }
}

#[cold]
#[inline(never)]
pub(super) fn entered(subject: Subject, access: Access) {
    emit(Event::Entered(subject, access));
}

#[cold]
#[inline(never)]
fn emit_to_probe(event: Event) {
    (installed().event)(event);
}

#[cold]
#[inline(never)]
fn span_with_probe(span: Span, body: &mut dyn FnMut()) {
    (installed().span)(span, body);
}

#[cold]
#[inline(never)]
#[allow(unsafe_code)]
fn installed() -> &'static Probe {
    // SAFETY: it is null or came from a static reference.
    unsafe { PROBE.load(Relaxed).as_ref() }.expect("a probe is never removed")
}
