//! What `std` would otherwise supply.

// Before glibc 2.34, the last two are apart from the first.
#[link(name = "c")]
#[link(name = "dl")]
#[link(name = "pthread")]
unsafe extern "C" {}

/// A panic is a fault in uvrs. Unwinding into C is not an option, so say what and where, and stop.
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let (file, line) = info.location().map_or(("?", 0), |at| (at.file(), at.line()));
    super::abort(format_args!("internal error at {file}:{line}: {}", info.message()))
}

// `core` is shipped with unwinding tables that name this routine. Nothing here unwinds.
core::arch::global_asm!(
    ".weak rust_eh_personality",
    ".hidden rust_eh_personality",
    "rust_eh_personality: ret",
);
