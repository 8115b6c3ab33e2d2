//! What can be done to a file by name.

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};

use super::TimeChange;
use crate::raw::{Error, OwnedStr, Result};
use crate::sys::fd::{self, OwnedFd};
use crate::sys::linux::{retry, retry_len, retry_ptr, retry_void};

/// What a path means if it ends in a symbolic link.
#[derive(Clone, Copy)]
pub enum Links {
    Follow = 0,
    NoFollow = libc::AT_SYMLINK_NOFOLLOW as isize,
}

pub fn open_to_read(path: &CStr) -> Result<OwnedFd> {
    fd::open(path, libc::O_RDONLY)
}

/// Creates the file if need be, and otherwise leaves its contents alone.
pub fn open_to_write(path: &CStr, mode: libc::mode_t) -> Result<OwnedFd> {
    fd::open_with_mode(path, libc::O_WRONLY | libc::O_CREAT, mode)
}

pub fn create_new(path: &CStr, mode: libc::mode_t) -> Result<OwnedFd> {
    fd::open_with_mode(path, libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL, mode)
}

pub fn access(path: &CStr, mode: c_int) -> Result {
    // SAFETY: `path` is terminated.
    retry_void(|| unsafe { libc::access(path.as_ptr(), mode) })
}

pub fn unlink(path: &CStr) -> Result {
    // SAFETY: `path` is terminated.
    retry_void(|| unsafe { libc::unlink(path.as_ptr()) })
}

pub fn chmod(path: &CStr, mode: libc::mode_t) -> Result {
    // SAFETY: `path` is terminated.
    retry_void(|| unsafe { libc::chmod(path.as_ptr(), mode) })
}

pub fn chown(path: &CStr, user: libc::uid_t, group: libc::gid_t, links: Links) -> Result {
    // Not `fchownat`: sandboxes list the calls that libuv makes.
    let call = match links {
        Links::Follow => libc::chown,
        Links::NoFollow => libc::lchown,
    };
    // SAFETY: `path` is terminated.
    retry_void(|| unsafe { call(path.as_ptr(), user, group) })
}

/// Sets the times of last access and of last modification.
pub fn set_times(path: &CStr, times: [TimeChange; 2], links: Links) -> Result {
    // SAFETY: `path` is terminated, and the array has the two `timespec`s that the call reads.
    retry_void(|| unsafe {
        libc::utimensat(libc::AT_FDCWD, path.as_ptr(), times.as_ptr().cast(), links as c_int)
    })
}

pub fn rename(path: &CStr, new_path: &CStr) -> Result {
    // SAFETY: both are terminated.
    retry_void(|| unsafe { libc::rename(path.as_ptr(), new_path.as_ptr()) })
}

pub fn link(path: &CStr, new_path: &CStr) -> Result {
    // SAFETY: both are terminated.
    retry_void(|| unsafe { libc::link(path.as_ptr(), new_path.as_ptr()) })
}

pub fn symlink(target: &CStr, new_path: &CStr) -> Result {
    // SAFETY: both are terminated.
    retry_void(|| unsafe { libc::symlink(target.as_ptr(), new_path.as_ptr()) })
}

pub fn read_link(path: &CStr) -> Result<OwnedStr> {
    let mut target = Vec::<u8>::new();
    loop {
        target.try_reserve(target.capacity() + libc::PATH_MAX as usize)?;
        let (start, capacity) = (target.as_mut_ptr().cast(), target.capacity());
        // SAFETY: `path` is terminated, and the length is the buffer's.
        let len = retry_len(|| unsafe { libc::readlink(path.as_ptr(), start, capacity) })?;
        // The call cuts a longer target short in silence.
        if len < capacity {
            // SAFETY: the call wrote that many bytes.
            unsafe { target.set_len(len) };
            return OwnedStr::new(&target);
        }
    }
}

/// The absolute path with no link, `.` or `..` in it. It may be longer than `PATH_MAX`.
pub fn realpath(path: &CStr) -> Result<OwnedStr> {
    // SAFETY: `path` is terminated, and so is the result, which comes from libc's own allocator.
    unsafe {
        let found = retry_ptr(|| libc::realpath(path.as_ptr(), core::ptr::null_mut()))?;
        let copy = OwnedStr::new(CStr::from_ptr(found.as_ptr()).to_bytes());
        libc::free(found.as_ptr().cast());
        copy
    }
}

pub fn mkdir(path: &CStr, mode: libc::mode_t) -> Result {
    // SAFETY: `path` is terminated.
    retry_void(|| unsafe { libc::mkdir(path.as_ptr(), mode) })
}

pub fn rmdir(path: &CStr) -> Result {
    // SAFETY: `path` is terminated.
    retry_void(|| unsafe { libc::rmdir(path.as_ptr()) })
}

/// Replaces the `XXXXXX` before the terminator of `template` with the name that it chose.
pub fn mkdtemp(template: &mut [u8]) -> Result {
    let mut template = resetting(template)?;
    // SAFETY: the template is terminated.
    retry_ptr(|| unsafe { libc::mkdtemp(template()) }).map(drop)
}

/// Like [`mkdtemp`].
pub fn mkstemp(template: &mut [u8]) -> Result<OwnedFd> {
    let mut template = resetting(template)?;
    // SAFETY: the template is terminated.
    retry(|| unsafe { libc::mkostemp(template(), libc::O_CLOEXEC) }).and_then(OwnedFd::from_call)
}

/// Restores the template for each try: an interrupted call leaves behind the name that it tried.
fn resetting(template: &mut [u8]) -> Result<impl FnMut() -> *mut c_char> {
    const SUFFIX: &[u8] = b"XXXXXX\0";
    let start = template.strip_suffix(SUFFIX).ok_or(Error::EINVAL)?.len();
    Ok(move || {
        template[start..].copy_from_slice(SUFFIX);
        template.as_mut_ptr().cast()
    })
}
