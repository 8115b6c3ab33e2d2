//! The environment. Its strings last only until it next changes, so they are lent.

use core::ffi::{CStr, c_char};

use super::process::StrArray;
use crate::raw::Str;

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    fn secure_getenv(name: *const c_char) -> *const c_char;
}

pub fn with_var<T>(name: &CStr, read: impl FnOnce(&CStr) -> T) -> Option<T> {
    with_first_var(&[name], |value| value.map(read))
}

/// The first of `names` that is set.
pub fn with_first_var<T>(names: &[&CStr], read: impl FnOnce(Option<&CStr>) -> T) -> T {
    // SAFETY: the name is terminated, and so is a result that is not null.
    read(names.iter().find_map(|name| unsafe { Str::from_raw(libc::getenv(name.as_ptr())) }.get()))
}

/// Like [`with_var`], unless the program has more rights than whoever could have set the variable.
pub fn with_secure_var<T>(name: &CStr, read: impl FnOnce(&CStr) -> T) -> Option<T> {
    // SAFETY: as above.
    unsafe { Str::from_raw(secure_getenv(name.as_ptr())) }.get().map(read)
}

/// Gives a variable that is set already a new value.
///
/// # Safety
///
/// No other thread is changing the environment.
pub unsafe fn replace_var(name: &CStr, value: &CStr) {
    // SAFETY: both are terminated. Only one pointer changes, so readers are safe.
    unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 1) };
}

/// Every `name=value`, or `None` after `clearenv`.
pub fn with_all<T>(read: impl FnOnce(Option<StrArray>) -> T) -> T {
    // SAFETY: libc keeps it null, or an array that ends in null.
    read(unsafe { StrArray::new(environ) })
}
