//! The stack of a child that shares our memory.

use core::ffi::c_void;
use core::ptr;

use super::super::{check, last_error};
use crate::raw::Result;

/// Enough for whatever wraps `execve`. Only the pages that are touched cost anything.
const SIZE: usize = 1 << 20;

/// Wherever this starts, it holds an aligned stack with at least `SIZE` of guard pages below.
const MAPPING: usize = 3 * SIZE;

/// Aligned to its size, so that a signal handler on it can find the pointer kept at its top.
pub struct Stack(*mut c_void);

impl Stack {
    pub fn new(context: *mut c_void) -> Result<Self> {
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_STACK;
        // SAFETY: the mapping is new, and the stack lies within it.
        unsafe {
            let stack = match libc::mmap(ptr::null_mut(), MAPPING, libc::PROT_NONE, kind, -1, 0) {
                libc::MAP_FAILED => return Err(last_error()),
                mapping => Self(mapping),
            };
            check(libc::mprotect(stack.bottom(), SIZE, libc::PROT_READ | libc::PROT_WRITE))?;
            context_slot(stack.bottom()).write(context);
            Ok(stack)
        }
    }

    pub fn top(&self) -> *mut c_void {
        context_slot(self.bottom()).cast()
    }

    fn bottom(&self) -> *mut c_void {
        self.0.map_addr(|start| (start + SIZE).next_multiple_of(SIZE))
    }

    /// What [`Stack::new`] was given.
    ///
    /// # Safety
    ///
    /// `address` is on a `Stack`.
    pub unsafe fn context(address: *mut c_void) -> *mut c_void {
        // SAFETY: as documented above.
        unsafe { context_slot(address).read() }
    }
}

/// Its address is also aligned as a stack pointer must be.
fn context_slot(address: *mut c_void) -> *mut *mut c_void {
    address.map_addr(|address| (address | (SIZE - 1)) - 15).cast()
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the child has left it.
        unsafe { libc::munmap(self.0, MAPPING) };
    }
}
