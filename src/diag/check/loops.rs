//! A loop's life, and the threads that use it.

use super::mistakes::*;
use super::output::Output;
use super::registry::{Class, Description, Fingerprint, Record};
use super::report::{Blame, Finding, Report, Site};
use super::runner::{self, JOB_LOOP, Runner};
use super::{lock, scan, stack, timeout, with_registry};
use crate::raw::Ptr;
use crate::reactor::Loop;
use crate::reactor::probe::Subject;
use crate::sys::{clock, unwind};

/// How many of the things that keep a loop open are described.
const MAX_LISTED: usize = 16;

/// How long other threads wait, in all, for one callback to sleep or return.
const MAX_AWAITED_MS: u32 = 200;

/// Whatever was known of a loop at this address is about one that the program has abandoned.
pub fn loop_initialised(event_loop: Ptr<Loop>) {
    report_refused_close(event_loop.addr());
    with_registry(Site::Misused, |registry| {
        let description = Description::of(Subject::Loop(event_loop));
        registry.idle_loops.push_back(registry.add(description, Fingerprint::default())?);
        None
    });
    timeout::watch();
}

#[inline(never)] // Its frame stands for the run.
pub fn surround_run(event_loop: Ptr<Loop>, run: &mut dyn FnMut()) {
    let (address, mut outer) = (event_loop.addr(), None);
    let sp = unwind::stack_pointer();
    timeout::watch();
    with_registry(Site::Misused, |registry| {
        let Some(record) = registry.find(Class::Loop, address) else {
            return NOT_A_LOOP.at(Class::Loop, address);
        };
        let runner = Runner::current(sp);
        runner::forget_runners(registry, &|old| old.has_place_of(&runner));
        outer = record.state.runner.get().filter(Runner::is_caller);
        let finding = outer.and(NESTED_RUN.about(record)).or_else(|| check_thread(record, record));
        record.state.runner.set(Some(runner));
        record.state.callback.set(None);
        record.description.closed.take();
        record.link.unlink();
        registry.running_loops.push_back(record);
        finding
    });
    scan::scan(address, Site::Noticed);
    run();
    with_registry(Site::Noticed, |registry| {
        let record = registry.find(Class::Loop, address)?;
        record.state.runner.set(outer);
        if outer.is_none() {
            record.link.unlink();
            registry.idle_loops.push_back(record);
        }
        None
    });
}

pub fn loop_stopped(event_loop: Ptr<Loop>) {
    with_registry(Site::Misused, |registry| {
        let record = registry.find(Class::Loop, event_loop.addr())?;
        check_thread(record, record).and(STOPPED_FROM_AFAR.about(record))
    });
}

/// Before anything goes through all of the loop's handles.
pub fn loop_walked(event_loop: Ptr<Loop>) {
    with_registry(Site::Noticed, |registry| {
        let record = registry.find(Class::Loop, event_loop.addr())?;
        record.state.members().find_map(scan::check_intact).or_else(|| check_thread(record, record))
    });
}

/// A refusal is no mistake yet, since the program may close what is left and try again.
pub fn loop_closing(event_loop: Ptr<Loop>) {
    loop_walked(event_loop);
    with_registry(Site::Misused, |registry| {
        let record = registry.find(Class::Loop, event_loop.addr())?;
        if event_loop.is_busy() {
            record.description.closed.set(stack::backtrace());
        } else if record.state.runner.get().is_some_and(|it| it.is_caller()) {
            return CLOSED_WHILE_RUNNING.about(record);
        } else {
            registry.forget(record);
        }
        None
    });
}

pub fn at_exit() {
    let next = || {
        let registry = lock();
        registry.loops().find(|it| it.description.is_closed()).map(|it| it.description.address)
    };
    core::iter::from_fn(next).for_each(report_refused_close);
}

/// If the last that the program did with the loop was to be refused by `uv_loop_close`.
#[inline(never)] // Keeps the report out of the caller's frame.
fn report_refused_close(address: usize) {
    let report = {
        let registry = lock();
        let record = registry.find(Class::Loop, address).filter(|it| it.description.is_closed());
        let Some(record) = record else { return };
        let report = Report::new(&LOOP_BUSY, record.description.clone(), Site::Exit);
        record.description.closed.take();
        report
    };
    report.print(&|out| list_members(out, address, "left: ", |_| true));
}

/// Takes the lock for each member in turn, since naming code under it might deadlock.
pub fn list_members(out: &mut Output, address: usize, role: &str, pick: fn(&Ptr<Record>) -> bool) {
    out.max_frames = 4;
    let member = |position| {
        let registry = lock();
        let record = registry.find(Class::Loop, address)?;
        let mut members = record.state.members().filter(pick).skip(position);
        let member = members.next()?;
        Some((member.description.clone(), timeout::detail(member), 1 + members.count()))
    };
    for (position, (description, detail, left)) in (0..=MAX_LISTED).map_while(member).enumerate() {
        if position == MAX_LISTED {
            return out.line(format_args!("  and {left} more"));
        }
        out.describe(role, &description, &detail);
    }
}

pub fn is_running(event_loop: Ptr<Record>) -> bool {
    event_loop.state.runner.get().is_some_and(|it| it.is_caller()) || is_run_elsewhere(event_loop)
}

/// A thread that seems to be in a callback may have left by `longjmp`, so it has to show its stack.
/// If it has not left, it will sleep on the registry's lock as soon as the callback returns.
pub fn is_run_elsewhere(event_loop: Ptr<Record>) -> bool {
    let Some(runner) = event_loop.state.runner.get() else { return false };
    let Some(mut callback) = event_loop.state.callback.get() else {
        return runner.is_elsewhere() != Some(false);
    };
    loop {
        match runner.is_elsewhere() {
            None if callback.awaited_ms < MAX_AWAITED_MS => clock::sleep(1),
            answer => return answer == Some(true),
        }
        callback.awaited_ms += 1;
        event_loop.state.callback.set(Some(callback));
    }
}

/// A loop that nobody is running may be used by any thread, but not by one of its own jobs.
pub fn check_thread(event_loop: Ptr<Record>, used: Ptr<Record>) -> Option<Finding> {
    if JOB_LOOP.get() == event_loop.description.address {
        return USED_FROM_JOB.about(used);
    }
    WRONG_THREAD.about(used).filter(|_| is_run_elsewhere(event_loop))
}
