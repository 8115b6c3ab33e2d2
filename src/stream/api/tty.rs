use core::ffi::c_int;

use crate::raw::{Error, Out, Result, Unchecked};
use crate::reactor::{File, HandleKind, In, Loop, Uninit};
use crate::stream::guess::guess_kind;
use crate::stream::saved_modes;
use crate::stream::tty::{Tty, TtyMode, VtermState};
use crate::sys::signal::preserving_errno;

/// Initialises a handle on a terminal, which it reopens so that other processes are not affected.
/// `fd` then stays yours to close. Where that is impossible, writes block, and the handle will
/// close `fd` unless it is 0, 1 or 2. `readable` is ignored. UV_EINVAL for a file or a closed
/// descriptor; the handle then needs no uv_close().
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_init(
    r#loop: In<Loop>,
    handle: Uninit<Tty>,
    fd: File,
    _readable: c_int,
) -> Result {
    handle.init(r#loop.enter(), fd)
}

/// Sets the terminal's mode. The mode last set is applied again, and that cannot fail. It waits for
/// pending output only if it changes a serial line's character size or parity. Closing the handle
/// that first changed the mode restores it. UV_EINVAL for an unknown mode, UV_ENOTTY if it is no
/// terminal, UV_EIO after a hang-up.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_set_mode(handle: In<Tty>, mode: Unchecked<TtyMode>) -> Result {
    mode.check().and_then(|mode| handle.enter().set_mode(mode))
}

/// Restores every terminal whose mode was changed. Call it before exiting. Safe on any thread and
/// in a signal handler, but it gives UV_EBUSY while a mode is being saved or restored.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_reset_mode() -> Result {
    preserving_errno(saved_modes::restore_all)
}

/// Stores the terminal's size, in characters. UV_ENOTTY if it is no terminal, UV_EBADF if it is
/// closing.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_get_winsize(
    handle: In<Tty>,
    width: Out<c_int>,
    height: Out<c_int>,
) -> Result {
    let (columns, rows) = handle.peek().io_watcher.fd.get().window_size()?;
    width.write(columns.into());
    height.write(rows.into());
    Ok(())
}

/// Has an effect only on Windows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_set_vterm_state(_state: Unchecked<VtermState>) {}

/// UV_ENOTSUP, except on Windows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_get_vterm_state(_state: *mut VtermState) -> Result {
    Err(Error::ENOTSUP)
}

/// What a descriptor refers to: UV_TTY, UV_NAMED_PIPE, UV_TCP, UV_UDP, UV_FILE or UV_UNKNOWN_HANDLE.
#[unsafe(no_mangle)]
pub extern "C" fn uv_guess_handle(file: File) -> HandleKind {
    guess_kind(file)
}
