//! What concerns the library as a whole: its version, errors and allocator, its start and end.

#[allow(unsafe_code)]
mod api;

use core::ffi::{CStr, c_char, c_int};
use core::fmt::Write;

use arrayvec::ArrayString;

use crate::raw::Error;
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

/// What `lookup` says of `code`, or else a text that gives the number, made in `buf`.
fn describe(
    code: c_int,
    lookup: fn(Error) -> Option<&'static CStr>,
    buf: &mut UnknownText,
) -> &CStr {
    if let Some(text) = Error::from_code(code).and_then(lookup) {
        return text;
    }
    let mut text = ArrayString::<{ size_of::<UnknownText>() }>::new();
    let _always_fits = write!(text, "{} {code}\0", UNKNOWN.to_str().unwrap_or_default());
    buf[..text.len()].copy_from_slice(text.as_bytes());
    CStr::from_bytes_until_nul(buf).unwrap_or(UNKNOWN)
}

/// Texts for unknown codes, which must last for ever. libuv leaks one on every call.
static INTERNED: Lock<[UnknownText; 64]> = Lock::new([[0; _]; _]);

/// Like [`describe`], with a text that is never freed. When the table is full it has no number.
fn describe_static(code: c_int, lookup: fn(Error) -> Option<&'static CStr>) -> *const c_char {
    if let Some(text) = Error::from_code(code).and_then(lookup) {
        return text.as_ptr();
    }
    let mut text = [0; _];
    describe(code, lookup, &mut text);
    let mut interned = INTERNED.lock();
    let Some(slot) = interned.iter_mut().find(|slot| **slot == text || slot[0] == 0) else {
        return UNKNOWN.as_ptr();
    };
    if slot[0] == 0 {
        *slot = text;
    }
    slot.as_ptr().cast()
}
