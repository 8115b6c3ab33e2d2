//! Threads: their lives, names, priorities, CPUs and keys.

use core::ffi::{c_char, c_int, c_void};

use super::abort_on_error;
use crate::raw::{Error, Out, Ptr, Result, Str, deliver, store_cut};
use crate::sys::check_code;
use crate::sys::schedule::{self, MAX_CPUS};
use crate::sys::thread::{self, Pthread, Thread};
use crate::thread::{
    Key, ThreadCb, ThreadFlags, ThreadId, ThreadOptions, priority, set_priority, stack_size,
};

/// Runs `entry(arg)` on a new thread, whose stack is as large as the main thread's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_create(
    tid: *mut ThreadId,
    entry: ThreadCb,
    arg: *mut c_void,
) -> Result {
    // SAFETY: the caller vouches for `tid`.
    unsafe { thread::spawn_into(tid, stack_size(0)?, entry.ok_or(Error::EINVAL)?, arg) }
}

/// The same with options. A stack size is rounded up to whole pages and to the system's minimum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_create_ex(
    tid: *mut ThreadId,
    params: &ThreadOptions,
    entry: ThreadCb,
    arg: *mut c_void,
) -> Result {
    let is_sized = params.flags & ThreadFlags::HAS_STACK_SIZE.bits() != 0;
    // SAFETY: the caller vouches for `tid`, and has set the size if it has set the flag.
    unsafe {
        let stack = stack_size(if is_sized { params.stack_size.assume_init() } else { 0 })?;
        thread::spawn_into(tid, stack, entry.ok_or(Error::EINVAL)?, arg)
    }
}

/// Waits for a thread to end, and frees what it held.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_join(tid: Ptr<ThreadId>) -> Result {
    // SAFETY: the caller names a thread that has not been joined.
    check_code(unsafe { libc::pthread_join(*tid, core::ptr::null_mut()) })
}

/// Lets a thread free what it holds when it ends. It can no longer be joined.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_detach(tid: Ptr<ThreadId>) -> Result {
    // SAFETY: the caller names a thread that has not been joined.
    check_code(unsafe { libc::pthread_detach(*tid) })
}

/// The calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn uv_thread_self() -> ThreadId {
    Thread::current().number() as _
}

/// Whether the two are the same thread.
#[unsafe(no_mangle)]
pub extern "C" fn uv_thread_equal(t1: &ThreadId, t2: &ThreadId) -> c_int {
    (t1 == t2).into()
}

/// Names the calling thread. The system keeps the first 15 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn uv_thread_setname(name: Str) -> Result {
    name.required().and_then(thread::set_name)
}

/// Stores as much of a thread's name as fits in `size` bytes, terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_getname(
    tid: Ptr<ThreadId>,
    name: *mut c_char,
    size: usize,
) -> Result {
    Error::EINVAL.when(name.is_null() || size == 0)?;
    // SAFETY: the caller vouches for the thread and the buffer.
    unsafe { Pthread::from_raw(*tid).name(&mut [0; _]).map(|it| _ = store_cut(it, name, size)) }
}

/// A thread's scheduling priority. For the calling thread, unless it is real-time, its nice value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_getpriority(
    tid: ThreadId,
    priority: Option<Out<c_int>>,
) -> Result {
    // SAFETY: the caller vouches for the thread.
    deliver(priority, || self::priority(unsafe { Pthread::from_raw(tid) }))
}

/// Takes one of UV_THREAD_PRIORITY_*. Unless a thread is real-time, only its own call affects it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_setpriority(tid: ThreadId, priority: c_int) -> Result {
    // SAFETY: the caller vouches for the thread.
    set_priority(unsafe { Pthread::from_raw(tid) }, priority)
}

/// The size of a mask of CPUs, which has one byte for each.
#[unsafe(no_mangle)]
pub extern "C" fn uv_cpumask_size() -> c_int {
    MAX_CPUS as c_int
}

/// Sets `cpumask[i]` to 1 if the thread may run on CPU i, and else to 0. UV_EINVAL if `mask_size`
/// is less than uv_cpumask_size().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_getaffinity(
    tid: Ptr<ThreadId>,
    cpumask: *mut c_char,
    mask_size: usize,
) -> Result {
    Error::EINVAL.when(cpumask.is_null() || mask_size < MAX_CPUS)?;
    // SAFETY: the caller vouches for the thread and the mask.
    unsafe {
        let set = Pthread::from_raw(*tid).affinity()?;
        (0..MAX_CPUS).for_each(|cpu| cpumask.add(cpu).write(set.contains(cpu).into()));
    }
    Ok(())
}

/// Confines a thread to the CPUs whose bytes are not 0. `oldmask`, if not NULL, gets the former set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_setaffinity(
    tid: Ptr<ThreadId>,
    cpumask: *mut c_char,
    oldmask: *mut c_char,
    mask_size: usize,
) -> Result {
    Error::EINVAL.when(cpumask.is_null() || mask_size < MAX_CPUS)?;
    // SAFETY: the caller vouches for the thread and the masks, which may be the same.
    unsafe {
        let wanted = (0..MAX_CPUS).filter(|cpu| *cpumask.add(*cpu) != 0).collect();
        if !oldmask.is_null() {
            uv_thread_getaffinity(tid, oldmask, mask_size)?;
        }
        Pthread::from_raw(*tid).set_affinity(&wanted)
    }
}

/// The number of the CPU that the calling thread is on.
#[unsafe(no_mangle)]
pub extern "C" fn uv_thread_getcpu() -> c_int {
    schedule::current_cpu().unwrap_or_else(Error::code)
}

/// Makes a key, whose value starts as NULL in every thread.
#[unsafe(no_mangle)]
pub extern "C" fn uv_key_create(key: Out<Key>) -> Result {
    // SAFETY: the key is writable.
    check_code(unsafe { libc::pthread_key_create(key.as_mut_ptr(), None) })
}

/// Gives up a key. What its values point at is not freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_key_delete(key: Ptr<Key>) {
    // SAFETY: the caller passes a key of its own.
    unsafe { libc::pthread_key_delete(*key) };
}

/// The calling thread's value for the key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_key_get(key: Ptr<Key>) -> *mut c_void {
    // SAFETY: the caller passes a key of its own.
    unsafe { libc::pthread_getspecific(*key) }
}

/// Sets the calling thread's value for the key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_key_set(key: Ptr<Key>, value: *mut c_void) {
    // SAFETY: the caller passes a key of its own.
    abort_on_error("uv_key_set", check_code(unsafe { libc::pthread_setspecific(*key, value) }));
}
