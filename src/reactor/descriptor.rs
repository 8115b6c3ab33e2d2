//! The descriptor that a stream, a UDP handle or a poll handle works on.

use super::handle::{Handle, HandleKind};
use super::watcher::Watcher;
use crate::poll::Poll;
use crate::raw::{Error, Has, Ptr, Result};
use crate::stream::Stream;
use crate::sys::fd::{Fd, FileKind};
use crate::sys::poller::Events;
use crate::sys::socket::{self, Family, SockOpt};
use crate::udp::Udp;

/// An open file.
#[doc(alias = "uv_file")]
pub type File = crate::sys::fd::Fd;

/// A socket, as the system knows it.
#[doc(alias = "uv_os_sock_t")]
pub type OsSocket = crate::sys::fd::Fd;

/// A file descriptor, as the system knows it.
#[doc(alias = "uv_os_fd_t")]
pub type OsFd = crate::sys::fd::Fd;

/// Where a handle's descriptor came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Library,
    /// Numbers 0 to 2 are then stdio, which closing the handle leaves open.
    Program,
}

impl<T: Has<Handle> + Has<Watcher>> Ptr<T> {
    /// The descriptor, or `EBADF` if there is none yet or any more.
    pub fn fd(self) -> Result<Fd> {
        Some(self.watcher().fd.get()).filter(|fd| fd.is_open()).ok_or(Error::EBADF)
    }

    /// Checks that the handle could take `fd`.
    pub fn ensure_vacant_for(self, fd: Fd) -> Result {
        self.handle().ensure_open()?;
        if self.fd().is_ok_and(|own| own != fd) { Err(Error::EBUSY) } else { Ok(()) }
    }

    pub fn attach_fd(self, fd: Fd, origin: Origin) {
        self.note_descriptor(fd);
        self.watcher().fd.set(fd);
        self.watcher().owns_fd.set(origin == Origin::Library);
    }

    /// Stops watching the descriptor and closes it.
    pub fn close_fd(self) {
        self.watcher().detach(self.handle().r#loop);
        let fd = self.watcher().fd.replace(Fd::NONE);
        if fd.is_open() && (self.watcher().owns_fd.get() || !fd.is_stdio()) {
            // uv_close() has no way to report an error, and the number is released regardless.
            let _ = fd.close();
        }
    }

    pub fn watch(self, events: Events) {
        self.watcher().add_interest(self.handle().r#loop, events);
    }

    pub fn unwatch(self, events: Events) {
        self.watcher().remove_interest(self.handle().r#loop, events);
    }

    /// Has the watcher's handler called, with no events, in the next pending phase.
    pub fn defer(self) {
        if !self.watcher().pending.is_linked() {
            self.handle().r#loop.reactor.watchers.pending.push_back(self.watcher());
        }
    }

    pub fn watcher(self) -> Ptr<Watcher> {
        self.part()
    }
}

impl Ptr<Handle> {
    /// The descriptor of an open handle of any type that has one.
    pub fn fileno(self) -> Result<Fd> {
        let fd = match self.r#type {
            kind if kind.is_stream() => self.whole::<Stream>().fd(),
            HandleKind::Poll => self.whole::<Poll>().fd(),
            HandleKind::Udp => self.whole::<Udp>().fd(),
            _ => return Err(Error::EINVAL),
        };
        if self.is_closing() { Err(Error::EBADF) } else { fd }
    }
}

/// The type of handle that suits `fd`.
pub fn guess_kind(fd: Fd) -> HandleKind {
    if fd.is_terminal() {
        return HandleKind::Tty;
    }
    match fd.kind() {
        Ok(FileKind::Regular | FileKind::Device) => HandleKind::File,
        Ok(FileKind::Pipe) => HandleKind::NamedPipe,
        Ok(FileKind::Socket) => match (fd.option(SockOpt::TYPE), fd.family()) {
            (Ok(socket::STREAM), Ok(Family::LOCAL)) => HandleKind::NamedPipe,
            (Ok(socket::STREAM), Ok(family)) if family.is_ip() => HandleKind::Tcp,
            (Ok(socket::DATAGRAM), Ok(family)) if family.is_ip() => HandleKind::Udp,
            _ => HandleKind::UnknownHandle,
        },
        Ok(FileKind::Other) | Err(_) => HandleKind::UnknownHandle,
    }
}
