//! The system calls that `std` lacks.

use std::ffi::{CStr, CString, OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{env, io, ptr};

/// `env::args_os` is empty under musl without Rust's own start-up.
///
/// # Safety
///
/// These are the arguments of `main`.
pub unsafe fn arguments(argc: i32, argv: *const *const c_char) -> Vec<OsString> {
    // SAFETY: as documented above.
    let argument = |index| unsafe { CStr::from_ptr(*argv.add(index)) }.to_bytes();
    (0..argc as usize).map(|index| OsStr::from_bytes(argument(index)).into()).collect()
}

fn c_string(text: impl AsRef<OsStr>) -> CString {
    CString::new(text.as_ref().as_bytes()).expect("arguments and existing paths hold no NUL")
}

/// Returns only if it fails. Unlike `Command::exec`, it leaves the handling of SIGPIPE as it is.
pub fn exec(command: &[OsString], variables: &[(&str, OsString)]) -> io::Error {
    for (name, value) in variables {
        // SAFETY: the launcher has one thread.
        unsafe { env::set_var(name, value) };
    }
    let words: Vec<_> = command.iter().map(c_string).collect();
    let argv: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    // SAFETY: `argv` is a null-terminated array of strings that outlive the call.
    unsafe { libc::execvp(argv[0], argv.as_ptr()) };
    io::Error::last_os_error()
}

pub fn is_executable(file: &Path) -> bool {
    // SAFETY: the string outlives the call.
    file.is_file() && unsafe { libc::access(c_string(file).as_ptr(), libc::X_OK) } == 0
}

/// Whether running the file changes our user, group or capabilities: see AT_SECURE in ld.so(8).
pub fn changes_privileges(file: &Path) -> bool {
    const SETGID: u32 = libc::S_ISGID | libc::S_IXGRP;
    let Ok(status) = file.metadata() else { return false };
    let (path, attribute) = (c_string(file), c"security.capability");
    // SAFETY: the strings outlive the call, and a size of 0 asks only for the attribute's length.
    let (user, group, capabilities) = unsafe {
        let length = libc::getxattr(path.as_ptr(), attribute.as_ptr(), ptr::null_mut(), 0);
        (libc::getuid(), libc::getgid(), length > 0)
    };
    (status.mode() & libc::S_ISUID != 0 && status.uid() != user)
        || (status.mode() & SETGID == SETGID && status.gid() != group)
        || (capabilities && user != 0)
}

pub fn contains(bytes: &[u8], text: &[u8]) -> bool {
    let (haystack, needle) = (bytes.as_ptr().cast(), text.as_ptr().cast());
    // SAFETY: each pointer comes with its slice's length.
    !unsafe { libc::memmem(haystack, bytes.len(), needle, text.len()) }.is_null()
}
