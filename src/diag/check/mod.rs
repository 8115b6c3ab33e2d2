//! UVRS_CHECK: names misuse.
//!
//! Nothing tells a library that memory has been freed. So the [`registry`] keeps a fingerprint for each
//! handle and request, the fields that never change, and it is compared whenever the program uses
//! the object, before each callback, and in a [`scan`] whenever the program has had its turn.

mod callback;
mod handles;
mod leaks;
mod loops;
mod output;
#[allow(unsafe_code)]
mod registry;
mod report;
mod requests;
mod runner;
mod scan;
mod stack;
mod timeout;

use core::ffi::CStr;
use core::time::Duration;

use once_cell::race::OnceRef;
use process_tree::check::mistakes;
use registry::{REGISTRY, Registry};
use report::{Finding, Site};

use super::{Switch, is_on, say, turn_on};
use crate::reactor::Access;
use crate::reactor::probe::{Event, Phase, Span, Subject};
use crate::sys::signal::preserving_errno;
use crate::sys::thread::{self, Thread};
use crate::sys::{Guard, loader, memory, process};

pub struct Options {
    /// Objects are also followed for the sake of `timeout` alone.
    pub is_checking: bool,
    pub keep_going: bool,
    /// The text of the file.
    pub suppressions: &'static [u8],
    pub log: Option<&'static CStr>,
    /// Zero leaves the program's own status.
    pub error_exitcode: u8,
    pub timeout: Option<Duration>,
    /// How long a callback may take. Zero means any time.
    pub blocked_ms: u64,
}

static OPTIONS: OnceRef<Options> = OnceRef::new();

fn options() -> &'static Options {
    OPTIONS.get().expect("the checker has started")
}

/// Starts to follow every loop, handle and request, while the library loads.
pub(super) fn start(options: Options) {
    let (Ok([place]), Ok(())) = (memory::reserve(1), lock().make_index()) else {
        return say!("UVRS_CHECK and UVRS_TIMEOUT have no memory, and stay off");
    };
    options.timeout.inspect(|&limit| timeout::start(limit));
    OPTIONS.get_or_init(|| place.write(options));
    turn_on(Switch::CHECK);
    runner::start();
    // It fails only for lack of memory, before the program has even started.
    let _ = thread::around_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}

loader::on_unload!(at_exit);

extern "C" fn at_exit() {
    if !is_on(Switch::CHECK) {
        return;
    }
    runner::stop();
    // A signal handler that calls exit() may have interrupted the lock's holder.
    if REGISTRY.lock_unless_held().is_some() {
        leaks::at_exit();
        loops::at_exit();
    }
    if let (true, status @ 1..) = (report::print_count(), options().error_exitcode) {
        process::flush_stdio();
        process::exit_at_once(status.into());
    }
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
            requests::request_cleaning_up(request)
        }
        Event::Entered(Subject::Request(request), Access::Use) => leaks::listing_read(request),
        Event::LoopInitialised(event_loop) => loops::loop_initialised(event_loop),
        Event::InitialisingHandle { address, event_loop, kind } => {
            handles::handle_initialising(address, event_loop, kind);
        }
        Event::InitAbandoned(handle) => handles::handle_disowned(handle),
        Event::DescriptorAttached(handle, fd) => handles::descriptor_attached(handle, fd),
        Event::InitialisingRequest { address } => requests::request_initialising(address),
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
        Span::Run(event_loop, _) => loops::surround_run(event_loop, body),
        Span::Phase(event_loop, Phase::Poll) => {
            scan::before_waiting(event_loop);
            body();
        }
        Span::Callback(subject, function) => callback::surround(subject, function, body),
        Span::Job(request) => requests::surround_job(request, body),
        Span::File(request) if !request.job.is_pooled() => {
            body();
            leaks::answered(request);
        }
        _ => body(),
    }
}

/// Runs `inspect` under the lock, and reports what it finds.
fn with_registry(site: Site, inspect: impl FnOnce(&Registry) -> Option<Finding>) {
    preserving_errno(|| {
        let registry = lock();
        let finding = if registry.has_gaps.get() { None } else { inspect(&registry) };
        unlock_and_report(registry, finding, site);
    });
}

// These two keep each use of `with_registry` small, in code and in stack.
#[inline(never)]
fn lock() -> Guard<'static, Registry> {
    report::await_printer();
    REGISTRY.lock()
}

#[inline(never)]
fn unlock_and_report(registry: Guard<Registry>, finding: Option<Finding>, site: Site) {
    let report = finding.map(|it| it.into_report(site));
    drop(registry);
    report.as_ref().inspect(|report| report.print(&|_| {}));
}

extern "C" fn before_fork() {
    REGISTRY.before_fork();
}

extern "C" fn after_fork_in_parent() {
    REGISTRY.after_fork();
}

/// The threads that ran other loops are gone.
extern "C" fn after_fork_in_child() {
    report::forget_parent();
    timeout::forget_thread();
    runner::Runner::forget_kernel_id();
    if let Some(registry) = REGISTRY.after_fork() {
        runner::forget_runners(&registry, &|runner| runner.thread != Thread::current());
    }
}
