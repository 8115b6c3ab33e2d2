//! A word for each thread.

use core::ffi::c_void;
use core::ptr;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

/// It reads as zero, and ignores what it is given, unless it has been created.
pub struct ThreadLocal {
    key_plus_one: AtomicU32,
}

impl ThreadLocal {
    pub const fn new() -> Self {
        Self { key_plus_one: AtomicU32::new(0) }
    }

    /// A thread that ends with a word other than zero calls `at_thread_exit`.
    pub fn create(&self, at_thread_exit: Option<unsafe extern "C" fn(*mut c_void)>) {
        let mut key = 0;
        // SAFETY: `key` outlives the call.
        if unsafe { libc::pthread_key_create(&mut key, at_thread_exit) } == 0 {
            self.key_plus_one.store(key + 1, Relaxed);
        }
    }

    /// Before the library is unloaded, with the function that threads would call.
    pub fn delete(&self) {
        if let Some(key) = self.key_plus_one.swap(0, Relaxed).checked_sub(1) {
            // SAFETY: takes no pointer.
            unsafe { libc::pthread_key_delete(key) };
        }
    }

    pub fn get(&self) -> usize {
        // SAFETY: takes no pointer.
        self.key().map_or(0, |key| unsafe { libc::pthread_getspecific(key) }.addr())
    }

    pub fn set(&self, word: usize) {
        // SAFETY: the pointer is only stored.
        self.key()
            .map(|key| unsafe { libc::pthread_setspecific(key, ptr::without_provenance(word)) });
    }

    fn key(&self) -> Option<libc::pthread_key_t> {
        self.key_plus_one.load(Relaxed).checked_sub(1)
    }
}
