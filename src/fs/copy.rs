//! Copying from one file to another.

use core::ffi::{CStr, c_int};

use crate::abi::{
    EntryKind, Stat, UV_FS_COPYFILE_EXCL, UV_FS_COPYFILE_FICLONE, UV_FS_COPYFILE_FICLONE_FORCE,
};
use crate::raw::{Buf, Error, Result};
use crate::sys::fd::{self, Fd};
use crate::sys::file::{MAX_TRANSFER, TimeChange, path};
use crate::sys::signal;

const ANY_CLONE: c_int = UV_FS_COPYFILE_FICLONE | UV_FS_COPYFILE_FICLONE_FORCE;
pub const KNOWN_FLAGS: c_int = UV_FS_COPYFILE_EXCL | ANY_CLONE;

/// Ways to move bytes, from the fastest to the one that takes any pair of descriptors.
#[derive(Clone, Copy)]
enum Route {
    FileSystem,
    PageCache,
    Memory,
}

/// Writes up to `len` bytes of `source`, from `offset` on, and waits whenever `sink` is full.
/// An error is reported only if nothing was sent.
pub fn send(sink: Fd, source: Fd, offset: i64, len: usize) -> Result<usize> {
    let send = || pump(sink, source, offset, len);
    if sink.is_network_socket() { signal::without_sigpipe(send) } else { send() }
}

fn pump(sink: Fd, source: Fd, offset: i64, len: usize) -> Result<usize> {
    let (mut route, mut sent) = (Route::FileSystem, 0);
    loop {
        let (at, wanted) = (offset + sent as i64, MAX_TRANSFER.min(len - sent));
        let result = match route {
            Route::FileSystem => sink.copy_from(source, at, wanted),
            Route::PageCache => patiently(sink, || sink.splice_from(source, at, wanted)),
            Route::Memory => relay(sink, source, at, wanted),
        };
        match (route, result) {
            // Some kernels find nothing to copy in files that do not know their size.
            (Route::FileSystem, Ok(0) | Err(_)) => route = Route::PageCache,
            (Route::PageCache, Err(Error::EINVAL | Error::ESPIPE)) => route = Route::Memory,
            (_, Err(error)) if sent == 0 => return Err(error),
            (_, Ok(0) | Err(_)) => return Ok(sent),
            (_, Ok(count)) if sent + count == len => return Ok(len),
            (_, Ok(count)) => sent += count,
        }
    }
}

fn patiently(sink: Fd, write: impl Fn() -> Result<usize>) -> Result<usize> {
    loop {
        match write() {
            Err(Error::EAGAIN) => sink.wait_until_writable()?,
            result => return result,
        }
    }
}

fn relay(sink: Fd, source: Fd, offset: i64, len: usize) -> Result<usize> {
    let mut room = [0; 16 << 10];
    let mut chunk = Buf { base: room.as_mut_ptr(), len: len.min(room.len()) };
    chunk.len = match source.read_at(&[chunk], Some(offset)) {
        Err(Error::ESPIPE) => source.read(chunk),
        result => result,
    }?;
    let mut written = 0;
    while written < chunk.len {
        match patiently(sink, || sink.write(&[chunk.skip(written)])) {
            Ok(count) if count > 0 => written += count,
            result if written == 0 => return result,
            _ => break,
        }
    }
    Ok(written)
}

/// Copies a file with its mode and, where that is allowed, its owner. After a failure, a
/// destination that this made is removed, and one that existed is not.
pub fn copy_file(from: &CStr, to: &CStr, flags: c_int) -> Result {
    let source = path::open_to_read(from)?;
    let original = source.stat()?;
    let mode = original.st_mode as u32;
    let (sink, is_new) = match path::create_new(to, mode) {
        Err(Error::EEXIST) if flags & UV_FS_COPYFILE_EXCL == 0 => {
            (path::open_to_write(to, mode)?, false)
        }
        created => (created?, true),
    };
    let copy = Copy { source: *source, sink: *sink, original, flags };
    let result = if is_new { copy.fill(0) } else { copy.overwrite() };
    // A file server may report a failed write no sooner than this.
    let result = result.and(sink.release().close());
    if result.is_err() && is_new {
        // The first error is the one to report.
        let _ = fd::unlink(to);
    }
    result
}

struct Copy {
    source: Fd,
    sink: Fd,
    original: Stat,
    flags: c_int,
}

impl Copy {
    fn overwrite(&self) -> Result {
        let old = self.sink.stat()?;
        if (old.st_dev, old.st_ino) == (self.original.st_dev, self.original.st_ino) {
            return Ok(());
        }
        if old.kind() != EntryKind::File {
            return Err(Error::EINVAL);
        }
        // Find out that the source is unreadable while the old contents are still there.
        if self.len() > 0 {
            self.source.read_at(&[Buf { base: &mut 0, len: 1 }], Some(0))?;
        }
        self.fill(old.st_size)
    }

    /// The steps that may be refused come before those that destroy the `old_size` bytes.
    fn fill(&self, old_size: u64) -> Result {
        let Stat { st_mode, st_uid, st_gid, st_size, st_atim, st_mtim, .. } = self.original;
        if self.original.kind() == EntryKind::Dir {
            return Err(Error::EISDIR);
        }
        let is_cloned = self.flags & ANY_CLONE != 0 && self.clone_blocks(old_size)?;
        // As with `cp -p`, the copy is good without its owner or times.
        let _ = self.sink.change_owner(st_uid as u32, st_gid as u32);
        match self.sink.change_mode(st_mode as u32) {
            Err(Error::EPERM) if self.sink.has_fixed_mode() => {}
            result => result?,
        }
        if old_size > 0 {
            self.sink.truncate(if is_cloned { st_size.cast_signed() } else { 0 })?;
        }
        let _ = self.sink.change_times([st_atim, st_mtim].map(TimeChange::to));
        if is_cloned { Ok(()) } else { self.copy_bytes() }
    }

    /// Returns whether it could, where the caller accepts a plain copy.
    fn clone_blocks(&self, old_size: u64) -> Result<bool> {
        let is_regular = self.original.kind() == EntryKind::File;
        let result = match self.sink.share_blocks_of(self.source) {
            // The file system can, but not while a partial last block would land inside the file.
            Err(Error::EINVAL) if is_regular && old_size > self.original.st_size => {
                self.sink.truncate(0).and_then(|()| self.sink.share_blocks_of(self.source))
            }
            result => result,
        };
        match result {
            Err(error) if self.flags & UV_FS_COPYFILE_FICLONE_FORCE != 0 => Err(error),
            result => Ok(result.is_ok()),
        }
    }

    fn copy_bytes(&self) -> Result {
        let mut copied = 0;
        while copied < self.len() {
            match pump(self.sink, self.source, copied as i64, self.len() - copied)? {
                0 => break,
                count => copied += count,
            }
        }
        Ok(())
    }

    /// The most to copy. Files that the kernel makes up as they are read claim to be empty.
    fn len(&self) -> usize {
        match self.original.st_size {
            0 if self.original.kind() == EntryKind::File => isize::MAX as usize,
            size => size as usize,
        }
    }
}
