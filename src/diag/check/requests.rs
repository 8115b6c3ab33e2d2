//! A request's life, from the call that takes it to its callback.

use super::mistakes::*;
use super::registry::{Class, Description, Fingerprint, Record, Stage};
use super::report::{Blame, Finding, Site};
use super::runner::JOB_LOOP;
use super::stack::Activation;
use super::{leaks, loops, scan, with_registry};
use crate::fs::FsRequest;
use crate::raw::{Buf, Ptr, Result};
use crate::reactor::probe::Subject;
use crate::reactor::{Loop, Payload, Request};
use crate::stream::Write;
use crate::sys::memory::MemoryReader;
use crate::udp::UdpSend;

/// How much of one buffer is compared. Writes of gigabytes must not take seconds longer.
const MAX_SAMPLED: usize = 16 << 20;

/// Before the request is written over.
pub fn request_initialising(address: usize) {
    with_registry(Site::Misused, |registry| {
        let record = registry.find(Class::Request, address)?;
        match record.stage.get() {
            Stage::Finished => leaks::check_leak(registry, record),
            // Its loop has been abandoned.
            Stage::Open if record.owner.get()?.is_on_dead_frame(&mut MemoryReader::default()) => {
                None
            }
            _ => scan::check_intact(record).or(REQUEST_REUSED.about(record)),
        }
    });
}

pub fn request_cleaning_up(request: Ptr<Request>) {
    with_registry(Site::Misused, |registry| {
        let record = registry.find(Class::Request, request.addr());
        let record = record.or_else(|| leaks::original_of(registry, request))?;
        if record.stage.get() == Stage::Finished {
            registry.forget(record);
            return None;
        }
        scan::check_intact(record).or(REQUEST_REUSED.about(record))
    });
}

pub fn request_accepted(request: Ptr<Request>, event_loop: Ptr<Loop>) {
    let stage = if request.job.is_pooled() { Stage::Pooled } else { Stage::Open };
    inspect_send(request, |unsent, _| accept(request, event_loop, stage, unsent));
}

/// Shows `look` the bytes that have yet to go, and the outcome. Other requests have none.
fn inspect_send<R>(request: Ptr<Request>, look: impl FnOnce(&[Buf], Result) -> R) -> R {
    let of_write = request.downcast::<Write>().map(Ptr::part::<Payload>);
    match of_write.or(request.downcast::<UdpSend>().map(Ptr::part)) {
        Some(payload) => look(&payload.unsent(), payload.outcome().unwrap_or(Ok(()))),
        None => look(&[], Ok(())),
    }
}

fn accept(request: Ptr<Request>, event_loop: Ptr<Loop>, stage: Stage, unsent: &[Buf]) {
    let mut longest = [Sample::default(); _];
    for buf in unsent {
        let shortest = longest.iter_mut().min_by_key(|sample| sample.len);
        if let Some(shortest) = shortest.filter(|shortest| shortest.len < buf.len()) {
            *shortest =
                Sample { address: buf.base().addr(), len: buf.len().min(MAX_SAMPLED), sum: None };
        }
    }
    longest.iter_mut().for_each(|sample| sample.sum = sample.checksum());
    with_registry(Site::Misused, |registry| {
        let Some(owner) = registry.find(Class::Loop, event_loop.addr()) else {
            return NOT_A_LOOP.at(Class::Loop, event_loop.addr());
        };
        let record = registry
            .add(Description::of(Subject::Request(request)), Fingerprint::of_request(request))?;
        record.join(owner);
        record.stage.set(stage);
        record.buffers.set(longest);
        let mut buffers = longest.iter().filter(|sample| sample.len > 0);
        record.buffer_activation.set(buffers.find_map(|it| Activation::holding(it.address)));
        request.downcast::<FsRequest>().inspect(|it| record.path.set(it.path.get().addr()));
        loops::check_thread(owner, record)
    });
}

pub fn surround_job(request: Ptr<Request>, run: &mut dyn FnMut()) {
    with_registry(Site::Noticed, |registry| {
        let record = registry.find(Class::Request, request.addr())?;
        JOB_LOOP.set(record.owner.get()?.description.address);
        scan::check_intact(record)
    });
    run();
    JOB_LOOP.set(0);
}

/// Its next callback is its last.
pub fn job_returned(request: Ptr<Request>) {
    with_registry(Site::Noticed, |registry| {
        let record = registry.find(Class::Request, request.addr())?;
        record.stage.set(Stage::Open);
        scan::check_intact(record)
    });
}

/// One of the longest buffers of a write.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    address: usize,
    len: usize,
    sum: Option<u64>,
}

impl Sample {
    /// Nothing if it cannot be read.
    fn checksum(&self) -> Option<u64> {
        let mix =
            |sum: u64, word: u64| (sum.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (mut reader, mut sum, mut at) = (MemoryReader::default(), 1, self.address);
        while let left @ 1.. = self.len - (at - self.address) {
            let is_word = left >= 8 && at.is_multiple_of(8);
            sum = mix(sum, if is_word { reader.word(at)? } else { reader.byte(at)?.into() });
            at += if is_word { 8 } else { 1 };
        }
        Some(sum)
    }
}

pub fn check_buffers(request: Ptr<Request>, record: Ptr<Record>) -> Option<Finding> {
    let outcome = inspect_send(request, |_, outcome| outcome);
    let is_changed = record.buffers.get().iter().any(|sample| sample.checksum() != sample.sum);
    let has_ended = |it: Activation| it.has_ended(&mut MemoryReader::default());
    let is_gone = record.buffer_activation.get().is_some_and(has_ended);
    // What was never sent does not matter.
    BUFFER_CHANGED.about(record).filter(|_| outcome.is_ok() && (is_changed || is_gone))
}
