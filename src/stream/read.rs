//! Reading. The kernel fills the program's buffer directly, and nothing is read ahead.

use super::pipe::Pipe;
use super::{ReadCb, Stream};
use crate::raw::heap::TryGrow;
use crate::raw::{Buf, Error, Ptr, Result, Status};
use crate::reactor::{AllocCb, Flags, probe};
use crate::sys::fd::Fd;
use crate::sys::poller::Events;
use crate::sys::socket;

const SUGGESTED_SIZE: usize = 64 * 1024;

/// A fast sender must not starve the loop's other handles.
const MAX_READS_AT_ONCE: u32 = 32;

/// What came of one read.
enum ReadOutcome {
    Full,
    Short,
    Failed,
}

impl Ptr<Stream> {
    pub(super) fn start_reading(self, alloc_cb: AllocCb, read_cb: ReadCb) -> Result {
        self.ensure_open()?;
        alloc_cb.and(read_cb).ok_or(Error::EINVAL)?;
        if self.is(Flags::READING) {
            return Err(Error::EALREADY);
        }
        if !self.is(Flags::READABLE) {
            return Err(Error::ENOTCONN);
        }
        self.r#loop.reactor.watchers.reserve(self.fd()?)?;
        self.alloc_cb.set(alloc_cb);
        self.read_cb.set(read_cb);
        self.set(Flags::READING);
        self.watch(Events::READABLE);
        self.activate();
        Ok(())
    }

    pub(super) fn stop_reading(self) {
        if self.is(Flags::READING) {
            self.alloc_cb.set(None);
            self.read_cb.set(None);
            self.pause_reading();
        }
    }

    fn pause_reading(self) {
        self.clear(Flags::READING);
        self.unwatch(Events::READABLE);
        self.deactivate();
    }

    pub(super) fn read(self) {
        // Injected short and empty reads come first, and do not mean that the stream is drained.
        let mut left =
            MAX_READS_AT_ONCE + probe::active().map_or(0, |it| it.short_reads(self.handle()));
        while left > 0 && self.is(Flags::READING) {
            let is_injected = left > MAX_READS_AT_ONCE;
            match self.read_once(is_injected) {
                ReadOutcome::Full => left -= 1,
                ReadOutcome::Short if is_injected => left -= 1,
                ReadOutcome::Short | ReadOutcome::Failed => return,
            }
        }
    }

    /// One allocation callback and its read callback.
    fn read_once(self, is_injected: bool) -> ReadOutcome {
        // The allocation callback may stop the stream, and must get its buffer back all the same.
        let read_cb = self.read_cb.get();
        let mut buf = Buf::EMPTY;
        self.handle().call(self.alloc_cb.get(), (SUGGESTED_SIZE, &raw mut buf));
        let report =
            |outcome: Result<usize>| self.call(read_cb, (outcome.status(), &raw const buf));

        if buf.is_missing() {
            report(Err(Error::ENOBUFS));
            return ReadOutcome::Failed;
        }
        let target = match probe::active().filter(|_| is_injected) {
            _ if !self.is(Flags::READING) => Err(Error::EAGAIN),
            Some(probe) => probe.shorten_read(self.handle(), buf),
            None => Ok(buf),
        };
        match target.and_then(|target| self.receive(target)) {
            Ok(0) => {
                self.pause_reading();
                report(Err(Error::EOF));
                ReadOutcome::Failed
            }
            Ok(count) => {
                let outcome =
                    if count == buf.len() { ReadOutcome::Full } else { ReadOutcome::Short };
                report(Ok(count));
                outcome
            }
            Err(Error::EAGAIN) => {
                report(Ok(0));
                ReadOutcome::Short
            }
            Err(error) => {
                // A pseudo-terminal's master recovers when its other end is opened again.
                if error != Error::EIO || !self.fd().is_ok_and(Fd::is_terminal) {
                    self.clear(super::DUPLEX);
                }
                report(Err(error));
                if self.is(Flags::READING) {
                    self.pause_reading();
                }
                ReadOutcome::Failed
            }
        }
    }

    fn receive(self, buf: Buf) -> Result<usize> {
        let fd = self.fd()?;
        if self.carries_handles() { self.receive_with_handles(fd, buf) } else { fd.read(buf) }
    }

    #[inline(never)]
    fn receive_with_handles(self, fd: Fd, buf: Buf) -> Result<usize> {
        // Room first, because the kernel hands over descriptors only once.
        let extras = self.reserve_accept_queue(socket::MAX_FDS)?;
        socket::receive_with_fds(fd, buf, |passed| {
            let _cannot_fail = extras.accept_queue.borrow_mut().try_push(passed);
        })
    }

    pub(super) fn fail_reading(self, error: Error) {
        self.pause_reading();
        self.call(self.read_cb.get(), (error.code() as isize, core::ptr::from_ref(&Buf::EMPTY)));
    }

    pub(super) fn carries_handles(self) -> bool {
        self.handle().downcast::<Pipe>().is_some_and(|pipe| pipe.is_ipc())
    }
}
