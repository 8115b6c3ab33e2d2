//! Streams: TCP, pipes and terminals.

#[allow(unsafe_code)]
mod api;
mod connect;
mod gather;
mod guess;
mod listen;
mod pipe;
mod read;
mod saved_modes;
mod shutdown;
mod tcp;
mod tty;
mod write;

use alloc::collections::VecDeque;
use core::cell::{Cell, OnceCell, RefCell};

pub use connect::Connect;
pub use listen::SpareFd;
pub use pipe::{Pipe, StdioFlags};
pub use shutdown::Shutdown;
use tcp::KeepAlive;
pub use tcp::Tcp;
pub use tty::Tty;
pub use write::Write;

use crate::raw::{Buf, Error, Has, Owned, Private, Ptr, Result, extends, has};
use crate::reactor::{
    AllocCb, Flags, Handle, HandleKind, Loop, Origin, SendQueue, Source, Watcher,
};
use crate::sys::fd::{Fd, OpenMode, OwnedFd};
use crate::sys::metadata::FileKind;
use crate::sys::poller::Events;
use crate::sys::socket::{self, Family, SocketFile};

const DUPLEX: Flags = Flags::READABLE.union(Flags::WRITABLE);

/// A channel of bytes. A uv_tcp_t, uv_pipe_t or uv_tty_t may be cast to it.
///
/// Use a stream only on its loop's thread. Callbacks run there, from uv_run(), and never before the
/// call that asked for them returns. A request that was refused gets no callback; any other gets
/// exactly one, and is yours to free or reuse from then on. uv_close() closes the descriptor at
/// once, and unfinished requests get UV_ECANCELED before the close callback. Besides the errors
/// named below, a call can return UV_ENOMEM or that of its system call.
#[doc(alias = "uv_stream_t", alias = "struct uv_stream_s")]
#[repr(C)]
pub struct Stream {
    pub base: Handle,
    /// Bytes that have been accepted and not yet written. Read-only.
    pub write_queue_size: Cell<usize>,
    pub alloc_cb: Cell<AllocCb>,
    pub read_cb: Cell<ReadCb>,
    connecting: Cell<Option<Ptr<Connect>>>,
    shutting_down: Cell<Option<Ptr<Shutdown>>>,
    pub io_watcher: Watcher,
    state: Private<StreamState, 7>,
}
extends!(Stream: Handle, HandleKind::Stream);
has!(Stream: Watcher = io_watcher);

#[derive(Default)]
struct StreamState {
    writes: SendQueue<Write>,
    connection_cb: Cell<ConnectionCb>,
    extras: Owned<StreamExtras>,
    delayed_error: DelayedError,
    transport: Cell<Transport>,
    keep_alive: Cell<KeepAlive>,
}

/// A failure that libuv reports later than it happens, in the two bytes that there is space for.
#[derive(Default)]
struct DelayedError(Cell<i16>);

impl DelayedError {
    fn get(&self) -> Result {
        Error::from_code(self.0.get().into()).map_or(Ok(()), Err)
    }

    fn set(&self, outcome: Result) {
        self.0.set(outcome.err().map_or(0, Error::code) as i16);
    }
}

/// What only servers and IPC pipes need, and a handle has no space for.
#[derive(Default)]
struct StreamExtras {
    /// Connections and passed descriptors that await uv_accept().
    accept_queue: RefCell<VecDeque<OwnedFd>>,
    socket_file: OnceCell<SocketFile>,
}

/// What is behind a stream's descriptor, which decides whether its writes may be gathered.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Transport {
    /// Finding out takes system calls, so it waits for the first backlog.
    #[default]
    Unknown,
    StreamSocket,
    /// A socket of the program's, which may carry messages.
    UnknownSocket,
    Pipe,
    /// A terminal, a file or a message socket: each write may mean something by itself.
    Other,
}

/// Reports `nread` bytes in `buf`, nothing (0), the end (UV_EOF) or another error.
/// The buffer is yours again in every case. Reading stops at the end, and after any error but
/// UV_ENOBUFS; the stream still needs uv_close().
#[doc(alias = "uv_read_cb")]
pub type ReadCb = Option<extern "C" fn(stream: Ptr<Stream>, nread: libc::ssize_t, buf: *const Buf)>;

/// Announces a connection for uv_accept(), or an error that has ended listening.
#[doc(alias = "uv_connection_cb")]
pub type ConnectionCb = Option<extern "C" fn(server: Ptr<Stream>, status: Result)>;

impl Stream {
    fn new(base: Handle) -> Self {
        Self {
            base,
            write_queue_size: Cell::new(0),
            alloc_cb: Cell::new(None),
            read_cb: Cell::new(None),
            connecting: Cell::new(None),
            shutting_down: Cell::new(None),
            io_watcher: Watcher::new(),
            state: Private::default(),
        }
    }

    fn extras(&self) -> Result<Ptr<StreamExtras>> {
        self.state.extras.get_or_try_init(StreamExtras::default)
    }
}

impl<T: Has<Stream>> Ptr<T> {
    fn stream(self) -> Ptr<Stream> {
        self.part()
    }
}

impl Ptr<Stream> {
    /// Takes on a descriptor that the library made. It is closed if that fails.
    pub fn adopt(self, fd: OwnedFd, transport: Transport, access: Flags) -> Result {
        self.attach(*fd, Origin::Library, transport, access)?;
        fd.release();
        Ok(())
    }

    /// The stream's socket, made now if it has none.
    fn socket_for(self, family: Family) -> Result<Fd> {
        if self.fd().is_err() {
            let socket = socket::open(family, socket::STREAM)?;
            self.adopt(socket, Transport::StreamSocket, Flags::empty())?;
        }
        self.fd()
    }

    /// Takes on a descriptor of the program's, and makes it non-blocking.
    fn open(self, fd: Fd, transport: Transport, access: Flags) -> Result {
        self.r#loop.reactor.watchers.ensure_unwatched(fd)?;
        self.ensure_vacant_for(fd)?;
        fd.set_nonblocking(true)?;
        self.attach(fd, Origin::Program, transport, access)
    }

    fn attach(self, fd: Fd, origin: Origin, transport: Transport, access: Flags) -> Result {
        self.ensure_vacant_for(fd)?;
        self.apply_tcp_settings(fd)?;
        self.attach_fd(fd, origin);
        self.state.transport.set(transport);
        self.set(access);
        Ok(())
    }

    pub fn transport(self) -> Transport {
        if self.state.transport.get() == Transport::Unknown {
            self.state.transport.set(Transport::of(self.io_watcher.fd.get()));
        }
        self.state.transport.get()
    }

    /// Lets go of every descriptor. Requests stay queued for [`Self::cancel_requests`].
    pub fn close(self) {
        self.stop_reading();
        self.deactivate();
        self.clear(DUPLEX | Flags::LISTENING);
        self.close_fd();
        // SAFETY: nobody keeps a pointer to them across a callback.
        #[allow(unsafe_code)]
        drop(unsafe { self.state.extras.take() });
    }

    /// Calls back every request of a closed stream.
    pub fn cancel_requests(self) {
        self.finish_connecting(Err(Error::ECANCELED));
        self.state.writes.fail_unsent(Error::ECANCELED);
        self.complete_writes();
        self.finish_shutdown();
    }

    /// Tells everyone who waits on the descriptor that it cannot be watched.
    fn fail_all(self, error: Error) {
        self.finish_connecting(Err(error));
        if !self.is_closing() {
            self.state.writes.fail_unsent(error);
            self.defer();
        }
        if self.is(Flags::LISTENING) {
            self.fail_listening(error);
        } else if self.is(Flags::READING) {
            self.fail_reading(error);
        }
    }
}

impl Source for Stream {
    fn event_loop(&self) -> Ptr<Loop> {
        self.r#loop
    }

    fn on_ready(stream: Ptr<Self>, outcome: Result<Events>) {
        let events = match outcome {
            Ok(events) => events,
            Err(error) => return stream.fail_all(error),
        };
        if stream.connecting.get().is_some() {
            return stream.check_connection(events);
        }
        if events.intersects(Events::READABLE | Events::TROUBLE) {
            if stream.is(Flags::LISTENING) { stream.on_connection() } else { stream.read() }
        }
        let is_deferred = events.is_empty();
        if (is_deferred || events.intersects(Events::WRITABLE | Events::TROUBLE))
            && !stream.is_closing()
        {
            stream.on_writable();
        }
    }
}

impl Transport {
    fn of(fd: Fd) -> Self {
        match fd.kind() {
            // Only a socket call could tell a byte stream from messages, and a sandbox that hands a
            // program its sockets may kill it for one.
            Ok(FileKind::Socket) => Self::UnknownSocket,
            Ok(FileKind::Fifo) if fd.open_mode().is_ok_and(|mode| !mode.is_direct()) => Self::Pipe,
            _ => Self::Other,
        }
    }
}

fn access_of(mode: OpenMode) -> Flags {
    let mut access = Flags::empty();
    access.set(Flags::READABLE, mode.reads());
    access.set(Flags::WRITABLE, mode.writes());
    access
}
