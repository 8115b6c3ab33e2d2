//! Listening, and accepting what arrives: connections, or descriptors passed over a pipe.

use core::cell::Cell;

use super::pipe::Pipe;
use super::tcp::Tcp;
use super::{ConnectionCb, DUPLEX, Stream, StreamExtras, Transport};
use crate::raw::heap::TryGrow;
use crate::raw::{Error, Ptr, Result};
use crate::reactor::probe::{self, Operation};
use crate::reactor::{Flags, Handle, HandleKind};
use crate::sys::fd::{self, Fd, OwnedFd};
use crate::sys::poller::Events;
use crate::udp::Udp;

/// A flood must not keep the loop turning connections away for ever.
const MAX_REFUSALS_AT_ONCE: usize = 4096;

/// An error may belong to one connection, and must not hold up those behind it.
const MAX_ACCEPT_RETRIES: usize = 32;

/// A descriptor that a loop gives up, to shed connections when there are no others.
#[derive(Default)]
pub struct SpareFd(Cell<Option<OwnedFd>>);

impl SpareFd {
    fn reserve(&self) {
        self.0.set(self.0.take().or_else(|| fd::placeholder().ok()));
    }

    pub fn release(&self) {
        self.0.take();
    }
}

impl Ptr<Stream> {
    pub(super) fn listen(self, backlog: i32, callback: ConnectionCb) -> Result {
        self.ensure_open()?;
        let socket = match (self.handle().downcast::<Tcp>(), self.handle().downcast::<Pipe>()) {
            (Some(tcp), _) => tcp.listening_socket()?,
            (_, Some(pipe)) => pipe.listening_socket()?,
            _ => return Err(Error::EINVAL),
        };
        self.reserve_accept_queue(1)?;
        self.r#loop.reactor.watchers.reserve(socket)?;
        socket.listen(backlog)?;
        self.r#loop.features.spare_fd.reserve();
        self.state.connection_cb.set(callback);
        self.set(Flags::LISTENING | Flags::BOUND);
        self.update_accept_interest();
        self.activate();
        Ok(())
    }

    pub(super) fn on_connection(self) {
        let enqueue = |fd| self.reserve_accept_queue(1)?.accept_queue.borrow_mut().try_push(fd);
        let server = probe::inject(Operation::Accept(self.handle())).and(self.fd());
        match server.and_then(accept_next).and_then(enqueue) {
            Ok(()) => {
                self.call(self.state.connection_cb.get(), (Ok(()),));
                self.update_accept_interest();
            }
            // Another process that shares the socket got there first, or the peer gave up.
            Err(Error::EAGAIN | Error::ECONNABORTED) => {}
            Err(Error::EMFILE | Error::ENFILE) if self.shed_connections() => {}
            Err(error @ (Error::EBADF | Error::EINVAL | Error::ENOTSOCK)) => {
                self.fail_listening(error)
            }
            Err(_) => self.back_off(),
        }
    }

    /// One connection at a time awaits the program; the rest wait in the kernel's backlog.
    fn update_accept_interest(self) {
        match self.accept_queue_len() {
            _ if !self.is(Flags::LISTENING) => {}
            0 => self.watch(Events::READABLE),
            _ => self.unwatch(Events::READABLE),
        }
    }

    /// With no descriptors left, peers are better closed at once than left to time out.
    /// Returns whether that worked.
    fn shed_connections(self) -> bool {
        self.r#loop.features.spare_fd.release();
        let refuse = || self.fd().and_then(Fd::accept).map(drop);
        let stopped_by = (0..MAX_REFUSALS_AT_ONCE).find_map(|_| refuse().err());
        self.r#loop.features.spare_fd.reserve();
        matches!(stopped_by, None | Some(Error::EAGAIN))
    }

    pub(super) fn fail_listening(self, error: Error) {
        self.clear(Flags::LISTENING);
        self.unwatch(Events::READABLE);
        self.deactivate();
        self.call(self.state.connection_cb.get(), (Err(error),));
    }

    /// Gives `client` the oldest descriptor in the queue, which is closed if `client` has one.
    pub(super) fn accept(self, client: Ptr<Handle>) -> Result {
        let extras = self.state.extras.get().ok_or(Error::EAGAIN)?;
        let can_accept =
            matches!(client.r#type, HandleKind::Tcp | HandleKind::NamedPipe | HandleKind::Udp);
        Error::EINVAL.when(self.accept_queue_len() > 0 && (!can_accept || client.is_closing()))?;
        let accepted = extras.accept_queue.borrow_mut().pop_front().ok_or(Error::EAGAIN)?;
        self.update_accept_interest();
        if let Some(udp) = client.downcast::<Udp>() {
            return udp.adopt(accepted);
        }
        let transport = match client.r#type {
            _ if !self.is_ipc() => self.state.transport.get(),
            HandleKind::Tcp => Transport::StreamSocket,
            _ => Transport::Unknown,
        };
        let client = client.downcast::<Stream>().ok_or(Error::EINVAL)?;
        client.adopt(accepted, transport, DUPLEX | Flags::BOUND)
    }
}

impl Stream {
    pub(super) fn accept_queue_len(&self) -> usize {
        self.state.extras.get().map_or(0, |extras| extras.accept_queue.borrow().len())
    }

    pub(super) fn next_accepted(&self) -> Option<Fd> {
        self.state.extras.get()?.accept_queue.borrow().front().map(|fd| **fd)
    }

    pub(super) fn reserve_accept_queue(&self, more: usize) -> Result<Ptr<StreamExtras>> {
        let extras = self.extras()?;
        extras.accept_queue.borrow_mut().try_reserve(more)?;
        Ok(extras)
    }
}

fn accept_next(server: Fd) -> Result<OwnedFd> {
    (0..MAX_ACCEPT_RETRIES)
        .map(|_| server.accept())
        .find(|it| matches!(it, Ok(_) | Err(Error::EAGAIN | Error::EMFILE | Error::ENFILE)))
        .unwrap_or_else(|| server.accept())
}
