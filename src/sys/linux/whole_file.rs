//! Files that the switches read or extend in one go, without the allocator.

use core::ffi::CStr;

use super::fd;
use super::memory::zeroed;
use crate::raw::{Error, Result};

/// A lasting copy of `path`, which means the same after a change of directory.
pub fn absolute(path: &[u8]) -> Result<&'static CStr> {
    let buf = zeroed(libc::PATH_MAX as usize + path.len() + 2)?;
    let mut len = 0;
    // SAFETY: the length is less than the slice's own.
    let mut get_folder = || unsafe { libc::getcwd(buf.as_mut_ptr().cast(), libc::PATH_MAX as _) };
    if !path.starts_with(b"/") && !get_folder().is_null() {
        len = CStr::from_bytes_until_nul(buf).map_or(0, CStr::count_bytes) + 1;
        buf[len - 1] = b'/';
    }
    buf[len..][..path.len()].copy_from_slice(path);
    CStr::from_bytes_until_nul(buf).or(Err(Error::ENAMETOOLONG))
}

/// All that is in a file, for good. `EFBIG` if that is over `limit`.
pub fn read(path: &CStr, limit: usize) -> Result<&'static [u8]> {
    let (file, buf, mut len) = (fd::open(path, libc::O_RDONLY)?, zeroed(limit + 1)?, 0);
    while let count @ 1.. = file.read_bytes(&mut buf[len..])? {
        len += count;
    }
    if len > limit { Err(Error::EFBIG) } else { Ok(&buf[..len]) }
}

/// One write, so that those of several processes do not mix.
pub fn append(path: &CStr, bytes: &[u8]) -> Result {
    let flags = libc::O_WRONLY | libc::O_APPEND | libc::O_CREAT;
    fd::open_with_mode(path, flags, 0o666)?.write_all(bytes)
}
