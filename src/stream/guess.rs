//! What kind of handle a descriptor calls for.

use crate::reactor::HandleKind;
use crate::sys::fd::Fd;
use crate::sys::metadata::FileKind;
use crate::sys::socket::{self, Family, SockOpt};

/// The type of handle that suits `fd`.
pub fn guess_kind(fd: Fd) -> HandleKind {
    if fd.is_terminal() {
        return HandleKind::Tty;
    }
    match fd.kind() {
        Ok(FileKind::File | FileKind::Char) => HandleKind::File,
        Ok(FileKind::Fifo) => HandleKind::NamedPipe,
        Ok(FileKind::Socket) => match (fd.option(SockOpt::TYPE), fd.family()) {
            (Ok(socket::STREAM), Ok(Family::UNIX)) => HandleKind::NamedPipe,
            (Ok(socket::STREAM), Ok(family)) if family.is_ip() => HandleKind::Tcp,
            (Ok(socket::DATAGRAM), Ok(family)) if family.is_ip() => HandleKind::Udp,
            _ => HandleKind::UnknownHandle,
        },
        _ => HandleKind::UnknownHandle,
    }
}
