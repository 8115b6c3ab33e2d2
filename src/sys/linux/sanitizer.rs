//! The run-time libraries of the sanitizers, if the program was built with one.

use core::ffi::c_int;

use super::loader::function;
use crate::raw::LoadTime;

// Weak references, which stable Rust cannot spell. Failing to find a symbol with `dlsym` would add
// a few percent to the time that every program takes to load the library.
core::arch::global_asm!(
    ".weak __tsan_acquire, __tsan_release",
    ".globl THREAD_SANITIZER",
    ".hidden THREAD_SANITIZER",
    ".pushsection .data.rel.ro",
    ".balign 8",
    "THREAD_SANITIZER: .8byte __tsan_acquire, __tsan_release",
    ".popsection",
);

/// Two functions of <sanitizer/tsan_interface.h>, or nulls.
#[repr(C)]
struct Annotations {
    acquire: Option<extern "C" fn(usize)>,
    release: Option<extern "C" fn(usize)>,
}

unsafe extern "C" {
    safe static THREAD_SANITIZER: Annotations;
}

static IS_POISONED: LoadTime<Option<extern "C" fn(usize) -> c_int>> = LoadTime::new(None);

pub fn has_thread_sanitizer() -> bool {
    THREAD_SANITIZER.acquire.is_some()
}

/// Looks for AddressSanitizer, while the library loads.
pub fn find_address_sanitizer() {
    // SAFETY: this is the signature in <sanitizer/asan_interface.h>.
    IS_POISONED.set_while_loading(unsafe { function(c"__asan_address_is_poisoned") });
}

/// Says that all this thread has done comes before a later [`acquire`] of `address`.
pub fn release(address: usize) {
    THREAD_SANITIZER.release.inspect(|release| release(address));
}

pub fn acquire(address: usize) {
    THREAD_SANITIZER.acquire.inspect(|acquire| acquire(address));
}

/// Whether `address` has been freed or gone out of scope, as far as anyone knows.
pub fn is_poisoned(address: usize) -> bool {
    IS_POISONED.get().is_some_and(|is_poisoned| is_poisoned(address) != 0)
}
