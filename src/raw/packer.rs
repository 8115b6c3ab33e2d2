//! An array and the strings that it points at, in one block that C gives back with one call.

use core::alloc::Layout;
use core::ffi::c_char;
use core::ptr;

use super::{Error, Result, heap};

/// Counts all that it is given, and stores what fits.
pub struct Packer<T> {
    items: Region<T>,
    text: Region<u8>,
}

struct Region<T> {
    start: *mut T,
    capacity: usize,
    used: usize,
}

impl<T> Region<T> {
    fn new(start: *mut T, capacity: usize) -> Self {
        Self { start, capacity, used: 0 }
    }

    fn claim(&mut self, count: usize) -> Option<*mut T> {
        let place = self.start.wrapping_add(self.used);
        self.used += count;
        self.fits().then_some(place)
    }

    fn fits(&self) -> bool {
        self.used <= self.capacity
    }
}

impl<T> Packer<T> {
    /// Runs `fill` once to measure and again to store. Returns the block, for [`heap::free`], and
    /// the number of items at its start. With no items, it starts with the first string.
    pub fn pack(mut fill: impl FnMut(&mut Self)) -> Result<(*mut T, usize)> {
        let (mut block, mut count, mut text_len) = (ptr::null_mut::<T>(), 0, 0);
        loop {
            let text = Region::new(block.wrapping_add(count).cast(), text_len);
            let mut packer = Self { items: Region::new(block, count), text };
            fill(&mut packer);
            if !block.is_null() && packer.items.fits() && packer.text.fits() {
                return Ok((block, packer.items.used));
            }
            (count, text_len) = (packer.items.used, packer.text.used);
            let size = (count * size_of::<T>() + text_len).max(1);
            let layout = Layout::from_size_align(size, align_of::<T>());
            // SAFETY: the old block is ours alone, and the layout is not empty.
            block = unsafe {
                heap::free(block);
                alloc::alloc::alloc(layout.map_err(|_| Error::ENOMEM)?).cast()
            };
            Error::ENOMEM.when(block.is_null())?;
        }
    }

    pub fn item(&mut self, item: T) {
        if let Some(place) = self.items.claim(1) {
            // SAFETY: the place is inside the block, and aligned.
            unsafe { place.write(item) }
        }
    }

    /// A terminated copy of `bytes`, or null while measuring.
    pub fn text(&mut self, bytes: &[u8]) -> *mut c_char {
        let Some(place) = self.text.claim(bytes.len() + 1) else { return ptr::null_mut() };
        // SAFETY: the bytes and a NUL fit there.
        unsafe {
            place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            place.add(bytes.len()).write(0);
        }
        place.cast()
    }
}

impl Packer<*mut c_char> {
    /// Adds an array like `argv`, with its closing null.
    pub fn text_array<'a>(&mut self, texts: impl Iterator<Item = &'a core::ffi::CStr>) {
        for text in texts {
            let copy = self.text(text.to_bytes());
            self.item(copy);
        }
        self.item(ptr::null_mut());
    }
}
