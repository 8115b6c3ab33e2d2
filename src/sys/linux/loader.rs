//! What the dynamic loader does and knows.

use core::ffi::CStr;

/// `on_load!(function)` has it called as the library loads, before the program's own constructors.
macro_rules! on_load {
    ($function:path) => {
        #[used]
        #[allow(unsafe_code)]
        #[unsafe(link_section = ".init_array.00099")]
        static ON_LOAD: extern "C" fn() = $function;
    };
}
pub(crate) use on_load;

/// `on_unload!(function)` has it called as the program exits, after the program's own destructors.
#[cfg_attr(not(feature = "diag"), allow(unused_macros))]
macro_rules! on_unload {
    ($function:path) => {
        #[used]
        #[allow(unsafe_code)]
        #[unsafe(link_section = ".fini_array.00099")]
        static ON_UNLOAD: extern "C" fn() = $function;
    };
}
pub(crate) use on_unload;

/// A function that the program may or may not have.
///
/// # Safety
///
/// `F` is a pointer to a function of the right signature.
pub(super) unsafe fn function<F>(name: &CStr) -> Option<F> {
    // SAFETY: `name` is terminated, and null is `None`. The program must not find our error.
    unsafe {
        let found = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        libc::dlerror();
        core::mem::transmute_copy(&found)
    }
}
