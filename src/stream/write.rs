//! Writing, and shutting the writing side down.
//!
//! A write goes to the kernel at once if nothing is ahead of it, and waits in `unsent` otherwise.
//! Then it waits in `finished`, because callbacks run only from the loop.

use core::cell::{Cell, RefCell};

use crate::abi::{
    Flags, Handle, RequestKind, Shutdown, ShutdownCb, Stream, Transport, Write, WriteCb,
};
use crate::raw::{Buf, Buffers, Error, Link, Private, Ptr, Result, Status, total_len};
use crate::sys::fd::{ATOMIC_PIPE_WRITE, MAX_BUFS};
use crate::sys::poller::Events;
use crate::sys::socket::{self, BrokenPipe};
use crate::testbuild::{Switch, check, clock, faults, is_on};

/// A fast reader must not starve the loop's other handles.
const MOST_CALLS_AT_ONCE: u32 = 32;

/// Gathering more than a socket is likely to take would only be done again.
const MOST_GATHERED_BYTES: usize = 512 * 1024;

/// What one system call was given.
struct Offer {
    writes: usize,
    bytes: usize,
}

impl Ptr<Stream> {
    pub(super) fn write(
        self,
        write: Ptr<Write>,
        bufs: &[Buf],
        passenger: Option<Ptr<Stream>>,
        callback: WriteCb,
    ) -> Result {
        if is_on(Switch::CHECK) {
            check::before_sending(self.handle(), write.request());
        }
        self.check_write(bufs, passenger)?;
        let size = self.write_queue_size.get().checked_add(total_len(bufs)).ok_or(Error::EINVAL)?;
        let buffers = Buffers::copy_of(bufs)?;
        write.init_request(RequestKind::Write, |base| Write {
            base,
            cb: Cell::new(callback),
            send_handle: Cell::new(passenger),
            handle: self,
            link: Link::new(),
            outcome: Private::new(Cell::new(Ok(()))),
            buffers: Private::new(RefCell::new(buffers)),
        });
        write.accept_on(self.r#loop);
        let may_go_now = self.is_caught_up();
        self.write_queue_size.set(size);
        self.state.unsent.push_back(write);
        if may_go_now {
            self.flush();
        } else if self.connecting.get().is_none() {
            self.watch(Events::WRITABLE);
        }
        write.note_accepted(self.r#loop);
        Ok(())
    }

    #[inline]
    pub(super) fn try_write(self, bufs: &[Buf], passenger: Option<Ptr<Stream>>) -> Result<usize> {
        if !self.is_caught_up() {
            return Err(Error::EAGAIN);
        }
        self.check_write(bufs, passenger)?;
        if is_on(Switch::FAULTS) {
            return self.send_some(bufs, passenger).map_err(socket::full_as_again);
        }
        self.send(bufs, passenger).map_err(socket::full_as_again)
    }

    #[cold]
    #[inline(never)]
    fn send_some(self, bufs: &[Buf], passenger: Option<Ptr<Stream>>) -> Result<usize> {
        let part = faults::cut_try_write(&self, self.transport(), bufs)?;
        self.send(part.as_ref().map_or(bufs, core::slice::from_ref), passenger)
    }

    /// Bytes that failed to go count until their callback.
    fn is_caught_up(self) -> bool {
        self.connecting.get().is_none() && self.write_queue_size.get() == 0
    }

    fn has_backlog(self) -> bool {
        self.connecting.get().is_some() || !self.state.unsent.is_empty()
    }

    fn check_write(self, bufs: &[Buf], passenger: Option<Ptr<Stream>>) -> Result {
        if !self.r#type.is_stream() {
            return Err(Error::EINVAL);
        }
        Buffers::check_count(bufs)?;
        self.fd()?;
        match passenger {
            _ if !self.is(Flags::WRITABLE) => Err(Error::EPIPE),
            Some(_) if !self.carries_handles() => Err(Error::EINVAL),
            Some(passenger) => passenger.handle().fileno().map(drop).or(Err(Error::EBADF)),
            None => Ok(()),
        }
    }

    /// Sends what the descriptor will take, and calls back what is done.
    pub(super) fn serve_writes(self) {
        self.flush();
        if is_on(Switch::FAULTS) && faults::delays_write_callbacks(&self, self.transport()) {
            return self.defer();
        }
        self.report_writes();
        if !self.has_backlog() {
            self.unwatch(Events::WRITABLE);
            self.finish_shutdown();
        }
    }

    fn flush(self) {
        let mut calls = 0;
        while let Some(first) = self.state.unsent.front() {
            let is_full = match self.send_from(first) {
                Ok(took_all) => !took_all,
                Err(Error::EAGAIN) => true,
                // The kernel is short of memory, and would go on calling the socket writable.
                Err(Error::ENOBUFS) => {
                    self.watch(Events::WRITABLE);
                    return self.watcher().rest(self.r#loop);
                }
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
            } else if is_full || calls == MOST_CALLS_AT_ONCE {
                return self.watch(Events::WRITABLE);
            }
        }
    }

    /// One system call. Returns whether it took all that it was offered.
    fn send_from(self, first: Ptr<Write>) -> Result<bool> {
        let has_company = self.state.unsent.after(first).is_some();
        let gathered = if has_company { self.send_gathered() } else { None };
        let (offer, sent) = gathered.unwrap_or_else(|| {
            let buffers = first.buffers.borrow();
            let bufs = &buffers.remaining()[..buffers.remaining().len().min(MAX_BUFS)];
            (Offer { writes: 1, bytes: total_len(bufs) }, self.send(bufs, first.send_handle.get()))
        });
        let sent = sent?;
        first.send_handle.set(None);
        self.write_queue_size.update(|size| size - sent);

        let mut unaccounted = sent;
        for write in self.state.unsent.iter().take(offer.writes) {
            let mut buffers = write.buffers.borrow_mut();
            unaccounted -= buffers.advance(unaccounted);
            if !buffers.remaining().is_empty() {
                break;
            }
            self.finish_write(write, Ok(()));
        }
        Ok(sent == offer.bytes)
    }

    /// Sends several whole writes as one, where the reader cannot tell the difference.
    #[inline(never)]
    fn send_gathered(self) -> Option<(Offer, Result<usize>)> {
        let most_bytes = match self.transport() {
            Transport::NetworkSocket | Transport::LocalSocket => MOST_GATHERED_BYTES,
            // Any more, and another process's write could land inside one of ours.
            Transport::Pipe => ATOMIC_PIPE_WRITE,
            Transport::Other | Transport::Unknown => return None,
        };
        let (mut gathered, mut count) = ([Buf::EMPTY; MAX_BUFS], 0);
        let mut offer = Offer { writes: 0, bytes: 0 };
        for write in self.state.unsent.iter().take_while(|write| write.send_handle.get().is_none())
        {
            let buffers = write.buffers.borrow();
            let bufs = buffers.remaining();
            let Some(room) = gathered.get_mut(count..count + bufs.len()) else { break };
            let bytes = offer.bytes + total_len(bufs);
            if bytes > most_bytes {
                break;
            }
            room.iter_mut().zip(bufs).for_each(|(slot, buf)| *slot = *buf);
            count += bufs.len();
            offer = Offer { writes: offer.writes + 1, bytes };
        }
        (offer.writes > 1).then(|| (offer, self.send(&gathered[..count], None)))
    }

    fn send(self, bufs: &[Buf], passenger: Option<Ptr<Stream>>) -> Result<usize> {
        let fd = self.fd()?;
        clock::note_traffic();
        match (passenger.map(Ptr::part::<Handle>), self.transport()) {
            (Some(passenger), _) => socket::send_with_fd(fd, bufs, passenger.fileno()?),
            // A peer on the network must not be able to end this process.
            (None, Transport::NetworkSocket) => fd.send(bufs, BrokenPipe::IsSilent),
            (None, Transport::LocalSocket) => fd.send(bufs, BrokenPipe::RaisesSignal),
            (None, _) => fd.write(bufs),
        }
    }

    fn finish_write(self, write: Ptr<Write>, outcome: Result) {
        write.outcome.set(outcome);
        write.link.unlink();
        self.state.finished.push_back(write);
        self.defer();
    }

    /// The caller sees to their callbacks.
    pub(super) fn fail_unsent(self, error: Error) {
        self.state.unsent.iter().for_each(|write| write.outcome.set(Err(error)));
        self.state.finished.append(&self.state.unsent);
    }

    pub(super) fn report_writes(self) {
        self.state.finished.drain(|write| {
            let never_sent = total_len(write.buffers.take().remaining());
            self.write_queue_size.update(|size| size - never_sent);
            write.retire_from(self.r#loop);
            write.call(write.cb.get(), (write.outcome.get().status(),));
        });
    }

    pub(super) fn shut_down(self, shutdown: Ptr<Shutdown>, callback: ShutdownCb) -> Result {
        if !self.is(Flags::WRITABLE) || self.is(Flags::SHUT) || self.shutting_down.get().is_some() {
            return Err(Error::ENOTCONN);
        }
        shutdown.claimed().init_request(RequestKind::Shutdown, |base| Shutdown {
            base,
            handle: self,
            cb: Cell::new(callback),
        });
        shutdown.accept_on(self.r#loop);
        shutdown.note_accepted(self.r#loop);
        self.shutting_down.set(Some(shutdown));
        self.clear(Flags::WRITABLE);
        if !self.has_backlog() {
            self.defer();
        }
        Ok(())
    }

    pub(super) fn finish_shutdown(self) {
        let Some(shutdown) = self.shutting_down.take() else { return };
        let outcome = self.fd().or(Err(Error::ECANCELED)).and_then(|fd| fd.shut_down_writing());
        self.set_to(Flags::SHUT, outcome.is_ok());
        shutdown.retire_from(self.r#loop);
        shutdown.call(shutdown.cb.get(), (outcome.status(),));
    }
}
