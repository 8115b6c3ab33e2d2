//! UVRS_CHECK: names misuse.
//!
//! Nothing tells a library that memory has been freed. So the [`ledger`] keeps a seal for each
//! handle and request, the fields that never change, and it is compared whenever the program uses
//! the object, before each callback, and in a [`sweep`] whenever the program has had its turn.

mod callback;
mod handles;
#[allow(unsafe_code)]
mod index;
#[allow(unsafe_code)]
mod ledger;
mod loops;
mod mistakes;
mod report;
mod requests;
mod sweep;

use ledger::{LEDGER, Ledger};
use report::{Finding, Moment, Report};

use crate::reactor::Access;
use crate::reactor::probe::{Event, Phase, Span, Subject};
use crate::sys::signal::preserving_errno;
use crate::sys::thread::{self, Thread};

/// While the library loads.
pub(super) fn start() {
    // The first backtrace loads the unwinder, which is not safe to do just anywhere.
    ledger::here();
    // It fails only for lack of memory, before the program has even started.
    let _ = thread::around_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}

pub fn event(event: Event) {
    match event {
        Event::Entered(Subject::Handle(handle), access) => match access {
            Access::Use | Access::Walk => handles::handle_used(handle),
            Access::Stop => handles::handle_stopped(handle),
            Access::Close => handles::handle_closing(handle),
            Access::Send => handles::async_sent(handle),
        },
        Event::Entered(Subject::Loop(event_loop), Access::Stop) => loops::loop_stopped(event_loop),
        Event::Entered(Subject::Loop(event_loop), Access::Walk) => loops::loop_walked(event_loop),
        Event::Entered(Subject::Loop(event_loop), Access::Close) => loops::loop_closing(event_loop),
        Event::Entered(Subject::Request(request), Access::Close) => {
            requests::request_claimed(request.addr());
        }
        Event::LoopInitialised(event_loop) => loops::loop_initialised(event_loop),
        Event::InitialisingHandle { address, event_loop, kind } => {
            handles::handle_claimed(address, event_loop, kind);
        }
        Event::InitAbandoned(handle) => handles::handle_disowned(handle),
        Event::DescriptorAttached(handle, fd) => handles::descriptor_attached(handle, fd),
        Event::InitialisingRequest { address } => requests::request_claimed(address),
        Event::RequestAccepted(request, event_loop) => {
            requests::request_accepted(request, event_loop)
        }
        Event::RequestRetired(request) if request.job.is_pooled() => {
            requests::job_returned(request)
        }
        _ => {}
    }
}

pub fn span(span: Span, body: &mut dyn FnMut()) {
    match span {
        Span::Run(event_loop) => {
            loops::run_begins(event_loop);
            body();
            loops::run_ends(event_loop);
        }
        Span::Phase(event_loop, Phase::Poll) => {
            sweep::before_waiting(event_loop);
            body();
        }
        Span::Callback(subject, function) => {
            let visit = callback::before_callback(subject, function);
            body();
            visit.into_iter().for_each(callback::Visit::end);
        }
        Span::Job(request) => {
            requests::job_starts(request);
            body();
        }
        _ => body(),
    }
}

/// Runs `inspect` under the lock, and reports what it finds.
fn consult(moment: Moment, inspect: &mut dyn FnMut(&Ledger) -> Option<Finding>) {
    preserving_errno(|| {
        let ledger = LEDGER.lock();
        let finding = if ledger.has_gaps.get() { None } else { inspect(&ledger) };
        let report = finding.map(Report::from);
        drop(ledger);
        report.as_ref().inspect(|report| report.print(moment, &|| {}));
    });
}

extern "C" fn before_fork() {
    LEDGER.before_fork();
}

extern "C" fn after_fork_in_parent() {
    LEDGER.after_fork();
}

/// The threads that ran other loops are gone.
extern "C" fn after_fork_in_child() {
    let Some(ledger) = LEDGER.after_fork() else { return };
    for event_loop in ledger.loops.iter() {
        event_loop
            .members
            .runner
            .update(|runner| runner.filter(|runner| *runner == Thread::current()));
    }
}
