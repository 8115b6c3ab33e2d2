//! The end of a process that cannot go on.

use core::fmt::{Arguments, Write};

use arrayvec::ArrayString;

/// Says why on stderr, in one line and without allocating.
#[cold]
pub fn abort(reason: Arguments) -> ! {
    let mut line = ArrayString::<1024>::new();
    // What does not fit is left out.
    let _ = writeln!(line, "uvrs: {reason}");
    // SAFETY: the pointer and the length are the line's own.
    unsafe {
        libc::write(2, line.as_ptr().cast(), line.len());
        libc::abort()
    }
}
