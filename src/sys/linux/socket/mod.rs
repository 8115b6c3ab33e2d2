//! Sockets. Those made here do not block, apart from [`pair`].

mod address;
mod file;
mod incoming;
mod multicast;
mod option;
mod outgoing;
mod rights;

use core::ffi::c_int;
use core::{iter, mem, slice};

pub use address::{Address, AddressRef, Destination, Family, MAX_UNIX_NAME};
pub use file::SocketFile;
pub use incoming::{MAX_DATAGRAMS, Received, RecvQueue};
pub use multicast::GroupRequest;
pub use option::{IpSockOpt, SockOpt};
pub use outgoing::{Datagram, MAX_BATCH};
pub use rights::{MAX_FDS, receive_with_fds, send_with_fd};

use super::fd::{Fd, OwnedFd};
use super::file::batch_of;
use super::{check, retry, retry_out};
use crate::raw::{Buf, Error, Result};

pub const STREAM: c_int = libc::SOCK_STREAM;
pub const DATAGRAM: c_int = libc::SOCK_DGRAM;

const NEW_FLAGS: c_int = libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;

pub fn open(family: Family, kind: c_int) -> Result<OwnedFd> {
    // SAFETY: takes no pointer.
    let open = |flags| OwnedFd::from_call(unsafe { libc::socket(family.0, kind | flags, 0) });
    match open(NEW_FLAGS) {
        // Some sandboxes and emulators know only the bare types.
        Err(Error::EINVAL) => {
            let socket = open(0)?;
            socket.set_nonblocking(true)?;
            socket.set_close_on_exec()?;
            Ok(socket)
        }
        outcome => outcome,
    }
}

/// Two Unix sockets, connected to each other.
pub fn pair(kind: c_int, protocol: c_int, is_nonblocking: bool) -> Result<[OwnedFd; 2]> {
    let kind = kind | if is_nonblocking { NEW_FLAGS } else { libc::SOCK_CLOEXEC };
    // SAFETY: a successful call stores both ends, which are new.
    unsafe {
        retry_out(|ends: *mut [OwnedFd; 2]| {
            libc::socketpair(libc::AF_UNIX, kind, protocol, ends.cast())
        })
    }
}

/// A full device queue is only a reason to wait.
pub fn enobufs_as_eagain(error: Error) -> Error {
    if error == Error::ENOBUFS { Error::EAGAIN } else { error }
}

impl Fd {
    /// An address of another family than the socket's is a bad argument.
    pub fn bind(self, address: &Address) -> Result {
        // SAFETY: an `Address` knows its length.
        match check(unsafe { libc::bind(self.0, address.raw(), address.len()) }) {
            Err(Error::EAFNOSUPPORT) => Err(Error::EINVAL),
            outcome => outcome.map(drop),
        }
    }

    /// Succeeds once the attempt has begun; the socket turns writable when it has ended.
    pub fn connect(self, address: &Address) -> Result {
        const IN_PROGRESS: Error = Error::from_errno(libc::EINPROGRESS);
        // SAFETY: an `Address` knows its length.
        match retry(|| unsafe { libc::connect(self.0, address.raw(), address.len()) }) {
            Ok(_) | Err(IN_PROGRESS) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Aborts a TCP connection as a reset from the network would, at both ends. The descriptor stays
    /// open. Returns whether that worked.
    pub fn reset(self) -> bool {
        let nowhere = libc::sockaddr { sa_family: libc::AF_UNSPEC as _, sa_data: [0; _] };
        // SAFETY: the length is the address's own.
        unsafe {
            let is_reset = libc::connect(self.0, &nowhere, size_of_val(&nowhere) as _) == 0;
            if is_reset {
                // It reports ENOTCONN, but makes later reads find the end, as after a real reset.
                libc::shutdown(self.0, libc::SHUT_RDWR);
            }
            is_reset
        }
    }

    pub fn listen(self, backlog: c_int) -> Result {
        // SAFETY: takes no pointer.
        check(unsafe { libc::listen(self.0, backlog) }).map(drop)
    }

    pub fn accept(self) -> Result<OwnedFd> {
        let (address, length) = (core::ptr::null_mut(), core::ptr::null_mut());
        // SAFETY: null asks for no address.
        retry(|| unsafe { libc::accept4(self.0, address, length, NEW_FLAGS) })
            .and_then(OwnedFd::from_call)
    }

    pub fn shutdown_write(self) -> Result {
        // SAFETY: takes no pointer.
        check(unsafe { libc::shutdown(self.0, libc::SHUT_WR) }).map(drop)
    }
}

/// A message of as many of `bufs` as one call takes, with no address or control data.
fn message(bufs: &[Buf]) -> libc::msghdr {
    // SAFETY: all zeros is a valid, empty message.
    let mut message: libc::msghdr = unsafe { mem::zeroed() };
    message.msg_iov = bufs.as_ptr().cast_mut().cast();
    message.msg_iovlen = batch_of(bufs).len() as _;
    message
}

/// The kind and the data of each control message that came with `message`.
///
/// # Safety
///
/// The kernel has filled `message`, so each header's length is within what it wrote.
#[allow(clippy::unnecessary_cast)] // The length is 32 bits in musl.
unsafe fn control_messages(message: &libc::msghdr) -> impl Iterator<Item = (SockOpt, &[u8])> {
    // SAFETY: as documented above.
    unsafe {
        let present = |header: *mut libc::cmsghdr| (!header.is_null()).then_some(header);
        let first = present(libc::CMSG_FIRSTHDR(message));
        iter::successors(first, move |&it| present(libc::CMSG_NXTHDR(message, it))).map(|header| {
            let libc::cmsghdr { cmsg_len, cmsg_level, cmsg_type, .. } = *header;
            let len = cmsg_len as usize - size_of::<libc::cmsghdr>();
            (SockOpt(cmsg_level, cmsg_type), slice::from_raw_parts(libc::CMSG_DATA(header), len))
        })
    }
}
