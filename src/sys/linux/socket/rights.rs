//! Passing descriptors over a Unix socket.

use core::ffi::c_int;
use core::mem::{self, MaybeUninit};
use core::ptr;

use super::super::fd::{Fd, OwnedFd};
use super::super::retry_len;
use super::{SockOpt, control_messages, message};
use crate::raw::{Buf, Result};

/// The maximum that one message can carry (`SCM_MAX_FD`).
pub const MAX_FDS: usize = 253;

#[repr(C)]
struct Rights<const COUNT: usize> {
    header: libc::cmsghdr,
    fds: [c_int; COUNT],
}

pub fn send_with_fd(socket: Fd, bufs: &[Buf], fd: Fd) -> Result<usize> {
    // SAFETY: all zeros is a valid header. The second number is padding.
    let mut rights = Rights { header: unsafe { mem::zeroed() }, fds: [fd.0, 0] };
    rights.header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of::<c_int>()) as _;
    rights.header.cmsg_level = libc::SOL_SOCKET;
    rights.header.cmsg_type = libc::SCM_RIGHTS;
    let mut message = message(bufs);
    message.msg_control = ptr::from_mut(&mut rights).cast();
    message.msg_controllen = size_of_val(&rights) as _;
    // SAFETY: the message points at valid memory.
    retry_len(|| unsafe { libc::sendmsg(socket.0, &message, 0) })
}

/// Reads into `buf`, and gives each descriptor that came with the bytes to `keep`.
pub fn receive_with_fds(socket: Fd, buf: Buf, mut keep: impl FnMut(OwnedFd)) -> Result<usize> {
    // The spare space is for credentials, which the socket's owner may have asked for.
    let mut control = MaybeUninit::<Rights<{ MAX_FDS + 16 }>>::uninit();
    let bufs = [buf];
    let mut message = message(&bufs);
    message.msg_control = control.as_mut_ptr().cast();
    message.msg_controllen = size_of_val(&control) as _;
    // SAFETY: the message points at valid memory.
    let count =
        retry_len(|| unsafe { libc::recvmsg(socket.0, &mut message, libc::MSG_CMSG_CLOEXEC) })?;
    // SAFETY: the kernel has just filled the message.
    for (kind, data) in unsafe { control_messages(&message) } {
        if kind == SockOpt(libc::SOL_SOCKET, libc::SCM_RIGHTS) {
            let numbers = data.as_chunks().0.iter().copied().map(c_int::from_ne_bytes);
            numbers.for_each(|number| keep(OwnedFd::new(Fd(number))));
        }
    }
    Ok(count)
}
