//! Reading a directory.

use core::ffi::CStr;
use core::ptr::NonNull;

use crate::raw::Result;
use crate::sys::linux::{check_code, errno, retry_ptr, set_errno};
use crate::sys::metadata::FileKind;

/// The size of the longest name, with its terminator. FUSE, SMB and NTFS go beyond `NAME_MAX`.
pub const MAX_NAME: usize = 1025;

pub struct Directory(NonNull<libc::DIR>);

impl Directory {
    pub fn open(path: &CStr) -> Result<Self> {
        // SAFETY: `path` is terminated.
        retry_ptr(|| unsafe { libc::opendir(path.as_ptr()) }).map(Self)
    }

    /// The next entry other than `.` and `..`.
    pub fn next_entry(&mut self) -> Result<Option<(&CStr, FileKind)>> {
        loop {
            // Only `errno` tells a failure from the end.
            set_errno(0);
            // SAFETY: the stream is open.
            let entry = unsafe { libc::readdir(self.0.as_ptr()) };
            if entry.is_null() {
                match errno() {
                    libc::EINTR => continue,
                    code => return check_code(code).map(|()| None),
                }
            }
            // SAFETY: the name is terminated. The record ends with it, so no reference is made.
            let (name, kind) =
                unsafe { (CStr::from_ptr((&raw const (*entry).d_name).cast()), (*entry).d_type) };
            if !matches!(name.to_bytes(), b"." | b"..") {
                return Ok(Some((name, FileKind::from_system(kind))));
            }
        }
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // SAFETY: this is the only owner. Nothing was written, so nothing can be lost.
        unsafe { libc::closedir(self.0.as_ptr()) };
    }
}

impl FileKind {
    pub(super) fn from_mode(mode: libc::mode_t) -> Self {
        // The type in a directory's entry is the top four bits of the mode.
        Self::from_system((mode >> 12) as u8)
    }

    fn from_system(kind: u8) -> Self {
        match kind {
            libc::DT_REG => Self::File,
            libc::DT_DIR => Self::Dir,
            libc::DT_LNK => Self::Link,
            libc::DT_FIFO => Self::Fifo,
            libc::DT_SOCK => Self::Socket,
            libc::DT_CHR => Self::Char,
            libc::DT_BLK => Self::Block,
            _ => Self::Unknown,
        }
    }
}
