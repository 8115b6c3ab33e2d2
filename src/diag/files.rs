//! What a file request is about, for the trace and the log of faults.

use core::fmt::{self, Display, Formatter};

use arrayvec::ArrayString;

use super::text::{Bytes, truncated};
use crate::fs::FsRequest;
use crate::raw::Ptr;

/// Its function's name, less `uv_fs_`.
pub fn operation(request: Ptr<FsRequest>) -> ArrayString<64> {
    let mut name = truncated(format_args!("{:?}", request.fs_type));
    name.make_ascii_lowercase();
    name
}

/// Lends its path, or else that of its descriptor. It is empty if neither is known.
#[inline(never)] // Keeps the buffer out of the caller's frame.
pub fn with_path<R>(request: Ptr<FsRequest>, read: impl FnOnce(&[u8]) -> R) -> R {
    match request.paths()[0] {
        Some(path) => read(path.to_bytes()),
        None => read(request.file.get().path(&mut [0; 1024]).unwrap_or_default()),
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
        with_path(self.0, |path| write!(f, "{} {}", operation(self.0), Bytes(tail(path, 160))))
    }
}
