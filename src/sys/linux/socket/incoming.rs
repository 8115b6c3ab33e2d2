//! Receiving datagrams, and the reports of a socket's error queue.

use core::mem::MaybeUninit;
use core::{ptr, slice};

use arrayvec::ArrayVec;

use super::super::fd::Fd;
use super::super::{retry, transfer};
use super::{Address, Setting, control_messages, message};
use crate::raw::{Buf, Error, Result};

/// BIND sizes its buffer by libuv's number.
pub const MOST_DATAGRAMS: usize = 20;

/// Room for an error report, after whatever else the socket's owner has asked for.
type ControlRoom = MaybeUninit<[usize; 48]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Data = 0,
    Errors = libc::MSG_ERRQUEUE as isize,
}

/// Room for a datagram, and then what was received.
pub struct Arrival {
    pub buf: Buf,
    /// The datagram's length, or the error that is reported.
    pub outcome: Result<usize>,
    pub sender: Address,
    pub is_truncated: bool,
    pub is_report: bool,
}

impl Arrival {
    pub fn room(buf: Buf) -> Self {
        Self { buf, outcome: Ok(0), sender: Address::NONE, is_truncated: false, is_report: false }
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
    /// Fills `arrivals` from the front, and returns how many.
    pub fn receive_datagrams(self, queue: Queue, arrivals: &mut [Arrival]) -> Result<usize> {
        match arrivals {
            [only] if queue == Queue::Data && only.buf.len > u16::MAX.into() => {
                self.receive_one(only)
            }
            _ => self.receive_many(queue, arrivals),
        }
    }

    /// Cheaper, but not every protocol reports truncation this way: no IP datagram may overflow.
    fn receive_one(self, arrival: &mut Arrival) -> Result<usize> {
        let (Buf { base, len: room }, sender) = (arrival.buf, ptr::from_mut(&mut arrival.sender));
        let mut sender_len = size_of::<libc::sockaddr_storage>() as libc::socklen_t;
        // SAFETY: a `Buf` is valid memory, and an `Address` starts with room for any.
        let len = transfer(|| unsafe {
            libc::recvfrom(
                self.0,
                base.cast(),
                room,
                libc::MSG_TRUNC,
                sender.cast(),
                &mut sender_len,
            )
        })?;
        (arrival.outcome, arrival.is_truncated) = (Ok(len.min(room)), len > room);
        arrival.sender.set_len(sender_len);
        Ok(1)
    }

    #[inline(never)]
    fn receive_many(self, queue: Queue, arrivals: &mut [Arrival]) -> Result<usize> {
        let mut controls = [ControlRoom::uninit(); MOST_DATAGRAMS];
        let mut messages = ArrayVec::<_, MOST_DATAGRAMS>::new();
        for (arrival, control) in arrivals.iter_mut().zip(&mut controls) {
            let mut msg_hdr = message(slice::from_ref(&arrival.buf));
            msg_hdr.msg_name = ptr::from_mut(&mut arrival.sender).cast();
            msg_hdr.msg_namelen = size_of::<libc::sockaddr_storage>() as libc::socklen_t;
            if queue == Queue::Errors {
                msg_hdr.msg_control = control.as_mut_ptr().cast();
                msg_hdr.msg_controllen = size_of::<ControlRoom>();
            }
            messages.push(libc::mmsghdr { msg_hdr, msg_len: 0 });
        }
        let (first, room) = (messages.as_mut_ptr(), messages.len() as u32);
        // SAFETY: the messages point at valid memory, and an `Address` starts with room for any.
        let count =
            retry(|| unsafe { libc::recvmmsg(self.0, first, room, queue as _, ptr::null_mut()) })?;

        for (arrival, message) in arrivals.iter_mut().zip(&messages).take(count as usize) {
            arrival.outcome = Ok(message.msg_len as usize);
            arrival.is_truncated = message.msg_hdr.msg_flags & libc::MSG_TRUNC != 0;
            arrival.sender.set_len(message.msg_hdr.msg_namelen);
            // SAFETY: the kernel has just filled the message.
            for (kind, data) in unsafe { control_messages(&message.msg_hdr) } {
                if Setting::REPORT_ERRORS.includes(kind) {
                    arrival.read_report(data);
                }
            }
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
            let mut arrival = Arrival::room(Buf::EMPTY);
            arrival.read_report(&report);

            assert_eq!(arrival.is_report, len >= 16);
            assert_eq!(arrival.outcome.err(), (len >= 16).then(|| Error::from_errno(errno)));
            assert_eq!(arrival.sender.len() as usize, len.saturating_sub(16).min(128));
        }
    }
}
