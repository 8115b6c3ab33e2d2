//! Environment variables. As in libc, changing them while another thread reads them is not safe.

use core::ffi::{c_char, c_int};

use crate::os::EnvItem;
use crate::raw::{Error, Out, Packer, Result, Str, TextOut, deliver_array, heap};
use crate::sys::process::StrArray;
use crate::sys::{check, env};

/// Stores a variable's value, or returns UV_ENOENT. `size` works as for uv_cwd().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_getenv(
    name: Str,
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    let out = unsafe { TextOut::new(buffer, size) }?;
    env::with_var(name.required()?, |value| out.put(value.to_bytes())).ok_or(Error::ENOENT)?
}

/// Sets a variable. UV_EINVAL if the name is empty or has a '='. Not thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_setenv(name: Str, value: Str) -> Result {
    let (name, value) = (name.required()?, value.required()?);
    // SAFETY: both are terminated, and the caller keeps other threads away.
    check(unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 1) }).map(drop)
}

/// Removes a variable, if it is set. Not thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_unsetenv(name: Str) -> Result {
    // SAFETY: the name is terminated, and the caller keeps other threads away.
    check(unsafe { libc::unsetenv(name.required()?.as_ptr()) }).map(drop)
}

/// Copies every variable. Free the result with uv_os_free_environ().
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_environ(envitems: Out<*mut EnvItem>, count: Out<c_int>) -> Result {
    let packed = env::with_all(|all| {
        Packer::pack(|block| {
            for entry in all.into_iter().flat_map(StrArray::iter) {
                let mut parts = entry.to_bytes().splitn(2, |byte| *byte == b'=');
                if let (Some(name), Some(value)) = (parts.next(), parts.next()) {
                    let item = EnvItem { name: block.text(name), value: block.text(value) };
                    block.item(item);
                }
            }
        })
    });
    deliver_array(packed, envitems, count)
}

/// Frees what uv_os_environ() returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_free_environ(envitems: *mut EnvItem, _count: c_int) {
    // SAFETY: the array and its strings are one block, which the caller gives up.
    unsafe { heap::free(envitems) }
}

/// Stores the first of $TMPDIR, $TMP, $TEMP and $TEMPDIR that is set, or "/tmp", without a closing
/// slash. `size` works as for uv_cwd().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_tmpdir(buffer: *mut c_char, size: Option<&mut usize>) -> Result {
    // SAFETY: the caller vouches for the buffer.
    let out = unsafe { TextOut::new(buffer, size) }?;
    env::with_first_var(&[c"TMPDIR", c"TMP", c"TEMP", c"TEMPDIR"], |path| {
        let path = path.unwrap_or(c"/tmp").to_bytes();
        out.put(path.strip_suffix(b"/").filter(|path| !path.is_empty()).unwrap_or(path))
    })
}
