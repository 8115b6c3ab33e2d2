//! Rust state inside a struct that C allocates.

use core::mem::ManuallyDrop;
use core::ops::Deref;

/// A `T` padded to `WORDS` pointers, which is all that the header shows of it.
///
/// C frees the memory, so `T` is never dropped: its owner releases what it holds.
#[repr(C)]
pub union Private<T, const WORDS: usize> {
    value: ManuallyDrop<T>,
    _words: [usize; WORDS],
}

impl<T, const WORDS: usize> Private<T, WORDS> {
    pub const fn new(value: T) -> Self {
        const { assert!(size_of::<Self>() == size_of::<[usize; WORDS]>(), "the state does not fit") };
        const { assert!(align_of::<Self>() == align_of::<usize>(), "C aligns to a word only") };
        Self { value: ManuallyDrop::new(value) }
    }
}

impl<T: Default, const WORDS: usize> Default for Private<T, WORDS> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T, const WORDS: usize> Deref for Private<T, WORDS> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: `value` is the only field ever written.
        unsafe { &self.value }
    }
}

/// Spare words that bring a struct up to libuv's size.
pub type Padding<const WORDS: usize> = Private<(), WORDS>;
