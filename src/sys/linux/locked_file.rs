//! A file that one process at a time writes, and that outlives it.

use core::ffi::CStr;

use super::fd::{self, Fd, Identity, OwnedFd};
use super::{check, retry_len, retry_out};
use crate::raw::{Error, Result};
use crate::sys::metadata::FileKind;

/// Numbers that keep out of the way of programs that count on getting low ones, best first.
const LOWEST_NUMBERS: [i32; 3] = [1024, 256, 3];

pub struct LockedFile {
    fd: Fd,
    identity: Identity,
}

impl LockedFile {
    /// Opens or creates `path`, and empties it if asked. `EAGAIN` if another process has it.
    pub fn claim(path: &CStr, empty: bool) -> Result<Self> {
        let file =
            fd::open_with_mode(path, libc::O_WRONLY | libc::O_CREAT | libc::O_NONBLOCK, 0o666)?;
        // SAFETY: these take no pointer.
        unsafe {
            check(libc::lseek(file.0, 0, libc::SEEK_CUR))?;
            check(libc::flock(file.0, libc::LOCK_EX | libc::LOCK_NB))?;
        }
        if empty && file.kind()? == FileKind::File {
            file.truncate(0)?;
        }
        let moved = LOWEST_NUMBERS.iter().find_map(|lowest| file.duplicate_from(*lowest).ok());
        Ok(Self { identity: file.identity()?, fd: moved.unwrap_or(file).release() })
    }

    /// False once the program has closed the descriptor, whose number may be its own by now.
    pub fn is_held(&self) -> bool {
        self.fd.identity() == Ok(self.identity)
    }

    /// Writes all of `bytes`, in one system call. Unlike libc's, it is no cancellation point.
    pub fn write_at(&self, offset: usize, bytes: &[u8]) -> Result {
        // SAFETY: the length is the slice's own.
        let write = || unsafe {
            libc::syscall(libc::SYS_pwrite64, self.fd.0, bytes.as_ptr(), bytes.len(), offset)
                as isize
        };
        Error::ENOSPC.unless(retry_len(write)? == bytes.len())
    }

    pub fn truncate(&self, len: usize) -> Result {
        self.fd.truncate(len as i64)
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        if self.is_held() {
            drop(OwnedFd::new(self.fd));
        }
    }
}

/// Whether `path` is a device, or a name for a descriptor such as `/dev/stdout`.
pub fn is_special(path: &CStr) -> bool {
    // SAFETY: `path` is terminated, and a successful call fills the struct.
    let [link, target] = [libc::lstat, libc::stat].map(|stat| unsafe {
        retry_out(|out| stat(path.as_ptr(), out))
            .is_ok_and(|it| it.st_mode & libc::S_IFMT != libc::S_IFREG)
    });
    target || link && [&b"/dev/"[..], b"/proc/"].iter().any(|it| path.to_bytes().starts_with(it))
}
