//! Short, late and reordered reads and writes.

use core::fmt::{self, Display, Formatter};
use core::sync::atomic::Ordering::Relaxed;

use process_tree::faults::Kind;

use super::random::{Rng, unanswered};
use super::{is_on, note};
use crate::diag::type_name;
use crate::raw::{Buf, Error, Ptr, Result};
use crate::reactor::probe::Subject;
use crate::reactor::{Handle, HandleKind, Loop};
use crate::stream::{Stream, Transport};
use crate::sys::clock;
use crate::sys::fd::{ATOMIC_PIPE_WRITE, Fd};
use crate::sys::poller::Readiness;
use crate::sys::socket::{self, SockOpt};

/// How many short or empty reads may come before a whole one.
const MAX_FRAGMENTS: usize = 3;

/// A stream, as the log names it.
pub struct Named(pub Ptr<Handle>);

impl Display for Named {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let fd = self.0.fileno().unwrap_or(Fd::NONE);
        write!(f, "{} fd {}", type_name(Subject::Handle(self.0)), fd.0)
    }
}

/// `EAGAIN` if a ready stream is to be left alone for a moment.
pub fn delay_read(stream: Ptr<Handle>) -> Result {
    let delay = choose(Kind::Delays, stream).and_then(|mut rng| rng.delay());
    let Some(delay) = delay.filter(|_| is_byte_stream(stream)) else { return Ok(()) };
    note(Kind::Delays, format_args!("delayed a read on {}", Named(stream)));
    if stream.r#type == HandleKind::Tcp || !counts_on_prompt_reads(&stream.r#loop) {
        return Err(Error::EAGAIN);
    }
    clock::sleep(delay);
    Ok(())
}

/// With no network in between, libuv reads bytes in the next iteration, and ahead of a later signal
/// or exit. A loop that could notice otherwise has to wait as a whole.
fn counts_on_prompt_reads(event_loop: &Loop) -> bool {
    let mut active = event_loop.handles.iter().filter(|it| it.is_active());
    event_loop.features.diag.faults.is_stepped.get()
        || active.any(|it| matches!(it.r#type, HandleKind::Process | HandleKind::Signal))
}

/// How many fragments to read from a ready stream before reading it as usual.
pub fn short_reads(stream: Ptr<Handle>) -> u32 {
    let rng = choose(Kind::Reads, stream).filter(|_| is_byte_stream(stream));
    rng.map_or(0, |mut rng| rng.below(MAX_FRAGMENTS + 1) as u32)
}

/// The part of `buf` that a fragment may fill. Something is always left for the next read.
pub fn shorten_read(stream: Ptr<Handle>, buf: Buf) -> Result<Buf> {
    let fd = stream.fileno()?;
    let waiting = fd.bytes_waiting().unwrap_or(0).min(buf.len());
    let len = shorten(&mut Rng::for_stream(Kind::Reads, fd), waiting);
    let stream = Named(stream);
    note(Kind::Reads, format_args!("cut a read on {stream} to {len} of {waiting} bytes"));
    if len == 0 { Err(Error::EAGAIN) } else { Ok(buf.take(len)) }
}

/// What to send in place of `bufs`, if a uv_try_write() is to be partial. It may be refused.
pub fn shorten_write(stream: Ptr<Handle>, bufs: &[Buf]) -> Result<Option<Buf>> {
    let first = bufs.iter().find(|buf| buf.len() > 0);
    let Some((first, mut rng)) = first.zip(choose(Kind::Writes, stream)) else { return Ok(None) };
    let len = shorten(&mut rng, first.len());
    // A pipe takes a small write whole or not at all.
    let is_atomic = transport(stream) == Some(Transport::Pipe) && first.len() <= ATOMIC_PIPE_WRITE;
    if rng.one_in(2) || is_atomic && len > 0 || !may_disturb_writes(stream) {
        return Ok(None);
    }
    note(Kind::Writes, format_args!("cut a uv_try_write on {} to {len} bytes", Named(stream)));
    if len == 0 { Err(Error::EAGAIN) } else { Ok(Some(first.take(len))) }
}

/// `EAGAIN` if the kernel's buffer is to seem full. A program may count on the smallest there is.
pub fn refuse_write(stream: Ptr<Handle>) -> Result {
    let may_be_full = unanswered(stream.fileno()?).load(Relaxed) >= ATOMIC_PIPE_WRITE;
    let is_hit = || choose(Kind::Writes, stream).is_some_and(|mut rng| rng.one_in(2));
    if !(may_be_full && is_hit() && may_disturb_writes(stream)) {
        return Ok(());
    }
    note(Kind::Writes, format_args!("held up a write on {}", Named(stream)));
    Err(Error::EAGAIN)
}

pub fn shuffle_ready(event_loop: &Loop, batch: &mut [Readiness]) {
    // Whether the loop's waker is among them is a matter of timing, and must change nothing.
    let mut count = 0;
    for at in 0..batch.len() {
        if batch[at].token().is_some() {
            batch.swap(count, at);
            count += 1;
        }
    }
    if count > 1 && is_on(Kind::Order) {
        let shuffles = &event_loop.features.diag.faults.shuffles;
        shuffles.update(|shuffles| shuffles.wrapping_add(1));
        let mut rng = Rng::new(Kind::Order, 1, shuffles.get().into());
        (1..count).rev().for_each(|last| batch.swap(last, rng.below(last + 1)));
        note(Kind::Order, format_args!("shuffled {count} ready descriptors"));
    }
}

fn choose(kind: Kind, stream: Ptr<Handle>) -> Option<Rng> {
    stream.fileno().ok().filter(|_| is_on(kind)).map(|fd| Rng::for_stream(kind, fd))
}

/// A length below `len`. One time in four it is nothing, and as often a single byte.
fn shorten(rng: &mut Rng, len: usize) -> usize {
    let (style, any) = (rng.below(4), rng.below(len.max(1)));
    if style < 2 { any.min(style) } else { any }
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
