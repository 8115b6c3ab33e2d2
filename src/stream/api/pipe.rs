use core::ffi::{c_char, c_int, c_uint};

use crate::raw::{Error, Out, Result, Str, TextOut, slice_from_c};
use crate::reactor::{File, HandleKind, In, Loop, OsSocket, Uninit};
use crate::stream::connect::{Connect, ConnectCb};
use crate::stream::guess::guess_kind;
use crate::stream::pipe::{Pipe, PipeFlags, StdioFlags, address_of};
use crate::sys::fd::{self, Fd, OwnedFd};
use crate::sys::socket::{self, Address};

/// Initialises a pipe handle. With `ipc`, it can carry other handles, and cannot listen. It cannot
/// fail.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe_init(r#loop: In<Loop>, handle: Uninit<Pipe>, ipc: c_int) -> Result {
    handle.init_handle(r#loop.enter(), |base| Pipe::new(base, ipc));
    Ok(())
}

/// Gives the handle a descriptor of yours, as uv_tcp_open() does and with its errors: UV_EBADF,
/// UV_EEXIST, UV_EBUSY and UV_EINVAL. It is readable and writable as it was opened. A regular file
/// counts as always ready.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe_open(handle: In<Pipe>, file: File) -> Result {
    handle.enter().open(file)
}

/// Binds to a path, which is copied and cut to 108 bytes. Closing the handle removes the file,
/// unless it has been renamed or replaced. UV_EADDRINUSE if the file exists; UV_EACCES if its
/// directory is missing or forbidden; UV_EINVAL if the handle has a descriptor or is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe_bind(handle: In<Pipe>, name: Str) -> Result {
    handle.enter().bind(&path_address(name)?)
}

/// Like uv_pipe_bind(), with UV_PIPE_NO_TRUNCATE as a flag. A name that starts with NUL is
/// abstract. UV_EINVAL for an unknown flag, or a NUL within a path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_bind2(
    handle: In<Pipe>,
    name: *const c_char,
    namelen: usize,
    flags: c_uint,
) -> Result {
    // SAFETY: the caller vouches for the name.
    handle.enter().bind(&unsafe { counted_address(name, namelen, flags) }?)
}

/// Connects to a path. `req` must last until `cb` runs. Every failure goes to `cb`, such as
/// UV_ENOENT, UV_ECONNREFUSED, UV_EACCES, and UV_EAGAIN if the server's backlog is full.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe_connect(
    req: Uninit<Connect>,
    handle: In<Pipe>,
    name: Str,
    cb: ConnectCb,
) {
    let handle = handle.enter();
    if let Err(error) = path_address(name).and_then(|address| handle.connect(req, &address, cb)) {
        handle.stream().await_connection(req, cb, Err(error));
    }
}

/// Connects to a name as uv_pipe_bind2() takes it. It returns UV_EINVAL for a bad name or flag or a
/// closing handle, and UV_EALREADY if it is connecting. Other failures go to `cb`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_connect2(
    req: Uninit<Connect>,
    handle: In<Pipe>,
    name: *const c_char,
    namelen: usize,
    flags: c_uint,
    cb: ConnectCb,
) -> Result {
    // SAFETY: the caller vouches for the name.
    handle.enter().connect(req, &unsafe { counted_address(name, namelen, flags) }?, cb)
}

/// Stores the socket's name in `buffer` and its length in `*size`, or the size needed with
/// UV_ENOBUFS. An abstract name is not terminated. UV_EBADF if there is no descriptor, UV_ENOTSOCK
/// if it is not a socket.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_getsockname(
    handle: &Pipe,
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    handle.name(Fd::local_address, unsafe { TextOut::new(buffer, size) }?)
}

/// The same for the peer's name. UV_ENOTCONN if there is no peer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_pipe_getpeername(
    handle: &Pipe,
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    handle.name(Fd::peer_address, unsafe { TextOut::new(buffer, size) }?)
}

/// Has an effect only on Windows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe_pending_instances(_handle: In<Pipe>, _count: c_int) {}

/// How many handles an IPC pipe has received that await uv_accept(). Ask in the read callback.
/// Those that are left are closed with the pipe.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe_pending_count(handle: In<Pipe>) -> c_int {
    handle.peek().pending().map_or(0, |(count, _)| count as c_int)
}

/// The type of the first of them, or UV_UNKNOWN_HANDLE.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe_pending_type(handle: In<Pipe>) -> HandleKind {
    handle.peek().pending().map_or(HandleKind::UnknownHandle, |(_, first)| guess_kind(first))
}

/// Opens a bound socket's file to all users: UV_READABLE, UV_WRITABLE or both, or else UV_EINVAL.
/// UV_EBADF if there is no socket, UV_ENOENT if it has no file.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe_chmod(handle: Option<In<Pipe>>, flags: c_int) -> Result {
    handle.ok_or(Error::EBADF)?.enter().chmod(flags)
}

/// Makes a pipe, closed on exec: `fds[0]` reads and `fds[1]` writes, and both are yours to close. A
/// flag is 0 or UV_NONBLOCK_PIPE. Any thread may call it. UV_EMFILE if there are no descriptors.
#[unsafe(no_mangle)]
pub extern "C" fn uv_pipe(fds: Out<[File; 2]>, read_flags: c_int, write_flags: c_int) -> Result {
    make_pair(fd::pipe, [read_flags, write_flags], fds)
}

/// The same for two connected local sockets. UV_EMFILE, or UV_EPROTONOSUPPORT for a bad protocol.
#[unsafe(no_mangle)]
pub extern "C" fn uv_socketpair(
    r#type: c_int,
    protocol: c_int,
    socket_vector: Out<[OsSocket; 2]>,
    flags0: c_int,
    flags1: c_int,
) -> Result {
    let make = |is_nonblocking| socket::pair(r#type, protocol, is_nonblocking);
    make_pair(make, [flags0, flags1], socket_vector)
}

/// `make` is told whether both ends are to be non-blocking, which then takes no further call.
fn make_pair(
    make: impl FnOnce(bool) -> Result<[OwnedFd; 2]>,
    flags: [c_int; 2],
    out: Out<[Fd; 2]>,
) -> Result {
    let nonblocking = flags.map(|it| it.cast_unsigned() & StdioFlags::NONBLOCK_PIPE.bits() != 0);
    let ends = make(nonblocking == [true, true])?;
    match nonblocking {
        [true, false] => ends[0].set_nonblocking(true)?,
        [false, true] => ends[1].set_nonblocking(true)?,
        _ => {}
    }
    out.write(ends.map(OwnedFd::release));
    Ok(())
}

fn path_address(path: Str) -> Result<Address> {
    address_of(path.required()?.to_bytes(), PipeFlags::empty())
}

unsafe fn counted_address(name: *const c_char, len: usize, flags: c_uint) -> Result<Address> {
    let flags = PipeFlags::from_bits(flags).filter(|_| !name.is_null()).ok_or(Error::EINVAL)?;
    // SAFETY: `name` has `len` bytes.
    address_of(unsafe { slice_from_c(name.cast(), len) }, flags)
}
