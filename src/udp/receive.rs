//! Receiving. Every buffer that the program lends comes back in exactly one callback.

use core::ptr;

use arrayvec::ArrayVec;

use crate::abi::{AllocCb, Flags, Udp, UdpFlags, UdpRecvCb};
use crate::raw::{Buf, Error, Ptr, Result, Status};
use crate::sys::poller::Events;
use crate::sys::socket::{Address, Arrival, Family, MOST_DATAGRAMS, Queue};

/// Room for any datagram.
const CHUNK: usize = 64 * 1024;

/// A fast sender must not starve the loop's other handles.
const MOST_DATAGRAMS_AT_ONCE: usize = 32;

const INCOMING: Events = Events::READABLE.union(Events::PEER_CLOSED);

impl Ptr<Udp> {
    pub(super) fn start_receiving(self, alloc_cb: AllocCb, recv_cb: UdpRecvCb) -> Result {
        alloc_cb.and(recv_cb).ok_or(Error::EINVAL)?;
        if self.is_receiving() {
            return Err(Error::EALREADY);
        }
        self.bound_socket_for(Family::IPV4, UdpFlags::empty())?;
        self.alloc_cb.set(alloc_cb);
        self.recv_cb.set(recv_cb);
        self.watch(INCOMING);
        self.activate();
        Ok(())
    }

    pub(super) fn stop_receiving(self) {
        self.alloc_cb.set(None);
        self.recv_cb.set(None);
        self.unwatch(INCOMING);
        self.deactivate_if_idle();
    }

    fn is_receiving(self) -> bool {
        self.recv_cb.get().is_some()
    }

    /// Returns how many datagrams came.
    pub(super) fn receive(self, queue: Queue) -> usize {
        let mut received = 0;
        while received < MOST_DATAGRAMS_AT_ONCE && self.is_receiving() {
            let Some(count) = self.receive_once(queue) else { break };
            received += count;
        }
        received
    }

    /// One allocation callback and all that follows from it. Returns how many datagrams came, if any.
    fn receive_once(self, queue: Queue) -> Option<usize> {
        // Any callback may stop the handle, and the buffer must be given back all the same.
        let lender = self.recv_cb.get();
        let mut buf = Buf::EMPTY;
        self.handle().call(self.alloc_cb.get(), (CHUNK, &raw mut buf));
        let give_back = |outcome, flags| {
            self.report(self.recv_cb.get().or(lender), outcome, buf, None, flags);
        };

        let is_chunked = self.is(Flags::UDP_RECVMMSG);
        let mut arrivals = ArrayVec::<_, MOST_DATAGRAMS>::new();
        let outcome = if buf.is_missing() {
            Err(Error::ENOBUFS)
        } else if self.is_receiving() {
            arrivals
                .extend(chunks(buf, if is_chunked { CHUNK } else { buf.len }).map(Arrival::room));
            self.fd().and_then(|socket| socket.receive_datagrams(queue, &mut arrivals))
        } else {
            Err(Error::EAGAIN)
        };
        match outcome {
            Ok(count) => {
                for arrival in arrivals.iter().take(count) {
                    self.deliver(arrival, is_chunked);
                }
                if is_chunked {
                    give_back(Ok(0), UdpFlags::MMSG_FREE);
                }
            }
            Err(Error::EAGAIN) => give_back(Ok(0), UdpFlags::empty()),
            Err(error) => {
                if matches!(error, Error::EBADF | Error::ENOTSOCK) {
                    self.stop_receiving();
                }
                give_back(Err(error), UdpFlags::empty());
            }
        }
        outcome.ok()
    }

    fn deliver(self, arrival: &Arrival, is_chunk: bool) {
        let mut flags = UdpFlags::empty();
        flags.set(UdpFlags::MMSG_CHUNK, is_chunk);
        flags.set(UdpFlags::PARTIAL, arrival.is_truncated);
        flags.set(UdpFlags::LINUX_RECVERR, arrival.is_report);
        self.report(self.recv_cb.get(), arrival.outcome, arrival.buf, Some(&arrival.sender), flags);
    }

    pub(super) fn fail_receiving(self, error: Error) {
        let callback = self.recv_cb.get();
        self.stop_receiving();
        self.report(callback, Err(error), Buf::EMPTY, None, UdpFlags::empty());
    }

    #[inline(always)]
    fn report(
        self,
        callback: UdpRecvCb,
        outcome: Result<usize>,
        buf: Buf,
        sender: Option<&Address>,
        flags: UdpFlags,
    ) {
        let sender = sender.map_or(ptr::null(), Address::raw);
        self.call(callback, (outcome.status(), &raw const buf, sender, flags.bits()));
    }
}

/// As many pieces of `len` bytes as one call can fill, or the whole of a buffer that is shorter.
fn chunks(buf: Buf, len: usize) -> impl Iterator<Item = Buf> {
    let len = len.min(buf.len);
    (0..MOST_DATAGRAMS.min(buf.len / len)).map(move |index| Buf { len, ..buf.skip(index * len) })
}
