//! What is checked before and after each callback.

use super::mistakes::BLOCKED;
use super::registry::{Class, Description, Stage};
use super::report::{Report, Site};
use super::{leaks, options, requests, scan, with_registry};
use crate::diag::address_of;
use crate::diag::clock::real_time;
use crate::reactor::probe::Subject;
use crate::sys::thread::Thread;

/// A callback that its loop is waiting for.
#[derive(Clone, Copy)]
pub struct ActiveCallback {
    pub function: usize,
    pub class: Class,
    pub type_name: &'static [u8],
    start: u64,
    /// How long other threads have waited to learn if it is still under way.
    pub awaited_ms: u32,
}

impl ActiveCallback {
    pub fn milliseconds(&self) -> u64 {
        (real_time() - self.start) / 1_000_000
    }
}

pub fn surround(subject: Subject, function: usize, call: &mut dyn FnMut()) {
    let class = if matches!(subject, Subject::Handle(_)) { Class::Handle } else { Class::Request };
    // The subject may be gone by the end. The library's own handles, and jobs, are not followed.
    let mut followed = None;
    with_registry(Site::Noticed, |registry| {
        let record = registry.find(class, address_of(subject))?;
        let owner = record.owner.get().filter(|_| record.stage.get() != Stage::Pooled)?;
        if let Some(finding) = scan::check_intact(record) {
            return Some(finding);
        }
        let is_run = owner.state.runner.get().is_some_and(|it| it.thread == Thread::current());
        let (type_name, start) = (record.description.type_name, real_time());
        let active =
            is_run.then_some(ActiveCallback { function, class, type_name, start, awaited_ms: 0 });
        let outer = owner.state.callback.replace(active);
        followed = Some((record.description.clone(), owner.description.address, active, outer));
        match subject {
            Subject::Handle(handle) if handle.is_closed() => {
                registry.quarantine(record, Stage::InCloseCallback);
            }
            Subject::Loop(_) | Subject::Handle(_) => record.touch(),
            Subject::Request(request) => {
                let finding = requests::check_buffers(request, record);
                leaks::keep_or_forget(registry, request, record);
                return finding;
            }
        }
        None
    });
    call();
    if let Some((description, event_loop, active, outer)) = &followed {
        let taken = active.map_or(0, |it| it.milliseconds());
        finish(description, *event_loop, *outer);
        scan::scan(*event_loop, Site::After(function));
        if (1..=taken).contains(&options().blocked_ms) {
            Report::new(&BLOCKED, description.clone(), Site::After(function))
                .print(&|out| out.line(format_args!("  which took {taken} ms")));
        }
    }
}

fn finish(subject: &Description, event_loop: usize, outer: Option<ActiveCallback>) {
    with_registry(Site::Noticed, |registry| {
        registry.find(Class::Loop, event_loop).inspect(|it| it.state.callback.set(outer));
        let record = registry.find(subject.class, subject.address)?;
        if record.stage.get() == Stage::InCloseCallback {
            record.stage.set(Stage::Closed);
        }
        None
    });
}
