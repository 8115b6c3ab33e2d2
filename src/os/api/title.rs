//! The process title, which overwrites the strings that the kernel shows as the command line.

use core::ffi::{CStr, c_char, c_int};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{ptr, slice};

use crate::raw::{Error, Packer, Result, Str, TextOut, heap, slice_from_c};
use crate::sys::{Lock, thread};

/// The memory of the original arguments. It always holds a NUL.
static TITLE: Lock<&mut [u8]> = Lock::new(&mut []);

/// The latest copy of the arguments. Each is an `argv` that follows a link to the one before.
/// It is outside the lock, which the child of a `fork()` may find held when it exits.
static COPIES: AtomicPtr<*mut c_char> = AtomicPtr::new(ptr::null_mut());

/// Lets the process title take over the memory of main()'s arguments. Call it once, at the start,
/// and use the copy that it returns, which lasts until uv_library_shutdown().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_setup_args(argc: c_int, argv: *mut *mut c_char) -> *mut *mut c_char {
    // SAFETY: the caller vouches for the count.
    let originals = unsafe { slice_from_c(argv, argc.try_into().unwrap_or(0)) };
    // SAFETY: each is null or a string.
    let arguments = || originals.iter().map_while(|it| unsafe { Str::from_raw(*it) }.get());
    if arguments().next().is_none() {
        return argv;
    }
    let Ok((copy, _)) = Packer::pack(|block| {
        block.item(COPIES.load(Relaxed).cast());
        block.text_array(arguments());
    }) else {
        return argv;
    };
    // A program may have moved some arguments. Only those that still adjoin the first are usable.
    let mut len = 0;
    for argument in arguments() {
        if ptr::eq(argument.as_ptr(), originals[0].wrapping_add(len)) {
            len += argument.count_bytes() + 1;
        }
    }
    // SAFETY: the caller gives up those strings, which last as long as the process.
    *TITLE.lock() = unsafe { slice::from_raw_parts_mut(originals[0].cast(), len) };
    COPIES.store(copy, Relaxed);
    copy.wrapping_add(1)
}

pub fn free_arguments() {
    let mut copy = COPIES.swap(ptr::null_mut(), Relaxed);
    while !copy.is_null() {
        // SAFETY: each copy starts with the link, and is not used again.
        unsafe {
            let earlier = copy.read().cast();
            heap::free(copy);
            copy = earlier;
        }
    }
}

fn with_title(use_it: impl FnOnce(&mut [u8]) -> Result) -> Result {
    if COPIES.load(Relaxed).is_null() { Err(Error::ENOBUFS) } else { use_it(&mut TITLE.lock()) }
}

fn text_of(title: &[u8]) -> &CStr {
    CStr::from_bytes_until_nul(title).unwrap_or_default()
}

/// Sets what `ps` shows, cut to the length of the original command line. UV_ENOBUFS without
/// uv_setup_args().
#[unsafe(no_mangle)]
pub extern "C" fn uv_set_process_title(title: Str) -> Result {
    with_title(|buf| {
        let title = title.required()?.to_bytes();
        let length = title.len().min(buf.len() - 1);
        buf[..length].copy_from_slice(&title[..length]);
        buf[length..].fill(0);
        // The title is set even where a sandbox refuses to rename the thread.
        let _ = thread::set_name(text_of(buf));
        Ok(())
    })
}

/// Stores the title, terminated. UV_ENOBUFS if it does not fit, or without uv_setup_args().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_get_process_title(buffer: *mut c_char, mut size: usize) -> Result {
    // SAFETY: the caller vouches for the buffer.
    let out = unsafe { TextOut::new(buffer, Some(&mut size)) }?;
    with_title(|title| out.put(text_of(title).to_bytes()))
}
