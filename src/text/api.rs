use alloc::vec::Vec;
use core::ffi::c_char;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;
use core::slice;

use super::{length_as_utf16, length_as_wtf8, to_utf16, to_wtf8};
use crate::raw::{Error, Result, Str, slice_from_c};

/// # Safety
///
/// There are `count` units at `start`, or with a negative count, units up to a zero.
unsafe fn units<'a>(start: *const u16, count: isize) -> &'a [u16] {
    // SAFETY: as documented above.
    unsafe {
        let up_to_zero = |_| (0..).take_while(|at| *start.add(*at) != 0).count();
        if start.is_null() {
            &[]
        } else {
            slice_from_c(start, count.try_into().unwrap_or_else(up_to_zero))
        }
    }
}

/// The length of UTF-16 text in WTF-8, without a NUL. A `utf16_len` of -1 reads up to a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_utf16_length_as_wtf8(utf16: *const u16, utf16_len: isize) -> usize {
    // SAFETY: the caller vouches for the length.
    length_as_wtf8(unsafe { units(utf16, utf16_len) })
}

/// Converts UTF-16 to terminated WTF-8, and sets `*wtf8_len_ptr` to the length of the whole result.
/// If `wtf8_ptr` is NULL, it only measures. If `*wtf8_ptr` is NULL, it allocates the result, which
/// you free. Otherwise `*wtf8_ptr` can hold `*wtf8_len_ptr` bytes and a NUL, and a result that
/// is cut to fit gives UV_ENOBUFS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_utf16_to_wtf8(
    utf16: *const u16,
    utf16_len: isize,
    wtf8_ptr: Option<&mut *mut c_char>,
    wtf8_len_ptr: *mut usize,
) -> Result {
    // SAFETY: the caller vouches for the length.
    let units = unsafe { units(utf16, utf16_len) };
    let wtf8_len_ptr = NonNull::new(wtf8_len_ptr);
    // SAFETY: the caller vouches for the pointer.
    let store_len = |length| _ = wtf8_len_ptr.inspect(|out| unsafe { out.write(length) });
    let capacity = match &wtf8_ptr {
        // SAFETY: with a buffer, the caller has set the length.
        Some(target) if !target.is_null() => wtf8_len_ptr.map(|it| unsafe { it.read() }),
        _ => Some(length_as_wtf8(units)).inspect(|&length| store_len(length)),
    };
    // No unit takes more than three bytes.
    let capacity = capacity.ok_or(Error::EINVAL)?.min(units.len() * 3);
    let Some(target) = wtf8_ptr else { return Ok(()) };
    if target.is_null() {
        let mut block = Vec::new();
        block.try_reserve_exact(capacity + 1)?;
        *target = ManuallyDrop::new(block).as_mut_ptr();
    }
    // SAFETY: the buffer is the caller's, or was just allocated.
    let out = unsafe { slice::from_raw_parts_mut(target.cast(), capacity + 1) };
    let length = to_wtf8(units, &mut out[..capacity]);
    out[length.min(capacity)].write(0);
    store_len(length);
    Error::ENOBUFS.when(capacity < length)
}

/// The length of WTF-8 text in UTF-16, with its closing zero, or -1 if it is not WTF-8.
#[unsafe(no_mangle)]
pub extern "C" fn uv_wtf8_length_as_utf16(wtf8: Str) -> isize {
    wtf8.get().and_then(|text| length_as_utf16(text.to_bytes())).map_or(-1, |len| len as isize + 1)
}

/// Converts WTF-8 to terminated UTF-16. `utf16_len` is the capacity, which uv_wtf8_length_as_utf16()
/// gives; with less, the result is cut. A byte that is not WTF-8 becomes U+FFFD.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_wtf8_to_utf16(wtf8: Str, utf16: *mut u16, utf16_len: usize) {
    let bytes = wtf8.get().unwrap_or_default().to_bytes();
    let Some(capacity) = utf16_len.checked_sub(1) else { return };
    let mut len = 0;
    to_utf16(bytes, |unit| {
        if len < capacity {
            // SAFETY: the caller vouches for `utf16_len` units.
            unsafe { utf16.add(len).write(unit.unwrap_or(char::REPLACEMENT_CHARACTER as u16)) };
            len += 1;
        }
    });
    // SAFETY: as above.
    unsafe { utf16.add(len).write(0) };
}
