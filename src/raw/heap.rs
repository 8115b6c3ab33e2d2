//! Allocation through the functions given to `uv_replace_allocator`. Every allocation can fail.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::ffi::c_void;
use core::ptr::NonNull;

use super::{Error, Ptr, Result};

/// The C functions that memory comes from and returns to.
#[derive(Clone, Copy)]
pub struct Allocator {
    pub malloc: unsafe extern "C" fn(usize) -> *mut c_void,
    pub realloc: unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void,
    pub calloc: unsafe extern "C" fn(usize, usize) -> *mut c_void,
    pub free: unsafe extern "C" fn(*mut c_void),
}

struct Heap(Cell<Allocator>);

// SAFETY: libuv's manual forbids replacing the allocator while the library is in use.
unsafe impl Sync for Heap {}

#[cfg_attr(not(test), global_allocator)]
static HEAP: Heap = Heap(Cell::new(Allocator {
    malloc: libc::malloc,
    realloc: libc::realloc,
    calloc: libc::calloc,
    free: libc::free,
}));

// SAFETY: the four functions behave as libc's do, and nothing in this crate is aligned beyond a
// word. They take no layout, so memory that went to C can come back as any type.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: any size may be asked for.
        unsafe { (self.0.get().malloc)(layout.size()).cast() }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: any size may be asked for.
        unsafe { (self.0.get().calloc)(1, layout.size()).cast() }
    }

    unsafe fn realloc(&self, block: *mut u8, _: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller got `block` from this allocator.
        unsafe { (self.0.get().realloc)(block.cast(), size).cast() }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller got `block` from this allocator.
        unsafe { (self.0.get().free)(block.cast()) }
    }
}

/// # Safety
///
/// The functions behave as libc's do, and no other thread is in the library.
pub unsafe fn replace_allocator(allocator: Allocator) {
    HEAP.0.set(allocator);
}

/// Frees a block that was allocated here and given to C. Null is ignored.
///
/// # Safety
///
/// `block` is not used again.
pub unsafe fn free<T>(block: *mut T) {
    if !block.is_null() {
        // SAFETY: the allocator ignores the layout.
        unsafe { HEAP.dealloc(block.cast(), Layout::new::<u8>()) }
    }
}

/// `Box::new` that reports a lack of memory.
pub fn try_box<T>(value: T) -> Result<Box<T>> {
    const { assert!(size_of::<T>() > 0) };
    // SAFETY: the layout is not empty, and the block is initialised before the box has it.
    unsafe {
        let block = NonNull::new(alloc::alloc::alloc(Layout::new::<T>())).ok_or(Error::ENOMEM)?;
        block.cast().write(value);
        Ok(Box::from_raw(block.cast().as_ptr()))
    }
}

/// The owner of a heap object that lists or callbacks point at, if that has been made yet.
///
/// It lives in memory that C frees, where no destructor runs. So closing has to [`take`] the box.
///
/// [`take`]: Owned::take
pub struct Owned<T>(Cell<Option<Ptr<T>>>);

impl<T> Owned<T> {
    pub fn get(&self) -> Option<Ptr<T>> {
        self.0.get()
    }

    pub fn get_or_try_init(&self, make: impl FnOnce() -> T) -> Result<Ptr<T>> {
        if let Some(object) = self.get() {
            return Ok(object);
        }
        // SAFETY: it stays where it is until `take`.
        let object = unsafe { Ptr::new(NonNull::from_mut(Box::leak(try_box(make())?))) };
        self.0.set(Some(object));
        Ok(object)
    }

    /// # Safety
    ///
    /// No pointer from [`Owned::get`] is used again.
    pub unsafe fn take(&self) -> Option<Box<T>> {
        // SAFETY: it came from a box, and nobody else points at it.
        self.0.take().map(|object| unsafe { Box::from_raw(object.raw()) })
    }
}

impl<T> Default for Owned<T> {
    fn default() -> Self {
        Self(Cell::new(None))
    }
}

/// Growth that reports a lack of memory where the standard methods would abort.
pub trait TryGrow<T> {
    fn try_extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result;

    fn try_push(&mut self, item: T) -> Result {
        self.try_extend(core::iter::once(item))
    }
}

impl<T> TryGrow<T> for Vec<T> {
    fn try_extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result {
        self.try_reserve(items.len())?;
        self.extend(items);
        Ok(())
    }
}

impl<T> TryGrow<T> for VecDeque<T> {
    fn try_extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result {
        self.try_reserve(items.len())?;
        self.extend(items);
        Ok(())
    }
}

pub fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = Vec::new();
    collected.try_extend(items)?;
    Ok(collected)
}
