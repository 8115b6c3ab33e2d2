//! A child's descriptors.

use alloc::vec::Vec;

use crate::abi::{Flags, HandleKind, StdioFlags, Stream, Transport};
use crate::raw::heap::TryGrow;
use crate::raw::{Error, Ptr, Result};
use crate::sys::fd::{Fd, OwnedFd};
use crate::sys::socket::{self, Setting};

const SOCKET_BUFFER: i32 = 64 * 1024;

/// Where one of them comes from.
pub enum Source {
    Nothing,
    Inherited(Fd),
    NewSocket(Ptr<Stream>, StdioFlags),
}

#[derive(Default)]
pub struct Plumbing {
    /// What the child's descriptor with each number is to be a copy of.
    pub child_fds: Vec<Option<Fd>>,
    /// The streams that were opened, and the child's ends, which the parent closes by dropping this.
    sockets: Vec<(Ptr<Stream>, OwnedFd)>,
}

impl Plumbing {
    /// Opens all the streams or none.
    pub fn new(sources: impl ExactSizeIterator<Item = Result<Source>>) -> Result<Self> {
        let mut plumbing = Self::default();
        match plumbing.add_all(sources) {
            Ok(()) => Ok(plumbing),
            Err(error) => {
                plumbing.sockets.iter().for_each(|(stream, _)| stream.close());
                Err(error)
            }
        }
    }

    fn add_all(&mut self, sources: impl ExactSizeIterator<Item = Result<Source>>) -> Result {
        let missing_stdio = (sources.len()..3).map(|_| Ok(Source::Nothing));
        for source in sources.chain(missing_stdio) {
            let fd = match source? {
                Source::Nothing => None,
                Source::Inherited(Fd::NONE) => return Err(Error::EINVAL),
                Source::Inherited(fd) => Some(fd).filter(|fd| fd.is_open()),
                Source::NewSocket(stream, flags) => Some(self.connect(stream, flags)?),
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
            end.set(Setting::SEND_BUFFER, SOCKET_BUFFER)?;
            end.set(Setting::RECEIVE_BUFFER, SOCKET_BUFFER)?;
        }
        ours.set_nonblocking(true)?;
        // The flags say what the child does.
        let mut abilities = Flags::empty();
        abilities.set(Flags::WRITABLE, flags.contains(StdioFlags::READABLE_PIPE));
        abilities.set(Flags::READABLE, flags.contains(StdioFlags::WRITABLE_PIPE));
        stream.adopt(ours, Transport::LocalSocket, abilities)?;
        let child_fd = *theirs;
        self.sockets.try_push((stream, theirs))?;
        Ok(child_fd)
    }
}
