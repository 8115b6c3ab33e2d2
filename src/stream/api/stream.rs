use core::ffi::{c_int, c_uint};

use crate::raw::{Buf, Error, Result, count_or_code, slice_from_c};
use crate::reactor::{Access, AllocCb, Flags, In, Uninit};
use crate::stream::shutdown::{Shutdown, ShutdownCb};
use crate::stream::write::{Write, WriteCb};
use crate::stream::{ConnectionCb, ReadCb, Stream};

/// Starts listening. `cb` runs for each connection, and should call uv_accept(). An unbound TCP
/// handle gets a free IPv4 port. While the process is out of descriptors, new connections are
/// closed unannounced. UV_EADDRINUSE if the address is taken; UV_EINVAL for a closing handle, a
/// terminal, or a pipe that is unbound or for IPC.
#[unsafe(no_mangle)]
pub extern "C" fn uv_listen(stream: In<Stream>, backlog: c_int, cb: ConnectionCb) -> Result {
    stream.enter().listen(backlog, cb)
}

/// Gives an initialised `client` the connection that `server` announced, or the handle that an IPC
/// pipe received. A server announces no more until this is called. UV_EAGAIN if there is none;
/// UV_EINVAL if `client` is closing or a terminal; UV_EBUSY if it has a descriptor already, in
/// which case the connection is closed.
#[unsafe(no_mangle)]
pub extern "C" fn uv_accept(server: In<Stream>, client: In<Stream>) -> Result {
    server.enter().accept(client.enter().handle())
}

/// Starts reading, until uv_read_stop(), the end or an error. Each read calls `alloc_cb` and then
/// `read_cb`, in the poll phase. UV_EALREADY if it is reading, UV_ENOTCONN if it is not readable,
/// UV_EINVAL if it is closing or an argument is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn uv_read_start(
    stream: Option<In<Stream>>,
    alloc_cb: AllocCb,
    read_cb: ReadCb,
) -> Result {
    stream.ok_or(Error::EINVAL)?.enter().start_reading(alloc_cb, read_cb)
}

/// Stops reading, if it is. What has not been read stays with the kernel. It cannot fail.
#[unsafe(no_mangle)]
pub extern "C" fn uv_read_stop(stream: In<Stream>) -> Result {
    stream.enter_to(Access::Stop).stop_reading();
    Ok(())
}

/// Writes `bufs`, after all earlier writes. The array is copied, but `req` and the bytes must stay
/// as they are until `cb`, which may be NULL, is due. With nothing queued, the kernel has what it
/// will take before this returns. Writing to a peer that has gone raises SIGPIPE, unless that is
/// ignored. UV_EBADF if the stream has no descriptor or is closing; UV_EPIPE if it is not writable,
/// as after uv_shutdown(); UV_EINVAL if `nbufs` is 0. Errors of the write itself go to `cb`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_write(
    req: Uninit<Write>,
    handle: In<Stream>,
    bufs: *const Buf,
    nbufs: c_uint,
    cb: WriteCb,
) -> Result {
    // SAFETY: the caller vouches for the array.
    handle.enter().write(req, unsafe { slice_from_c(bufs, nbufs as usize) }, None, cb)
}

/// Like uv_write(), and passes a TCP, pipe or UDP handle over an IPC pipe. At least one byte must
/// go with it. The peer gets a duplicate: the handle stays yours, and must stay open until `cb`
/// runs. UV_EINVAL if the pipe is not for IPC, UV_EBADF if `send_handle` has no descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_write2(
    req: Uninit<Write>,
    handle: In<Stream>,
    bufs: *const Buf,
    nbufs: c_uint,
    send_handle: Option<In<Stream>>,
    cb: WriteCb,
) -> Result {
    // SAFETY: the caller vouches for the array.
    let bufs = unsafe { slice_from_c(bufs, nbufs as usize) };
    handle.enter().write(req, bufs, send_handle.map(In::enter), cb)
}

/// In a write's callback, how many of its bytes were written: fewer than all if it failed or was
/// cancelled. From libuv 1.53.
#[unsafe(no_mangle)]
pub extern "C" fn uv_write_nwritten(req: &Write) -> usize {
    req.written.get()
}

/// Writes what can be written now, and returns how many bytes that was. It keeps nothing. UV_EAGAIN
/// if the kernel takes none, or a connect or a write is queued; otherwise the errors of uv_write()
/// and of its callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_try_write(
    handle: In<Stream>,
    bufs: *const Buf,
    nbufs: c_uint,
) -> c_int {
    // SAFETY: the caller vouches for the array.
    let bufs = unsafe { slice_from_c(bufs, nbufs as usize) };
    count_or_code(handle.enter().try_write(bufs, None)) as c_int
}

/// Like uv_try_write(), and passes a handle as uv_write2() does, if any byte goes. UV_EINVAL if the
/// stream is not a pipe, UV_EBADF if `send_handle` has no descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_try_write2(
    handle: In<Stream>,
    bufs: *const Buf,
    nbufs: c_uint,
    send_handle: Option<In<Stream>>,
) -> c_int {
    // SAFETY: the caller vouches for the array.
    let bufs = unsafe { slice_from_c(bufs, nbufs as usize) };
    // The kernel takes less than 2 GiB at a time.
    count_or_code(handle.enter().try_write(bufs, send_handle.map(In::enter))) as c_int
}

/// Refuses further writes, and ends the writing side once those queued are done. `req` must last
/// until `cb`, which may be NULL, is due. UV_ENOTCONN if the stream is not writable, is closing or
/// has been shut down.
#[unsafe(no_mangle)]
pub extern "C" fn uv_shutdown(req: Uninit<Shutdown>, handle: In<Stream>, cb: ShutdownCb) -> Result {
    handle.enter().shut_down(req, cb)
}

/// Whether the stream can be read.
#[unsafe(no_mangle)]
pub extern "C" fn uv_is_readable(handle: &Stream) -> c_int {
    handle.is(Flags::READABLE).into()
}

/// Whether the stream can be written.
#[unsafe(no_mangle)]
pub extern "C" fn uv_is_writable(handle: &Stream) -> c_int {
    handle.is(Flags::WRITABLE).into()
}

/// Makes writes finish before they return. Their callbacks still run from the loop. UV_EBADF if the
/// stream has no descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn uv_stream_set_blocking(handle: In<Stream>, blocking: c_int) -> Result {
    handle.enter().fd()?.set_nonblocking(blocking == 0)
}

/// `stream->write_queue_size`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_stream_get_write_queue_size(stream: &Stream) -> usize {
    stream.write_queue_size.get()
}
