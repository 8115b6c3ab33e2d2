//! Threads of the program's own, and the means to synchronise them.

#[allow(unsafe_code)]
mod api;

use core::ffi::{c_int, c_uint, c_void};
use core::mem::MaybeUninit;

use crate::raw::{CEnum, Error, Result, c_enum, c_flags};
use crate::sys::machine::{self, Rlimit};
use crate::sys::schedule;
use crate::sys::thread::{self, Pthread};

/// For when the main thread's stack has no usable limit to copy.
const FALLBACK_STACK_SIZE: usize = 2 << 20;

#[doc(alias = "uv_thread_t")]
pub type ThreadId = libc::pthread_t;

#[doc(alias = "uv_mutex_t")]
pub type Mutex = libc::pthread_mutex_t;

#[doc(alias = "uv_rwlock_t")]
pub type RwLock = libc::pthread_rwlock_t;

#[doc(alias = "uv_sem_t")]
pub type Semaphore = libc::sem_t;

#[doc(alias = "uv_cond_t")]
pub type Condition = libc::pthread_cond_t;

#[doc(alias = "uv_barrier_t")]
pub type Barrier = libc::pthread_barrier_t;

/// Names a pointer of which every thread has its own.
#[doc(alias = "uv_key_t")]
pub type Key = libc::pthread_key_t;

/// The guard of uv_once(). Initialise it with UV_ONCE_INIT.
#[doc(alias = "uv_once_t")]
pub type Once = libc::pthread_once_t;

/// What a new thread runs.
#[doc(alias = "uv_thread_cb")]
pub type ThreadCb = Option<extern "C" fn(arg: *mut c_void)>;

/// Options for uv_thread_create_ex().
#[doc(alias = "uv_thread_options_t", alias = "struct uv_thread_options_s")]
#[repr(C)]
pub struct ThreadOptions {
    /// Any of `uv_thread_create_flags`.
    pub flags: c_uint,
    /// Used with UV_THREAD_HAS_STACK_SIZE. 0 asks for the default.
    pub stack_size: MaybeUninit<usize>,
}

c_flags! {
    /// Which fields of a uv_thread_options_t are set.
    pub struct ThreadFlags as "uv_thread_create_flags", prefix "UV_THREAD_" {
        const NO_FLAGS = 0;
        const HAS_STACK_SIZE = 0x1;
    }
}

c_enum! {
    /// Priorities for uv_thread_setpriority().
    pub enum ThreadPriority as "enum", prefix "UV_THREAD_PRIORITY_" {
        Highest = 2,
        AboveNormal = 1,
        Normal = 0,
        BelowNormal = -1,
        Lowest = -2,
    }
}

/// Whole pages, and no fewer than a thread needs. Zero asks for as much as the main thread has.
fn stack_size(wanted: usize) -> Result<usize> {
    let (page, min) = (machine::page_size(), thread::min_stack_size());
    if wanted > 0 {
        return wanted.max(min).checked_next_multiple_of(page).ok_or(Error::EINVAL);
    }
    let inherited = Rlimit::Stack.get().map(|limit| limit as usize / page * page);
    Ok(inherited.filter(|size| *size >= min).unwrap_or(FALLBACK_STACK_SIZE))
}

fn priority(thread: Pthread) -> Result<c_int> {
    let (policy, priority) = thread.scheduling()?;
    if thread.uses_nice_value(policy) { schedule::niceness(0) } else { Ok(priority) }
}

/// Spreads the five levels evenly over what the thread's policy allows.
fn set_priority(thread: Pthread, level: c_int) -> Result {
    const LOWEST: c_int = ThreadPriority::Lowest as c_int;
    const STEPS: c_int = ThreadPriority::Highest as c_int - LOWEST;
    ThreadPriority::from_c(level).ok_or(Error::EINVAL)?;
    let (policy, current) = thread.scheduling()?;
    if thread.uses_nice_value(policy) {
        return schedule::set_niceness(0, -2 * level);
    }
    let (lowest, highest) = policy.priorities()?;
    let priority = lowest + (highest - lowest) * (level - LOWEST) / STEPS;
    if priority == current { Ok(()) } else { thread.set_scheduling(policy, priority) }
}
