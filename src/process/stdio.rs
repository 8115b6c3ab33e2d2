//! A child's descriptors.

use alloc::vec::Vec;

use crate::raw::heap::{TryGrow, try_collect};
use crate::raw::{Error, Ptr, Result};
use crate::reactor::{Flags, HandleKind, In};
use crate::stream::{StdioFlags, Stream, Transport};
use crate::sys::fd::{Fd, OwnedFd};
use crate::sys::socket::{self, SockOpt};

/// As in libuv.
const SOCKET_BUFFER: i32 = 64 * 1024;

/// One of a child's descriptors.
#[doc(alias = "uv_stdio_container_t", alias = "struct uv_stdio_container_s")]
#[repr(C)]
pub struct StdioContainer {
    pub flags: StdioFlags,
    pub data: StdioSource,
}

#[repr(C)]
pub union StdioSource {
    /// For UV_CREATE_PIPE and UV_INHERIT_STREAM.
    pub stream: Option<In<Stream>>,
    /// For UV_INHERIT_FD.
    pub fd: Fd,
}

/// A [`StdioContainer`] in Rust's terms.
#[derive(Clone, Copy)]
pub enum Slot {
    Nothing,
    Inherited(Fd),
    NewSocket(Ptr<Stream>, StdioFlags),
}

impl Slot {
    fn inherited_fd(self) -> Result<Option<Fd>> {
        let Self::Inherited(fd) = self else { return Ok(None) };
        match (fd != Fd::NONE).then(|| fd.open_mode()).ok_or(Error::EINVAL)? {
            Err(Error::EBADF) if fd.is_stdio() || !fd.is_open() => Ok(None),
            Err(Error::EBADF) => Err(Error::EBADF),
            _ => Ok(Some(fd)),
        }
    }
}

#[derive(Default)]
pub struct ChildStdio {
    /// What the child's descriptor with each number is to be a copy of.
    child_fds: Vec<Option<Fd>>,
    /// The streams that were opened, and the child's ends, which the parent closes by dropping this.
    sockets: Vec<(Ptr<Stream>, OwnedFd)>,
}

impl ChildStdio {
    /// Opens all the streams or none.
    pub fn new(slots: impl ExactSizeIterator<Item = Result<Slot>>) -> Result<Self> {
        let (slots, mut this) = (try_collect(slots)?, Self::default());
        // Before any descriptor is made, because that one could take a closed one's number.
        for &slot in &slots {
            this.child_fds.try_push(slot?.inherited_fd()?)?;
        }
        this.child_fds.try_extend((slots.len()..3).map(|_| None))?;
        for (index, slot) in slots.into_iter().enumerate() {
            let Ok(Slot::NewSocket(stream, flags)) = slot else { continue };
            let fd = this.connect(stream, flags);
            let undo = |_: &Error| this.sockets.iter().for_each(|(stream, _)| stream.close());
            this.child_fds[index] = Some(fd.inspect_err(undo)?);
        }
        Ok(this)
    }

    pub fn fds(&self) -> &[Option<Fd>] {
        &self.child_fds
    }

    /// Returns the child's end.
    fn connect(&mut self, stream: Ptr<Stream>, flags: StdioFlags) -> Result<Fd> {
        Error::EINVAL.when(stream.handle().r#type != HandleKind::NamedPipe)?;
        self.sockets.try_reserve(1)?;
        let [ours, theirs] = socket::pair(socket::STREAM, 0, false)?;
        for end in [&ours, &theirs] {
            // The sizes are only a help, and sandboxes refuse them.
            let _ = end.set_option(SockOpt::SEND_BUFFER, SOCKET_BUFFER);
            let _ = end.set_option(SockOpt::RECEIVE_BUFFER, SOCKET_BUFFER);
        }
        // As in libuv, a stream that blocks is better than no child.
        let _ = ours.set_nonblocking(true);
        // The flags say what the child does.
        let mut access = Flags::empty();
        access.set(Flags::WRITABLE, flags.contains(StdioFlags::READABLE_PIPE));
        access.set(Flags::READABLE, flags.contains(StdioFlags::WRITABLE_PIPE));
        stream.adopt(ours, Transport::StreamSocket, access)?;
        let child_fd = *theirs;
        self.sockets.try_push((stream, theirs))?;
        Ok(child_fd)
    }
}
