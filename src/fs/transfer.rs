//! Reading and writing.

use core::ffi::c_int;

use super::Call;
use super::request::FsRequest;
use crate::raw::{Buf, Buffers, Result, total_len};
use crate::sys::fd::Fd;
use crate::sys::file::{MAX_TRANSFER, batch_of};

impl Call {
    pub(super) fn read(self, file: Fd, bufs: &[Buf], offset: Option<i64>) -> c_int {
        let call = self.with_file(file).require(!bufs.is_empty());
        if let Some(request) = call.synchronous() {
            return request.perform(|| file.read_at(bufs, offset));
        }
        call.with_buffers(bufs)
            .run(move |it| file.read_at(it.work.buffers.take().remaining(), offset))
    }

    pub(super) fn write(self, file: Fd, bufs: &[Buf], offset: Option<i64>) -> c_int {
        self.with_file(file).require(!bufs.is_empty()).with_buffers(bufs).run(move |request| {
            write_all(file, &mut request.work.buffers.take(), offset, request.max_count())
        })
    }

    fn with_buffers(self, bufs: &[Buf]) -> Self {
        self.prepare(|request| Buffers::copy_of(bufs).map(|copy| request.work.buffers.set(copy)))
    }
}

impl FsRequest {
    /// Has a write that is about to start send only half of its first buffer, if that is anything.
    #[cfg(feature = "diag")]
    pub(crate) fn halve_write(&self) -> bool {
        let whole = self.work.buffers.take();
        let first = whole.remaining().first().filter(|buf| buf.len() > 1);
        let half = first.and_then(|buf| Buffers::copy_of(&[buf.take(buf.len() / 2)]).ok());
        let is_halved = half.is_some();
        self.work.buffers.set(half.unwrap_or(whole));
        is_halved
    }

    /// A synchronous call returns its count as an `int`.
    pub(super) fn max_count(&self) -> usize {
        if self.cb.is_none() { c_int::MAX as usize } else { isize::MAX as usize }
    }
}

/// Writes all that it can, short of passing `limit`. An error is reported if nothing was written.
fn write_all(file: Fd, buffers: &mut Buffers, offset: Option<i64>, limit: usize) -> Result<usize> {
    let mut written = 0;
    loop {
        let batch = batch_of(buffers.remaining());
        let wanted = total_len(batch);
        if written > 0 && wanted.min(MAX_TRANSFER) > limit - written {
            return Ok(written);
        }
        let len = match file.write_at(batch, offset.map(|start| start + written as i64)) {
            Err(error) if written == 0 => return Err(error),
            result => result.unwrap_or(0),
        };
        written += len;
        buffers.advance(&mut { len });
        if buffers.remaining().is_empty() || (len == 0 && wanted > 0) {
            return Ok(written);
        }
    }
}
