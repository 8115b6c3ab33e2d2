//! Writing. A write goes to the kernel at once if nothing is ahead of it, and is queued otherwise.

use core::cell::Cell;

use super::{Stream, gather};
use crate::raw::{Buf, Buffers, Error, Link, Private, Ptr, Result, extends, has, total_len};
use crate::reactor::probe::{Event, Operation};
use crate::reactor::{Flags, Handle, HandleKind, Payload, Request, RequestKind, Uninit, probe};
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
    link: Link,
    /// How many of its bytes the kernel has taken.
    pub(super) written: Private<Cell<usize>, 1>,
    pub(super) payload: Private<Payload, 10>,
}
extends!(Write: Request, RequestKind::Write);
has!(Write: Link = link, Payload = payload);

/// `status` is 0 once the kernel has every byte, UV_ECANCELED, or an error such as UV_EPIPE or
/// UV_ECONNRESET. Writes are called back in the order that they were made.
#[doc(alias = "uv_write_cb")]
pub type WriteCb = Option<extern "C" fn(req: Ptr<Write>, status: Result)>;

/// What one system call was given.
pub(super) struct Batch {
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
        self.check_write(bufs, send_handle, self.is_ipc())?;
        let size = self.write_queue_size.get().checked_add(total_len(bufs)).ok_or(Error::EINVAL)?;
        let buffers = Buffers::copy_of(bufs)?;
        let write = write.init_request(|base| Write {
            base,
            cb: Cell::new(callback),
            send_handle: Cell::new(send_handle),
            handle: self,
            link: Link::new(),
            written: Private::default(),
            payload: Private::new(Payload::new(buffers)),
        });
        let can_send_now = self.is_drained();
        self.write_queue_size.set(size);
        self.state.writes.unsent().push_back(write);
        write.accept_on(self.r#loop);
        if can_send_now {
            self.flush();
        } else if self.connecting.get().is_none() {
            self.watch(Events::WRITABLE);
        }
        Ok(())
    }

    pub(super) fn try_write(self, bufs: &[Buf], send_handle: Option<Ptr<Stream>>) -> Result<usize> {
        Error::EAGAIN.unless(self.is_drained())?;
        // Here libuv passes a handle over any local socket.
        self.check_write(bufs, send_handle, self.r#type == HandleKind::NamedPipe)?;
        let part =
            probe::active().map_or(Ok(None), |it| (it.shorten_write)(self.handle(), bufs))?;
        self.send(part.as_ref().map_or(bufs, core::slice::from_ref), send_handle)
    }

    /// Bytes that failed to go count until their callback.
    fn is_drained(self) -> bool {
        self.connecting.get().is_none() && self.write_queue_size.get() == 0
    }

    pub(super) fn has_backlog(self) -> bool {
        self.connecting.get().is_some() || !self.state.writes.unsent().is_empty()
    }

    #[inline(always)] // For tcp_write_burst and stream_backlog.
    fn check_write(self, bufs: &[Buf], send_handle: Option<Ptr<Stream>>, may_pass: bool) -> Result {
        Error::EINVAL.unless(self.r#type.is_stream())?;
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
    pub(super) fn on_writable(self) {
        self.flush();
        self.complete_writes();
        if !self.has_backlog() {
            self.unwatch(Events::WRITABLE);
            self.finish_shutdown();
        }
    }

    fn flush(self) {
        let (mut calls, mut gather_limit) = (0, gather::FIRST_LIMIT);
        while let Some(first) = self.state.writes.unsent().front() {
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

    /// One system call. Returns how many bytes it took, if that was all that it was given.
    fn send_from(self, first: Ptr<Write>, gather_limit: usize) -> Result<Option<usize>> {
        let has_more = self.state.writes.unsent().after(first).is_some();
        let gathered = if has_more { self.send_gathered(gather_limit) } else { None };
        let (batch, sent) = gathered.unwrap_or_else(|| {
            let bufs = first.payload.unsent();
            let batch = Batch { writes: 1, bufs: bufs.len().min(MAX_BUFS) };
            (batch, self.send(&bufs, first.send_handle.get()))
        });
        let sent = sent?;
        first.send_handle.set(None);
        self.write_queue_size.update(|size| size - sent);

        let (mut unaccounted, mut bufs_taken) = (sent, 0);
        for _ in 0..batch.writes {
            let Some(write) = self.state.writes.unsent().front() else { break };
            let before = unaccounted;
            let (bufs, is_done) = write.payload.advance(&mut unaccounted);
            write.written.update(|written| written + (before - unaccounted));
            bufs_taken += bufs;
            if !is_done {
                break;
            }
            self.finish_write(write, Ok(()));
        }
        Ok((bufs_taken >= batch.bufs).then_some(sent))
    }

    /// Makes the calls that libuv makes, because sandboxes are written around them.
    #[inline(always)] // For tcp_write_burst and stream_backlog.
    pub(super) fn send(self, bufs: &[Buf], send_handle: Option<Ptr<Stream>>) -> Result<usize> {
        let fd = self.fd()?;
        probe::inject(Operation::Write(self.handle()))?;
        let outcome = match send_handle.map(Ptr::part::<Handle>) {
            Some(send_handle) => socket::send_with_fd(fd, bufs, send_handle.fileno()?),
            None => fd.write(bufs),
        };
        probe::emit(Event::Wrote(self.handle(), outcome));
        outcome.map_err(socket::enobufs_as_eagain).inspect(|&sent| self.learn_transport(bufs, sent))
    }

    fn finish_write(self, write: Ptr<Write>, outcome: Result) {
        self.state.writes.finish(write, outcome);
        self.defer();
    }

    pub(super) fn complete_writes(self) {
        self.state.writes.drain_finished(|write, outcome, unsent_len| {
            self.write_queue_size.update(|size| size - unsent_len);
            write.retire_from(self.r#loop);
            write.call(write.cb.get(), (outcome,));
        });
    }
}

impl Ptr<Write> {
    /// Gives up what has not been sent. A write that has finished keeps its outcome.
    pub fn cancel(self) {
        // Closing cancels it anyway, and the stream must not be scheduled again.
        if self.payload.outcome().is_none() && !self.handle.is_closing() {
            self.handle.finish_write(self, Err(Error::ECANCELED));
        }
    }
}
