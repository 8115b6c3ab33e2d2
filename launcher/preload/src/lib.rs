//! The library that the launcher preloads beside `libuv.so.1`, which exports nothing but its API.
//!
//! Every process of a run loads it, shells and compilers too. So it stays small, never allocates,
//! prints nothing, and leaves no descriptor, thread or `errno` behind.

#![cfg_attr(not(test), no_std)]

mod clock;
mod exec;
mod next;
mod swap;

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = set_up;

extern "C" fn set_up() {
    keeping_errno(|| {
        clock::set_up();
        exec::set_up();
        swap::set_up();
    });
}

fn keeping_errno(work: impl FnOnce()) {
    // SAFETY: the C library gives each thread a valid `errno`.
    let errno = unsafe { *libc::__errno_location() };
    work();
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

#[link(name = "c")]
#[link(name = "dl")] // Apart from libc before glibc 2.34.
unsafe extern "C" {}

#[cfg(not(test))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `abort` has no precondition.
    unsafe { libc::abort() }
}

// `core` is shipped with unwinding tables that name this routine. Nothing here unwinds.
#[cfg(not(test))]
core::arch::global_asm!(
    ".weak rust_eh_personality",
    ".hidden rust_eh_personality",
    "rust_eh_personality: ret",
);
