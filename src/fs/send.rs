//! Moving a range of one descriptor's bytes to another.

use crate::raw::{Error, Result};
use crate::sys::fd::Fd;
use crate::sys::file::MAX_TRANSFER;
use crate::sys::metadata::FileKind;

/// The buffer is on the stack, which may be a small one. This is as much as libuv takes.
const CHUNK: usize = 8 << 10;

/// Writes up to `len` bytes of `source`, from `offset` on, and waits whenever `sink` is full.
///
/// File systems and sandboxes refuse the kernel's copying with all manner of errors: `EXDEV`,
/// `ENOTSUP`, `EPERM` from SMB, `EACCES` from CephFS. So nearly any error leads to the next way of
/// copying, where a real one is met again.
pub fn send(sink: Fd, source: Fd, offset: i64, len: usize) -> Result<usize> {
    let may_splice =
        match repeat(offset, len, &|at, len| sink.copy_file_range_from(source, at, len)) {
            // Another attempt would raise SIGXFSZ again.
            result @ (Ok(1..) | Err(Error::EFBIG)) => return result,
            // One of them is not a regular file.
            Err(Error::EINVAL) => false,
            // Some kernels find nothing to copy in files that do not know their size.
            Ok(0) | Err(_) => matches!(sink.kind(), Ok(FileKind::File) | Err(Error::EBADF)),
        };
    if may_splice
        && let result @ (Ok(_) | Err(Error::EFBIG | Error::EBADF)) =
            repeat(offset, len, &|at, len| sink.sendfile_from(source, at, len))
    {
        return result;
    }
    copy_through_buffer(sink, source, offset, len)
}

/// Calls `step` on what is left of the range. An error is reported only if nothing was moved.
fn repeat(offset: i64, len: usize, step: &dyn Fn(i64, usize) -> Result<usize>) -> Result<usize> {
    let mut sent = 0;
    loop {
        match step(offset + sent as i64, MAX_TRANSFER.min(len - sent)) {
            Err(error) if sent == 0 => return Err(error),
            Ok(0) | Err(_) => return Ok(sent),
            Ok(count) if sent + count == len => return Ok(len),
            Ok(count) => sent += count,
        }
    }
}

/// Copies through memory. A failed write is always reported, since what was read may be lost.
#[inline(never)] // Only a copy that comes here pays for the buffer with its stack.
fn copy_through_buffer(sink: Fd, source: Fd, offset: i64, len: usize) -> Result<usize> {
    let mut buffer = [0u8; CHUNK];
    let (mut sent, mut can_seek) = (0, true);
    while sent < len {
        let chunk = &mut buffer[..CHUNK.min(len - sent)];
        match source.read_bytes_at(chunk, can_seek.then_some(offset + sent as i64)) {
            Ok(count @ 1..) => {
                sink.write_all(&buffer[..count])?;
                sent += count;
            }
            Err(Error::EINTR) => {}
            Err(error) if can_seek && sent == 0 && refuses_offsets(source, error) => {
                can_seek = false;
            }
            Err(error) if sent == 0 => return Err(error),
            Ok(0) | Err(_) => break,
        }
    }
    Ok(sent)
}

/// From a file, `EIO` means a bad block, and reading at its position would send the wrong bytes.
fn refuses_offsets(source: Fd, error: Error) -> bool {
    error == Error::ESPIPE || (error == Error::EIO && source.kind() == Ok(FileKind::Char))
}
