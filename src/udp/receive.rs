//! Receiving. Every buffer from the allocation callback comes back in exactly one callback.

use core::{ptr, slice};

use arrayvec::ArrayVec;

use super::{Udp, UdpFlags, UdpRecvCb};
use crate::raw::{Buf, Error, Ptr, Result, count_or_code};
use crate::reactor::probe::{self, Event};
use crate::reactor::{AllocCb, Flags};
use crate::sys::poller::Events;
use crate::sys::socket::{Address, Family, MAX_DATAGRAMS, Received, RecvQueue};

/// Enough for any datagram.
const CHUNK: usize = 64 * 1024;

/// A fast sender must not starve the loop's other handles.
const MAX_DATAGRAMS_AT_ONCE: usize = 32;

impl Ptr<Udp> {
    pub(super) fn start_receiving(self, alloc_cb: AllocCb, recv_cb: UdpRecvCb) -> Result {
        self.ensure_type()?;
        alloc_cb.and(recv_cb).ok_or(Error::EINVAL)?;
        Error::EALREADY.when(self.is_receiving())?;
        self.bound_socket_for(Family::IPV4, UdpFlags::empty())?;
        self.alloc_cb.set(alloc_cb);
        self.recv_cb.set(recv_cb);
        self.watch(Events::READABLE);
        self.activate();
        Ok(())
    }

    pub(super) fn stop_receiving(self) {
        self.alloc_cb.set(None);
        self.recv_cb.set(None);
        self.unwatch(Events::READABLE);
        self.deactivate_if_idle();
    }

    fn is_receiving(self) -> bool {
        self.recv_cb.get().is_some()
    }

    /// Returns how many datagrams came.
    pub(super) fn receive(self, queue: RecvQueue) -> usize {
        let mut received = 0;
        while received < MAX_DATAGRAMS_AT_ONCE && self.is_receiving() {
            let Some(count) = self.receive_once(queue) else { break };
            received += count;
        }
        received
    }

    /// One allocation callback and all that follows from it. Returns how many datagrams came, if any.
    fn receive_once(self, queue: RecvQueue) -> Option<usize> {
        // Any callback may stop the handle, and the buffer must be given back all the same.
        let first_cb = self.recv_cb.get();
        let mut buf = Buf::EMPTY;
        self.handle().call(self.alloc_cb.get(), (CHUNK, &raw mut buf));
        let return_buf = |outcome, flags| {
            self.call_back(self.recv_cb.get().or(first_cb), outcome, buf, None, flags);
        };

        let outcome = if buf.is_missing() {
            Err(Error::ENOBUFS)
        } else if !self.is_receiving() {
            Err(Error::EAGAIN)
        } else if self.is(Flags::UDP_RECVMMSG) && queue == RecvQueue::Data {
            self.receive_chunks(buf).inspect(|_| return_buf(Ok(0), UdpFlags::MMSG_FREE))
        } else {
            self.receive_whole(queue, buf)
        };
        match outcome {
            Ok(_) => {}
            Err(Error::EAGAIN) => return_buf(Ok(0), UdpFlags::empty()),
            Err(error) => {
                if matches!(error, Error::EBADF | Error::ENOTSOCK) {
                    self.stop_receiving();
                }
                return_buf(Err(error), UdpFlags::empty());
            }
        }
        outcome.ok()
    }

    /// An error is never a chunk, because the manual lets its callback free the buffer.
    fn receive_whole(self, queue: RecvQueue, buf: Buf) -> Result<usize> {
        let mut datagram = Received::new(buf);
        if self.is(Flags::UDP_RECVMMSG) {
            self.fd()?.receive_datagrams(queue, slice::from_mut(&mut datagram))?;
        } else {
            self.fd()?.receive_datagram(queue, &mut datagram)?;
        }
        self.deliver(&datagram, false);
        Ok(1)
    }

    // Out of line, so that other handles' callbacks do not run below its frame.
    #[inline(never)]
    fn receive_chunks(self, buf: Buf) -> Result<usize> {
        let mut datagrams = ArrayVec::<_, MAX_DATAGRAMS>::new();
        datagrams.extend(chunks(buf).map(Received::new));
        let count = self.fd()?.receive_datagrams(RecvQueue::Data, &mut datagrams)?;
        for datagram in &datagrams[..count] {
            self.deliver(datagram, true);
        }
        Ok(count)
    }

    fn deliver(self, datagram: &Received, is_chunk: bool) {
        let mut flags = UdpFlags::empty();
        flags.set(UdpFlags::MMSG_CHUNK, is_chunk);
        flags.set(UdpFlags::PARTIAL, datagram.is_truncated);
        flags.set(UdpFlags::LINUX_RECVERR, datagram.is_report);
        let Received { outcome, buf, ref sender, .. } = *datagram;
        self.call_back(self.recv_cb.get(), outcome, buf, Some(sender), flags);
    }

    pub(super) fn fail_receiving(self, error: Error) {
        let callback = self.recv_cb.get();
        self.stop_receiving();
        self.call_back(callback, Err(error), Buf::EMPTY, None, UdpFlags::empty());
    }

    fn call_back(
        self,
        callback: UdpRecvCb,
        outcome: Result<usize>,
        buf: Buf,
        sender: Option<&Address>,
        flags: UdpFlags,
    ) {
        probe::emit(Event::Read(self.handle(), outcome));
        let sender = sender.map_or(ptr::null(), Address::raw);
        self.call(callback, (count_or_code(outcome), &raw const buf, sender, flags.bits()));
    }
}

/// As many chunks as one call can fill, or the whole of a buffer that is shorter.
fn chunks(buf: Buf) -> impl Iterator<Item = Buf> {
    let len = CHUNK.min(buf.len());
    (0..MAX_DATAGRAMS.min(buf.len() / len)).map(move |index| buf.skip(index * len).take(len))
}
