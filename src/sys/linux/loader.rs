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

/// The return addresses of the calling thread's innermost frames, then zeros. The first call loads
/// the unwinder; later ones are safe in a signal handler.
#[inline(always)] // A frame of its own would take the place of one of the program's.
pub fn backtrace<const FRAMES: usize>() -> [usize; FRAMES] {
    let mut frames = [0; FRAMES];
    #[cfg(target_env = "musl")]
    super::unwind::backtrace(&mut frames);
    #[cfg(target_env = "gnu")]
    // SAFETY: the array has that many entries.
    unsafe {
        libc::backtrace(frames.as_mut_ptr().cast(), FRAMES as _)
    };
    frames
}
