//! Files that the switches read or extend in one go, without the allocator.

use core::ffi::CStr;
use core::fmt::{Arguments, Write};
use core::mem::MaybeUninit;

use arrayvec::ArrayString;

use super::{fd, memory};
use crate::raw::{Error, Result};

fn zeroed(len: usize) -> Result<&'static mut [u8]> {
    let room: *mut [MaybeUninit<u8>] = memory::reserve(len)?;
    // SAFETY: the kernel has zeroed it.
    Ok(unsafe { &mut *(room as *mut [u8]) })
}

/// A lasting copy of `path`, which means the same after a change of directory.
pub fn absolute(path: &[u8]) -> Result<&'static CStr> {
    let room = zeroed(libc::PATH_MAX as usize + path.len() + 2)?;
    let mut len = 0;
    // SAFETY: the length is less than the slice's own.
    let mut get_folder = || unsafe { libc::getcwd(room.as_mut_ptr().cast(), libc::PATH_MAX as _) };
    if !path.starts_with(b"/") && !get_folder().is_null() {
        len = CStr::from_bytes_until_nul(room).map_or(0, CStr::count_bytes) + 1;
        room[len - 1] = b'/';
    }
    room[len..][..path.len()].copy_from_slice(path);
    CStr::from_bytes_until_nul(room).or(Err(Error::ENAMETOOLONG))
}

/// All that is in a file, for good. `EFBIG` if that is over `limit`.
pub fn read(path: &CStr, limit: usize) -> Result<&'static [u8]> {
    let (file, room, mut len) = (fd::open(path, libc::O_RDONLY)?, zeroed(limit + 1)?, 0);
    while let count @ 1.. = file.read_bytes(&mut room[len..])? {
        len += count;
    }
    if len > limit { Err(Error::EFBIG) } else { Ok(&room[..len]) }
}

/// What one read of a file in /proc gives, or nothing.
pub fn read_start<'a>(path: Arguments, room: &'a mut [u8]) -> &'a mut [u8] {
    let mut name = ArrayString::<64>::new();
    let _ = write!(name, "{path}\0");
    let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
    let len = fd::open(name, libc::O_RDONLY).and_then(|file| file.read_bytes(room));
    &mut room[..len.unwrap_or(0)]
}

/// One write, so that those of several processes do not mix.
pub fn append(path: &CStr, bytes: &[u8]) -> Result {
    let flags = libc::O_WRONLY | libc::O_APPEND | libc::O_CREAT;
    fd::open_with_mode(path, flags, 0o666)?.write_all(bytes)
}
