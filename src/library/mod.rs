//! What concerns the library as a whole: its version, errors and allocator, its start and end.

#[allow(unsafe_code)]
mod api;

use core::ffi::{CStr, c_char, c_int};
use core::fmt::Write;

use arrayvec::ArrayString;

use crate::sys::{Lock, loader, thread};
use crate::{os, pool, signal};

/// The version of libuv that this library stands in for.
const VERSION: [u32; 3] = [1, 52, 1];
const VERSION_TEXT: &CStr = c"1.52.1";

loader::on_load!(start);

extern "C" fn start() {
    #[cfg(feature = "diag")]
    crate::diag::start();
    // This early, the program's own handlers run outside ours, and may call the library. Without
    // memory this early, it will not get as far as a fork.
    let _ = thread::around_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}

extern "C" fn before_fork() {
    pool::before_fork();
    signal::before_fork();
}

extern "C" fn after_fork_in_parent() {
    signal::after_fork_in_parent();
    pool::after_fork_in_parent();
}

extern "C" fn after_fork_in_child() {
    signal::after_fork_in_child();
    pool::after_fork_in_child();
}

/// Releases what outlives loops.
fn shut_down(is_exit: bool) {
    pool::shut_down(is_exit);
    os::free_arguments();
}

const UNKNOWN: &CStr = c"Unknown system error";

/// [`UNKNOWN`], a space, an `int` and a NUL.
type UnknownText = [u8; 36];

fn unknown_text(code: c_int) -> UnknownText {
    let mut text = ArrayString::<64>::new();
    let _always_fits = write!(text, "{} {code}", UNKNOWN.to_str().unwrap_or_default());
    core::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0))
}

/// Texts for unknown codes, which must last for ever. libuv leaks one on every call.
static INTERNED: Lock<[UnknownText; 64]> = Lock::new([[0; _]; _]);

/// A text that is never freed. When the table is full it has no number.
#[cold] // For call_err_name: known codes then need no stack frame.
fn intern_unknown(code: c_int) -> *const c_char {
    let text = unknown_text(code);
    let mut interned = INTERNED.lock();
    let Some(slot) = interned.iter_mut().find(|slot| **slot == text || slot[0] == 0) else {
        return UNKNOWN.as_ptr();
    };
    if slot[0] == 0 {
        *slot = text;
    }
    slot.as_ptr().cast()
}
