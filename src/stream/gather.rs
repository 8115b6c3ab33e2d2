//! Sending several queued writes in one system call, where the reader cannot tell the difference.
//!
//! Whatever the kernel does not take has been gathered in vain. So each flush starts small, and
//! sends more only as the kernel takes all of it.

use arrayvec::ArrayVec;

use super::write::Batch;
use super::{Stream, Transport};
use crate::raw::{Buf, Error, Ptr, Result};
use crate::sys::fd::{ATOMIC_PIPE_WRITE, MAX_BUFS};

/// In bytes. A little more than the smallest send buffer holds.
pub const FIRST_LIMIT: usize = 8 * 1024;

/// They take 4 KiB of the stack.
const MAX_GATHERED_BUFS: usize = 256;

/// The limit for the call after one that took all of its `sent` bytes.
pub fn limit_after(sent: usize) -> usize {
    sent.saturating_mul(4).max(FIRST_LIMIT)
}

impl Ptr<Stream> {
    /// A message goes whole or not at all, so a socket that took part of `bufs` is a byte stream.
    pub(super) fn learn_transport(self, bufs: &[Buf], sent: usize) {
        let was_cut = || {
            bufs.iter()
                .take(MAX_BUFS)
                .try_fold(sent, |left, buf| left.checked_sub(buf.len()))
                .is_none()
        };
        if matches!(self.state.transport.get(), Transport::Unknown | Transport::UnknownSocket)
            && was_cut()
            && self.transport() == Transport::UnknownSocket
        {
            self.state.transport.set(Transport::StreamSocket);
        }
    }

    /// Sends whole writes, up to `limit` bytes. Does nothing unless at least two can go together.
    // Out of line, so that callbacks do not run below its frame.
    #[inline(never)]
    pub(super) fn send_gathered(self, limit: usize) -> Option<(Batch, Result<usize>)> {
        let mut budget = match self.transport() {
            Transport::StreamSocket => limit,
            // Any more, and another process's write could land inside one of ours.
            Transport::Pipe => ATOMIC_PIPE_WRITE,
            Transport::Other | Transport::Unknown | Transport::UnknownSocket => return None,
        };
        let mut gathered = ArrayVec::<Buf, MAX_GATHERED_BUFS>::new();
        let mut batch = Batch { writes: 0, bufs: 0 };
        'writes: for write in self.state.writes.unsent().iter() {
            if write.send_handle.get().is_some() {
                break;
            }
            for &buf in &*write.payload.unsent() {
                if buf.len() > budget || gathered.try_push(buf).is_err() {
                    break 'writes;
                }
                budget -= buf.len();
            }
            batch = Batch { writes: batch.writes + 1, bufs: gathered.len() };
        }
        match (batch.writes > 1).then(|| self.send(&gathered[..batch.bufs], None))? {
            // A sandbox may allow write() and not writev(), which libuv would not have needed.
            Err(Error::EPERM | Error::EACCES | Error::ENOSYS) => {
                self.state.transport.set(Transport::Other);
                None
            }
            sent => Some((batch, sent)),
        }
    }
}
