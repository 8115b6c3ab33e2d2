//! A handle's life, from init to close.

use super::ledger::{Class, Facts, LEDGER, Ledger, Record, Seal, Stage, here};
use super::mistakes::*;
use super::report::{Finding, Moment, Report};
use super::{consult, loops, sweep};
use crate::raw::Ptr;
use crate::reactor::{Handle, HandleKind, Loop};
use crate::sys::fd::Fd;
use crate::sys::memory::MemoryReader;
use crate::sys::signal::preserving_errno;

/// Before the handle is written over.
pub fn handle_claimed(address: usize, event_loop: Ptr<Loop>, kind: HandleKind) {
    let class = Class::Handle;
    consult(Moment::Misused, &mut |ledger| {
        let Some(home) = ledger.find(Class::Loop, event_loop.addr()) else {
            return NOT_A_LOOP.at(Class::Loop, event_loop.addr());
        };
        // A loop that nobody runs may have been abandoned, with all of its handles.
        let is_in_use = |owner: Ptr<Record>| owner == home || owner.members.runner.get().is_some();
        match ledger.find(class, address).filter(|old| old.owner.get().is_some_and(is_in_use)) {
            Some(old) if old.is_intact(&mut MemoryReader::default()) => DOUBLE_INIT.about(old),
            Some(old) => HANDLE_LOST.about(old),
            None => loops::wrong_thread(home, home),
        }
    });
    let type_name = kind.name().unwrap_or_default().to_bytes();
    let facts = Facts { class, type_name, address, made: here(), ..Facts::default() };
    consult(Moment::Noticed, &mut |ledger| {
        let home = ledger.find(Class::Loop, event_loop.addr())?;
        ledger.add(&facts, Seal::of_next_handle(event_loop, kind))?.join(home);
        // The new handle is about to be linked to the one before it.
        sweep::lost(ledger.find(class, event_loop.handles.back()?.addr())?)
    });
}

pub fn handle_disowned(handle: Ptr<Handle>) {
    consult(Moment::Misused, &mut |ledger| {
        ledger.bury(ledger.find(Class::Handle, handle.addr())?, Stage::Disowned);
        None
    });
}

pub fn descriptor_attached(handle: Ptr<Handle>, fd: Fd) {
    consult(Moment::Misused, &mut |ledger| {
        let record = ledger.find(Class::Handle, handle.addr())?;
        record.facts.fd.set(Some(fd));
        record.file.set(fd.identity().ok());
        None
    });
}

pub fn handle_used(handle: Ptr<Handle>) {
    consult(Moment::Misused, &mut |ledger| misuse(ledger, handle));
}

/// BIND, for one, stops timers that it has closed and not yet freed.
pub fn handle_stopped(handle: Ptr<Handle>) {
    consult(Moment::Misused, &mut |ledger| {
        misuse(ledger, handle).filter(|finding| !finding.is(&USED_AFTER_CLOSE))
    });
}

pub fn handle_closing(handle: Ptr<Handle>) {
    let stack = here();
    consult(Moment::Misused, &mut |ledger| {
        let Some(record) = ledger.find(Class::Handle, handle.addr()) else {
            return stranger(ledger, handle);
        };
        if !matches!(record.stage.get(), Stage::Open | Stage::Disowned) {
            return DOUBLE_CLOSE.about(record);
        }
        let finding = misuse(ledger, handle);
        ledger.unlist(record);
        record.join(ledger.find(Class::Loop, record.seal.event_loop as usize)?);
        record.stage.set(Stage::Closing);
        record.facts.closed.set(stack);
        finding
    });
}

/// This may be a signal handler that interrupted the lock's holder, so it cannot wait for the lock.
pub fn async_sent(handle: Ptr<Handle>) {
    let inspect = |ledger: &Ledger| {
        let Some(record) = ledger.find(Class::Handle, handle.addr()) else {
            return stranger(ledger, handle);
        };
        let is_racing = record.stage.get() == Stage::Closing
            && record.owner.get().is_some_and(loops::is_run_elsewhere);
        if is_racing { SEND_DURING_CLOSE.about(record) } else { decay(ledger, record) }
    };
    preserving_errno(|| {
        let ledger = LEDGER.try_lock().filter(|ledger| !ledger.has_gaps.get());
        let report = ledger.and_then(|ledger| inspect(&ledger).map(Report::from));
        report.as_ref().inspect(|report| report.print(Moment::Misused, &|| {}));
    });
}

fn misuse(ledger: &Ledger, handle: Ptr<Handle>) -> Option<Finding> {
    let Some(record) = ledger.find(Class::Handle, handle.addr()) else {
        return stranger(ledger, handle);
    };
    decay(ledger, record).or_else(|| loops::wrong_thread(record.owner.get()?, record)).or_else(
        || {
            record.touch();
            // Its descriptor is the program's, to close or replace just before it stops or restarts.
            if handle.r#type == HandleKind::Poll {
                record.file.set(record.facts.fd.get()?.identity().ok().or(record.file.get()));
                return None;
            }
            sweep::closed_behind(record)
        },
    )
}

/// What is wrong with using the memory that `record` is about.
fn decay(ledger: &Ledger, record: Ptr<Record>) -> Option<Finding> {
    match (record.is_intact(&mut MemoryReader::default()), record.stage.get()) {
        (true, Stage::Closed) => USED_AFTER_CLOSE.about(record),
        (true, _) => None,
        (false, Stage::Open | Stage::Closing) => HANDLE_LOST.about(record),
        (false, _) => match seal_at(record.facts.address) {
            Some(seal) if seal == Seal::default() => USED_AFTER_CLOSE.about(record),
            seal => seal.and_then(|seal| moved(ledger, seal)).or(USED_AFTER_FREE.about(record)),
        },
    }
}

/// What to make of a handle that has no record.
fn stranger(ledger: &Ledger, handle: Ptr<Handle>) -> Option<Finding> {
    let seal = seal_at(handle.addr());
    let mistake = match seal {
        Some(seal) if seal == Seal::default() => &ZEROED_HANDLE,
        Some(seal) if home_of(ledger, seal).is_some() && handle.is_closing() => &USED_AFTER_CLOSE,
        _ => &NOT_A_HANDLE,
    };
    seal.and_then(|seal| moved(ledger, seal)).or(mistake.at(Class::Handle, handle.addr()))
}

fn moved(ledger: &Ledger, seal: Seal) -> Option<Finding> {
    HANDLE_MOVED.about(home_of(ledger, seal)?.members.members().find(|it| it.seal == seal)?)
}

fn home_of(ledger: &Ledger, seal: Seal) -> Option<Ptr<Record>> {
    ledger.find(Class::Loop, seal.event_loop as usize)
}

fn seal_at(address: usize) -> Option<Seal> {
    Seal::read(Class::Handle, address, &mut MemoryReader::default())
}
