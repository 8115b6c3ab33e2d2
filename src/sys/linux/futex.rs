//! Sleeping until another thread changes a word.

use core::ptr;
use core::sync::atomic::AtomicU32;
use core::time::Duration;

/// Sleeps if `word` still holds `expected`. May return early for no reason.
pub fn wait(word: &AtomicU32, expected: u32, limit: Option<Duration>) {
    futex(word, libc::FUTEX_WAIT, expected, limit.map(super::clock::timespec).as_ref());
}

/// It uses only the address, so the word may be gone already.
pub fn wake_one(word: *const AtomicU32) {
    futex(word, libc::FUTEX_WAKE, 1, None);
}

fn futex(word: *const AtomicU32, operation: i32, value: u32, limit: Option<&libc::timespec>) {
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    let limit = limit.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: the kernel only reads through these pointers.
    unsafe { libc::syscall(libc::SYS_futex, word, operation, value, limit) };
}
