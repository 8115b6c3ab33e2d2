//! What can be done to an open file. An offset of `None` means the file's own position.

pub mod directory;
pub mod notify;
pub mod path;
mod status;

pub use status::TimeChange;

use core::ffi::c_int;
use core::ptr;

use super::fd::{Fd, MAX_BUFS};
use super::signal::has_ignored_sigpipe;
use super::socket::BrokenPipe;
use super::{check, perform, transfer};
use crate::raw::{Buf, Result};

/// The most bytes that one system call moves. It fits in an `int`.
pub const MAX_TRANSFER: usize = 0x7fff_f000;

/// Those of `bufs` that one system call takes.
pub fn batch_of(bufs: &[Buf]) -> &[Buf] {
    &bufs[..bufs.len().min(MAX_BUFS)]
}

impl Fd {
    /// Unlike the other calls, this reports `EINTR`: a signal is how programs end a blocked read.
    pub fn read_at(self, bufs: &[Buf], offset: Option<i64>) -> Result<usize> {
        let count = match (bufs, offset) {
            // SAFETY: a `Buf` is valid memory.
            ([buf], None) => unsafe { libc::read(self.0, buf.base.cast(), buf.len) },
            // SAFETY: as above.
            ([buf], Some(at)) => unsafe { libc::pread(self.0, buf.base.cast(), buf.len, at) },
            _ => return self.scatter(bufs, offset, 0),
        };
        check(count).map(isize::cast_unsigned)
    }

    /// Reads only what is in memory already. With `O_DIRECT`, it waits for the device all the same.
    pub fn read_cached_at(self, bufs: &[Buf], offset: Option<i64>) -> Result<usize> {
        self.scatter(bufs, offset, libc::RWF_NOWAIT)
    }

    fn scatter(self, bufs: &[Buf], offset: Option<i64>, flags: c_int) -> Result<usize> {
        let (vectors, count) = (bufs.as_ptr().cast(), batch_of(bufs).len() as c_int);
        // SAFETY: a `Buf` is valid memory, and laid out as an `iovec`.
        check(unsafe { libc::preadv2(self.0, vectors, count, offset.unwrap_or(-1), flags) })
            .map(isize::cast_unsigned)
    }

    pub fn write_at(self, bufs: &[Buf], offset: Option<i64>) -> Result<usize> {
        let Some(at) = offset else {
            let is_risky = !has_ignored_sigpipe() && self.is_network_socket();
            return if is_risky { self.send(bufs, BrokenPipe::IsSilent) } else { self.write(bufs) };
        };
        // SAFETY: a `Buf` is valid memory, and laid out as an `iovec`.
        transfer(|| unsafe {
            match batch_of(bufs) {
                [buf] => libc::pwrite(self.0, buf.base.cast(), buf.len, at),
                batch => libc::pwritev(self.0, batch.as_ptr().cast(), batch.len() as c_int, at),
            }
        })
    }

    /// Moves the position, and returns the new one.
    pub fn seek_by(self, distance: i64) -> Result<i64> {
        // SAFETY: takes no pointer.
        check(unsafe { libc::lseek(self.0, distance, libc::SEEK_CUR) })
    }

    /// Has the file system copy a range of `source`, if both are regular files that it holds.
    pub fn copy_from(self, source: Self, mut offset: i64, len: usize) -> Result<usize> {
        // SAFETY: the only pointer is to `offset`.
        transfer(|| unsafe {
            libc::copy_file_range(source.0, &mut offset, self.0, ptr::null_mut(), len, 0)
        })
    }

    /// Writes a range of `source` straight from the page cache.
    pub fn splice_from(self, source: Self, mut offset: i64, len: usize) -> Result<usize> {
        // SAFETY: the only pointer is to `offset`.
        transfer(|| unsafe { libc::sendfile(self.0, source.0, &mut offset, len) })
    }

    /// Shares all the blocks of `source`, to be copied when either file is written.
    pub fn share_blocks_of(self, source: Self) -> Result {
        // SAFETY: takes no pointer.
        perform(|| unsafe { libc::ioctl(self.0, libc::FICLONE, source.0) })
    }

    pub fn truncate(self, len: i64) -> Result {
        // SAFETY: takes no pointer.
        perform(|| unsafe { libc::ftruncate(self.0, len) })
    }

    pub fn sync(self) -> Result {
        // SAFETY: takes no pointer.
        perform(|| unsafe { libc::fsync(self.0) })
    }

    pub fn sync_data(self) -> Result {
        // SAFETY: takes no pointer.
        perform(|| unsafe { libc::fdatasync(self.0) })
    }

    pub fn change_mode(self, mode: libc::mode_t) -> Result {
        // SAFETY: takes no pointer.
        perform(|| unsafe { libc::fchmod(self.0, mode) })
    }

    pub fn change_owner(self, user: libc::uid_t, group: libc::gid_t) -> Result {
        // SAFETY: takes no pointer.
        perform(|| unsafe { libc::fchown(self.0, user, group) })
    }

    /// Sets the times of last access and of last modification.
    pub fn change_times(self, times: [TimeChange; 2]) -> Result {
        // SAFETY: the array has the two `timespec`s that the call reads.
        perform(|| unsafe { libc::futimens(self.0, times.as_ptr().cast()) })
    }
}
