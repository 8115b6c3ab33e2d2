//! What is checked before and after each callback.

use core::sync::atomic::Ordering::Relaxed;

use super::ledger::{Class, Facts, Stage};
use super::mistakes::BLOCKED;
use super::report::{Moment, Report};
use super::{consult, requests, sweep};
use crate::diag::settings::BLOCKED_MS;
use crate::diag::{address_of, say};
use crate::reactor::probe::Subject;
use crate::sys::clock;
use crate::sys::thread::Thread;

/// A callback that is under way. Its subject may be gone by the end.
pub struct Visit {
    facts: Facts,
    event_loop: usize,
    function: usize,
    /// When it began, if the loop is waiting for it.
    start: Option<u64>,
}

/// Returns nothing for the library's own handles, and for work on the pool.
pub fn before_callback(subject: Subject, function: usize) -> Option<Visit> {
    let class = if matches!(subject, Subject::Handle(_)) { Class::Handle } else { Class::Request };
    let mut visit = None;
    consult(Moment::Noticed, &mut |ledger| {
        let record = ledger.find(class, address_of(subject))?;
        let home = record.owner.get().filter(|_| record.stage.get() != Stage::Pooled)?;
        if let Some(finding) = sweep::lost(record) {
            return Some(finding);
        }
        let start = (home.members.runner.get() == Some(Thread::current())).then(clock::monotonic);
        let facts = record.facts.clone();
        visit = Some(Visit { facts, event_loop: home.facts.address, function, start });
        match subject {
            Subject::Handle(handle) if handle.is_closed() => {
                ledger.bury(record, Stage::InCloseCallback);
            }
            Subject::Loop(_) | Subject::Handle(_) => record.touch(),
            Subject::Request(request) => {
                let finding = requests::changed_buffer(request, record);
                ledger.forget(record);
                return finding;
            }
        }
        None
    });
    visit
}

impl Visit {
    pub fn end(self) {
        let taken = self.start.map_or(0, |start| (clock::monotonic() - start) / 1_000_000);
        consult(Moment::Noticed, &mut |ledger| {
            let record = ledger.find(self.facts.class, self.facts.address)?;
            if record.stage.get() == Stage::InCloseCallback {
                record.stage.set(Stage::Closed);
            }
            None
        });
        let moment = Moment::After(self.function);
        sweep::look_around(self.event_loop, moment);
        if (1..=taken).contains(&BLOCKED_MS.load(Relaxed)) {
            let report = Report { mistake: &BLOCKED, facts: self.facts };
            report.print(moment, &|| say!("  which took {taken} ms"));
        }
    }
}
