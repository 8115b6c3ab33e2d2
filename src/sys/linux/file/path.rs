//! What can be done to a file by name.

use core::ffi::{CStr, c_int};

use super::TimeChange;
use crate::raw::{Error, OwnedStr, Result};
use crate::sys::fd::{self, OwnedFd};
use crate::sys::linux::{last_error, perform, transfer};

const PATH_ROOM: usize = libc::PATH_MAX as usize;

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
    // SAFETY: `path` is terminated.
    perform(|| unsafe {
        libc::fchownat(libc::AT_FDCWD, path.as_ptr(), user, group, links as c_int)
    })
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
    let mut room = [0; PATH_ROOM];
    // SAFETY: `path` is terminated, and the length is the room's.
    let len =
        transfer(|| unsafe { libc::readlink(path.as_ptr(), room.as_mut_ptr().cast(), PATH_ROOM) })?;
    // The call cuts a longer target short in silence.
    if len == PATH_ROOM { Err(Error::ENAMETOOLONG) } else { OwnedStr::new(&room[..len]) }
}

/// The absolute path with no link, `.` or `..` in it.
pub fn resolve(path: &CStr) -> Result<OwnedStr> {
    let mut room = [0; PATH_ROOM];
    // SAFETY: `path` is terminated, the room is what the call needs, and it terminates its result.
    unsafe {
        if libc::realpath(path.as_ptr(), room.as_mut_ptr()).is_null() {
            return Err(last_error());
        }
        OwnedStr::new(CStr::from_ptr(room.as_ptr()).to_bytes())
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
    // SAFETY: the template is terminated.
    let made = unsafe { libc::mkdtemp(terminated(template)?) };
    if made.is_null() { Err(last_error()) } else { Ok(()) }
}

/// Like [`make_unique_directory`].
pub fn make_unique_file(template: &mut [u8]) -> Result<OwnedFd> {
    // SAFETY: the template is terminated.
    OwnedFd::from_call(unsafe { libc::mkostemp(terminated(template)?, libc::O_CLOEXEC) })
}

fn terminated(text: &mut [u8]) -> Result<*mut libc::c_char> {
    if text.ends_with(&[0]) { Ok(text.as_mut_ptr().cast()) } else { Err(Error::EINVAL) }
}
