//! Sending datagrams: one, or many in a system call.

use arrayvec::ArrayVec;

use super::super::fd::Fd;
use super::super::{retry, retry_len};
use super::{Destination, message};
use crate::raw::{Buf, Result};

/// The maximum that one call sends. Each takes stack space.
pub const MAX_BATCH: usize = 20;

#[derive(Clone, Copy)]
pub struct Datagram<'a> {
    pub bufs: &'a [Buf],
    pub peer: Destination<'a>,
}

impl Datagram<'_> {
    fn message(self) -> libc::msghdr {
        let mut message = message(self.bufs);
        // A datagram cannot go in parts, so too many buffers are the kernel's to refuse.
        message.msg_iovlen = self.bufs.len() as _;
        (message.msg_name, message.msg_namelen) = self.peer.as_name();
        message
    }
}

impl Fd {
    pub fn send_datagram(self, datagram: Datagram) -> Result<usize> {
        let message = datagram.message();
        // SAFETY: a `Buf` is valid memory, and a `Destination` knows its length.
        retry_len(|| unsafe { libc::sendmsg(self.0, &message, 0) })
    }

    /// Returns how many of the first [`MAX_BATCH`] went, from the front, or why the first did not.
    pub fn send_datagrams<'a>(self, batch: impl Iterator<Item = Datagram<'a>>) -> Result<usize> {
        let mut messages = ArrayVec::<_, MAX_BATCH>::new();
        for datagram in batch.take(MAX_BATCH) {
            messages.push(libc::mmsghdr { msg_hdr: datagram.message(), msg_len: 0 });
        }
        let (first, count) = (messages.as_mut_ptr(), messages.len() as u32);
        // SAFETY: the messages point at what the datagrams borrow.
        retry(|| unsafe { libc::sendmmsg(self.0, first, count, 0) }).map(|sent| sent as usize)
    }
}
