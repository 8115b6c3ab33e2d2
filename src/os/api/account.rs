//! Users and groups.

use alloc::vec::Vec;
use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr;

use crate::os::{Group, Passwd};
use crate::process::Uid;
use crate::raw::{Error, Out, Packer, Result, Status, Str, TextOut, deliver, heap};
use crate::sys::process::StrArray;
use crate::sys::{check_code, env};

/// `getpwuid_r` or `getgrgid_r`.
type Lookup<Entry> =
    unsafe extern "C" fn(Uid, *mut Entry, *mut c_char, usize, *mut *mut Entry) -> c_int;

/// The entry for `id`, whose strings are in `room`.
fn look_up<Entry>(lookup: Lookup<Entry>, id: Uid, room: &mut Vec<c_char>) -> Result<Entry> {
    let (mut entry, mut found) = (MaybeUninit::uninit(), ptr::null_mut());
    room.try_reserve_exact(2048)?;
    loop {
        let (start, size) = (room.as_mut_ptr(), room.capacity());
        // SAFETY: there is room for the entry, and for `size` bytes.
        match check_code(unsafe { lookup(id, entry.as_mut_ptr(), start, size, &mut found) }) {
            Err(Error::EINTR) => {}
            Err(Error::ERANGE) => room.try_reserve_exact(size * 2)?,
            Err(error) => return Err(error),
            Ok(()) if found.is_null() => return Err(Error::ENOENT),
            // SAFETY: the lookup filled it.
            Ok(()) => return Ok(unsafe { entry.assume_init() }),
        }
    }
}

/// Some name services leave a field null.
unsafe fn field<'a>(text: *mut c_char) -> &'a [u8] {
    // SAFETY: the caller keeps the entry's buffer for `'a`.
    unsafe { Str::from_raw(text) }.get().unwrap_or_default().to_bytes()
}

fn effective_user() -> Uid {
    // SAFETY: takes no pointer.
    unsafe { libc::geteuid() }
}

/// Describes the effective user. Free the result with uv_os_free_passwd().
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_get_passwd(pwd: Option<Out<Passwd>>) -> c_int {
    uv_os_get_passwd2(pwd, effective_user())
}

/// Describes the user `uid`, or returns UV_ENOENT. Free the result with uv_os_free_passwd().
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_get_passwd2(pwd: Option<Out<Passwd>>, uid: Uid) -> c_int {
    deliver(pwd, || {
        let mut room = Vec::new();
        let entry = look_up(libc::getpwuid_r, uid, &mut room)?;
        let mut texts = [ptr::null_mut(); 3];
        Packer::<u8>::pack(|block| {
            // SAFETY: the string is in the buffer.
            texts = [entry.pw_name, entry.pw_shell, entry.pw_dir]
                .map(|it| block.text(unsafe { field(it) }));
        })?;
        let [username, shell, homedir] = texts;
        Ok(Passwd { username, uid: entry.pw_uid.into(), gid: entry.pw_gid.into(), shell, homedir })
    })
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
pub extern "C" fn uv_os_get_group(grp: Option<Out<Group>>, gid: Uid) -> c_int {
    deliver(grp, || {
        let mut room = Vec::new();
        let entry = look_up(libc::getgrgid_r, gid, &mut room)?;
        // SAFETY: the array ends in null, and lies in `room`.
        let names = unsafe { StrArray::new(entry.gr_mem) };
        let mut groupname = ptr::null_mut();
        let (members, _) = Packer::pack(|block| {
            block.text_array(names.into_iter().flat_map(StrArray::iter));
            // SAFETY: the string is in the buffer.
            groupname = block.text(unsafe { field(entry.gr_name) });
        })?;
        Ok(Group { groupname, gid: entry.gr_gid.into(), members })
    })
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
pub unsafe extern "C" fn uv_os_homedir(buffer: *mut c_char, size: Option<&mut usize>) -> c_int {
    let store = |out: TextOut| {
        env::with_first_var(&[c"HOME"], |home| match home {
            Some(home) => out.put(home.to_bytes()),
            None => {
                let mut room = Vec::new();
                let entry = look_up(libc::getpwuid_r, effective_user(), &mut room)?;
                // SAFETY: the string is in the buffer.
                out.put(unsafe { field(entry.pw_dir) })
            }
        })
    };
    // SAFETY: the caller vouches for the buffer.
    unsafe { TextOut::new(buffer, size) }.and_then(store).status()
}

#[cfg(test)]
#[test]
fn an_entry_gets_as_much_room_as_it_needs() {
    unsafe extern "C" fn needs_id_bytes(
        id: Uid,
        entry: *mut usize,
        _: *mut c_char,
        size: usize,
        found: *mut *mut usize,
    ) -> c_int {
        // SAFETY: there is room for both results.
        unsafe { (*entry, *found) = (size, entry) };
        if size < id as usize { libc::ERANGE } else { 0 }
    }
    assert_eq!(look_up(needs_id_bytes, 1_000_000, &mut Vec::new()), Ok(1 << 20));
}
