//! Users and groups.

use alloc::vec::Vec;
use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr;

use crate::os::{Group, Passwd};
use crate::process::Uid;
use crate::raw::{Error, Out, Packer, Result, Str, TextOut, deliver, heap};
use crate::sys::process::StrArray;
use crate::sys::{check_code, env};

/// `getpwuid_r` or `getgrgid_r`.
type Lookup<Entry> =
    unsafe extern "C" fn(Uid, *mut Entry, *mut c_char, usize, *mut *mut Entry) -> c_int;

/// Shows `read` the entry for `id`, whose strings last no longer than that.
fn look_up<Entry, R>(
    lookup: Lookup<Entry>,
    id: Uid,
    read: impl FnOnce(&Entry) -> Result<R>,
) -> Result<R> {
    let (mut entry, mut found, mut buf) = (MaybeUninit::uninit(), ptr::null_mut(), Vec::new());
    buf.try_reserve_exact(2048)?;
    loop {
        let (start, size) = (buf.as_mut_ptr(), buf.capacity());
        // SAFETY: the entry and `size` bytes are writable.
        match check_code(unsafe { lookup(id, entry.as_mut_ptr(), start, size, &mut found) }) {
            Err(Error::EINTR) => {}
            Err(Error::ERANGE) => buf.try_reserve_exact(size * 2)?,
            Err(error) => return Err(error),
            // SAFETY: it is null, or the entry that the lookup has filled.
            Ok(()) => return read(unsafe { found.as_ref() }.ok_or(Error::ENOENT)?),
        }
    }
}

/// # Safety
///
/// `text` is a field of an entry from [`look_up`]. Some name services leave one null.
unsafe fn field(text: &*mut c_char) -> &[u8] {
    // SAFETY: the string lasts as long as the borrow of its entry.
    unsafe { Str::from_raw(*text) }.get().unwrap_or_default().to_bytes()
}

fn effective_user() -> Uid {
    // SAFETY: takes no pointer.
    unsafe { libc::geteuid() }
}

/// Describes the effective user. Free the result with uv_os_free_passwd().
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_get_passwd(pwd: Option<Out<Passwd>>) -> Result {
    uv_os_get_passwd2(pwd, effective_user())
}

/// Describes the user `uid`, or returns UV_ENOENT. Free the result with uv_os_free_passwd().
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_get_passwd2(pwd: Option<Out<Passwd>>, uid: Uid) -> Result {
    let copy = |entry: &libc::passwd| {
        // SAFETY: they are the entry's.
        let fields =
            [&entry.pw_name, &entry.pw_shell, &entry.pw_dir].map(|it| unsafe { field(it) });
        let mut texts = [ptr::null_mut(); 3];
        Packer::<u8>::pack(|block| texts = fields.map(|it| block.text(it)))?;
        let [username, shell, homedir] = texts;
        Ok(Passwd { username, uid: entry.pw_uid.into(), gid: entry.pw_gid.into(), shell, homedir })
    };
    deliver(pwd, || look_up(libc::getpwuid_r, uid, copy))
}

/// Frees the strings in `pwd`, which may be NULL, and sets them to NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_free_passwd(pwd: Option<&mut Passwd>) {
    if let Some(pwd) = pwd {
        // SAFETY: the name starts the block that holds all three.
        unsafe { heap::free(pwd.username) };
        [pwd.username, pwd.shell, pwd.homedir] = [ptr::null_mut(); 3];
    }
}

/// Describes the group `gid`, or returns UV_ENOENT. Free the result with uv_os_free_group().
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_get_group(grp: Option<Out<Group>>, gid: Uid) -> Result {
    let copy = |entry: &libc::group| {
        // SAFETY: they are the entry's, and the array ends in null.
        let (name, names) = unsafe { (field(&entry.gr_name), StrArray::new(entry.gr_mem)) };
        let mut groupname = ptr::null_mut();
        let (members, _) = Packer::pack(|block| {
            block.text_array(names.into_iter().flat_map(StrArray::iter));
            groupname = block.text(name);
        })?;
        Ok(Group { groupname, gid: entry.gr_gid.into(), members })
    };
    deliver(grp, || look_up(libc::getgrgid_r, gid, copy))
}

/// Frees the name and members of `grp`, which may be NULL, and sets them to NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_free_group(grp: Option<&mut Group>) {
    if let Some(grp) = grp {
        // SAFETY: the array starts the block that holds the strings too.
        unsafe { heap::free(grp.members) };
        (grp.groupname, grp.members) = (ptr::null_mut(), ptr::null_mut());
    }
}

/// Stores $HOME, or if that is not set, the effective user's home. `size` works as for uv_cwd().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_homedir(buffer: *mut c_char, size: Option<&mut usize>) -> Result {
    // SAFETY: the caller vouches for the buffer.
    let out = unsafe { TextOut::new(buffer, size) }?;
    env::with_first_var(&[c"HOME"], |home| match home {
        Some(home) => out.put(home.to_bytes()),
        None => look_up(libc::getpwuid_r, effective_user(), |entry| {
            // SAFETY: it is the entry's.
            out.put(unsafe { field(&entry.pw_dir) })
        }),
    })
}

#[cfg(test)]
#[test]
fn an_entry_gets_as_long_a_buffer_as_it_needs() {
    unsafe extern "C" fn needs_id_bytes(
        id: Uid,
        entry: *mut usize,
        _: *mut c_char,
        size: usize,
        found: *mut *mut usize,
    ) -> c_int {
        // SAFETY: both results are writable.
        unsafe { (*entry, *found) = (size, entry) };
        if size < id as usize { libc::ERANGE } else { 0 }
    }
    assert_eq!(look_up(needs_id_bytes, 1_000_000, |size| Ok(*size)), Ok(1 << 20));
}
