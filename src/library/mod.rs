//! What concerns the library as a whole: its version, errors and allocator, its start and end.

#[allow(unsafe_code)]
mod api;

use core::ffi::{CStr, c_int};

use crate::raw::Error;
use crate::sys::{Lock, loader, thread};
use crate::{os, pool, signal, testbuild};

/// The version of libuv that this library stands in for.
const VERSION: [u32; 3] = [1, 52, 1];
const VERSION_TEXT: &CStr = c"1.52.1";

loader::on_load!(start);

extern "C" fn start() {
    testbuild::read_environment();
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

/// So that no write in flight is lost.
extern "C" fn at_exit() {
    shut_down(true);
}

/// Releases what outlives loops.
fn shut_down(is_exit: bool) {
    pool::shut_down(is_exit);
    os::free_arguments();
}

const UNKNOWN: &CStr = c"Unknown system error";

/// [`UNKNOWN`], a space, an `int` and a NUL.
type UnknownText = [u8; 36];

/// What `lookup` says of `code`, or else a text that gives the number, made in `room`.
fn describe(
    code: c_int,
    lookup: fn(Error) -> Option<&'static CStr>,
    room: &mut UnknownText,
) -> &CStr {
    if let Some(text) = Error::from_code(code).and_then(lookup) {
        return text;
    }
    let digits = (0..=code.unsigned_abs().checked_ilog10().unwrap_or(0))
        .rev()
        .map(|place| b'0' + (code.unsigned_abs() / 10u32.pow(place) % 10) as u8);
    let sign = (code < 0).then_some(b'-');
    let text = UNKNOWN.to_bytes().iter().copied().chain([b' ']).chain(sign).chain(digits);
    room.iter_mut().zip(text.chain(core::iter::repeat(0))).for_each(|(slot, byte)| *slot = byte);
    CStr::from_bytes_until_nul(room).unwrap_or(UNKNOWN)
}

/// Texts for unknown codes, which must last for ever. libuv leaks one on every call.
static REMEMBERED: Lock<[UnknownText; 64]> = Lock::new([[0; _]; _]);

/// Like [`describe`], with a text that is never freed. When the room runs out it has no number.
fn describe_for_ever(code: c_int, lookup: fn(Error) -> Option<&'static CStr>) -> crate::raw::Str {
    let mut text = [0; _];
    let description = describe(code, lookup, &mut text).into();
    if text[0] == 0 {
        return description;
    }
    let mut remembered = REMEMBERED.lock();
    let Some(slot) = remembered.iter_mut().find(|slot| **slot == text || slot[0] == 0) else {
        return UNKNOWN.into();
    };
    if slot[0] == 0 {
        *slot = text;
    }
    CStr::from_bytes_until_nul(slot).ok().into()
}
