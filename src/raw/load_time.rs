//! A value that is settled while the library loads.

use core::cell::Cell;

/// Unlike an atomic, it can be the operand of a comparison, which saves hot paths an instruction.
pub struct LoadTime<T>(Cell<T>);

// SAFETY: it is written only before any other thread can have called the library.
unsafe impl<T: Copy> Sync for LoadTime<T> {}

impl<T: Copy> LoadTime<T> {
    pub const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.get()
    }

    pub fn set_while_loading(&self, value: T) {
        // Or the compiler, which sees every value stored, packs it into a flag to be decoded.
        self.0.set(core::hint::black_box(value));
    }
}
