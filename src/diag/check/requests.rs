//! A request's life, from the call that takes it to its callback.

use super::ledger::{Class, Facts, Record, Seal, Stage, here};
use super::mistakes::*;
use super::report::{Finding, Moment};
use super::{consult, loops, sweep};
use crate::diag::type_name;
use crate::raw::{Buf, Ptr, Result};
use crate::reactor::probe::Subject;
use crate::reactor::{Loop, Payload, Request};
use crate::stream::Write;
use crate::sys::memory::MemoryReader;
use crate::udp::UdpSend;

/// How much of one buffer is compared. Writes of gigabytes must not take seconds longer.
const MAX_SAMPLED: usize = 16 << 20;

/// Before the request is written over, or what it holds is freed.
pub fn request_claimed(address: usize) {
    consult(Moment::Misused, &mut |ledger| {
        let record = ledger.find(Class::Request, address)?;
        sweep::lost(record).or(REQUEST_REUSED.about(record))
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
    let (class, type_name) = (Class::Request, type_name(Subject::Request(request)).0);
    let facts =
        Facts { class, type_name, address: request.addr(), made: here(), ..Facts::default() };
    let mut longest = [Sample::default(); _];
    for buf in unsent {
        let shortest = longest.iter_mut().min_by_key(|sample| sample.len);
        if let Some(shortest) = shortest.filter(|shortest| shortest.len < buf.len()) {
            *shortest =
                Sample { address: buf.base().addr(), len: buf.len().min(MAX_SAMPLED), sum: 0 };
        }
    }
    longest.iter_mut().for_each(|sample| sample.sum = sample.checksum());
    consult(Moment::Misused, &mut |ledger| {
        let Some(home) = ledger.find(Class::Loop, event_loop.addr()) else {
            return NOT_A_LOOP.at(Class::Loop, event_loop.addr());
        };
        let record = ledger.add(&facts, Seal::of_request(request))?;
        record.join(home);
        record.stage.set(stage);
        record.unsent.set(longest);
        loops::wrong_thread(home, record)
    });
}

pub fn job_starts(request: Ptr<Request>) {
    consult(Moment::Noticed, &mut |ledger| {
        sweep::lost(ledger.find(Class::Request, request.addr())?)
    });
}

/// Its next callback is its last.
pub fn job_returned(request: Ptr<Request>) {
    consult(Moment::Noticed, &mut |ledger| {
        let record = ledger.find(Class::Request, request.addr())?;
        record.stage.set(Stage::Open);
        sweep::lost(record)
    });
}

/// One of the longest buffers of a write.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    address: usize,
    len: usize,
    sum: u64,
}

impl Sample {
    fn checksum(&self) -> u64 {
        let mix =
            |sum: u64, word: u64| (sum.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut reader = MemoryReader::default();
        let (words, rest) = reader.bytes(self.address, self.len).unwrap_or_default().as_chunks();
        let sum = words.iter().map(|word| u64::from_ne_bytes(*word)).fold(1, mix);
        rest.iter().map(|byte| u64::from(*byte)).fold(sum, mix)
    }
}

pub(super) fn changed_buffer(request: Ptr<Request>, record: Ptr<Record>) -> Option<Finding> {
    let outcome = inspect_send(request, |_, outcome| outcome);
    // What was never sent does not matter.
    let is_changed =
        outcome.is_ok() && record.unsent.get().iter().any(|sample| sample.checksum() != sample.sum);
    if is_changed { BUFFER_CHANGED.about(record) } else { None }
}
