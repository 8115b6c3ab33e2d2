//! What can be done to a file by name.

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};

use super::{TimeChange, retry_while_null};
use crate::raw::{Error, OwnedStr, Result};
use crate::sys::fd::{self, OwnedFd};
use crate::sys::linux::{perform, retry, transfer};

/// What a path means if it ends in a symbolic link.
#[derive(Clone, Copy)]
pub enum Links {
    Follow = 0,
    Keep = libc::AT_SYMLINK_NOFOLLOW as isize,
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

pub fn check_access(path: &CStr, mode: c_int) -> Result {
    // SAFETY: `path` is terminated.
    perform(|| unsafe { libc::access(path.as_ptr(), mode) })
}

pub fn change_owner(path: &CStr, user: libc::uid_t, group: libc::gid_t, links: Links) -> Result {
    // Not `fchownat`: sandboxes list the calls that libuv makes.
    let call = match links {
        Links::Follow => libc::chown,
        Links::Keep => libc::lchown,
    };
    // SAFETY: `path` is terminated.
    perform(|| unsafe { call(path.as_ptr(), user, group) })
}

/// Sets the times of last access and of last modification.
pub fn change_times(path: &CStr, times: [TimeChange; 2], links: Links) -> Result {
    // SAFETY: `path` is terminated, and the array has the two `timespec`s that the call reads.
    perform(|| unsafe {
        libc::utimensat(libc::AT_FDCWD, path.as_ptr(), times.as_ptr().cast(), links as c_int)
    })
}

pub fn rename(path: &CStr, new_path: &CStr) -> Result {
    // SAFETY: both are terminated.
    perform(|| unsafe { libc::rename(path.as_ptr(), new_path.as_ptr()) })
}

pub fn link(path: &CStr, new_path: &CStr) -> Result {
    // SAFETY: both are terminated.
    perform(|| unsafe { libc::link(path.as_ptr(), new_path.as_ptr()) })
}

pub fn symlink(target: &CStr, new_path: &CStr) -> Result {
    // SAFETY: both are terminated.
    perform(|| unsafe { libc::symlink(target.as_ptr(), new_path.as_ptr()) })
}

pub fn read_link(path: &CStr) -> Result<OwnedStr> {
    let mut target = Vec::<u8>::new();
    loop {
        target.try_reserve(target.capacity() + libc::PATH_MAX as usize)?;
        let (start, capacity) = (target.as_mut_ptr().cast(), target.capacity());
        // SAFETY: `path` is terminated, and the length is the buffer's.
        let len = transfer(|| unsafe { libc::readlink(path.as_ptr(), start, capacity) })?;
        // The call cuts a longer target short in silence.
        if len < capacity {
            // SAFETY: the call wrote that many bytes.
            unsafe { target.set_len(len) };
            return OwnedStr::new(&target);
        }
    }
}

/// The absolute path with no link, `.` or `..` in it. It may be longer than `PATH_MAX`.
pub fn resolve(path: &CStr) -> Result<OwnedStr> {
    // SAFETY: `path` is terminated, and so is the result, which comes from libc's own allocator.
    unsafe {
        let found = retry_while_null(|| libc::realpath(path.as_ptr(), core::ptr::null_mut()))?;
        let copy = OwnedStr::new(CStr::from_ptr(found.as_ptr()).to_bytes());
        libc::free(found.as_ptr().cast());
        copy
    }
}

pub fn make_directory(path: &CStr, mode: libc::mode_t) -> Result {
    // SAFETY: `path` is terminated.
    perform(|| unsafe { libc::mkdir(path.as_ptr(), mode) })
}

pub fn remove_directory(path: &CStr) -> Result {
    // SAFETY: `path` is terminated.
    perform(|| unsafe { libc::rmdir(path.as_ptr()) })
}

/// Replaces the `XXXXXX` before the terminator of `template` with the name that it chose.
pub fn make_unique_directory(template: &mut [u8]) -> Result {
    let mut template = Template::new(template)?;
    // SAFETY: the template is terminated.
    retry_while_null(|| unsafe { libc::mkdtemp(template.reset()) }).map(drop)
}

/// Like [`make_unique_directory`].
pub fn make_unique_file(template: &mut [u8]) -> Result<OwnedFd> {
    let mut template = Template::new(template)?;
    // SAFETY: the template is terminated.
    retry(|| unsafe { libc::mkostemp(template.reset(), libc::O_CLOEXEC) })
        .and_then(OwnedFd::from_call)
}

struct Template<'a>(&'a mut [u8]);

impl<'a> Template<'a> {
    const END: &'static [u8] = b"XXXXXX\0";

    fn new(text: &'a mut [u8]) -> Result<Self> {
        if text.ends_with(Self::END) { Ok(Self(text)) } else { Err(Error::EINVAL) }
    }

    /// An interrupted call leaves behind the name that it tried.
    fn reset(&mut self) -> *mut c_char {
        let start = self.0.len() - Self::END.len();
        self.0[start..].copy_from_slice(Self::END);
        self.0.as_mut_ptr().cast()
    }
}
