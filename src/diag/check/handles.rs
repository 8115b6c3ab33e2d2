//! A handle's life, from init to close.

use super::mistakes::*;
use super::registry::{Class, Description, Fingerprint, REGISTRY, Record, Registry, Stage};
use super::report::{Blame, Finding, Site};
use super::{loops, scan, stack, with_registry};
use crate::raw::Ptr;
use crate::reactor::{Handle, HandleKind, Loop};
use crate::sys::fd::Fd;
use crate::sys::memory::MemoryReader;
use crate::sys::signal::preserving_errno;

/// Before the handle is written over.
pub fn handle_initialising(address: usize, event_loop: Ptr<Loop>, kind: HandleKind) {
    let (class, mut stopped) = (Class::Handle, None);
    with_registry(Site::Misused, |registry| {
        let Some(owner) = registry.find(Class::Loop, event_loop.addr()) else {
            return NOT_A_LOOP.at(Class::Loop, event_loop.addr());
        };
        // A loop that nobody runs may have been abandoned, with all of its handles.
        let is_in_use = |old: Ptr<Record>| old == owner || loops::is_running(old);
        match registry.find(class, address).filter(|old| old.owner.get().is_some_and(is_in_use)) {
            Some(old) => scan::check_intact(old).or_else(|| {
                stopped = old
                    .intact_handle(&mut MemoryReader::default())
                    .filter(|it| is_only_a_member(*it));
                if stopped.is_some() {
                    STOPPED_DOUBLE_INIT.about(old)
                } else {
                    DOUBLE_INIT.about(old)
                }
            }),
            None => loops::check_thread(owner, owner),
        }
    });
    // So that it is safe to go on.
    stopped.into_iter().for_each(Ptr::abandon_init);
    let type_name = kind.name().unwrap_or_default().to_bytes();
    with_registry(Site::Noticed, |registry| {
        let owner = registry.find(Class::Loop, event_loop.addr())?;
        let fingerprint = Fingerprint::of_next_handle(event_loop, kind);
        registry.add(Description::new(class, type_name, address), fingerprint)?.join(owner);
        // The new handle is about to be linked to the one before it.
        scan::check_intact(registry.find(class, event_loop.handles.back()?.addr())?)
    });
}

/// Whether its loop's list of handles is all that leads to it.
fn is_only_a_member(handle: Ptr<Handle>) -> bool {
    use HandleKind::*;
    matches!(handle.r#type, Check | Idle | Poll | Prepare | Timer)
        && !handle.is_active()
        && !handle.is_closing()
}

pub fn handle_disowned(handle: Ptr<Handle>) {
    with_registry(Site::Misused, |registry| {
        registry.quarantine(registry.find(Class::Handle, handle.addr())?, Stage::Disowned);
        None
    });
}

pub fn descriptor_attached(handle: Ptr<Handle>, fd: Fd) {
    with_registry(Site::Misused, |registry| {
        let record = registry.find(Class::Handle, handle.addr())?;
        record.description.fd.set(Some(fd));
        record.file.set(fd.identity().ok());
        None
    });
}

pub fn handle_used(handle: Ptr<Handle>) {
    with_registry(Site::Misused, |registry| check_use(registry, handle));
}

/// BIND, for one, stops timers that it has closed and not yet freed.
pub fn handle_stopped(handle: Ptr<Handle>) {
    with_registry(Site::Misused, |registry| {
        check_use(registry, handle).filter(|finding| !finding.is(&USED_AFTER_CLOSE))
    });
}

pub fn handle_closing(handle: Ptr<Handle>) {
    with_registry(Site::Misused, |registry| {
        let Some(record) = registry.find(Class::Handle, handle.addr()) else {
            return check_unknown(registry, handle);
        };
        if !matches!(record.stage.get(), Stage::Open | Stage::Disowned) {
            let is_intact = record.is_intact(&mut MemoryReader::default());
            return if is_intact { &DOUBLE_CLOSE } else { &DOUBLE_CLOSE_AFTER_FREE }.about(record);
        }
        let finding = check_use(registry, handle);
        registry.unlist(record);
        record.join(registry.find(Class::Loop, record.fingerprint.event_loop as usize)?);
        record.stage.set(Stage::Closing);
        record.description.closed.set(stack::backtrace());
        finding
    });
}

/// This may be a signal handler that interrupted the lock's holder, so it cannot wait for the lock.
pub fn async_sent(handle: Ptr<Handle>) {
    let inspect = |registry: &Registry| {
        let Some(record) = registry.find(Class::Handle, handle.addr()) else {
            return check_unknown(registry, handle);
        };
        let is_racing = record.stage.get() == Stage::Closing
            && record.owner.get().is_some_and(loops::is_run_elsewhere);
        if is_racing { SEND_DURING_CLOSE.about(record) } else { check_memory(registry, record) }
    };
    preserving_errno(|| {
        let registry = REGISTRY.try_lock().filter(|registry| !registry.has_gaps.get());
        let report =
            registry.and_then(|registry| Some(inspect(&registry)?.into_report(Site::Misused)));
        report.as_ref().inspect(|report| report.print(&|_| {}));
    });
}

fn check_use(registry: &Registry, handle: Ptr<Handle>) -> Option<Finding> {
    let Some(record) = registry.find(Class::Handle, handle.addr()) else {
        return check_unknown(registry, handle);
    };
    check_memory(registry, record)
        .or_else(|| loops::check_thread(record.owner.get()?, record))
        .or_else(|| {
            record.touch();
            // Its descriptor is the program's, to close or replace just before it stops or restarts.
            if handle.r#type == HandleKind::Poll {
                record.file.set(record.description.fd.get()?.identity().ok().or(record.file.get()));
                return None;
            }
            scan::check_descriptor(handle, record)
        })
}

/// What is wrong with using the memory that `record` is about.
fn check_memory(registry: &Registry, record: Ptr<Record>) -> Option<Finding> {
    match (record.is_intact(&mut MemoryReader::default()), record.stage.get()) {
        (true, Stage::Closed) => USED_AFTER_CLOSE.about(record),
        (true, _) => None,
        (false, Stage::Open | Stage::Closing) => HANDLE_LOST.about(record),
        (false, _) => match fingerprint_at(record.description.address) {
            Some(fingerprint) if fingerprint == Fingerprint::default() => {
                USED_AFTER_CLOSE.about(record)
            }
            fingerprint => fingerprint
                .and_then(|fingerprint| check_moved(registry, fingerprint))
                .or(USED_AFTER_FREE.about(record)),
        },
    }
}

/// What to make of a handle that has no record.
fn check_unknown(registry: &Registry, handle: Ptr<Handle>) -> Option<Finding> {
    let fingerprint = fingerprint_at(handle.addr());
    let mistake = match fingerprint {
        Some(fingerprint) if fingerprint == Fingerprint::default() => &ZEROED_HANDLE,
        Some(fingerprint) if owner_of(registry, fingerprint).is_some() && handle.is_closing() => {
            &USED_AFTER_CLOSE
        }
        _ => &NOT_A_HANDLE,
    };
    fingerprint
        .and_then(|fingerprint| check_moved(registry, fingerprint))
        .or(mistake.at(Class::Handle, handle.addr()))
}

fn check_moved(registry: &Registry, fingerprint: Fingerprint) -> Option<Finding> {
    HANDLE_MOVED.about(
        owner_of(registry, fingerprint)?
            .state
            .members()
            .find(|it| it.fingerprint == fingerprint)?,
    )
}

fn owner_of(registry: &Registry, fingerprint: Fingerprint) -> Option<Ptr<Record>> {
    registry.find(Class::Loop, fingerprint.event_loop as usize)
}

fn fingerprint_at(address: usize) -> Option<Fingerprint> {
    Fingerprint::read(Class::Handle, address, &mut MemoryReader::default())
}
