//! Results that C wants written through pointers.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::ptr;

use super::{Error, Result};

pub type Out<'a, T> = &'a mut MaybeUninit<T>;

/// Stores what `produce` makes. A null pointer is a bad argument.
pub fn deliver<T>(out: Option<Out<T>>, produce: impl FnOnce() -> Result<T>) -> Result {
    out.ok_or(Error::EINVAL)?.write(produce()?);
    Ok(())
}

/// Stores an array and its length, or null and zero.
pub fn deliver_array<T>(
    array: Result<(*mut T, usize)>,
    start: Out<*mut T>,
    count: Out<c_int>,
) -> Result {
    let (first, length) = array.unwrap_or((ptr::null_mut(), 0));
    start.write(first);
    count.write(length as c_int);
    array.map(drop)
}
