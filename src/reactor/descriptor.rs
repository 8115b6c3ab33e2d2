//! The descriptor that a stream, a UDP handle or a poll handle works on.

use super::probe::{self, Event};
use super::{Handle, Source};
use crate::raw::{Error, Has, Ptr, Result};
use crate::sys::fd::Fd;

/// An open file.
#[doc(alias = "uv_file")]
pub type File = Fd;

/// A socket, as the system knows it.
#[doc(alias = "uv_os_sock_t")]
pub type OsSocket = Fd;

/// A file descriptor, as the system knows it.
#[doc(alias = "uv_os_fd_t")]
pub type OsFd = Fd;

/// Where a handle's descriptor came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Library,
    /// Numbers 0 to 2 are then stdio, which closing the handle leaves open.
    Program,
}

impl<T: Has<Handle> + Source> Ptr<T> {
    /// Checks that the handle could take `fd`.
    pub fn ensure_vacant_for(self, fd: Fd) -> Result {
        self.handle().ensure_open()?;
        Error::EBUSY.when(self.fd().is_ok_and(|own| own != fd))
    }

    pub fn attach_fd(self, fd: Fd, origin: Origin) {
        probe::emit(Event::DescriptorAttached(self.handle(), fd));
        self.handle().watcher.set(Some(self.watcher()));
        self.watcher().fd.set(fd);
        self.watcher().owns_fd.set(origin == Origin::Library);
    }
}

impl Handle {
    /// The descriptor of an open handle of any type that has one.
    pub fn fileno(&self) -> Result<Fd> {
        Error::EINVAL.unless(self.r#type.has_descriptor())?;
        let fd = self.watcher.get().map(|watcher| watcher.fd.get());
        fd.filter(|fd| fd.is_open() && !self.is_closing()).ok_or(Error::EBADF)
    }
}
