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
use crate::raw::{Buf, Error, List, Result};
use crate::reactor::{Loop, Notification};
use crate::stream::{Stream, Transport};
use crate::sys::fd::ATOMIC_PIPE_WRITE;
use crate::sys::futex;
use crate::sys::poller::Readiness;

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

/// How many fragments to read from a ready stream before reading it as usual.
#[cold]
#[inline(never)]
pub fn fragments(stream: &Stream, transport: Transport) -> usize {
    let is_fair_game = is_fair_game(stream, transport);
    if is_fair_game { stream.r#loop.roll(Choice::Read, MAX_FRAGMENTS + 1) } else { 0 }
}

/// The part of `buf` that a fragment may fill. Something is always left for the next read.
#[cold]
#[inline(never)]
pub fn fragment_of(stream: &Stream, buf: Buf) -> Result<Buf> {
    let waiting = stream.io_watcher.fd.get().bytes_waiting().unwrap_or(0).min(buf.len);
    let len = stream.r#loop.shorten(Choice::Read, waiting).ok_or(Error::EAGAIN)?;
    Ok(Buf { len: len.get(), ..buf })
}

/// What to send in place of `bufs`, if a uv_try_write() is to be partial. It may be refused.
pub fn cut_try_write(stream: &Stream, transport: Transport, bufs: &[Buf]) -> Result<Option<Buf>> {
    let Some(&first) = bufs.iter().find(|buf| buf.len > 0) else { return Ok(None) };
    if !may_disturb_writes(stream, transport) || stream.r#loop.roll(Choice::Write, 2) == 0 {
        return Ok(None);
    }
    let len = stream.r#loop.shorten(Choice::Write, first.len).ok_or(Error::EAGAIN)?;
    // A pipe takes a small write whole or not at all.
    let may_split = transport != Transport::Pipe || first.len > ATOMIC_PIPE_WRITE;
    Ok(may_split.then_some(Buf { len: len.get(), ..first }))
}

/// Whether the callbacks of finished writes must wait. The answer holds for one iteration.
#[cold]
#[inline(never)]
pub fn delays_write_callbacks(stream: &Stream, transport: Transport) -> bool {
    let iteration = stream.r#loop.reactor.counters.iterations.get();
    !stream.state.finished.is_empty()
        && pick(scramble(stream.rank) ^ iteration, 2) == 0
        && may_disturb_writes(stream, transport)
}

pub(super) fn shuffle_ready(event_loop: &Loop, batch: &mut [Readiness]) {
    for last in (1..batch.len()).rev() {
        batch.swap(last, event_loop.roll(Choice::ReadyOrder, last + 1));
    }
}

/// Reorders the callbacks of jobs that have come home together.
#[cold]
pub fn shuffle_jobs(event_loop: &Loop, jobs: &List<Notification>) {
    jobs.drain(|job| match event_loop.roll(Choice::JobOrder, 2) {
        0 => jobs.push_front(job),
        _ => jobs.push_back(job),
    });
}

/// Holds up one job in four, as if its thread had lost its core.
#[cold]
pub fn delay_job() {
    static JOBS_STARTED: AtomicU32 = AtomicU32::new(0);
    let micros = pick(JOBS_STARTED.fetch_add(1, Relaxed).into(), 4 * MAX_DELAY_MICROS);
    if micros < MAX_DELAY_MICROS {
        futex::wait(&AtomicU32::new(0), 0, Some(Duration::from_micros(micros as u64)));
    }
}

/// Elsewhere the size of a read or write means something, or the call is promised to finish.
fn is_fair_game(stream: &Stream, transport: Transport) -> bool {
    transport != Transport::Other
        && stream.io_watcher.fd.get().open_mode().is_ok_and(|mode| mode.is_nonblocking())
}

/// Test runners print their verdict and exit without waiting for it to be written.
fn may_disturb_writes(stream: &Stream, transport: Transport) -> bool {
    !stream.io_watcher.fd.get().is_stdio() && is_fair_game(stream, transport)
}

impl Loop {
    /// A number below `limit`.
    #[inline(never)]
    fn roll(&self, choice: Choice, limit: usize) -> usize {
        let rolls = &self.features.rolls[choice as usize];
        rolls.update(|count| count.wrapping_add(1));
        pick((choice as u64 + 1) << 32 | u64::from(rolls.get()), limit)
    }

    /// A length below `len`. One time in four it is nothing, and as often a single byte.
    fn shorten(&self, choice: Choice, len: usize) -> Option<NonZeroUsize> {
        let (style, any) = (self.roll(choice, 4), self.roll(choice, len.max(1)));
        NonZeroUsize::new(if style < 2 { any.min(style) } else { any })
    }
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
