//! Copying from one file to another.

use core::ffi::{CStr, c_int};

use super::send::send;
use crate::raw::{Error, Result};
use crate::sys::fd::Fd;
use crate::sys::file::{TimeChange, path};
use crate::sys::metadata::{FileKind, Stat};

/// uv_fs_copyfile() fails with UV_EEXIST if the destination exists.
pub const UV_FS_COPYFILE_EXCL: c_int = 1;
/// uv_fs_copyfile() shares the source's blocks if the file system can.
pub const UV_FS_COPYFILE_FICLONE: c_int = 2;
/// uv_fs_copyfile() shares the source's blocks, or fails.
pub const UV_FS_COPYFILE_FICLONE_FORCE: c_int = 4;

const ANY_CLONE: c_int = UV_FS_COPYFILE_FICLONE | UV_FS_COPYFILE_FICLONE_FORCE;
pub const KNOWN_FLAGS: c_int = UV_FS_COPYFILE_EXCL | ANY_CLONE;

/// Copies a file with its mode and, where that is allowed, its owner. After a failure, the
/// destination has its old contents or is gone: it never passes for a whole copy.
pub fn copy_file(from: &CStr, to: &CStr, flags: c_int) -> Result {
    let source = path::open_to_read(from)?;
    let original = source.basic_stat()?;
    let mode = original.st_mode as u32;
    let (sink, is_new) = match path::create_new(to, mode) {
        Err(Error::EEXIST) if flags & UV_FS_COPYFILE_EXCL == 0 => {
            (path::open_to_write(to, mode)?, false)
        }
        created => (created?, true),
    };
    let mut copy = FileCopy { source: *source, sink: *sink, original, flags, is_intact: !is_new };
    let result = if is_new { copy.fill(0) } else { copy.overwrite() };
    // A file server may report a failed write no sooner than this.
    let result = result.and(sink.release().close());
    if result.is_err() && !copy.is_intact {
        // The first error is the one to report.
        let _ = path::unlink(to);
    }
    result
}

struct FileCopy {
    source: Fd,
    sink: Fd,
    original: Stat,
    flags: c_int,
    /// Whether the destination existed, and still has what it had.
    is_intact: bool,
}

impl FileCopy {
    fn overwrite(&mut self) -> Result {
        let old = self.sink.basic_stat()?;
        if (old.st_dev, old.st_ino) == (self.original.st_dev, self.original.st_ino) {
            return Ok(());
        }
        Error::EINVAL.when(old.kind() != FileKind::File)?;
        // Find out that the source is unreadable while the old contents are still there.
        if self.original.kind() == FileKind::File {
            match self.source.read_bytes_at(&mut [0], Some(0)) {
                Ok(_) | Err(Error::EINTR | Error::ESPIPE) => {}
                // A sandbox may allow the copy and not this.
                Err(Error::EPERM | Error::ENOSYS) => {}
                Err(error) => return Err(error),
            }
        }
        self.fill(old.st_size)
    }

    /// The steps that may be refused come before those that destroy the `old_size` bytes.
    fn fill(&mut self, old_size: u64) -> Result {
        let Stat { st_mode, st_uid, st_gid, st_size, st_atim, st_mtim, .. } = self.original;
        let len = self.max_len()?;
        let is_cloned = self.flags & ANY_CLONE != 0 && self.clone_blocks(old_size)?;
        // As with `cp -p`, the copy is good without its owner or times.
        let _ = self.sink.chown(st_uid as u32, st_gid as u32);
        match self.sink.chmod(st_mode as u32) {
            Err(Error::EPERM) if self.sink.has_fixed_mode() => {}
            result => result?,
        }
        // ceph-fuse refuses to truncate a read-only file, even an empty one.
        if old_size > 0 {
            self.sink.truncate(if is_cloned { st_size.cast_signed() } else { 0 })?;
        }
        self.is_intact = false;
        let _ = self.sink.set_times([st_atim, st_mtim].map(TimeChange::to));
        if is_cloned { Ok(()) } else { self.copy_bytes(len) }
    }

    /// Returns whether it could, where the caller accepts a plain copy.
    fn clone_blocks(&mut self, old_size: u64) -> Result<bool> {
        let is_regular = self.original.kind() == FileKind::File;
        let result = match self.sink.reflink_from(self.source) {
            // The file system can, but not while a partial last block would land inside the file.
            Err(Error::EINVAL) if is_regular && old_size > self.original.st_size => {
                self.sink.truncate(0)?;
                self.is_intact = false;
                self.sink.reflink_from(self.source)
            }
            result => result,
        };
        self.is_intact &= result.is_err();
        match result {
            Err(error) if self.flags & UV_FS_COPYFILE_FICLONE_FORCE != 0 => Err(error),
            result => Ok(result.is_ok()),
        }
    }

    fn copy_bytes(&self, len: usize) -> Result {
        let mut copied = 0;
        while copied < len {
            match send(self.sink, self.source, copied as i64, len - copied)? {
                0 => break,
                count => copied += count,
            }
        }
        // The source has been emptied meanwhile. Files in sysfs are empty whatever size they claim.
        if copied == 0 && self.original.st_size > 0 && self.source.basic_stat()?.st_size == 0 {
            return Err(Error::EIO);
        }
        Ok(())
    }

    fn max_len(&self) -> Result<usize> {
        match (self.original.kind(), self.original.st_size) {
            // Files that the kernel makes up as they are read claim to be empty.
            (FileKind::File, 0) | (FileKind::Fifo, _) => Ok(isize::MAX as usize),
            (FileKind::File, size) => Ok(size as usize),
            (FileKind::Dir, _) => Err(Error::EISDIR),
            _ if self.original.is_null_device() => Ok(0),
            // Other devices may have no end.
            _ => Err(Error::EINVAL),
        }
    }
}
