//! What `std` would otherwise supply.

use core::fmt::Write;

use arrayvec::ArrayString;

#[link(name = "c")]
unsafe extern "C" {}

/// A panic is a fault in uvrs. Unwinding into C is not an option, so say what and where, and stop.
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let mut line = ArrayString::<512>::new();
    let (file, number) = info.location().map_or(("?", 0), |at| (at.file(), at.line()));
    // What does not fit is left out.
    let _ = writeln!(line, "uvrs: internal error at {file}:{number}: {}", info.message());
    // SAFETY: the pointer and the length are the line's own.
    unsafe {
        libc::write(2, line.as_ptr().cast(), line.len());
        libc::abort()
    }
}

// `core` is shipped with unwinding tables that name this routine. Nothing here unwinds.
core::arch::global_asm!(
    ".weak rust_eh_personality",
    ".hidden rust_eh_personality",
    "rust_eh_personality: ret",
);
