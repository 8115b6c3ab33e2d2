//! UVRS_FAULTS: what the kernel and the scheduler may do at any time, done often.
//!
//! A choice follows from the seed and from how many of its kind the loop has made, so neither other
//! threads nor choices of other kinds disturb it.

use core::cell::Cell;
use core::num::NonZeroUsize;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use super::settings::SEED;
use crate::pool::{self, JobHeader};
use crate::raw::{Buf, Error, Ptr, Result};
use crate::reactor::probe::{Event, Span};
use crate::reactor::{Handle, Loop};
use crate::stream::{Stream, Transport};
use crate::sys::fd::ATOMIC_PIPE_WRITE;
use crate::sys::futex;
use crate::sys::poller::Readiness;
use crate::sys::socket::{self, SockOpt};

/// How many short or empty reads may come before a whole one.
const MAX_FRAGMENTS: usize = 3;

/// Longer than it takes to wake another thread of the pool, so that it can overtake.
const MAX_DELAY_MICROS: usize = 400;

/// How many times a loop has made each kind of random choice.
pub type Rolls = [Cell<u32>; 4];

#[derive(Clone, Copy)]
enum Choice {
    Read,
    Write,
    ReadyOrder,
    JobOrder,
}

pub fn event(event: Event) {
    // A single thread does keep the order.
    if let Event::JobsReceived(event_loop) = event
        && pool::size() > 1
    {
        shuffle_jobs(&event_loop);
    }
}

pub fn span(span: Span, body: &mut dyn FnMut()) {
    if let Span::Job(_) = span {
        delay_job();
    }
    body();
}

/// How many fragments to read from a ready stream before reading it as usual.
pub fn short_reads(stream: Ptr<Handle>) -> u32 {
    if is_byte_stream(stream) {
        roll(&stream.r#loop, Choice::Read, MAX_FRAGMENTS + 1) as u32
    } else {
        0
    }
}

/// The part of `buf` that a fragment may fill. Something is always left for the next read.
pub fn shorten_read(stream: Ptr<Handle>, buf: Buf) -> Result<Buf> {
    let waiting = stream.fileno()?.bytes_waiting().unwrap_or(0).min(buf.len());
    let len = shorten(&stream.r#loop, Choice::Read, waiting).ok_or(Error::EAGAIN)?;
    Ok(buf.take(len.get()))
}

/// What to send in place of `bufs`, if a uv_try_write() is to be partial. It may be refused.
pub fn shorten_write(stream: Ptr<Handle>, bufs: &[Buf]) -> Result<Option<Buf>> {
    let Some(&first) = bufs.iter().find(|buf| buf.len() > 0) else { return Ok(None) };
    if !may_disturb_writes(stream) || roll(&stream.r#loop, Choice::Write, 2) == 0 {
        return Ok(None);
    }
    let len = shorten(&stream.r#loop, Choice::Write, first.len()).ok_or(Error::EAGAIN)?;
    // A pipe takes a small write whole or not at all.
    let may_split = transport(stream) != Some(Transport::Pipe) || first.len() > ATOMIC_PIPE_WRITE;
    Ok(may_split.then_some(first.take(len.get())))
}

/// Whether the callbacks of finished writes must wait. The answer holds for one iteration.
pub fn delays_write_callbacks(stream: Ptr<Handle>) -> bool {
    let iteration = stream.r#loop.reactor.counters.iterations();
    pick(scramble(stream.rank) ^ iteration, 2) == 0 && may_disturb_writes(stream)
}

pub(super) fn shuffle_ready(event_loop: &Loop, batch: &mut [Readiness]) {
    for last in (1..batch.len()).rev() {
        batch.swap(last, roll(event_loop, Choice::ReadyOrder, last + 1));
    }
}

/// Reorders the callbacks of jobs that have finished together.
fn shuffle_jobs(event_loop: &Loop) {
    let jobs = event_loop.reactor.remote.received::<JobHeader>();
    jobs.drain(|job| match roll(event_loop, Choice::JobOrder, 2) {
        0 => jobs.push_front(job),
        _ => jobs.push_back(job),
    });
}

/// Holds up one job in four, as if its thread had lost its core.
fn delay_job() {
    static JOBS_STARTED: AtomicU32 = AtomicU32::new(0);
    let micros = pick(JOBS_STARTED.fetch_add(1, Relaxed).into(), 4 * MAX_DELAY_MICROS);
    if micros < MAX_DELAY_MICROS {
        futex::wait(&AtomicU32::new(0), 0, Some(Duration::from_micros(micros as u64)));
    }
}

/// Elsewhere the size of a read or write means something, or the call is promised to finish.
fn is_byte_stream(stream: Ptr<Handle>) -> bool {
    let Ok(fd) = stream.fileno() else { return false };
    let has_no_messages = match transport(stream) {
        None | Some(Transport::Other) => false,
        Some(Transport::UnknownSocket) => fd.option(SockOpt::TYPE) == Ok(socket::STREAM),
        Some(_) => true,
    };
    has_no_messages && fd.open_mode().is_ok_and(|mode| mode.is_nonblocking())
}

/// Test runners print their verdict and exit without waiting for it to be written.
fn may_disturb_writes(stream: Ptr<Handle>) -> bool {
    stream.fileno().is_ok_and(|fd| !fd.is_stdio()) && is_byte_stream(stream)
}

fn transport(stream: Ptr<Handle>) -> Option<Transport> {
    stream.downcast().map(Ptr::<Stream>::transport)
}

/// A number below `limit`.
fn roll(event_loop: &Loop, choice: Choice, limit: usize) -> usize {
    let rolls = &event_loop.features.diag.faults[choice as usize];
    rolls.update(|count| count.wrapping_add(1));
    pick((choice as u64 + 1) << 32 | u64::from(rolls.get()), limit)
}

/// A length below `len`. One time in four it is nothing, and as often a single byte.
fn shorten(event_loop: &Loop, choice: Choice, len: usize) -> Option<NonZeroUsize> {
    let (style, any) = (roll(event_loop, choice, 4), roll(event_loop, choice, len.max(1)));
    NonZeroUsize::new(if style < 2 { any.min(style) } else { any })
}

/// The number below `limit` that the seed gives for `occasion`.
fn pick(occasion: u64, limit: usize) -> usize {
    (scramble(scramble(SEED.load(Relaxed)) ^ occasion) % limit as u64) as usize
}

/// One step of SplitMix64.
fn scramble(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
