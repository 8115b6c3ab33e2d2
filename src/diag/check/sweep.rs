//! Looking for damage that the program did without calling the library.
//!
//! Looking at everything after each callback would take quadratic time. A sweep takes the objects
//! that were used since the last one, which are the likely ones, and then others in turn: a few,
//! and more as time passes.

use super::consult;
use super::ledger::{Class, Record};
use super::mistakes::*;
use super::report::{Finding, Moment};
use crate::raw::Ptr;
use crate::reactor::{Handle, HandleKind, Loop};
use crate::sys::clock;
use crate::sys::memory::MemoryReader;

const LEAST_SWEPT: usize = 16;

/// Each time that this passes between sweeps, one more object is looked at.
const NANOS_PER_OBJECT: u64 = 4_000;

pub(super) fn look_around(event_loop: usize, moment: Moment) {
    let mut reader = MemoryReader::default();
    sweep(event_loop, moment, &mut |record| broken_seal(record, &mut reader));
}

/// A loop that waits on a closed descriptor may never wake to find out.
pub fn before_waiting(event_loop: Ptr<Loop>) {
    let mut reader = MemoryReader::default();
    let mut inspect = |record| broken_seal(record, &mut reader).or_else(|| closed_behind(record));
    sweep(event_loop.addr(), Moment::Noticed, &mut inspect);
}

fn sweep(
    event_loop: usize,
    moment: Moment,
    inspect: &mut dyn FnMut(Ptr<Record>) -> Option<Finding>,
) {
    consult(moment, &mut |ledger| {
        let home = ledger.find(Class::Loop, event_loop)?;
        let members = &home.members;
        let earned = (clock::monotonic() - members.last_sweep.get()) / NANOS_PER_OBJECT;
        let quota = members.recent.iter().count() + LEAST_SWEPT + earned as usize;
        members.recent.append(&members.settled);
        members.settled.append(&members.recent);
        let finding = (0..quota.min(members.count.get())).find_map(|_| {
            let record = members.settled.pop_front()?;
            members.settled.push_back(record);
            inspect(record)
        });
        members.last_sweep.set(clock::monotonic());
        finding
    });
}

pub(super) fn lost(record: Ptr<Record>) -> Option<Finding> {
    broken_seal(record, &mut MemoryReader::default())
}

fn broken_seal(record: Ptr<Record>, reader: &mut MemoryReader) -> Option<Finding> {
    match record.facts.class {
        _ if record.owner.get().is_none() || record.is_intact(reader) => None,
        Class::Request => REQUEST_LOST.about(record),
        _ => HANDLE_LOST.about(record),
    }
}

/// Compares the descriptor of an intact handle with the one that it was given.
pub(super) fn closed_behind(record: Ptr<Record>) -> Option<Finding> {
    let (fd, file) = record.facts.fd.get().zip(record.file.get())?;
    // SAFETY: the caller has just found the handle intact.
    #[allow(unsafe_code)]
    let handle = unsafe { Ptr::from_raw(record.facts.address as *mut Handle) }?;
    let is_needed = match handle.r#type {
        _ if handle.is_closing() => false,
        HandleKind::Poll => handle.is_active(),
        HandleKind::Udp => true,
        // A spawn that fails takes its streams' descriptors back.
        _ => handle.fileno() == Ok(fd),
    };
    // Putting another file behind stdio is how it is redirected.
    if !is_needed || fd.identity().is_ok_and(|now| now == file || fd.is_stdio()) {
        return None;
    }
    record.file.set(None);
    DESCRIPTOR_CLOSED.about(record)
}
