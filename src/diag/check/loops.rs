//! A loop's life, and which thread has it.

use super::ledger::{Class, Facts, LEDGER, Record, Seal, here};
use super::mistakes::*;
use super::report::{Finding, Moment, Report};
use super::{consult, sweep};
use crate::diag::say;
use crate::raw::Ptr;
use crate::reactor::Loop;
use crate::sys::thread::Thread;

/// How many of the things that keep a loop open are described.
const MAX_LISTED: usize = 16;

/// Whatever was known of a loop at this address is about one that the program has abandoned.
pub fn loop_initialised(event_loop: Ptr<Loop>) {
    let facts = Facts { address: event_loop.addr(), made: here(), ..Facts::default() };
    consult(Moment::Misused, &mut |ledger| {
        let record = ledger.add(&facts, Seal::default())?;
        ledger.loops.push_back(record);
        None
    });
}

pub fn run_begins(event_loop: Ptr<Loop>) {
    with_record(
        event_loop,
        &|record| match record.members.runner.replace(Some(Thread::current())) {
            None => None,
            Some(runner) if runner == Thread::current() => NESTED_RUN.about(record),
            Some(_) => WRONG_THREAD.about(record),
        },
    );
    sweep::look_around(event_loop.addr(), Moment::Noticed);
}

pub fn run_ends(event_loop: Ptr<Loop>) {
    with_record(event_loop, &|record| record.members.runner.take().and(None));
}

pub fn loop_stopped(event_loop: Ptr<Loop>) {
    consult(Moment::Misused, &mut |ledger| {
        let record = ledger.find(Class::Loop, event_loop.addr());
        STOPPED_FROM_AFAR.about(record.filter(|record| is_run_elsewhere(*record))?)
    });
}

/// Before anything goes through all of the loop's handles.
pub fn loop_walked(event_loop: Ptr<Loop>) {
    consult(Moment::Noticed, &mut |ledger| {
        let record = ledger.find(Class::Loop, event_loop.addr())?;
        wrong_thread(record, record).or_else(|| record.members.members().find_map(sweep::lost))
    });
}

pub fn loop_closing(event_loop: Ptr<Loop>) {
    loop_walked(event_loop);
    let mut refusal = None;
    consult(Moment::Misused, &mut |ledger| {
        let record = ledger.find(Class::Loop, event_loop.addr())?;
        match record.members.runner.get() {
            _ if event_loop.is_busy() => refusal = LOOP_BUSY.about(record).map(Report::from),
            Some(_) => return CLOSED_WHILE_RUNNING.about(record),
            None => ledger.forget(record),
        }
        None
    });
    refusal
        .as_ref()
        .inspect(|refusal| refusal.print(Moment::Misused, &|| list_members(event_loop)));
}

fn list_members(event_loop: Ptr<Loop>) {
    let member = |position| {
        let ledger = LEDGER.lock();
        let home = ledger.find(Class::Loop, event_loop.addr())?;
        let facts = home.members.members().nth(position)?.facts.clone();
        Some((facts, home.members.count.get()))
    };
    for (position, (facts, count)) in (0..=MAX_LISTED).map_while(member).enumerate() {
        if position == MAX_LISTED {
            return say!("  and {} more", count - position);
        }
        facts.print("left: ");
    }
}

fn with_record(event_loop: Ptr<Loop>, inspect: &dyn Fn(Ptr<Record>) -> Option<Finding>) {
    consult(Moment::Misused, &mut |ledger| match ledger.find(Class::Loop, event_loop.addr()) {
        Some(record) => inspect(record),
        None => NOT_A_LOOP.at(Class::Loop, event_loop.addr()),
    });
}

/// A loop that nobody is running may be used by any thread.
pub(super) fn is_run_elsewhere(home: Ptr<Record>) -> bool {
    home.members.runner.get().is_some_and(|runner| runner != Thread::current())
}

pub(super) fn wrong_thread(home: Ptr<Record>, used: Ptr<Record>) -> Option<Finding> {
    if is_run_elsewhere(home) { WRONG_THREAD.about(used) } else { None }
}
