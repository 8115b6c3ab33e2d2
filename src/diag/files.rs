//! What a file request is about, for the trace and the log of faults.

use core::fmt::{self, Display, Formatter};

use super::text::{Bytes, lower_case};
use crate::fs::FsRequest;
use crate::raw::Ptr;
use crate::sys::inspect;

/// Lends its path, or else that of its descriptor. It is empty if neither is known.
#[inline(never)] // Keeps the buffer out of the caller's frame.
pub fn with_path<R>(request: Ptr<FsRequest>, read: impl FnOnce(&[u8]) -> R) -> R {
    match request.paths()[0] {
        Some(path) => read(path.to_bytes()),
        None => read(inspect::path_of(request.file.get(), &mut [0; 1024]).unwrap_or_default()),
    }
}

/// The last `len` bytes, which say the most about a long path.
pub fn tail(path: &[u8], len: usize) -> &[u8] {
    &path[path.len().saturating_sub(len)..]
}

/// Displays as "open /etc/hosts".
pub struct Described(pub Ptr<FsRequest>);

impl Display for Described {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let operation = lower_case(&self.0.fs_type);
        with_path(self.0, |path| write!(f, "{operation} {}", Bytes(tail(path, 160))))
    }
}
