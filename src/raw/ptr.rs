//! The pointer that all logic is written against.

use core::ops::Deref;
use core::ptr::NonNull;

/// A pointer to an object that lives at a fixed address, under the contract in [`crate::raw`].
#[repr(transparent)]
pub struct Ptr<T>(NonNull<T>);

impl<T> Ptr<T> {
    /// Points at `object`, which must stay in place for as long as the pointer is used.
    pub const fn to(object: &T) -> Self {
        Self(NonNull::from_ref(object))
    }

    /// The same, for an object that will be overwritten.
    pub const fn to_mut(object: &mut T) -> Self {
        Self(NonNull::from_mut(object))
    }

    pub fn from_raw(pointer: *mut T) -> Option<Self> {
        NonNull::new(pointer).map(Self)
    }

    pub const fn raw(self) -> *mut T {
        self.0.as_ptr()
    }

    pub fn addr(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    /// Replaces the object without looking at what was there, which may be uninitialised.
    pub fn overwrite(self, value: T) {
        // SAFETY: the memory is valid, and no borrow of it is held (rules 1 and 3).
        unsafe { self.0.write(value) }
    }

    /// The `Part` inside this object.
    pub fn part<Part>(self) -> Ptr<Part>
    where
        T: Has<Part>,
    {
        // SAFETY: `Has` vouches for the offset.
        Ptr(unsafe { self.0.byte_add(T::OFFSET) }.cast())
    }

    /// The `Whole` that this is a part of.
    pub fn whole<Whole: Has<T>>(self) -> Ptr<Whole> {
        // SAFETY: `Has` vouches for the offset, and rule 4 for the type.
        Ptr(unsafe { self.0.byte_sub(Whole::OFFSET) }.cast())
    }
}

impl<T> Deref for Ptr<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: rules 1 to 3.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// Says where a type keeps its `Part`. Implemented by [`has!`].
///
/// # Safety
///
/// There is a `Part` at `OFFSET` bytes into every `Self`.
pub unsafe trait Has<Part> {
    const OFFSET: usize;
}

// SAFETY: an object starts where it starts.
unsafe impl<T> Has<T> for T {
    const OFFSET: usize = 0;
}

/// `has!(Stream: Watcher = io_watcher)` lets a pointer move between a stream and its watcher.
macro_rules! has {
    ($whole:ty: $($part:ty = $($field:ident).+),+ $(,)?) => {$(
        // SAFETY: the offset is the compiler's, and the constant below checks the field's type.
        #[allow(unsafe_code)]
        unsafe impl $crate::raw::Has<$part> for $whole {
            const OFFSET: usize = core::mem::offset_of!($whole, $($field).+);
        }
        const _: fn(&$whole) -> &$part = |whole| &whole.$($field).+;
    )+};
}
pub(crate) use has;

/// `extends!(Timer: Handle)` states C's inheritance: a timer starts with its `base`, a handle.
macro_rules! extends {
    ($derived:ty: $base:ty) => {
        $crate::raw::has!($derived: $base = base);

        impl core::ops::Deref for $derived {
            type Target = $base;

            fn deref(&self) -> &$base {
                &self.base
            }
        }
    };
}
pub(crate) use extends;
