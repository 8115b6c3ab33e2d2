//! Results that C wants written through pointers.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::ptr;

use super::{Error, Result, Status};

pub type Out<'a, T> = &'a mut MaybeUninit<T>;

/// Stores what `produce` makes and returns the status. A null pointer is a bad argument.
pub fn deliver<T>(out: Option<Out<T>>, produce: impl FnOnce() -> Result<T>) -> c_int {
    let Some(out) = out else { return Error::EINVAL.code() };
    produce().map(|value| _ = out.write(value)).status()
}

/// Stores an array and its length, or null and zero, and returns the status.
pub fn deliver_array<T>(
    array: Result<(*mut T, usize)>,
    start: Out<*mut T>,
    count: Out<c_int>,
) -> c_int {
    let (first, length) = array.unwrap_or((ptr::null_mut(), 0));
    start.write(first);
    count.write(length as c_int);
    array.map(drop).status()
}
