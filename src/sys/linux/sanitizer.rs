//! The run-time libraries of the sanitizers, if the program was built with one.

use core::ffi::c_int;

use super::loader::function;
use crate::raw::Tuning;

type Annotation = Tuning<Option<extern "C" fn(usize)>>;

static ACQUIRE: Annotation = Tuning::new(None);
static RELEASE: Annotation = Tuning::new(None);
static IS_POISONED: Tuning<Option<extern "C" fn(usize) -> c_int>> = Tuning::new(None);

/// Looks for ThreadSanitizer, while the library loads.
pub fn find_thread_sanitizer() -> bool {
    // SAFETY: these are the signatures in <sanitizer/tsan_interface.h>.
    unsafe {
        ACQUIRE.set_while_loading(function(c"__tsan_acquire"));
        ACQUIRE.get().inspect(|_| RELEASE.set_while_loading(function(c"__tsan_release"))).is_some()
    }
}

/// Looks for AddressSanitizer, while the library loads.
pub fn find_address_sanitizer() {
    // SAFETY: this is the signature in <sanitizer/asan_interface.h>.
    IS_POISONED.set_while_loading(unsafe { function(c"__asan_address_is_poisoned") });
}

/// Says that all this thread has done comes before a later [`acquire`] of `address`.
pub fn release(address: usize) {
    RELEASE.get().inspect(|release| release(address));
}

pub fn acquire(address: usize) {
    ACQUIRE.get().inspect(|acquire| acquire(address));
}

/// Whether `address` has been freed or gone out of scope, as far as anyone knows.
pub fn is_poisoned(address: usize) -> bool {
    IS_POISONED.get().is_some_and(|is_poisoned| is_poisoned(address) != 0)
}
