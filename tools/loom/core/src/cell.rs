//! A `Cell` whose every use loom checks for data races.

pub use core::cell::*;

use crate::model::{note_read, note_write};

#[derive(Default)]
#[repr(transparent)]
pub struct Cell<T: ?Sized>(core::cell::Cell<T>);

impl<T: ?Sized> Cell<T> {
    pub const fn as_ptr(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Cell<T> {
    pub const fn new(value: T) -> Self {
        Self(core::cell::Cell::new(value))
    }

    pub fn replace(&self, value: T) -> T {
        note_write(self);
        self.0.replace(value)
    }

    pub fn set(&self, value: T) {
        self.replace(value);
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T: Default> Cell<T> {
    pub fn take(&self) -> T {
        self.replace(T::default())
    }
}

impl<T: Copy> Cell<T> {
    pub fn get(&self) -> T {
        note_read(self);
        self.0.get()
    }

    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }
}

impl<T: Copy> Clone for Cell<T> {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}
