//! What is particular to local sockets and pipes.

use core::cell::Cell;
use core::ffi::c_int;

use super::connect::{Connect, ConnectCb};
use super::{DUPLEX, Stream, Transport, access_of};
use crate::poll::PollEvents;
use crate::raw::{Error, LentStr, OwnedStr, Ptr, Result, TextOut, c_flags, extends, has};
use crate::reactor::probe::{self, Operation};
use crate::reactor::{Flags, Handle, HandleKind, Uninit};
use crate::sys::fd::Fd;
use crate::sys::file::path;
use crate::sys::socket::{self, Address, Family, MAX_UNIX_NAME, SocketFile};

/// A local socket, a pipe or a FIFO.
#[doc(alias = "uv_pipe_t", alias = "struct uv_pipe_s")]
#[repr(C)]
pub struct Pipe {
    pub base: Stream,
    /// Whether it carries handles as well as bytes.
    pub ipc: Cell<c_int>,
    /// The path that it is bound to, and removes when closed. Read-only.
    pub pipe_fname: Cell<Option<LentStr>>,
}
extends!(Pipe: Stream, HandleKind::NamedPipe);
has!(Pipe: Handle = base.base);

c_flags! {
    /// Flags for uv_pipe_bind2() and uv_pipe_connect2().
    pub struct PipeFlags as "enum", prefix "UV_PIPE_" {
        /// Fail with UV_EINVAL on a name that is too long, which is otherwise cut short.
        const NO_TRUNCATE = 1;
    }
}

c_flags! {
    /// Where one of a child's descriptors comes from.
    pub struct StdioFlags as "uv_stdio_flags", prefix "UV_" {
        /// /dev/null for descriptors 0 to 2, and nothing for the rest.
        const IGNORE = 0;
        /// A new socket, whose other end opens the initialised uv_pipe_t in `data.stream`.
        const CREATE_PIPE = 0x1;
        /// A duplicate of `data.fd`, which stays yours.
        const INHERIT_FD = 0x2;
        /// A duplicate of the descriptor of `data.stream`.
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

/// The address for a path, or for an abstract name, which starts with NUL and may hold more.
pub(super) fn address_of(name: &[u8], flags: PipeFlags) -> Result<Address> {
    let is_broken_path = !is_abstract(name) && name.contains(&0);
    let is_too_long = flags.contains(PipeFlags::NO_TRUNCATE) && name.len() > MAX_UNIX_NAME;
    if is_broken_path || is_too_long { Err(Error::EINVAL) } else { Ok(Address::unix(name)) }
}

fn is_abstract(name: &[u8]) -> bool {
    matches!(name, [] | [0, ..])
}

impl Ptr<Stream> {
    pub(super) fn is_ipc(self) -> bool {
        self.handle().downcast::<Pipe>().is_some_and(|pipe| pipe.ipc.get() != 0)
    }
}

impl Pipe {
    pub(super) fn new(base: Handle, ipc: c_int) -> Self {
        Self { base: Stream::new(base), ipc: Cell::new(ipc), pipe_fname: Cell::new(None) }
    }

    /// How many handles have been received and await uv_accept(), and the first one's descriptor.
    pub(super) fn pending(&self) -> Option<(usize, Fd)> {
        let is_ipc = self.r#type == HandleKind::NamedPipe && self.ipc.get() != 0;
        is_ipc.then(|| Some((self.accept_queue_len(), self.next_accepted()?)))?
    }

    pub(super) fn name(&self, query: fn(Fd) -> Result<Address>, out: TextOut) -> Result {
        match self.fileno().and_then(query).as_ref().map(Address::unix_name) {
            Ok(name) if is_abstract(name) => out.put_unterminated(name),
            Ok(path) => out.put(path),
            Err(&error) => out.fail(error),
        }
    }
}

impl Ptr<Pipe> {
    pub(super) fn open(self, fd: Fd) -> Result {
        self.stream().open(fd, Transport::Unknown, access_of(fd.open_mode()?))
    }

    /// An empty name has the kernel pick an abstract one.
    pub(super) fn bind(self, address: &Address) -> Result {
        Error::EINVAL.when(self.is_closing() || self.stream().fd().is_ok())?;
        let name = address.unix_name();
        let path = (!is_abstract(name)).then(|| OwnedStr::new(name)).transpose()?;
        let extras = self.stream().extras()?;
        let socket = socket::open(Family::UNIX, socket::STREAM)?;
        // libuv reports a missing folder as Windows does.
        socket
            .bind(address)
            .map_err(|error| if error == Error::ENOENT { Error::EACCES } else { error })?;
        if let Some(path) = &path {
            extras.socket_file.get_or_init(|| SocketFile::just_bound_to(path));
        }
        self.pipe_fname.set(path);
        self.stream().adopt(socket, Transport::StreamSocket, Flags::BOUND)
    }

    /// Fails only on bad arguments. Any other failure goes to the callback.
    pub(super) fn connect(
        self,
        connect: Uninit<Connect>,
        address: &Address,
        callback: ConnectCb,
    ) -> Result {
        Error::EINVAL.when(address.unix_name().is_empty())?;
        self.stream().ensure_may_connect()?;
        let start = self.stream().socket_for(Family::UNIX).and_then(|socket| {
            probe::inject(Operation::Connect(self.handle()))?;
            socket.connect(address)
        });
        self.stream().await_connection(connect, callback, start.map(|()| self.set(DUPLEX)));
        Ok(())
    }

    pub(super) fn listening_socket(self) -> Result<Fd> {
        self.stream().fd().ok().filter(|_| self.ipc.get() == 0).ok_or(Error::EINVAL)
    }

    /// Sets the mode of the socket's file to `access` for everybody, and to nothing more.
    pub(super) fn chmod(self, access: c_int) -> Result {
        const READ: u32 = PollEvents::READABLE.bits();
        const WRITE: u32 = PollEvents::WRITABLE.bits();
        let socket = self.stream().fd()?;
        let mode = match access.cast_unsigned() {
            READ => 0o444,
            WRITE => 0o222,
            both if both == READ | WRITE => 0o666,
            _ => return Err(Error::EINVAL),
        };
        let name = OwnedStr::new(socket.local_address()?.unix_name())?;
        self.with_socket_file(|file| path::chmod(file.locate(&name).ok_or(Error::ENOENT)?, mode))
    }

    pub fn close(self) {
        // Before the socket closes, or this could remove a successor's file.
        if let Some(name) = self.pipe_fname.take() {
            self.with_socket_file(|file| file.remove(&name));
        }
        self.stream().close();
    }

    fn with_socket_file<T>(self, action: impl FnOnce(&SocketFile) -> T) -> T {
        let extras = self.state.extras.get();
        action(extras.as_ref().and_then(|it| it.socket_file.get()).unwrap_or(&SocketFile::UNKNOWN))
    }
}
