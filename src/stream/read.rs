//! Reading. The kernel fills the program's buffer directly, and nothing is read ahead.

use super::{ReadCb, Stream};
use crate::raw::heap::TryGrow;
use crate::raw::{Buf, Error, Ptr, Result, count_or_code};
use crate::reactor::probe::{Event, Operation};
use crate::reactor::{AllocCb, Flags, probe};
use crate::sys::fd::Fd;
use crate::sys::poller::Events;
use crate::sys::socket;

const SUGGESTED_SIZE: usize = 64 * 1024;

/// A fast sender must not starve the loop's other handles.
const MAX_READS_AT_ONCE: u32 = 32;

impl Ptr<Stream> {
    pub(super) fn start_reading(self, alloc_cb: AllocCb, read_cb: ReadCb) -> Result {
        self.ensure_open()?;
        alloc_cb.and(read_cb).ok_or(Error::EINVAL)?;
        Error::EALREADY.when(self.is(Flags::READING))?;
        Error::ENOTCONN.unless(self.is(Flags::READABLE))?;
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
        if self.is(Flags::READING) && probe::inject(Operation::Read(self.handle())).is_err() {
            return self.back_off();
        }
        // Injected short and empty reads come first, and do not mean that the stream is drained.
        let injected = probe::active().map_or(0, |it| (it.short_reads)(self.handle()));
        for round in 0..injected + MAX_READS_AT_ONCE {
            if !self.is(Flags::READING) || !self.read_once(round < injected) {
                return;
            }
        }
    }

    /// One allocation callback and its read callback. Returns whether there may be more to read.
    fn read_once(self, is_injected: bool) -> bool {
        // The allocation callback may stop the stream, and must get its buffer back all the same.
        let read_cb = self.read_cb.get();
        let mut buf = Buf::EMPTY;
        self.handle().call(self.alloc_cb.get(), (SUGGESTED_SIZE, &raw mut buf));
        let complete = |outcome: Result<usize>| {
            probe::emit(Event::Read(self.handle(), outcome));
            self.call(read_cb, (count_or_code(outcome), &raw const buf));
        };

        if buf.is_missing() {
            complete(Err(Error::ENOBUFS));
            return false;
        }
        let target = match probe::active().filter(|_| is_injected) {
            _ if !self.is(Flags::READING) => Err(Error::EAGAIN),
            Some(probe) => (probe.shorten_read)(self.handle(), buf),
            None => Ok(buf),
        };
        match target.and_then(|target| self.receive(target)) {
            Ok(0) => {
                self.pause_reading();
                complete(Err(Error::EOF));
                false
            }
            Ok(count) => {
                let is_full = count == buf.len();
                complete(Ok(count));
                is_full || is_injected
            }
            Err(Error::EAGAIN) => {
                complete(Ok(0));
                is_injected
            }
            Err(error) => {
                // A pseudo-terminal's master recovers when its other end is opened again.
                if error != Error::EIO || !self.fd().is_ok_and(Fd::is_terminal) {
                    self.clear(super::DUPLEX);
                }
                complete(Err(error));
                if self.is(Flags::READING) {
                    self.pause_reading();
                }
                false
            }
        }
    }

    fn receive(self, buf: Buf) -> Result<usize> {
        let fd = self.fd()?;
        if self.is_ipc() { self.receive_with_handles(fd, buf) } else { fd.read(buf) }
    }

    // Out of line, so that read callbacks do not run below its frame.
    #[inline(never)]
    fn receive_with_handles(self, fd: Fd, buf: Buf) -> Result<usize> {
        // Reserve first, because the kernel hands over descriptors only once.
        let extras = self.reserve_accept_queue(socket::MAX_FDS)?;
        socket::receive_with_fds(fd, buf, |passed| {
            let _cannot_fail = extras.accept_queue.borrow_mut().try_push(passed);
        })
    }

    pub(super) fn fail_reading(self, error: Error) {
        self.pause_reading();
        self.call(self.read_cb.get(), (error.code() as isize, core::ptr::from_ref(&Buf::EMPTY)));
    }
}
