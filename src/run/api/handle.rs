use core::ffi::{c_int, c_void};

use super::event_loop::uv_default_loop;
use crate::async_handle::Async;
use crate::fs::{FsEvent, FsPoll};
use crate::phase::{Check, Idle, Prepare};
use crate::poll::Poll;
use crate::process::Process;
use crate::raw::{Error, Out, Ptr, Result, Str, Unchecked};
use crate::reactor::{Access, CloseCb, Flags, Handle, HandleKind, In, Loop, OsFd, Uninit};
use crate::run::close;
use crate::signal::Signal;
use crate::stream::{Pipe, Stream, Tcp, Tty};
use crate::sys::socket::SockOpt;
use crate::timer::Timer;
use crate::udp::Udp;

/// Stops a handle, closes its descriptor and cancels its requests. Every handle that was initialised
/// must be closed, once. `close_cb`, which may be NULL, never runs inside this call, but in the
/// loop's closing phase, after the requests have been called back with UV_ECANCELED. Only then may
/// the handle's memory be freed or reused.
#[unsafe(no_mangle)]
pub extern "C" fn uv_close(handle: In<Handle>, close_cb: CloseCb) {
    close::begin(handle.enter_to(Access::Close), close_cb);
}

/// Like uv_close(), but the peer sees a reset. UV_EINVAL while a uv_shutdown() is under way, and
/// UV_EBADF without a socket; the handle is then still open.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tcp_close_reset(handle: In<Tcp>, close_cb: CloseCb) -> Result {
    handle.enter().prepare_reset()?;
    close::begin(handle.enter_to(Access::Close).handle(), close_cb);
    Ok(())
}

/// Whether the handle has been started, or for a stream, is reading or listening.
#[unsafe(no_mangle)]
pub extern "C" fn uv_is_active(handle: &Handle) -> c_int {
    handle.is_active().into()
}

/// Whether uv_close() has been called.
#[unsafe(no_mangle)]
pub extern "C" fn uv_is_closing(handle: &Handle) -> c_int {
    handle.is_closing().into()
}

/// Lets the handle keep the loop alive while it is active, as it does at first.
#[unsafe(no_mangle)]
pub extern "C" fn uv_ref(handle: In<Handle>) {
    handle.enter().set_referenced(true);
}

/// Lets the loop end even though the handle is active. References are not counted.
#[unsafe(no_mangle)]
pub extern "C" fn uv_unref(handle: In<Handle>) {
    handle.enter().set_referenced(false);
}

/// Whether the handle is referenced.
#[unsafe(no_mangle)]
pub extern "C" fn uv_has_ref(handle: &Handle) -> c_int {
    handle.is(Flags::REFERENCED).into()
}

/// The size of a type's struct, or (size_t) -1 if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn uv_handle_size(r#type: Unchecked<HandleKind>) -> usize {
    match r#type.check() {
        Ok(HandleKind::Async) => size_of::<Async>(),
        Ok(HandleKind::Check) => size_of::<Check>(),
        Ok(HandleKind::FsEvent) => size_of::<FsEvent>(),
        Ok(HandleKind::FsPoll) => size_of::<FsPoll>(),
        Ok(HandleKind::Handle) => size_of::<Handle>(),
        Ok(HandleKind::Idle) => size_of::<Idle>(),
        Ok(HandleKind::NamedPipe) => size_of::<Pipe>(),
        Ok(HandleKind::Poll) => size_of::<Poll>(),
        Ok(HandleKind::Prepare) => size_of::<Prepare>(),
        Ok(HandleKind::Process) => size_of::<Process>(),
        Ok(HandleKind::Signal) => size_of::<Signal>(),
        Ok(HandleKind::Stream) => size_of::<Stream>(),
        Ok(HandleKind::Tcp) => size_of::<Tcp>(),
        Ok(HandleKind::Timer) => size_of::<Timer>(),
        Ok(HandleKind::Tty) => size_of::<Tty>(),
        Ok(HandleKind::Udp) => size_of::<Udp>(),
        _ => usize::MAX,
    }
}

/// The name of a type, such as "tcp", or NULL if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn uv_handle_type_name(r#type: Unchecked<HandleKind>) -> Str<'static> {
    r#type.check().ok().and_then(HandleKind::name).into()
}

/// `handle->type`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_handle_get_type(handle: &Handle) -> HandleKind {
    handle.r#type
}

/// `handle->loop`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_handle_get_loop(handle: &Handle) -> Ptr<Loop> {
    handle.r#loop
}

/// `handle->data`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_handle_get_data(handle: &Handle) -> *mut c_void {
    handle.data.get()
}

/// Sets `handle->data`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_handle_set_data(handle: Uninit<Handle>, data: *mut c_void) {
    handle.set_data(data);
}

/// Stores the handle's descriptor in `fd`. UV_EINVAL for a type that never has one, and UV_EBADF
/// if it has none yet or is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fileno(handle: Option<&Handle>, fd: Out<OsFd>) -> Result {
    handle.ok_or(Error::EINVAL)?.fileno().map(|found| _ = fd.write(found))
}

/// Gets the socket's send buffer size if `*value` is 0, and otherwise sets it. Linux doubles what
/// you set. UV_ENOTSUP unless it is a TCP, pipe or UDP handle, and UV_EBADF without a socket.
#[unsafe(no_mangle)]
pub extern "C" fn uv_send_buffer_size(
    handle: Option<In<Handle>>,
    value: Option<&mut c_int>,
) -> Result {
    buffer_size(handle, SockOpt::SEND_BUFFER, value)
}

/// The same for the receive buffer.
#[unsafe(no_mangle)]
pub extern "C" fn uv_recv_buffer_size(
    handle: Option<In<Handle>>,
    value: Option<&mut c_int>,
) -> Result {
    buffer_size(handle, SockOpt::RECEIVE_BUFFER, value)
}

/// Prints a line for each handle: R if referenced, A if active, its type and its address.
/// NULL means the default loop, and stderr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_print_all_handles(r#loop: Option<In<Loop>>, stream: *mut libc::FILE) {
    // SAFETY: the caller vouches for the stream.
    unsafe { print_handles(r#loop, stream, |_| true) }
}

/// The same for active handles only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_print_active_handles(
    r#loop: Option<In<Loop>>,
    stream: *mut libc::FILE,
) {
    // SAFETY: the caller vouches for the stream.
    unsafe { print_handles(r#loop, stream, |handle| handle.is_active()) }
}

fn buffer_size(handle: Option<In<Handle>>, buffer: SockOpt, size: Option<&mut c_int>) -> Result {
    let (handle, size) = handle.zip(size).ok_or(Error::EINVAL)?;
    let handle = handle.peek();
    if !matches!(handle.r#type, HandleKind::Tcp | HandleKind::NamedPipe | HandleKind::Udp) {
        return Err(Error::ENOTSUP);
    }
    let socket = handle.fileno()?;
    if *size == 0 {
        socket.option(buffer).map(|found| *size = found)
    } else {
        socket.set_option(buffer, *size)
    }
}

unsafe fn print_handles(
    event_loop: Option<In<Loop>>,
    stream: *mut libc::FILE,
    is_wanted: fn(&Ptr<Handle>) -> bool,
) {
    unsafe extern "C" {
        static mut stderr: *mut libc::FILE;
    }
    let Some(event_loop) = event_loop.map(In::enter).or_else(|| uv_default_loop()) else { return };
    for handle in event_loop.handles.iter().filter(is_wanted) {
        let mark = |flag, letter: u8| c_int::from(if handle.is(flag) { letter } else { b'-' });
        let (referenced, active) = (mark(Flags::REFERENCED, b'R'), mark(Flags::ACTIVE, b'A'));
        let name = handle.r#type.name().unwrap_or(c"<unknown>").as_ptr();
        // SAFETY: the stream is open, and the arguments match the format.
        unsafe {
            let stream = if stream.is_null() { stderr } else { stream };
            libc::fprintf(
                stream,
                c"[%c%c-] %-8s %p\n".as_ptr(),
                referenced,
                active,
                name,
                handle.raw(),
            );
        }
    }
}
