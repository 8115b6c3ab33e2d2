//! C strings, which are bytes in no particular encoding.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_char};
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ops::Deref;
use core::ptr::{self, NonNull};

use super::{Error, Result, heap};

/// A `const char*` that someone else owns: an `Option<&CStr>` as C passes it.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Str<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Str<'a> {
    /// # Safety
    ///
    /// `text` is null, or terminated and unchanged for `'a`.
    pub unsafe fn from_raw(text: *const c_char) -> Self {
        Self(text, PhantomData)
    }

    pub fn get(self) -> Option<&'a CStr> {
        // SAFETY: every way to make a `Str` vouches for this.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// The string, where null is a bad argument.
    pub fn required(self) -> Result<&'a CStr> {
        self.get().ok_or(Error::EINVAL)
    }

    pub fn raw(self) -> *const c_char {
        self.0
    }
}

impl<'a> From<&'a CStr> for Str<'a> {
    fn from(text: &'a CStr) -> Self {
        Some(text).into()
    }
}

impl<'a> From<Option<&'a CStr>> for Str<'a> {
    fn from(text: Option<&'a CStr>) -> Self {
        Self(text.map_or(ptr::null(), CStr::as_ptr), PhantomData)
    }
}

/// Lends the string in `cell` to `read`, which finds the cell empty meanwhile.
pub fn with_str<R>(cell: &Cell<Option<OwnedStr>>, read: impl FnOnce(Option<&CStr>) -> R) -> R {
    let text = cell.take();
    let result = read(text.as_deref());
    cell.set(text);
    result
}

/// A `char*` from the library's allocator.
#[repr(transparent)]
pub struct OwnedStr(NonNull<c_char>);

/// One that C may only read: a `const char*`.
pub type LentStr = OwnedStr;

impl OwnedStr {
    /// Copies `bytes` and terminates them.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let mut copy = ManuallyDrop::new(Vec::new());
        copy.try_reserve_exact(bytes.len() + 1)?;
        let copy: &mut [MaybeUninit<u8>] = copy.spare_capacity_mut();
        copy[..bytes.len()].write_copy_of_slice(bytes);
        copy[bytes.len()].write(0);
        Ok(Self(NonNull::from(copy).cast()))
    }

    /// Gives the string to C. It comes back through [`heap::free`].
    pub fn into_raw(self) -> *mut c_char {
        ManuallyDrop::new(self).0.as_ptr()
    }
}

impl Deref for OwnedStr {
    type Target = CStr;

    fn deref(&self) -> &CStr {
        // SAFETY: `new` terminated it.
        unsafe { CStr::from_ptr(self.0.as_ptr()) }
    }
}

impl Drop for OwnedStr {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { heap::free(self.0.as_ptr()) }
    }
}

/// The `char* buffer, size_t* size` pair through which C receives a string.
pub struct TextOut<'a> {
    buffer: &'a mut [MaybeUninit<u8>],
    size: &'a mut usize,
}

impl<'a> TextOut<'a> {
    /// Refuses a null or empty buffer.
    ///
    /// # Safety
    ///
    /// `buffer` can hold `*size` bytes.
    pub unsafe fn new(buffer: *mut c_char, size: Option<&'a mut usize>) -> Result<Self> {
        let size = Self::checked_size(buffer, size)?;
        // SAFETY: the caller vouches for the length.
        let buffer = unsafe { core::slice::from_raw_parts_mut(buffer.cast(), *size) };
        Ok(Self { buffer, size })
    }

    pub fn checked_size(buffer: *mut c_char, size: Option<&mut usize>) -> Result<&mut usize> {
        size.filter(|size| **size > 0 && !buffer.is_null()).ok_or(Error::EINVAL)
    }

    /// Stores `text`, terminated, and its length; or the size needed, with `ENOBUFS`.
    pub fn put(mut self, text: &[u8]) -> Result {
        self.reserve(text.len() + 1)?[text.len()].write(0);
        self.put_unterminated(text)
    }

    pub fn put_unterminated(mut self, text: &[u8]) -> Result {
        self.reserve(text.len())?.write_copy_of_slice(text);
        *self.size = text.len();
        Ok(())
    }

    /// Reports `error` with a length of zero.
    pub fn fail(self, error: Error) -> Result {
        *self.size = 0;
        Err(error)
    }

    fn reserve(&mut self, needed: usize) -> Result<&mut [MaybeUninit<u8>]> {
        self.buffer.get_mut(..needed).ok_or_else(|| {
            *self.size = needed;
            Error::ENOBUFS
        })
    }
}

/// Stores as much of `text` as fits, terminated, and returns `buffer`.
///
/// # Safety
///
/// `buffer` can hold `size` bytes.
pub unsafe fn store_cut(text: &CStr, buffer: *mut c_char, size: usize) -> *mut c_char {
    if let Some(capacity) = size.checked_sub(1) {
        let len = text.count_bytes().min(capacity);
        // SAFETY: as documented above.
        unsafe {
            buffer.copy_from(text.as_ptr(), len);
            buffer.add(len).write(0);
        }
    }
    buffer
}
