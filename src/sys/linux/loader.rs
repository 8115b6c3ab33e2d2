//! What the dynamic loader does and knows.

use core::ffi::{CStr, c_char};

use crate::raw::Str;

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

/// An environment variable, unless the program has more rights than whoever could have set it.
pub fn trusted_variable(name: &CStr) -> Option<&'static CStr> {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> Str;
    }
    // SAFETY: `name` is terminated.
    unsafe { secure_getenv(name.as_ptr()) }.get()
}
