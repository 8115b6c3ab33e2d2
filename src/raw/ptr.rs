//! The pointer that all logic is written against.

use core::ops::Deref;
use core::ptr::NonNull;

/// A shared pointer to an object at a fixed address. Making one is unsafe; using it is not.
#[repr(transparent)]
pub struct Ptr<T>(NonNull<T>);

impl<T> Ptr<T> {
    /// # Safety
    ///
    /// The object is initialised, and stays in place, with no `&mut` to it, until the last use of
    /// this pointer and its copies.
    pub const unsafe fn new(object: NonNull<T>) -> Self {
        Self(object)
    }

    /// # Safety
    ///
    /// As for [`Ptr::new`], unless `object` is null.
    pub unsafe fn from_raw(object: *mut T) -> Option<Self> {
        NonNull::new(object).map(Self)
    }

    /// # Safety
    ///
    /// As for [`Ptr::new`]: the pointer outlives the borrow.
    pub const unsafe fn from_ref(object: &T) -> Self {
        Self(NonNull::from_ref(object))
    }

    pub const fn from_static(object: &'static T) -> Self {
        Self(NonNull::from_ref(object))
    }

    /// Keeps `object` for the rest of a test.
    #[cfg(test)]
    pub fn leak(object: T) -> Self {
        Self(NonNull::from_mut(Box::leak(Box::new(object))))
    }

    pub const fn raw(self) -> *mut T {
        self.0.as_ptr()
    }

    pub fn addr(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    /// The `Part` inside this object.
    pub fn part<Part>(self) -> Ptr<Part>
    where
        T: Has<Part>,
    {
        // SAFETY: `Has` vouches for the offset.
        Ptr(unsafe { self.0.byte_add(T::OFFSET) }.cast())
    }

    /// The inverse of [`Ptr::part`].
    ///
    /// # Safety
    ///
    /// This points into a `Container`, and was derived from a pointer to all of it.
    pub unsafe fn container_of<Container: Has<T>>(self) -> Ptr<Container> {
        // SAFETY: `Has` vouches for the offset, and the caller for the type.
        Ptr(unsafe { self.0.byte_sub(Container::OFFSET) }.cast())
    }
}

impl<T> Deref for Ptr<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: whoever made the pointer has vouched for it.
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
    ($container:ty: $($part:ty = $($field:ident).+),+ $(,)?) => {$(
        // SAFETY: the offset is the compiler's, and the constant below checks the field's type.
        #[allow(unsafe_code)]
        unsafe impl $crate::raw::Has<$part> for $container {
            const OFFSET: usize = core::mem::offset_of!($container, $($field).+);
        }
        const _: fn(&$container) -> &$part = |container| &container.$($field).+;
    )+};
}
pub(crate) use has;

/// `extends!(Timer: Handle, HandleKind::Timer)` states C's inheritance: a timer starts with its
/// `base`, a handle, whose type field has that value.
macro_rules! extends {
    ($derived:ty: $base:ty, $enum:ident::$value:ident) => {
        $crate::raw::has!($derived: $base = base);
        $crate::raw::tagged!($derived = $enum::$value);

        impl core::ops::Deref for $derived {
            type Target = $base;

            fn deref(&self) -> &$base {
                &self.base
            }
        }
    };
}
pub(crate) use extends;

/// The value of an enum that stands for this type at run time, which lets a downcast be checked.
///
/// # Safety
///
/// No other type has the same `TAG`. [`tagged!`] has the compiler see to that.
pub unsafe trait Tagged<Enum> {
    const TAG: Enum;
}

/// Implemented on an enum for each value that is taken, so that taking one twice does not compile.
#[allow(dead_code, reason = "only its coherence matters")]
pub trait Taken<const VALUE: usize> {}

/// `tagged!(Async = NotificationKind::Async)`.
macro_rules! tagged {
    ($type:ty = $enum:ident::$value:ident) => {
        impl $crate::raw::Taken<{ $enum::$value as usize }> for $enum {}

        // SAFETY: the line above conflicts with any other use of the value.
        #[allow(unsafe_code)]
        unsafe impl $crate::raw::Tagged<$enum> for $type {
            const TAG: $enum = $enum::$value;
        }
    };
}
pub(crate) use tagged;
