use core::ffi::{CStr, c_char, c_uint};

use crate::fs::event::{FsEvent, FsEventCb};
use crate::fs::poll::{FsPoll, FsPollCb};
use crate::raw::{Error, Result, Str, TextOut};
use crate::reactor::{Access, In, Loop, Uninit};

/// Initialises an fs_event handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_event_init(r#loop: In<Loop>, handle: Uninit<FsEvent>) -> Result {
    handle.init_handle(r#loop.enter(), FsEvent::new);
    Ok(())
}

/// Watches a file, or a directory and its entries but not theirs. `path` is copied. UV_ENOENT or
/// UV_EACCES for the path, UV_ENOSPC or UV_EMFILE at inotify's limits, UV_EINVAL if the handle is
/// active or closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_event_start(
    handle: In<FsEvent>,
    cb: FsEventCb,
    path: Str,
    _flags: c_uint,
) -> Result {
    path.required().and_then(|path| handle.enter().start(cb, path))
}

/// Stops an fs_event handle. Changes that it has yet to report are dropped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_event_stop(handle: In<FsEvent>) -> Result {
    handle.enter_to(Access::Stop).stop();
    Ok(())
}

/// Stores the watched path in `buffer` and its length in `*size`, or the size needed with
/// UV_ENOBUFS. UV_EINVAL if the handle is stopped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_event_getpath(
    handle: In<FsEvent>,
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    let out = unsafe { TextOut::new(buffer, size) }?;
    handle.peek().with_path(|path| put_path(path, out))
}

/// Initialises an fs_poll handle, stopped.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_poll_init(r#loop: In<Loop>, handle: Uninit<FsPoll>) -> Result {
    handle.init_handle(r#loop.enter(), FsPoll::new);
    Ok(())
}

/// Looks at `path`, which is copied and need not exist, every `interval` ms. An active handle is
/// left as it is. UV_EINVAL if the handle is closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_poll_start(
    handle: In<FsPoll>,
    poll_cb: FsPollCb,
    path: Str,
    interval: c_uint,
) -> Result {
    path.required().and_then(|path| handle.enter().start(poll_cb, path, interval.into()))
}

/// Stops an fs_poll handle.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_poll_stop(handle: In<FsPoll>) -> Result {
    handle.enter_to(Access::Stop).stop();
    Ok(())
}

/// Like uv_fs_event_getpath().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_poll_getpath(
    handle: In<FsPoll>,
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    let out = unsafe { TextOut::new(buffer, size) }?;
    handle.peek().with_path(|path| put_path(path, out))
}

fn put_path(path: Option<&CStr>, out: TextOut) -> Result {
    match path {
        Some(path) => out.put(path.to_bytes()),
        None => out.fail(Error::EINVAL),
    }
}
