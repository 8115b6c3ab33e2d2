//! What `std` would otherwise supply.

#[link(name = "c")]
unsafe extern "C" {
    fn dprintf(fd: libc::c_int, format: *const libc::c_char, ...) -> libc::c_int;
}

/// A panic is a fault in uvrs. Unwinding into C is not an option, so say where and stop.
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let (file, line) = info.location().map_or(("?", 0), |at| (at.file(), at.line()));
    let format = c"uvrs: internal error at %.*s:%u\n";
    // SAFETY: the arguments match the format.
    unsafe {
        dprintf(2, format.as_ptr(), file.len() as libc::c_int, file.as_ptr(), line);
        libc::abort()
    }
}

// `core` is shipped with unwinding tables that name this routine. Nothing here unwinds.
core::arch::global_asm!(
    ".weak rust_eh_personality",
    ".hidden rust_eh_personality",
    "rust_eh_personality: ret",
);
