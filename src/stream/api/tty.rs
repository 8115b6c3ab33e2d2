use core::ffi::c_int;

use crate::raw::{Error, Out, Status, Unchecked};
use crate::reactor::{File, HandleKind, In, Loop, Uninit};
use crate::stream::guess::guess_kind;
use crate::stream::saved_modes;
use crate::stream::tty::{Tty, TtyMode, VtermState};
use crate::sys::signal::preserving_errno;

/// Initialises a handle on a terminal, which it reopens so that other processes are not affected.
/// Where that is impossible, writes block. UV_EINVAL for a file. `readable` is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_init(
    r#loop: In<Loop>,
    handle: Uninit<Tty>,
    fd: File,
    _readable: c_int,
) -> c_int {
    handle.init(r#loop.enter(), fd).status()
}

/// Sets the terminal's mode, even if it is the one last set. It waits for pending output only if it
/// changes a serial line's character size or parity.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_set_mode(handle: In<Tty>, mode: Unchecked<TtyMode>) -> c_int {
    mode.check().and_then(|mode| handle.enter().set_mode(mode)).status()
}

/// Restores every terminal whose mode was changed. Call it before exiting. Safe in a signal
/// handler, where it gives UV_EBUSY if it interrupted uv_tty_set_mode().
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_reset_mode() -> c_int {
    preserving_errno(saved_modes::restore_all).status()
}

/// Stores the terminal's size, in characters.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_get_winsize(
    handle: In<Tty>,
    width: Out<c_int>,
    height: Out<c_int>,
) -> c_int {
    let store = |(columns, rows): (u16, u16)| {
        width.write(columns.into());
        height.write(rows.into());
    };
    handle.peek().io_watcher.fd.get().window_size().map(store).status()
}

/// Has an effect only on Windows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_set_vterm_state(_state: Unchecked<VtermState>) {}

/// UV_ENOTSUP, except on Windows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_tty_get_vterm_state(_state: *mut VtermState) -> c_int {
    Error::ENOTSUP.code()
}

/// What a descriptor refers to: UV_TTY, UV_NAMED_PIPE, UV_TCP, UV_UDP, UV_FILE or UV_UNKNOWN_HANDLE.
#[unsafe(no_mangle)]
pub extern "C" fn uv_guess_handle(file: File) -> HandleKind {
    guess_kind(file)
}
