//! What can be done to an open file. An offset of `None` means the file's own position.

pub mod directory;
pub mod notify;
pub mod path;
mod status;

use core::ffi::c_int;
use core::ptr;

pub use status::TimeChange;

use super::fd::{Fd, MAX_BUFS};
use super::{check, retry_len, retry_void};
use crate::raw::{Buf, Result};

/// The maximum that one system call moves. It fits in an `int`.
pub const MAX_TRANSFER: usize = 0x7fff_f000;

/// Those of `bufs` that one system call takes.
pub fn batch_of(bufs: &[Buf]) -> &[Buf] {
    &bufs[..bufs.len().min(MAX_BUFS)]
}

impl Fd {
    /// Unlike the other calls, this reports `EINTR`: a signal is how programs end a blocked read.
    pub fn read_at(self, bufs: &[Buf], offset: Option<i64>) -> Result<usize> {
        let (vectors, count) = (bufs.as_ptr().cast(), batch_of(bufs).len() as c_int);
        // SAFETY: a `Buf` is valid memory, and laid out as an `iovec`.
        let returned = unsafe {
            match (bufs, offset) {
                ([buf], None) => libc::read(self.0, buf.base().cast(), buf.len()),
                ([buf], Some(at)) => libc::pread(self.0, buf.base().cast(), buf.len(), at),
                (_, None) => libc::readv(self.0, vectors, count),
                (_, Some(at)) => libc::preadv(self.0, vectors, count, at),
            }
        };
        check(returned).map(isize::cast_unsigned)
    }

    pub fn read_bytes_at(self, bytes: &mut [u8], offset: Option<i64>) -> Result<usize> {
        // SAFETY: the slice outlives the call.
        self.read_at(&[unsafe { Buf::new(bytes.as_mut_ptr().cast(), bytes.len()) }], offset)
    }

    pub fn write_at(self, bufs: &[Buf], offset: Option<i64>) -> Result<usize> {
        let Some(at) = offset else { return self.write(bufs) };
        // SAFETY: a `Buf` is valid memory, and laid out as an `iovec`.
        retry_len(|| unsafe {
            match batch_of(bufs) {
                [buf] => libc::pwrite(self.0, buf.base().cast(), buf.len(), at),
                batch => libc::pwritev(self.0, batch.as_ptr().cast(), batch.len() as c_int, at),
            }
        })
    }

    /// Has the file system copy a range of `source`, if both are regular files that it holds.
    pub fn copy_file_range_from(self, source: Self, mut offset: i64, len: usize) -> Result<usize> {
        let at_position = ptr::null_mut::<i64>();
        // SAFETY: the only pointer is to `offset`. Before 2.30, glibc's wrapper emulates the call.
        retry_len(|| unsafe {
            let from = &raw mut offset;
            libc::syscall(libc::SYS_copy_file_range, source.0, from, self.0, at_position, len, 0)
                as isize
        })
    }

    /// Writes a range of `source` straight from the page cache. A pipe or socket only borrows the
    /// pages, so its reader would see later changes to the file.
    pub fn sendfile_from(self, source: Self, mut offset: i64, len: usize) -> Result<usize> {
        // SAFETY: the only pointer is to `offset`.
        retry_len(|| unsafe { libc::sendfile(self.0, source.0, &mut offset, len) })
    }

    /// Shares all the blocks of `source`, to be copied when either file is written.
    pub fn reflink_from(self, source: Self) -> Result {
        // SAFETY: takes no pointer.
        retry_void(|| unsafe { libc::ioctl(self.0, libc::FICLONE, source.0) })
    }

    pub fn truncate(self, len: i64) -> Result {
        // SAFETY: takes no pointer.
        retry_void(|| unsafe { libc::ftruncate(self.0, len) })
    }

    pub fn sync(self) -> Result {
        // SAFETY: takes no pointer.
        retry_void(|| unsafe { libc::fsync(self.0) })
    }

    pub fn sync_data(self) -> Result {
        // SAFETY: takes no pointer.
        retry_void(|| unsafe { libc::fdatasync(self.0) })
    }

    pub fn chmod(self, mode: libc::mode_t) -> Result {
        // SAFETY: takes no pointer.
        retry_void(|| unsafe { libc::fchmod(self.0, mode) })
    }

    pub fn chown(self, user: libc::uid_t, group: libc::gid_t) -> Result {
        // SAFETY: takes no pointer.
        retry_void(|| unsafe { libc::fchown(self.0, user, group) })
    }

    /// Sets the times of last access and of last modification.
    pub fn set_times(self, times: [TimeChange; 2]) -> Result {
        // SAFETY: the array has the two `timespec`s that the call reads.
        retry_void(|| unsafe { libc::futimens(self.0, times.as_ptr().cast()) })
    }
}
