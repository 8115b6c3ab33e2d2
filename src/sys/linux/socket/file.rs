//! The file that binding a local socket makes.

use core::ffi::CStr;

use super::super::fd::Identity;
use super::super::{file, retry_out};
use crate::raw::{Error, OwnedStr, Result};

/// How to find a bound socket's file again, whatever its name has come to mean.
pub struct SocketFile {
    /// Missing, like the next, if a sandbox would not tell.
    real_path: Option<OwnedStr>,
    /// The socket holds on to its inode, so no other file can get this number while it is open.
    inode: Option<Identity>,
}

impl SocketFile {
    /// One of which only the name is known.
    pub const UNKNOWN: Self = Self { real_path: None, inode: None };

    pub fn just_bound_to(name: &CStr) -> Self {
        Self { inode: inode_at(name).ok(), real_path: file::path::realpath(name).ok() }
    }

    /// A path that leads to the file now. `name` is what it was bound to, and still serves if the
    /// working directory has been renamed.
    pub fn locate<'a>(&'a self, name: &'a CStr) -> Option<&'a CStr> {
        let path = self.real_path.as_deref().unwrap_or(name);
        let Some(ours) = self.inode else { return Some(path) };
        match inode_at(path) {
            Ok(found) if found == ours => Some(path),
            _ if inode_at(name) == Ok(ours) => Some(name),
            Ok(_) | Err(Error::ENOENT | Error::ENOTDIR) => None,
            // A sandbox may allow removing a file and not looking at it.
            Err(_) => Some(path),
        }
    }

    pub fn remove(&self, name: &CStr) {
        let _may_be_gone = self.locate(name).map(file::path::unlink);
    }
}

fn inode_at(path: &CStr) -> Result<Identity> {
    // SAFETY: `path` is terminated, and a successful call fills the struct.
    unsafe { retry_out(|out| libc::lstat(path.as_ptr(), out)) }.map(Identity::from)
}
