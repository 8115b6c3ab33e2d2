//! UVRS_CHECK: names misuse.
//!
//! Nothing tells a library that memory has been freed. So the [`ledger`] keeps a seal for each
//! handle and request, the fields that never change, and it is compared whenever the program uses
//! the object, before each callback, and in a [`sweep`] whenever the program has had its turn.

mod callback;
mod handles;
mod index;
mod ledger;
mod loops;
mod mistakes;
mod report;
mod requests;
mod sweep;

pub use callback::before_callback;
pub use handles::*;
use ledger::{LEDGER, Ledger};
pub use loops::*;
use report::{Finding, Moment, Report};
pub use requests::*;
pub use sweep::before_waiting;

use crate::sys::sanitizer;
use crate::sys::signal::preserving_errno;
use crate::sys::thread::{self, Thread};

/// While the library loads.
pub(super) fn start() {
    // The first backtrace loads the unwinder, which is not safe to do just anywhere.
    ledger::here();
    sanitizer::find_address_sanitizer();
    // It fails only for lack of memory, before the program has even started.
    let _ = thread::around_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/// Runs `inspect` under the lock, and reports what it finds.
#[inline(never)]
fn consult(moment: Moment, inspect: &mut dyn FnMut(&mut Ledger) -> Option<Finding>) {
    preserving_errno(|| {
        let mut ledger = LEDGER.lock();
        let finding = if ledger.has_gaps { None } else { inspect(&mut ledger) };
        let report = finding.map(Report::from);
        drop(ledger);
        report.as_ref().inspect(|report| report.print(moment, &|| {}));
    });
}

extern "C" fn before_fork() {
    LEDGER.lock().hold_for_fork();
}

extern "C" fn after_fork_in_parent() {
    drop(LEDGER.resume_after_fork());
}

/// The threads that ran other loops are gone.
extern "C" fn after_fork_in_child() {
    for event_loop in LEDGER.resume_after_fork().loops.iter() {
        event_loop
            .members
            .runner
            .update(|runner| runner.filter(|runner| *runner == Thread::current()));
    }
}
