//! The structs, enums and callback types that C sees. Data only: the floors above give it life.
//!
//! Every struct has libuv's size. Fields that are `pub` also have libuv's name and offset, and
//! their comments are written for C. A `doc(alias)` gives a type's name in the header.

mod dns;
mod event_loop;
mod fs;
mod fs_watch;
mod handle;
#[cfg(test)]
mod layout;
mod net;
mod os;
mod process;
mod request;
mod signal;
mod stream;
mod testbuild;
mod thread;
mod timer;
mod udp;
mod watcher;

pub use dns::*;
pub use event_loop::*;
pub use fs::*;
pub use fs_watch::*;
pub use handle::*;
pub use net::*;
pub use os::*;
pub use process::*;
pub use request::*;
pub use signal::*;
pub use stream::*;
pub(crate) use testbuild::*;
pub use thread::*;
pub use timer::*;
pub use udp::*;
pub use watcher::*;

/// Spare room that brings a struct up to libuv's size.
pub type Padding<const WORDS: usize> = crate::raw::Private<(), WORDS>;

/// An open file.
#[doc(alias = "uv_file")]
pub type File = crate::sys::fd::Fd;

/// A socket, as the system knows it.
#[doc(alias = "uv_os_sock_t")]
pub type OsSocket = crate::sys::fd::Fd;

/// A file descriptor, as the system knows it.
#[doc(alias = "uv_os_fd_t")]
pub type OsFd = crate::sys::fd::Fd;
