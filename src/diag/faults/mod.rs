//! UVRS_FAULTS: what the kernel, the scheduler and the network may do at any time, done often.

mod errors;
mod jobs;
mod random;
mod streams;

use core::cell::Cell;
use core::fmt::Arguments;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

pub use jobs::limit_wait;
use process_tree::faults::{Kind, Kinds};
pub use random::set_seed;
pub use streams::{short_reads, shorten_read, shorten_write, shuffle_ready};

use super::{Switch, trace};
use crate::raw::Result;
use crate::reactor::probe::{Event, Operation, Phase, Span};

static KINDS: AtomicU8 = AtomicU8::new(Kinds::DEFAULT.0);

pub fn set_kinds(kinds: Kinds) {
    KINDS.store(kinds.0, Relaxed);
    if kinds.has(Kind::Errors) {
        errors::start();
    }
}

fn is_on(kind: Kind) -> bool {
    super::is_on(Switch::FAULTS) && Kinds(KINDS.load(Relaxed)).has(kind)
}

#[derive(Default)]
pub struct LoopState {
    jobs: jobs::Schedule,
    /// How many batches of ready descriptors it has shuffled.
    shuffles: Cell<u32>,
    /// How many its handles have been given.
    descriptors: Cell<u32>,
    /// The program runs it one iteration at a time.
    is_stepped: Cell<bool>,
}

pub fn event(event: Event) {
    match event {
        Event::DescriptorAttached(handle, fd) => {
            let count = &handle.r#loop.features.diag.faults.descriptors;
            random::restart(fd, count.replace(count.get().wrapping_add(1)));
        }
        Event::Read(stream, Ok(1..)) => {
            _ = stream.fileno().map(|fd| random::unanswered(fd).store(0, Relaxed));
        }
        Event::Wrote(stream, Ok(len)) => {
            _ = stream.fileno().map(|fd| random::unanswered(fd).fetch_add(len, Relaxed));
        }
        Event::RequestAccepted(request, event_loop) if request.job.is_pooled() => {
            jobs::schedule(request, &event_loop)
        }
        Event::JobsReceived(event_loop) => jobs::release_next_round(&event_loop),
        _ => {}
    }
}

pub fn span(span: Span, body: &mut dyn FnMut()) {
    match span {
        Span::Run(event_loop, is_step) => event_loop.features.diag.faults.is_stepped.set(is_step),
        Span::Phase(event_loop, Phase::Poll) => jobs::release_next_round(&event_loop),
        Span::Job(request) => jobs::hold_up(request),
        _ => {}
    }
    match span {
        Span::Job(request) if is_on(Kind::Errors) => errors::around_job(request, body),
        _ => body(),
    }
}

pub fn inject(operation: Operation) -> Result {
    match operation {
        Operation::Read(stream) => streams::delay_read(stream)?,
        Operation::Write(stream) => streams::refuse_write(stream)?,
        _ => {}
    }
    if is_on(Kind::Errors) { errors::inject(operation) } else { Ok(()) }
}

/// Records a fault for the launcher's report and in the trace.
fn note(kind: Kind, fault: Arguments) {
    if let Some(run) = super::run() {
        run.faults.add(kind, fault);
    }
    if super::is_on(Switch::TRACE) {
        trace::fault(fault);
    }
}
