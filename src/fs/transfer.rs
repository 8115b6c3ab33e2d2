//! Reading and writing.
//!
//! A small read of cached data costs far less than the trip to the pool and back, so it is tried on
//! the spot. Its callback still comes from the loop, and it never overtakes an earlier request.

use core::ffi::c_int;

use super::Call;
use crate::abi::{EntryKind, FsRequest, HeadStart, Loop};
use crate::pool;
use crate::raw::{Buf, Buffers, Ptr, Result, total_len};
use crate::sys::fd::Fd;
use crate::sys::file::{MAX_TRANSFER, batch_of};

/// The most that the loop's own thread reads, which takes it some ten microseconds.
const SMALL_READ: usize = 128 << 10;

/// With this many requests in flight, several threads read faster than one.
const MANY_REQUESTS: u32 = 16;

fn may_read_for(event_loop: &Loop) -> bool {
    pool::is_idle_for(event_loop) && event_loop.active_reqs.count.get() < MANY_REQUESTS
}

impl Call {
    pub(super) fn read(self, file: Fd, bufs: &[Buf], offset: Option<i64>) -> c_int {
        let call = self.require(!bufs.is_empty());
        if let Some(request) = call.synchronous() {
            return request.answer(file.read_at(bufs, offset));
        }
        if let Ok(request) = call.0
            && let Some(event_loop) = request.r#loop.filter(|it| may_read_for(it))
            && let Some(len) = request.read_cached(file, bufs, offset)
        {
            request.conclude(Ok(len));
            request.submit_as_done(event_loop);
            return 0;
        }
        call.with_buffers(bufs).run(move |request| request.read_rest(file, offset))
    }

    pub(super) fn write(self, file: Fd, bufs: &[Buf], offset: Option<i64>) -> c_int {
        let call = self.require(!bufs.is_empty());
        let write = move |request: Ptr<FsRequest>, buffers: &mut Buffers| {
            write_all(file, buffers, offset, request.greatest_count())
        };
        if let Some(request) = call.synchronous() {
            return request
                .answer(Buffers::copy_of(bufs).and_then(|mut it| write(request, &mut it)));
        }
        call.with_buffers(bufs).run(move |request| write(request, &mut request.work.buffers.take()))
    }

    fn with_buffers(self, bufs: &[Buf]) -> Self {
        self.prepare(|request| {
            let buffers = Buffers::copy_of(bufs).inspect_err(|_| request.undo_head_start())?;
            request.work.buffers.set(buffers);
            Ok(())
        })
    }
}

impl FsRequest {
    /// A synchronous call returns its count as an `int`.
    pub(super) fn greatest_count(&self) -> usize {
        if self.cb.is_none() { MAX_TRANSFER } else { isize::MAX as usize }
    }

    /// Returns the count if the read is complete. Errors are left for the pool to meet again.
    fn read_cached(&self, file: Fd, bufs: &[Buf], offset: Option<i64>) -> Option<usize> {
        let wanted = total_len(batch_of(bufs));
        if wanted > SMALL_READ || file.open_mode().ok()?.is_direct() {
            return None;
        }
        let len = file.read_cached_at(bufs, offset).ok()?;
        if len == wanted || has_no_more(file, offset, len) == Ok(true) {
            return Some(len);
        }
        // A read at an offset can simply be made again.
        self.head_start.set(offset.is_none().then_some(HeadStart { file, len: len as u32 }));
        None
    }

    fn read_rest(&self, file: Fd, offset: Option<i64>) -> Result<usize> {
        let mut buffers = self.work.buffers.take();
        match self.head_start.get().map_or(0, |start| start.len as usize) {
            0 => file.read_at(buffers.remaining(), offset),
            len => {
                buffers.advance(len);
                Ok(len + file.read_at(buffers.remaining(), offset).unwrap_or(0))
            }
        }
    }

    /// Puts back what a read that will not be reported has taken.
    pub(super) fn undo_head_start(&self) {
        if let Some(HeadStart { file, len }) = self.head_start.take() {
            // It fails only if the program has closed the file or moved the position itself.
            let _ = file.seek_by(-i64::from(len));
        }
    }
}

/// Whether a read that could wait would also have stopped after `len` bytes.
fn has_no_more(file: Fd, offset: Option<i64>, len: usize) -> Result<bool> {
    Ok(match file.cached_kind_and_size()? {
        // That saves asking for the position when one read takes the whole file.
        (EntryKind::File, size) if len as u64 >= size => true,
        (EntryKind::File, size) => {
            offset.map_or_else(|| file.seek_by(0), |start| Ok(start + len as i64))? as u64 >= size
        }
        (EntryKind::Block, _) => false,
        _ => true,
    })
}

/// Writes all that it can, short of passing `most`. An error is reported if nothing was written.
fn write_all(file: Fd, buffers: &mut Buffers, offset: Option<i64>, most: usize) -> Result<usize> {
    let mut written = 0;
    loop {
        let batch = batch_of(buffers.remaining());
        let wanted = total_len(batch);
        if written > 0 && wanted.min(MAX_TRANSFER) > most - written {
            return Ok(written);
        }
        let len = match file.write_at(batch, offset.map(|start| start + written as i64)) {
            Err(error) if written == 0 => return Err(error),
            result => result.unwrap_or(0),
        };
        written += buffers.advance(len);
        if buffers.remaining().is_empty() || (len == 0 && wanted > 0) {
            return Ok(written);
        }
    }
}
