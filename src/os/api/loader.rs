//! Shared libraries.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::{mem, ptr};

use crate::os::SharedLibrary;
use crate::raw::{Out, OwnedStr, Str, heap};

/// Stands in for a message that could not be copied. It is known by its address.
static NO_MEMORY: &CStr = c"not enough memory to describe the error";

impl SharedLibrary {
    /// Runs a call of the loader's, which has failed if it returns null and leaves a message.
    fn attempt(&mut self, call: impl FnOnce() -> *mut c_void) -> (*mut c_void, c_int) {
        // SAFETY: takes no pointer. This clears any older message.
        unsafe { libc::dlerror() };
        let address = call();
        if !address.is_null() {
            return (address, 0);
        }
        // SAFETY: it is null, or a string that lasts until this thread next calls the loader.
        let message = unsafe { Str::from_raw(libc::dlerror()) }.get();
        let copy = message.map(|message| OwnedStr::new(message.to_bytes()));
        self.forget_message();
        let Some(copy) = copy else { return (address, 0) };
        self.errmsg = copy.map_or(NO_MEMORY.as_ptr().cast_mut(), OwnedStr::into_raw);
        (address, -1)
    }

    fn forget_message(&mut self) {
        let message = mem::take(&mut self.errmsg);
        if !ptr::eq(message, NO_MEMORY.as_ptr()) {
            // SAFETY: it is null or came from an `OwnedStr`.
            unsafe { heap::free(message) }
        }
    }
}

/// Loads a shared library, or with NULL opens the program itself. Returns 0, or -1 with a message
/// for uv_dlerror(). Either way, call uv_dlclose() afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_dlopen(filename: Str, lib: Out<SharedLibrary>) -> c_int {
    let lib = lib.write(SharedLibrary { handle: ptr::null_mut(), errmsg: ptr::null_mut() });
    // SAFETY: the name is null or terminated, and the caller vouches for the library.
    let (handle, status) = lib.attempt(|| unsafe { libc::dlopen(filename.raw(), libc::RTLD_LAZY) });
    lib.handle = handle;
    status
}

/// Stores a symbol's address, which can be NULL. Returns 0, or -1 with a message for uv_dlerror().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_dlsym(
    lib: &mut SharedLibrary,
    name: Str,
    ptr: Out<*mut c_void>,
) -> c_int {
    let (handle, name) = (lib.handle, name.get().unwrap_or_default());
    // SAFETY: the handle is the loader's, and the name is terminated.
    let (address, status) = lib.attempt(|| unsafe { libc::dlsym(handle, name.as_ptr()) });
    ptr.write(address);
    status
}

/// Unloads the library, if it was loaded, and frees its message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_dlclose(lib: &mut SharedLibrary) {
    lib.forget_message();
    let handle = mem::take(&mut lib.handle);
    if !handle.is_null() {
        // SAFETY: the handle is the loader's, and the caller is done with the library.
        unsafe { libc::dlclose(handle) };
    }
}

/// The message of the last failure, or "no error".
#[unsafe(no_mangle)]
pub extern "C" fn uv_dlerror(lib: &SharedLibrary) -> *const c_char {
    if lib.errmsg.is_null() { c"no error".as_ptr() } else { lib.errmsg }
}
