//! Receiving datagrams, and the reports of a socket's error queue.

use core::mem::MaybeUninit;
use core::{ptr, slice};

use arrayvec::ArrayVec;

use super::super::fd::Fd;
use super::super::{retry, retry_len};
use super::{Address, SockOpt, control_messages, message};
use crate::raw::{Buf, Error, Result};

/// BIND sizes its buffer by libuv's number.
pub const MAX_DATAGRAMS: usize = 20;

/// Space for an error report, after whatever else the socket's owner has asked for.
type ControlBuffer = MaybeUninit<[usize; 48]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecvQueue {
    Data = 0,
    Errors = libc::MSG_ERRQUEUE as isize,
}

/// A buffer for a datagram, and then what was received.
pub struct Received {
    pub buf: Buf,
    /// The datagram's length, or the error that is reported.
    pub outcome: Result<usize>,
    pub sender: Address,
    pub is_truncated: bool,
    pub is_report: bool,
}

impl Received {
    pub fn new(buf: Buf) -> Self {
        Self { buf, outcome: Ok(0), sender: Address::NONE, is_truncated: false, is_report: false }
    }

    /// A message that points into this, and for a report into `control`.
    fn message(&mut self, queue: RecvQueue, control: &mut ControlBuffer) -> libc::msghdr {
        let mut message = message(slice::from_ref(&self.buf));
        // An `Address` starts with a `sockaddr_storage`.
        message.msg_name = (&raw mut self.sender).cast();
        message.msg_namelen = size_of::<libc::sockaddr_storage>() as libc::socklen_t;
        if queue == RecvQueue::Errors {
            message.msg_control = control.as_mut_ptr().cast();
            message.msg_controllen = size_of::<ControlBuffer>() as _;
        }
        message
    }

    /// # Safety
    ///
    /// The kernel has filled `message`.
    unsafe fn complete(&mut self, message: &libc::msghdr, len: usize) {
        self.outcome = Ok(len);
        self.is_truncated = message.msg_flags & libc::MSG_TRUNC != 0;
        self.sender.set_len(message.msg_namelen);
        // SAFETY: as documented above.
        for (kind, data) in unsafe { control_messages(message) } {
            if SockOpt::REPORT_ERRORS.includes(kind) {
                self.read_report(data);
            }
        }
    }

    /// `report` is a `sock_extended_err`, followed by the address of whoever complained.
    fn read_report(&mut self, report: &[u8]) {
        let Some((&[a, b, c, d, ..], offender)) =
            report.split_first_chunk::<{ size_of::<libc::sock_extended_err>() }>()
        else {
            return;
        };
        self.outcome = match i32::from_ne_bytes([a, b, c, d]) {
            0 => Ok(0),
            errno => Err(Error::from_errno(errno)),
        };
        self.sender = Address::from_bytes(offender);
        self.is_report = true;
    }
}

impl Fd {
    pub fn receive_datagram(self, queue: RecvQueue, datagram: &mut Received) -> Result {
        let mut control = ControlBuffer::uninit();
        let mut message = datagram.message(queue, &mut control);
        // SAFETY: the message points at valid memory, and the kernel fills it if it succeeds.
        unsafe {
            let len = retry_len(|| libc::recvmsg(self.0, &mut message, queue as _))?;
            datagram.complete(&message, len);
        }
        Ok(())
    }

    /// Fills `datagrams` from the front, and returns how many. Reports come one at a time.
    pub fn receive_datagrams(self, queue: RecvQueue, datagrams: &mut [Received]) -> Result<usize> {
        let max = if queue == RecvQueue::Errors { 1 } else { MAX_DATAGRAMS };
        let mut control = ControlBuffer::uninit();
        let mut messages = ArrayVec::<_, MAX_DATAGRAMS>::new();
        for datagram in datagrams.iter_mut().take(max) {
            messages
                .push(libc::mmsghdr { msg_hdr: datagram.message(queue, &mut control), msg_len: 0 });
        }
        let (first, len) = (messages.as_mut_ptr(), messages.len() as u32);
        // SAFETY: the messages point at valid memory.
        let count =
            retry(|| unsafe { libc::recvmmsg(self.0, first, len, queue as _, ptr::null_mut()) })?;
        for (datagram, message) in datagrams.iter_mut().zip(&messages).take(count as usize) {
            // SAFETY: the kernel has just filled the message.
            unsafe { datagram.complete(&message.msg_hdr, message.msg_len as usize) };
        }
        Ok(count as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_cut_short_anywhere_yields_only_what_it_holds() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..200 {
            let errno = random.i32(1..134);
            let mut report = errno.to_ne_bytes().to_vec();
            report.resize_with(len, || random.u8(..));
            let mut datagram = Received::new(Buf::EMPTY);
            datagram.read_report(&report);

            assert_eq!(datagram.is_report, len >= 16);
            assert_eq!(datagram.outcome.err(), (len >= 16).then(|| Error::from_errno(errno)));
            assert_eq!(datagram.sender.len() as usize, len.saturating_sub(16).min(128));
        }
    }
}
