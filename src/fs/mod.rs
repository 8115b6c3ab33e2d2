//! The file system.

#[allow(unsafe_code)]
mod api;
mod call;
mod copy;
#[allow(unsafe_code)]
mod directory;
pub mod event;
#[allow(unsafe_code)]
mod poll;
mod request;
mod send;
mod time;
mod transfer;

use call::Call;
pub use directory::{Dir, Dirent};
pub use event::FsEvent;
pub use poll::FsPoll;
pub use request::{FsKind, FsRequest};
