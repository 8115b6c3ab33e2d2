//! Streams, and the requests made of them.

use alloc::collections::VecDeque;
use core::cell::{Cell, OnceCell, RefCell};
use core::ffi::c_int;

use super::{AllocCb, Handle, Request, Watcher};
use crate::raw::{
    Buf, Buffers, Error, LentStr, Link, List, Private, Ptr, Result, c_enum, c_flags, extends, has,
};
use crate::sys::fd::OwnedFd;
use crate::sys::socket::SocketFile;
use crate::sys::terminal::Settings;

/// A channel of bytes. A uv_tcp_t, uv_pipe_t or uv_tty_t may be cast to it.
#[doc(alias = "uv_stream_t", alias = "struct uv_stream_s")]
#[repr(C)]
pub struct Stream {
    pub base: Handle,
    /// Bytes that have been accepted and not yet written. Read-only.
    pub write_queue_size: Cell<usize>,
    pub alloc_cb: Cell<AllocCb>,
    pub read_cb: Cell<ReadCb>,
    pub(crate) connecting: Cell<Option<Ptr<Connect>>>,
    pub(crate) shutting_down: Cell<Option<Ptr<Shutdown>>>,
    pub io_watcher: Watcher,
    pub(crate) state: Private<StreamState, 7>,
}
extends!(Stream: Handle);
has!(Stream: Watcher = io_watcher);

#[derive(Default)]
pub(crate) struct StreamState {
    pub unsent: List<Write>,
    /// Writes that await their callback.
    pub finished: List<Write>,
    pub connection_cb: Cell<ConnectionCb>,
    pub extras: Cell<Option<Ptr<StreamExtras>>>,
    /// A failure that libuv reports later than it happens.
    pub delayed_error: Cell<Option<Error>>,
    pub transport: Cell<Transport>,
    pub keep_alive: Cell<KeepAlive>,
}

/// What only servers and IPC pipes need, and a handle has no room for.
#[derive(Default)]
pub(crate) struct StreamExtras {
    /// Connections and passed descriptors that await uv_accept().
    pub arrivals: RefCell<VecDeque<OwnedFd>>,
    pub socket_file: OnceCell<SocketFile>,
}

/// What is behind a stream's descriptor, which decides whether its writes may be gathered.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Transport {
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

/// Keep-alive settings, held until there is a socket to apply them to.
#[repr(C, packed)]
#[derive(Clone, Copy, Default)]
pub(crate) struct KeepAlive {
    pub idle: i16,
    pub interval: i16,
    pub probes: i8,
}

/// Reports `nread` bytes in `buf`, nothing (0), the end (UV_EOF) or another error.
/// The buffer is yours again in every case.
#[doc(alias = "uv_read_cb")]
pub type ReadCb = Option<extern "C" fn(stream: Ptr<Stream>, nread: libc::ssize_t, buf: *const Buf)>;

/// Announces a connection for uv_accept(), or an error that has ended listening.
#[doc(alias = "uv_connection_cb")]
pub type ConnectionCb = Option<extern "C" fn(server: Ptr<Stream>, status: c_int)>;

/// A TCP connection or server.
#[doc(alias = "uv_tcp_t", alias = "struct uv_tcp_s")]
#[repr(C)]
pub struct Tcp {
    pub base: Stream,
}
extends!(Tcp: Stream);
has!(Tcp: Handle = base.base);

c_flags! {
    /// Flags for uv_tcp_bind().
    pub struct TcpFlags as "enum uv_tcp_flags", prefix "UV_TCP_" {
        /// Refuse IPv4 connections to an IPv6 address.
        const IPV6ONLY = 1;
        /// Share the port, and its connections, with other sockets that set this flag.
        const REUSEPORT = 2;
    }
}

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
extends!(Pipe: Stream);
has!(Pipe: Handle = base.base);

c_flags! {
    /// Flags for uv_pipe_bind2() and uv_pipe_connect2().
    pub struct PipeFlags as "enum", prefix "UV_PIPE_" {
        /// Fail with UV_EINVAL on a name that is too long, which is otherwise cut short.
        const NO_TRUNCATE = 1;
    }
}

/// A terminal.
#[doc(alias = "uv_tty_t", alias = "struct uv_tty_s")]
#[repr(C)]
pub struct Tty {
    pub base: Stream,
    /// Present unless the terminal is in its normal mode.
    pub(crate) alteration: Private<Cell<Option<Alteration>>, 8>,
}
extends!(Tty: Stream);
has!(Tty: Handle = base.base);

#[derive(Clone, Copy)]
pub(crate) struct Alteration {
    pub mode: TtyMode,
    pub normal: Settings,
}

c_enum! {
    /// How a terminal treats what passes through it.
    pub enum TtyMode as "uv_tty_mode_t", prefix "UV_TTY_MODE_" {
        /// As it was found.
        Normal = 0,
        /// Input arrives byte by byte, without echo.
        Raw = 1,
        /// Binary-safe in both directions.
        Io = 2,
        /// The same as UV_TTY_MODE_RAW, except on Windows.
        RawVt = 3,
    }
}

c_enum! {
    /// Whether a Windows console understands escape sequences.
    pub enum VtermState as "uv_tty_vtermstate_t", prefix "UV_TTY_" {
        Supported = 0,
        Unsupported = 1,
    }
}

/// A request to connect a stream.
#[doc(alias = "uv_connect_t", alias = "struct uv_connect_s")]
#[repr(C)]
pub struct Connect {
    pub base: Request,
    pub cb: Cell<ConnectCb>,
    pub handle: Ptr<Stream>,
    /// One that was made while this was under way, and is to be told so afterwards.
    pub(crate) latecomer: Private<Cell<Option<Ptr<Connect>>>, 2>,
}
extends!(Connect: Request);

#[doc(alias = "uv_connect_cb")]
pub type ConnectCb = Option<extern "C" fn(req: Ptr<Connect>, status: c_int)>;

/// A request to write to a stream.
#[doc(alias = "uv_write_t", alias = "struct uv_write_s")]
#[repr(C)]
pub struct Write {
    pub base: Request,
    pub cb: Cell<WriteCb>,
    /// The handle to pass, until it has been sent.
    pub send_handle: Cell<Option<Ptr<Stream>>>,
    pub handle: Ptr<Stream>,
    pub(crate) link: Link,
    /// How many of its bytes the kernel has taken.
    pub(crate) written: Private<Cell<usize>, 1>,
    pub(crate) stage: Private<RefCell<WriteStage>, 10>,
}
extends!(Write: Request);
has!(Write: Link = link);

pub(crate) enum WriteStage {
    /// What is still to be sent.
    Queued(Buffers),
    /// `never_sent` counts in the stream's `write_queue_size` until the callback.
    Finished { outcome: Result, never_sent: usize },
}

#[doc(alias = "uv_write_cb")]
pub type WriteCb = Option<extern "C" fn(req: Ptr<Write>, status: c_int)>;

/// A request to end a stream's writing side.
#[doc(alias = "uv_shutdown_t", alias = "struct uv_shutdown_s")]
#[repr(C)]
pub struct Shutdown {
    pub base: Request,
    pub handle: Ptr<Stream>,
    pub cb: Cell<ShutdownCb>,
}
extends!(Shutdown: Request);

#[doc(alias = "uv_shutdown_cb")]
pub type ShutdownCb = Option<extern "C" fn(req: Ptr<Shutdown>, status: c_int)>;
