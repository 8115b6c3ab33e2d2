//! Mutexes and read-write locks.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::ptr;

use super::abort_on_error;
use crate::raw::{Error, Result};
use crate::sys::check_code;
use crate::thread::{Mutex, RwLock};

/// A lock that has all the holders that it can count is busy, too.
fn try_lock_status(returned: c_int) -> Result {
    if returned == libc::EAGAIN { Err(Error::EBUSY) } else { check_code(returned) }
}

/// Initialises a mutex that its holder must not lock again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_init(handle: *mut Mutex) -> Result {
    // SAFETY: the caller passes memory for the object.
    check_code(unsafe { libc::pthread_mutex_init(handle, ptr::null()) })
}

/// Initialises a mutex that its holder may lock again, and then unlocks as many times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_init_recursive(handle: *mut Mutex) -> Result {
    let mut attributes = MaybeUninit::uninit();
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are initialised before use, and this type is one that they take.
    unsafe {
        check_code(libc::pthread_mutexattr_init(attributes))?;
        libc::pthread_mutexattr_settype(attributes, libc::PTHREAD_MUTEX_RECURSIVE);
        let returned = libc::pthread_mutex_init(handle, attributes);
        libc::pthread_mutexattr_destroy(attributes);
        check_code(returned)
    }
}

/// Ends the life of a mutex that nobody holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_destroy(handle: *mut Mutex) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_mutex_destroy(handle) };
}

/// Waits for the mutex and takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_lock(handle: *mut Mutex) {
    // SAFETY: the caller passes an initialised object.
    abort_on_error("uv_mutex_lock", check_code(unsafe { libc::pthread_mutex_lock(handle) }));
}

/// Takes the mutex, or returns UV_EBUSY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_trylock(handle: *mut Mutex) -> Result {
    // SAFETY: the caller passes an initialised object.
    try_lock_status(unsafe { libc::pthread_mutex_trylock(handle) })
}

/// Releases a mutex that this thread holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_unlock(handle: *mut Mutex) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_mutex_unlock(handle) };
}

/// Initialises a lock for many readers or one writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_init(rwlock: *mut RwLock) -> Result {
    // SAFETY: the caller passes memory for the object.
    check_code(unsafe { libc::pthread_rwlock_init(rwlock, ptr::null()) })
}

/// Ends the life of a lock that nobody holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_destroy(rwlock: *mut RwLock) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_rwlock_destroy(rwlock) };
}

/// Waits until there is no writer, and takes the lock for reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_rdlock(rwlock: *mut RwLock) {
    // SAFETY: the caller passes an initialised object.
    abort_on_error("uv_rwlock_rdlock", check_code(unsafe { libc::pthread_rwlock_rdlock(rwlock) }));
}

/// Takes the lock for reading, or returns UV_EBUSY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_tryrdlock(rwlock: *mut RwLock) -> Result {
    // SAFETY: the caller passes an initialised object.
    try_lock_status(unsafe { libc::pthread_rwlock_tryrdlock(rwlock) })
}

/// Releases a lock that was taken for reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_rdunlock(rwlock: *mut RwLock) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_rwlock_unlock(rwlock) };
}

/// Waits until nobody holds the lock, and takes it for writing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_wrlock(rwlock: *mut RwLock) {
    // SAFETY: the caller passes an initialised object.
    abort_on_error("uv_rwlock_wrlock", check_code(unsafe { libc::pthread_rwlock_wrlock(rwlock) }));
}

/// Takes the lock for writing, or returns UV_EBUSY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_trywrlock(rwlock: *mut RwLock) -> Result {
    // SAFETY: the caller passes an initialised object.
    try_lock_status(unsafe { libc::pthread_rwlock_trywrlock(rwlock) })
}

/// Releases a lock that was taken for writing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_wrunlock(rwlock: *mut RwLock) {
    // SAFETY: the caller passes an initialised object.
    unsafe { libc::pthread_rwlock_unlock(rwlock) };
}
