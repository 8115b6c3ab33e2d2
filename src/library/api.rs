use core::ffi::{CStr, c_char, c_int, c_uint, c_void};

use super::{VERSION, VERSION_TEXT, intern_unknown, shut_down, unknown_text};
use crate::raw::heap::{self, Allocator};
use crate::raw::{Buf, Error, Result, Str, store_cut};

/// So that no write in flight is lost.
#[cfg(not(loom))]
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        shut_down(true);
    }
    at_exit
};

/// The version of libuv that this library implements, a byte for each part: 0x013401.
#[unsafe(no_mangle)]
pub extern "C" fn uv_version() -> c_uint {
    VERSION.iter().fold(0, |packed, part| packed << 8 | part)
}

/// The same as text: "1.52.1".
#[unsafe(no_mangle)]
pub extern "C" fn uv_version_string() -> Str<'static> {
    VERSION_TEXT.into()
}

/// Finishes the thread pool's jobs, joins its threads and frees global state, as exit() also does.
#[unsafe(no_mangle)]
pub extern "C" fn uv_library_shutdown() {
    shut_down(false);
}

#[doc(alias = "uv_malloc_func")]
pub type MallocFn = Option<unsafe extern "C" fn(size: usize) -> *mut c_void>;
#[doc(alias = "uv_realloc_func")]
pub type ReallocFn = Option<unsafe extern "C" fn(ptr: *mut c_void, size: usize) -> *mut c_void>;
#[doc(alias = "uv_calloc_func")]
pub type CallocFn = Option<unsafe extern "C" fn(count: usize, size: usize) -> *mut c_void>;
#[doc(alias = "uv_free_func")]
pub type FreeFn = Option<unsafe extern "C" fn(ptr: *mut c_void)>;

/// Makes the library allocate through these functions, which must be thread-safe. Call it while
/// the library holds no memory. UV_EINVAL if any is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_replace_allocator(
    malloc_func: MallocFn,
    realloc_func: ReallocFn,
    calloc_func: CallocFn,
    free_func: FreeFn,
) -> Result {
    let (Some(malloc), Some(realloc), Some(calloc), Some(free)) =
        (malloc_func, realloc_func, calloc_func, free_func)
    else {
        return Err(Error::EINVAL);
    };
    // SAFETY: the caller vouches for the functions and the moment.
    unsafe { heap::replace_allocator(Allocator { malloc, realloc, calloc, free }) };
    Ok(())
}

/// Describes `len` bytes at `base`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_buf_init(base: *mut c_char, len: c_uint) -> Buf {
    // SAFETY: the caller vouches for the bytes wherever it passes the result.
    unsafe { Buf::new(base, len as usize) }
}

/// The library's code for an `errno`. A code that is the library's already is unchanged.
#[unsafe(no_mangle)]
pub extern "C" fn uv_translate_sys_error(sys_errno: c_int) -> c_int {
    if sys_errno > 0 { -sys_errno } else { sys_errno }
}

/// The message for an error code, such as "broken pipe".
#[unsafe(no_mangle)]
pub extern "C" fn uv_strerror(err: c_int) -> *const c_char {
    Error::from_code(err).and_then(Error::message).map_or_else(|| intern_unknown(err), CStr::as_ptr)
}

/// The name of an error code, such as "EPIPE".
#[unsafe(no_mangle)]
pub extern "C" fn uv_err_name(err: c_int) -> *const c_char {
    Error::from_code(err).and_then(Error::name).map_or_else(|| intern_unknown(err), CStr::as_ptr)
}

/// Stores as much of uv_strerror() as fits in `buf`, terminated, and returns `buf`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_strerror_r(err: c_int, buf: *mut c_char, buflen: usize) -> *mut c_char {
    // SAFETY: the caller vouches for the buffer.
    unsafe { store_text(err, Error::from_code(err).and_then(Error::message), buf, buflen) }
}

/// Stores as much of uv_err_name() as fits in `buf`, terminated, and returns `buf`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_err_name_r(err: c_int, buf: *mut c_char, buflen: usize) -> *mut c_char {
    // SAFETY: the caller vouches for the buffer.
    unsafe { store_text(err, Error::from_code(err).and_then(Error::name), buf, buflen) }
}

unsafe fn store_text(
    code: c_int,
    known: Option<&CStr>,
    buf: *mut c_char,
    len: usize,
) -> *mut c_char {
    // SAFETY: the caller vouches for the buffer, and an unknown text is terminated.
    unsafe {
        match known {
            Some(text) => store_cut(text, buf, len),
            None => store_cut(CStr::from_ptr(unknown_text(code).as_ptr().cast()), buf, len),
        }
    }
}
