//! Memory that a process shares with its descendants, which find it through a variable.
//!
//! It is a System V segment that is marked for removal at once. Linux still lets its owner attach
//! it, and frees it when the last process has gone, however that happens. So there is no file to
//! clean up, and no descriptor for a program to see or close.

use crate::sys;
use arrayvec::ArrayString;
use core::ffi::{CStr, c_int};
use core::fmt::Write;
use core::mem::MaybeUninit;
use core::ptr;

/// A type that can live in a [`Segment`].
///
/// # Safety
///
/// Any bytes must be a valid value, of which all zeros is the first. It must change only through
/// atomics, hold no pointer, and be `repr(C)`.
pub unsafe trait Shared: Sync + 'static {}

#[repr(C)]
struct Keyed<T> {
    /// A time and the maker's pid. It tells this segment from a later one that has been given the same id.
    key: u64,
    value: T,
}

/// A `T` that stays mapped until the process exits or execs.
pub struct Segment<T: Shared> {
    id: c_int,
    keyed: &'static Keyed<T>,
}

impl<T: Shared> Segment<T> {
    /// Only this user can attach it. A failure leaves its reason in `errno`.
    pub fn create() -> Option<Self> {
        // SAFETY: the segment has room for a `Keyed<T>`, starts as zeros, and is nobody else's yet.
        unsafe {
            let id = libc::shmget(libc::IPC_PRIVATE, size_of::<Keyed<T>>(), 0o600);
            if id < 0 {
                return None;
            }
            let keyed = map::<T>(id);
            libc::shmctl(id, libc::IPC_RMID, ptr::null_mut());
            (*keyed?).key = sys::real_time() << 32 | sys::process_id() as u64;
            Some(Self { id, keyed: &*keyed? })
        }
    }

    /// What to put in the variable.
    pub fn name(&self) -> ArrayString<64> {
        let mut name = ArrayString::new();
        _ = write!(name, "{}:{}", self.id, self.keyed.key);
        name
    }

    /// The segment that a variable names, unless it has gone or is another user's.
    pub fn attach(variable: &CStr) -> Option<Self> {
        let (id, key) = parse(variable)?;
        let mut status = MaybeUninit::<libc::shmid_ds>::zeroed();
        // SAFETY: the segment is read only if it has the right size, and any bytes are valid.
        unsafe {
            libc::shmctl(id, libc::IPC_STAT, status.as_mut_ptr());
            if status.assume_init().shm_segsz != size_of::<Keyed<T>>() {
                return None;
            }
            let keyed = map::<T>(id)?;
            if (*keyed).key != key {
                libc::shmdt(keyed.cast());
                return None;
            }
            Some(Self { id, keyed: &*keyed })
        }
    }

    /// Whether the variable names a segment that was not made by this process, before an exec.
    pub(crate) fn is_anothers(variable: &CStr) -> bool {
        parse(variable).is_some_and(|(_, key)| key as libc::pid_t != sys::process_id())
    }

    pub fn get(&self) -> &'static T {
        &self.keyed.value
    }
}

fn parse(variable: &CStr) -> Option<(c_int, u64)> {
    let (id, key) = crate::variable(variable)?.to_str().ok()?.split_once(':')?;
    Some((id.parse().ok()?, key.parse().ok()?))
}

fn map<T>(id: c_int) -> Option<*mut Keyed<T>> {
    // SAFETY: the kernel picks an address that is not in use.
    let address = unsafe { libc::shmat(id, ptr::null(), 0) };
    (address as isize != -1).then_some(address.cast())
}
