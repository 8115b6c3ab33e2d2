//! Writing.
//!
//! A write goes to the kernel at once if nothing is ahead of it, and waits in `unsent` otherwise.
//! Then it waits in `finished`, because callbacks run only from the loop.

use core::cell::{Cell, RefCell};
use core::ffi::c_int;

use super::{Stream, gather};
use crate::raw::{
    Buf, Buffers, Error, Link, Private, Ptr, Result, Status, extends, has, tagged, total_len,
};
use crate::reactor::probe::Event;
use crate::reactor::{Flags, Handle, HandleKind, Request, RequestKind, Uninit, probe};
use crate::sys::fd::MAX_BUFS;
use crate::sys::poller::Events;
use crate::sys::socket;

/// A fast reader must not starve the loop's other handles.
const MAX_CALLS_AT_ONCE: u32 = 32;

/// A request to write to a stream.
#[doc(alias = "uv_write_t", alias = "struct uv_write_s")]
#[repr(C)]
pub struct Write {
    pub base: Request,
    pub cb: Cell<WriteCb>,
    /// The handle to pass, until it has been sent.
    pub send_handle: Cell<Option<Ptr<Stream>>>,
    pub handle: Ptr<Stream>,
    pub(super) link: Link,
    /// How many of its bytes the kernel has taken.
    pub(super) written: Private<Cell<usize>, 1>,
    pub(super) stage: Private<RefCell<WriteStage>, 10>,
}
extends!(Write: Request);
tagged!(Write = RequestKind::Write);
has!(Write: Link = link);

pub enum WriteStage {
    /// What is still to be sent.
    Queued(Buffers),
    /// `never_sent` counts in the stream's `write_queue_size` until the callback.
    Finished { outcome: Result, never_sent: usize },
}

#[doc(alias = "uv_write_cb")]
pub type WriteCb = Option<extern "C" fn(req: Ptr<Write>, status: c_int)>;

/// What one system call was given.
pub(super) struct Offer {
    pub writes: usize,
    pub bufs: usize,
}

impl Ptr<Stream> {
    pub(super) fn write(
        self,
        write: Uninit<Write>,
        bufs: &[Buf],
        send_handle: Option<Ptr<Stream>>,
        callback: WriteCb,
    ) -> Result {
        self.check_write(bufs, send_handle, self.carries_handles())?;
        let size = self.write_queue_size.get().checked_add(total_len(bufs)).ok_or(Error::EINVAL)?;
        let buffers = Buffers::copy_of(bufs)?;
        let write = write.init_request(|base| Write {
            base,
            cb: Cell::new(callback),
            send_handle: Cell::new(send_handle),
            handle: self,
            link: Link::new(),
            written: Private::default(),
            stage: Private::new(RefCell::new(WriteStage::Queued(buffers))),
        });
        let may_go_now = self.is_drained();
        self.write_queue_size.set(size);
        self.state.unsent.push_back(write);
        if may_go_now {
            self.flush();
        } else if self.connecting.get().is_none() {
            self.watch(Events::WRITABLE);
        }
        write.accept_on(self.r#loop);
        Ok(())
    }

    #[inline]
    pub(super) fn try_write(self, bufs: &[Buf], send_handle: Option<Ptr<Stream>>) -> Result<usize> {
        if !self.is_drained() {
            return Err(Error::EAGAIN);
        }
        // Here libuv passes a handle over any local socket.
        self.check_write(bufs, send_handle, self.r#type == HandleKind::NamedPipe)?;
        let part = probe::active().map_or(Ok(None), |it| it.shorten_write(self.handle(), bufs))?;
        self.send(part.as_ref().map_or(bufs, core::slice::from_ref), send_handle)
    }

    /// Bytes that failed to go count until their callback.
    fn is_drained(self) -> bool {
        self.connecting.get().is_none() && self.write_queue_size.get() == 0
    }

    pub(super) fn has_backlog(self) -> bool {
        self.connecting.get().is_some() || !self.state.unsent.is_empty()
    }

    fn check_write(self, bufs: &[Buf], send_handle: Option<Ptr<Stream>>, may_pass: bool) -> Result {
        if !self.r#type.is_stream() {
            return Err(Error::EINVAL);
        }
        Buffers::check_count(bufs)?;
        self.fd()?;
        match send_handle {
            _ if !self.is(Flags::WRITABLE) => Err(Error::EPIPE),
            Some(_) if !may_pass => Err(Error::EINVAL),
            Some(send_handle) => send_handle.handle().fileno().map(drop).or(Err(Error::EBADF)),
            None => Ok(()),
        }
    }

    /// Sends what the descriptor will take, and calls back what is done.
    pub(super) fn serve_writes(self) {
        self.flush();
        if !self.state.finished.is_empty()
            && probe::active().is_some_and(|it| it.delays_write_callbacks(self.handle()))
        {
            return self.defer();
        }
        self.report_writes();
        if !self.has_backlog() {
            self.unwatch(Events::WRITABLE);
            self.finish_shutdown();
        }
    }

    fn flush(self) {
        let (mut calls, mut gather_limit) = (0, gather::FIRST_LIMIT);
        while let Some(first) = self.state.unsent.front() {
            let is_full = match self.send_from(first, gather_limit) {
                Ok(Some(sent)) => {
                    gather_limit = gather::limit_after(sent);
                    false
                }
                Ok(None) | Err(Error::EAGAIN) => true,
                Err(error) => {
                    // The pending phase comes back for the rest.
                    self.unwatch(Events::WRITABLE);
                    return self.finish_write(first, Err(error));
                }
            };
            calls += 1;
            if self.is(Flags::BLOCKING_WRITES) {
                if is_full && let Err(error) = self.fd().and_then(|fd| fd.wait_until_writable()) {
                    return self.finish_write(first, Err(error));
                }
            } else if is_full || calls == MAX_CALLS_AT_ONCE {
                return self.watch(Events::WRITABLE);
            }
        }
    }

    /// One system call. Returns how many bytes it took, if that was all that it was offered.
    fn send_from(self, first: Ptr<Write>, gather_limit: usize) -> Result<Option<usize>> {
        let has_more = self.state.unsent.after(first).is_some();
        let gathered = if has_more { self.send_gathered(gather_limit) } else { None };
        let (offer, sent) = gathered.unwrap_or_else(|| {
            let stage = first.stage.borrow();
            let offer = Offer { writes: 1, bufs: stage.remaining().len().min(MAX_BUFS) };
            (offer, self.send(stage.remaining(), first.send_handle.get()))
        });
        let sent = sent?;
        first.send_handle.set(None);
        self.write_queue_size.update(|size| size - sent);

        let (mut unaccounted, mut bufs_taken) = (sent, 0);
        for write in self.state.unsent.iter().take(offer.writes) {
            let mut stage = write.stage.borrow_mut();
            let bufs_before = stage.remaining().len();
            let share = stage.advance(unaccounted);
            let bufs_left = stage.remaining().len();
            drop(stage);
            write.written.update(|written| written + share);
            unaccounted -= share;
            bufs_taken += bufs_before - bufs_left;
            if bufs_left > 0 {
                break;
            }
            self.finish_write(write, Ok(()));
        }
        Ok((bufs_taken >= offer.bufs).then_some(sent))
    }

    /// Makes the calls that libuv makes, because sandboxes are written around them.
    pub(super) fn send(self, bufs: &[Buf], send_handle: Option<Ptr<Stream>>) -> Result<usize> {
        let fd = self.fd()?;
        probe::emit(Event::Sending);
        match send_handle.map(Ptr::part::<Handle>) {
            Some(send_handle) => socket::send_with_fd(fd, bufs, send_handle.fileno()?),
            None => fd.write(bufs),
        }
        .map_err(socket::full_as_again)
        .inspect(|&sent| self.learn_transport(bufs, sent))
    }

    fn finish_write(self, write: Ptr<Write>, outcome: Result) {
        write.stage.borrow_mut().finish(outcome);
        write.link.unlink();
        self.state.finished.push_back(write);
        self.defer();
    }

    /// The caller sees to their callbacks.
    pub(super) fn fail_unsent(self, error: Error) {
        self.state.unsent.iter().for_each(|write| write.stage.borrow_mut().finish(Err(error)));
        self.state.finished.append(&self.state.unsent);
    }

    pub(super) fn report_writes(self) {
        self.state.finished.drain(|write| {
            let WriteStage::Finished { outcome, never_sent } = *write.stage.borrow() else {
                unreachable!()
            };
            self.write_queue_size.update(|size| size - never_sent);
            write.retire_from(self.r#loop);
            write.call(write.cb.get(), (outcome.status(),));
        });
    }
}

impl Ptr<Write> {
    /// Gives up what has not been sent. A write that has finished keeps its outcome.
    pub fn cancel(self) {
        let is_queued = self.stage.borrow().outcome().is_none();
        // Closing cancels it anyway, and the stream must not be scheduled again.
        if is_queued && !self.handle.is_closing() {
            self.handle.finish_write(self, Err(Error::ECANCELED));
        }
    }
}

impl Write {
    /// The bytes that have yet to go, and how it ended if it has.
    pub(crate) fn inspect<R>(&self, look: impl FnOnce(&[Buf], Result) -> R) -> R {
        let stage = self.stage.borrow();
        look(stage.remaining(), stage.outcome().unwrap_or(Ok(())))
    }
}

impl WriteStage {
    #[inline(always)]
    pub(super) fn remaining(&self) -> &[Buf] {
        match self {
            Self::Queued(buffers) => buffers.remaining(),
            Self::Finished { .. } => &[],
        }
    }

    fn outcome(&self) -> Option<Result> {
        if let Self::Finished { outcome, .. } = self { Some(*outcome) } else { None }
    }

    fn advance(&mut self, count: usize) -> usize {
        match self {
            Self::Queued(buffers) => buffers.advance(count),
            Self::Finished { .. } => 0,
        }
    }

    #[inline(always)]
    fn finish(&mut self, outcome: Result) {
        *self = Self::Finished { outcome, never_sent: total_len(self.remaining()) };
    }
}
