//! Threads and the means to synchronise them, which are the system's own.

use core::ffi::{c_uint, c_void};

use crate::raw::{c_enum, c_flags};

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
    pub stack_size: usize,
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
