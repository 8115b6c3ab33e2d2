//! Sending.
//!
//! A datagram goes to the kernel at once if no other send awaits its callback. The rest of a burst
//! is queued, and goes in batches.

use core::cell::Cell;

use arrayvec::ArrayVec;

use super::{Udp, UdpFlags};
use crate::raw::{Buf, Buffers, Error, Link, Private, Ptr, Result, extends, has, total_len};
use crate::reactor::probe::Event;
use crate::reactor::{Flags, Payload, Request, RequestKind, Uninit, probe};
use crate::sys::poller::Events;
use crate::sys::socket::{Address, AddressRef, Datagram, MAX_BATCH, enobufs_as_eagain};

/// A request to send a datagram.
#[doc(alias = "uv_udp_send_t", alias = "struct uv_udp_send_s")]
#[repr(C)]
pub struct UdpSend {
    pub base: Request,
    pub handle: Ptr<Udp>,
    pub cb: Cell<UdpSendCb>,
    link: Link,
    peer: Private<Address, 17>,
    payload: Private<Payload, 11>,
}
extends!(UdpSend: Request, RequestKind::UdpSend);
has!(UdpSend: Link = link, Payload = payload);

/// `status` is 0, UV_ECANCELED, or an error such as UV_EMSGSIZE or UV_ENETUNREACH.
#[doc(alias = "uv_udp_send_cb")]
pub type UdpSendCb = Option<extern "C" fn(req: Ptr<UdpSend>, status: Result)>;

impl Ptr<Udp> {
    pub(super) fn send(
        self,
        send: Uninit<UdpSend>,
        bufs: &[Buf],
        peer: AddressRef,
        callback: UdpSendCb,
    ) -> Result {
        let peer = self.prepare_to_send(bufs, peer)?;
        let size = self.send_queue_size.get().checked_add(total_len(bufs)).ok_or(Error::EINVAL)?;
        let buffers = Buffers::copy_of(bufs)?;
        let send = send.init_request(|base| UdpSend {
            base,
            handle: self,
            cb: Cell::new(callback),
            link: Link::new(),
            peer: Private::new(peer),
            payload: Private::new(Payload::new(buffers)),
        });
        let can_send_now = self.send_queue_count.get() == 0 && !self.is(Flags::UDP_REPORTING);
        self.send_queue_size.set(size);
        self.send_queue_count.update(|count| count + 1);
        self.sends.unsent().push_back(send);
        self.activate();
        send.accept_on(self.r#loop);
        if can_send_now {
            self.flush();
        }
        if !self.sends.unsent().is_empty() {
            self.watch(Events::WRITABLE);
        }
        Ok(())
    }

    pub(super) fn try_send(self, bufs: &[Buf], peer: AddressRef) -> Result<usize> {
        let peer = self.prepare_to_send(bufs, peer)?;
        self.ensure_no_backlog()?;
        let outcome = self.fd()?.send_datagram(Datagram { bufs, peer: peer.as_destination() });
        probe::emit(Event::Wrote(self.handle(), outcome));
        outcome.map_err(enobufs_as_eagain)
    }

    /// Sends `datagram(0..count)` up to the first that fails, which is an error only if none went.
    pub(super) fn try_send_many<'a>(
        self,
        count: usize,
        datagram: impl Fn(usize) -> Result<Datagram<'a>>,
    ) -> Result<usize> {
        self.ensure_no_backlog()?;
        let socket = self.fd().or(Err(Error::EINVAL))?;
        let mut sent = 0;
        while sent < count {
            let outcome = datagram(sent).and_then(|first| match count {
                1 => socket.send_datagram(first).map(|_| 1),
                _ => socket.send_datagrams((sent..count).map_while(|index| datagram(index).ok())),
            });
            if let Some(probe) = probe::active() {
                for index in sent..sent + outcome.unwrap_or(1) {
                    let len = outcome.and(datagram(index)).map(|it| total_len(it.bufs));
                    (probe.event)(Event::Wrote(self.handle(), len));
                }
            }
            match outcome {
                Ok(more) => sent += more,
                Err(error) if sent == 0 => return Err(enobufs_as_eagain(error)),
                Err(_) => break,
            }
        }
        Ok(sent)
    }

    fn ensure_no_backlog(self) -> Result {
        Error::EAGAIN.when(self.send_queue_count.get() > 0)
    }

    /// Sees that there is a socket, and copies the address, which only an unconnected handle takes.
    fn prepare_to_send(self, bufs: &[Buf], peer: AddressRef) -> Result<Address> {
        self.ensure_type()?;
        let peer = match (self.is(Flags::UDP_CONNECTED), peer.is_null()) {
            (true, true) => Address::NONE,
            (true, false) => return Err(Error::EISCONN),
            (false, true) => return Err(Error::EDESTADDRREQ),
            (false, false) => peer.to_ip_or_unix()?,
        };
        Buffers::check_count(bufs)?;
        self.bound_socket_for(peer.family(), UdpFlags::empty()).map(|_| peer)
    }

    /// Sends what the socket will take, and calls back what is done.
    pub(super) fn on_writable(self) {
        self.flush();
        self.complete_sends();
        if self.sends.unsent().is_empty() && !self.is_closing() {
            self.unwatch(Events::WRITABLE);
            self.deactivate_if_idle();
        }
    }

    /// A full device queue or local peer leaves the socket writable, and the kernel never says when
    /// it can send again. So that nothing waits longer than it must, every iteration tries.
    fn flush(self) {
        while let Some(first) = self.sends.unsent().front() {
            match self.send_from(first).map_err(enobufs_as_eagain) {
                Ok(count) => self.finish_sends(count, Ok(())),
                Err(Error::EAGAIN) => return,
                Err(error) => self.finish_sends(1, Err(error)),
            }
        }
    }

    /// Returns how many datagrams went, or why `first` did not.
    fn send_from(self, first: Ptr<UdpSend>) -> Result<usize> {
        if self.sends.unsent().after(first).is_some() {
            return self.send_batch();
        }
        self.fd()?.send_datagram(first.datagram(&first.payload.unsent())).map(|_| 1)
    }

    // Out of line, so that callbacks do not run below its frame.
    #[inline(never)]
    fn send_batch(self) -> Result<usize> {
        let sends: ArrayVec<_, MAX_BATCH> = self.sends.unsent().iter().take(MAX_BATCH).collect();
        let buffers: ArrayVec<_, MAX_BATCH> = sends.iter().map(|it| it.payload.unsent()).collect();
        self.fd()?.send_datagrams(sends.iter().zip(&buffers).map(|(it, bufs)| it.datagram(bufs)))
    }

    fn finish_sends(self, count: usize, outcome: Result) {
        self.sends.unsent().iter().take(count).for_each(|send| self.sends.finish(send, outcome));
        if !self.is_closing() {
            self.defer();
        }
    }

    pub(super) fn fail_unsent(self, error: Error) {
        self.finish_sends(usize::MAX, Err(error));
    }

    /// Calls back every send of a closed handle.
    pub fn cancel_sends(self) {
        self.fail_unsent(Error::ECANCELED);
        self.complete_sends();
    }

    fn complete_sends(self) {
        self.set(Flags::UDP_REPORTING);
        // A datagram's payload is never advanced, so all of it still counts.
        self.sends.drain_finished(|send, outcome, len| {
            self.send_queue_size.update(|size| size - len);
            self.send_queue_count.update(|count| count - 1);
            probe::emit(Event::Wrote(self.handle(), outcome.map(|()| len)));
            send.retire_from(self.r#loop);
            send.call(send.cb.get(), (outcome,));
        });
        self.clear(Flags::UDP_REPORTING);
    }
}

impl UdpSend {
    fn datagram<'a>(&'a self, bufs: &'a [Buf]) -> Datagram<'a> {
        Datagram { bufs, peer: self.peer.as_destination() }
    }
}
