//! Threads.

use core::ffi::{CStr, c_void};
use core::mem::{self, MaybeUninit};
use core::ptr;

use super::{check, check_code};
use crate::raw::Result;

/// Tells threads apart. It gives no access to the thread, which may have ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread(usize);

impl Thread {
    pub fn current() -> Self {
        // SAFETY: takes no pointer.
        Self(unsafe { libc::pthread_self() } as usize)
    }

    /// Its `pthread_t`: never zero, and the same in the child of a `fork()`.
    pub fn number(self) -> usize {
        self.0
    }
}

/// The sole right to join a thread.
pub struct JoinHandle(Thread);

impl JoinHandle {
    pub fn thread(&self) -> Thread {
        self.0
    }

    pub fn join(self) -> Result {
        // SAFETY: the ID is valid until it is joined, which consumes the handle.
        check_code(unsafe { libc::pthread_join(self.0.0 as _, ptr::null_mut()) })
    }
}

/// A thread of the program's, which is neither joined nor detached and ended while this lasts.
#[derive(Clone, Copy)]
pub struct Pthread(pub(super) libc::pthread_t);

impl Pthread {
    /// # Safety
    ///
    /// `id` stays valid for as long as the result is used.
    pub unsafe fn from_raw(id: libc::pthread_t) -> Self {
        Self(id)
    }

    pub fn name(self, buf: &mut [u8; 16]) -> Result<&CStr> {
        // SAFETY: the size is the buffer's.
        check_code(unsafe {
            libc::pthread_getname_np(self.0, buf.as_mut_ptr().cast(), buf.len())
        })?;
        Ok(CStr::from_bytes_until_nul(buf).unwrap_or_default())
    }
}

/// Runs `entry` with a null argument on a new thread.
pub fn spawn(stack_size: usize, entry: extern "C" fn(*mut c_void)) -> Result<JoinHandle> {
    let mut id = 0 as _;
    // SAFETY: `id` outlives the call.
    unsafe { spawn_into(&mut id, stack_size, entry, ptr::null_mut()) }?;
    Ok(JoinHandle(Thread(id as usize)))
}

/// The same, storing the thread's ID before it starts: programs read it from the new thread.
///
/// # Safety
///
/// `id` is writable.
pub unsafe fn spawn_into(
    id: *mut libc::pthread_t,
    stack_size: usize,
    entry: extern "C" fn(*mut c_void),
    argument: *mut c_void,
) -> Result {
    let mut attributes = MaybeUninit::uninit();
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are initialised before use. The entry point differs from pthread's
    // only in the result, which nobody reads.
    unsafe {
        type Start = extern "C" fn(*mut c_void) -> *mut c_void;
        let start = mem::transmute::<extern "C" fn(*mut c_void), Start>(entry);
        check_code(libc::pthread_attr_init(attributes))?;
        let result = check_code(libc::pthread_attr_setstacksize(attributes, stack_size))
            .and_then(|()| check_code(libc::pthread_create(id, attributes, start, argument)));
        libc::pthread_attr_destroy(attributes);
        result
    }
}

/// Names the calling thread. The kernel keeps the first 15 bytes.
pub fn set_name(name: &CStr) -> Result {
    // SAFETY: `name` is terminated.
    check(unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) }).map(drop)
}

/// As in libuv, at least 8 KiB: musl's own minimum cannot take a signal.
pub fn min_stack_size() -> usize {
    // SAFETY: takes no pointer.
    unsafe { libc::sysconf(libc::_SC_THREAD_STACK_MIN) }.max(8192) as usize
}

/// The number by which the kernel and debuggers know the calling thread.
pub fn kernel_id() -> libc::pid_t {
    // SAFETY: takes no pointer.
    unsafe { libc::syscall(libc::SYS_gettid) as _ }
}

/// Lets another thread have this core.
pub fn yield_now() {
    // SAFETY: takes no pointer.
    unsafe { libc::sched_yield() };
}

/// How many cores the calling thread may run on.
pub fn usable_cores() -> Result<usize> {
    // SAFETY: all zeros is a valid set, and the size is its own.
    unsafe {
        let mut set = mem::zeroed();
        check(libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut set))?;
        Ok(libc::CPU_COUNT(&set) as usize)
    }
}

/// Has the three functions called around every later `fork()`.
pub fn around_fork(
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
) -> Result {
    // SAFETY: glibc forgets the functions if this library is unloaded, and musl never unloads.
    check_code(unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) })
}
