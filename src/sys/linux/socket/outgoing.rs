//! Sending datagrams: one, or many in a system call.

use core::cell::OnceCell;
use core::ops::Range;
use core::ptr;

use arrayvec::ArrayVec;

use super::super::fd::{Fd, MAX_BUFS};
use super::super::{retry, transfer};
use super::{Address, Setting, message};
use crate::raw::{Buf, Error, Result, total_len};

const MOST_RUNS: usize = 64;

/// The kernel's `UDP_MAX_SEGMENTS`, which only later versions raise.
const MOST_SEGMENTS: usize = 64;

/// A run must fit in one IP packet of 64 KiB, with its headers and options.
const MOST_RUN_BYTES: usize = 65_000;

const SEGMENT_SIZE: Setting = Setting(libc::SOL_UDP, libc::UDP_SEGMENT);

impl Fd {
    /// Sends `bufs` as one datagram. A connected socket's `peer` is [`Address::NONE`].
    pub fn send_datagram(self, bufs: &[Buf], peer: &Address) -> Result<usize> {
        if bufs.len() > MAX_BUFS {
            return Err(Error::EMSGSIZE);
        }
        let header = addressed(bufs, peer);
        let (name, name_len) = (header.msg_name.cast(), header.msg_namelen);
        // SAFETY: a `Buf` is valid memory, and an `Address` knows its length.
        transfer(|| unsafe {
            match bufs {
                [buf] => libc::sendto(self.0, buf.base.cast(), buf.len, 0, name, name_len),
                _ => libc::sendmsg(self.0, &header, 0),
            }
        })
    }
}

/// Datagrams for one `sendmmsg`. Neighbours of one size to one peer form a run, which goes down the
/// network stack once and is cut apart at the bottom.
pub struct Batch {
    socket: Fd,
    may_form_runs: OnceCell<bool>,
    runs: ArrayVec<Run, MOST_RUNS>,
    bufs: ArrayVec<Buf, MAX_BUFS>,
}

struct Run {
    peer: Address,
    bufs: Range<usize>,
    datagram_len: usize,
    datagrams: usize,
}

/// The control message that says where to cut.
#[repr(C)]
struct Cut {
    header: libc::cmsghdr,
    segment_size: u16,
}

impl Batch {
    pub fn new(socket: Fd, may_form_runs: bool) -> Self {
        let may_form_runs = if may_form_runs { OnceCell::new() } else { false.into() };
        Self { socket, may_form_runs, runs: ArrayVec::new(), bufs: ArrayVec::new() }
    }

    /// Adds a datagram, and returns whether there was room for it.
    pub fn add(&mut self, bufs: &[Buf], peer: &Address) -> bool {
        let (start, datagram_len) = (self.bufs.len(), total_len(bufs));
        if self.bufs.try_extend_from_slice(bufs).is_err() {
            return false;
        }
        // Only a UDP socket has this option. Any other would send the run as one datagram, and
        // one on which the program has set it cuts in its own way.
        let socket_can_cut = || self.socket.setting(SEGMENT_SIZE) == Ok(0);
        if let Some(run) = self.runs.last_mut()
            && run.could_take(datagram_len, peer)
            && *self.may_form_runs.get_or_init(socket_can_cut)
        {
            run.bufs.end = self.bufs.len();
            run.datagrams += 1;
            return true;
        }
        let run = Run { peer: *peer, bufs: start..self.bufs.len(), datagram_len, datagrams: 1 };
        self.runs.try_push(run).is_ok()
    }

    pub fn starts_with_run(&self) -> bool {
        self.runs.first().is_some_and(|run| run.datagrams > 1)
    }

    /// Returns how many datagrams went, from the front, or why the first did not.
    pub fn send(&self) -> Result<usize> {
        if self.runs.is_empty() {
            // The first had too many buffers to be added.
            return Err(Error::EMSGSIZE);
        }
        let cuts: ArrayVec<_, MOST_RUNS> = self.runs.iter().map(Run::cut).collect();
        let mut messages = ArrayVec::<_, MOST_RUNS>::new();
        for (run, cut) in self.runs.iter().zip(&cuts) {
            let mut msg_hdr = addressed(&self.bufs[run.bufs.clone()], &run.peer);
            if run.datagrams > 1 {
                msg_hdr.msg_control = ptr::from_ref(cut).cast_mut().cast();
                msg_hdr.msg_controllen = cut.header.cmsg_len;
            }
            messages.push(libc::mmsghdr { msg_hdr, msg_len: 0 });
        }
        let count = messages.len() as u32;
        // SAFETY: the messages point into `self` and `cuts`, and at the program's buffers.
        let sent =
            retry(|| unsafe { libc::sendmmsg(self.socket.0, messages.as_mut_ptr(), count, 0) })?;
        Ok(self.runs.iter().take(sent as usize).map(|run| run.datagrams).sum())
    }
}

impl Run {
    fn could_take(&self, len: usize, peer: &Address) -> bool {
        len == self.datagram_len
            && self.datagrams < MOST_SEGMENTS
            && (1..=MOST_RUN_BYTES).contains(&len.saturating_mul(self.datagrams + 1))
            && *peer == self.peer
    }

    fn cut(&self) -> Cut {
        let Setting(cmsg_level, cmsg_type) = SEGMENT_SIZE;
        let cmsg_len = size_of::<libc::cmsghdr>() + size_of::<u16>();
        let header = libc::cmsghdr { cmsg_len, cmsg_level, cmsg_type };
        Cut { header, segment_size: self.datagram_len as u16 }
    }
}

fn addressed(bufs: &[Buf], peer: &Address) -> libc::msghdr {
    let mut message = message(bufs);
    if peer.len() > 0 {
        message.msg_name = peer.raw().cast_mut().cast();
        message.msg_namelen = peer.len();
    }
    message
}
