//! A child's descriptors.

use alloc::vec::Vec;

use crate::raw::heap::TryGrow;
use crate::raw::{Error, Ptr, Result, c_flags};
use crate::reactor::{Flags, HandleKind, In};
use crate::stream::{Stream, Transport};
use crate::sys::fd::{Fd, OwnedFd};
use crate::sys::socket::{self, SockOpt};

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

c_flags! {
    /// Where one of a child's descriptors comes from.
    pub struct StdioFlags as "uv_stdio_flags", prefix "UV_" {
        /// /dev/null for descriptors 0 to 2, and nothing for the rest.
        const IGNORE = 0;
        /// A new socket, whose other end opens the given uv_pipe_t.
        const CREATE_PIPE = 0x1;
        const INHERIT_FD = 0x2;
        const INHERIT_STREAM = 0x4;
        /// With UV_CREATE_PIPE: the child reads.
        const READABLE_PIPE = 0x10;
        /// With UV_CREATE_PIPE: the child writes.
        const WRITABLE_PIPE = 0x20;
        /// For uv_pipe() and uv_socketpair(): this end does not block.
        const NONBLOCK_PIPE = 0x40;
        const OVERLAPPED_PIPE = 0x40;
    }
}

/// Where one of them comes from.
pub enum Slot {
    Nothing,
    Inherited(Fd),
    NewSocket(Ptr<Stream>, StdioFlags),
}

impl Slot {
    /// Comes before any descriptor is made, because that one could take a closed one's number.
    fn checked(self) -> Result<Self> {
        match self {
            Self::Inherited(Fd::NONE) => Err(Error::EINVAL),
            Self::Inherited(fd) => match fd.open_mode() {
                Err(Error::EBADF) if fd.is_stdio() || !fd.is_open() => Ok(Self::Nothing),
                Err(Error::EBADF) => Err(Error::EBADF),
                _ => Ok(self),
            },
            _ => Ok(self),
        }
    }
}

#[derive(Default)]
pub struct ChildStdio {
    /// What the child's descriptor with each number is to be a copy of.
    pub child_fds: Vec<Option<Fd>>,
    /// The streams that were opened, and the child's ends, which the parent closes by dropping this.
    sockets: Vec<(Ptr<Stream>, OwnedFd)>,
}

impl ChildStdio {
    /// Opens all the streams or none.
    pub fn new(sources: impl ExactSizeIterator<Item = Result<Slot>>) -> Result<Self> {
        let mut checked = Vec::new();
        for source in sources {
            checked.try_push(source?.checked()?)?;
        }
        let mut child_stdio = Self::default();
        match child_stdio.add_all(checked) {
            Ok(()) => Ok(child_stdio),
            Err(error) => {
                child_stdio.sockets.iter().for_each(|(stream, _)| stream.close());
                Err(error)
            }
        }
    }

    fn add_all(&mut self, sources: Vec<Slot>) -> Result {
        let missing_stdio = (sources.len()..3).map(|_| Slot::Nothing);
        for source in sources.into_iter().chain(missing_stdio) {
            let fd = match source {
                Slot::Nothing => None,
                Slot::Inherited(fd) => Some(fd),
                Slot::NewSocket(stream, flags) => Some(self.connect(stream, flags)?),
            };
            self.child_fds.try_push(fd)?;
        }
        Ok(())
    }

    /// Returns the child's end.
    fn connect(&mut self, stream: Ptr<Stream>, flags: StdioFlags) -> Result<Fd> {
        if stream.handle().r#type != HandleKind::NamedPipe {
            return Err(Error::EINVAL);
        }
        self.sockets.try_reserve(1)?;
        let [ours, theirs] = socket::pair(socket::STREAM, 0)?;
        for end in [&ours, &theirs] {
            // The sizes are only a help, and sandboxes refuse them.
            let _ = end.set(SockOpt::SEND_BUFFER, SOCKET_BUFFER);
            let _ = end.set(SockOpt::RECEIVE_BUFFER, SOCKET_BUFFER);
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
