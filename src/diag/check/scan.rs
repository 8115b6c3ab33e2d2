//! Looking for damage that the program did without calling the library.
//!
//! Looking at everything after each callback would take quadratic time. A scan takes the objects
//! that were used since the last one, which are the likely ones, and then others in turn: a few,
//! and more as time passes.

use core::ffi::CStr;

use super::mistakes::*;
use super::registry::{Class, Record};
use super::report::{Blame, Finding, Site};
use super::with_registry;
use crate::diag::clock::real_time;
use crate::fs::{FsEvent, FsPoll};
use crate::raw::Ptr;
use crate::reactor::{Handle, HandleKind, Loop};
use crate::sys::memory::MemoryReader;

const MIN_SCANNED: usize = 16;

/// Each time that this passes between scans, one more object is looked at.
const NANOS_PER_OBJECT: u64 = 4_000;

pub fn scan(event_loop: usize, site: Site) {
    let mut reader = MemoryReader::default();
    scan_with(event_loop, site, &mut |record| check_fingerprint(record, &mut reader));
}

/// A loop that waits on a closed descriptor may never wake to find out.
pub fn before_waiting(event_loop: Ptr<Loop>) {
    let mut reader = MemoryReader::default();
    let mut inspect = |record| {
        check_fingerprint(record, &mut reader).or_else(|| check_handle(record, &mut reader))
    };
    scan_with(event_loop.addr(), Site::Noticed, &mut inspect);
}

fn scan_with(
    event_loop: usize,
    site: Site,
    inspect: &mut dyn FnMut(Ptr<Record>) -> Option<Finding>,
) {
    with_registry(site, |registry| {
        let owner = registry.find(Class::Loop, event_loop)?;
        let members = &owner.state;
        let earned = (real_time() - members.last_scan.get()) / NANOS_PER_OBJECT;
        let quota = members.recent.iter().count() + MIN_SCANNED + earned as usize;
        members.recent.append(&members.settled);
        members.settled.append(&members.recent);
        let finding = (0..quota.min(members.count.get())).find_map(|_| {
            let record = members.settled.pop_front()?;
            members.settled.push_back(record);
            inspect(record)
        });
        members.last_scan.set(real_time());
        finding
    });
}

pub fn check_intact(record: Ptr<Record>) -> Option<Finding> {
    check_fingerprint(record, &mut MemoryReader::default())
}

fn check_fingerprint(record: Ptr<Record>, reader: &mut MemoryReader) -> Option<Finding> {
    match record.description.class {
        _ if record.owner.get().is_none() => None,
        _ if record.is_on_dead_frame(reader) => FRAME_RETURNED.about(record),
        _ if record.is_intact(reader) => None,
        Class::Request => REQUEST_LOST.about(record),
        _ => HANDLE_LOST.about(record),
    }
}

/// Notes the path that it watches, and checks its descriptor.
fn check_handle(record: Ptr<Record>, reader: &mut MemoryReader) -> Option<Finding> {
    let handle = record.intact_handle(reader)?;
    let note = |path: Option<&CStr>| record.path.set(path.map_or(0, |it| it.as_ptr().addr()));
    handle.downcast::<FsEvent>().inspect(|it| it.with_path(note));
    handle.downcast::<FsPoll>().inspect(|it| it.with_path(note));
    check_descriptor(handle, record)
}

/// Compares the descriptor of a handle with the one that it was given.
pub fn check_descriptor(handle: Ptr<Handle>, record: Ptr<Record>) -> Option<Finding> {
    let (fd, file) = record.description.fd.get().zip(record.file.get())?;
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
