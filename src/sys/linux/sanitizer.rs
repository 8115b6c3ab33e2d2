//! The run-time libraries of the sanitizers, if the program was built with one.

use core::ffi::c_int;

// Weak references, which stable Rust cannot spell. Failing to find a symbol with `dlsym` would add
// a few percent to the time that every program takes to load the library.
core::arch::global_asm!(
    ".weak __tsan_acquire, __tsan_release, __asan_address_is_poisoned",
    ".globl SANITIZERS",
    ".hidden SANITIZERS",
    ".pushsection .data.rel.ro",
    ".balign 8",
    "SANITIZERS: .8byte __tsan_acquire, __tsan_release, __asan_address_is_poisoned",
    ".popsection",
);

/// Functions of <sanitizer/tsan_interface.h> and <sanitizer/asan_interface.h>, or nulls.
#[repr(C)]
struct Annotations {
    acquire: Option<extern "C" fn(usize)>,
    release: Option<extern "C" fn(usize)>,
    is_poisoned: Option<extern "C" fn(usize) -> c_int>,
}

unsafe extern "C" {
    safe static SANITIZERS: Annotations;
}

pub fn has_thread_sanitizer() -> bool {
    SANITIZERS.acquire.is_some()
}

/// Says that all this thread has done comes before a later [`acquire`] of `address`.
pub fn release(address: usize) {
    SANITIZERS.release.inspect(|release| release(address));
}

pub fn acquire(address: usize) {
    SANITIZERS.acquire.inspect(|acquire| acquire(address));
}

/// Whether `address` has been freed or gone out of scope, as far as anyone knows.
pub fn is_poisoned(address: usize) -> bool {
    SANITIZERS.is_poisoned.is_some_and(|is_poisoned| is_poisoned(address) != 0)
}
