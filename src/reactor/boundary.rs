//! How a loop, a handle or a request comes in from C.
//!
//! Exports take these types and never a [`Ptr`], which `make headers` enforces. Neither can be
//! dereferenced, and the way to a `Ptr` leads past the probe, so no export can forget its check.
//! The C caller vouches for the pointer, under the contract in [`crate::raw`].

use core::cell::Cell;
use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::probe::{self, Access, Event, Object};
use super::{Handle, HandleType, Loop, Request, RequestType};
use crate::raw::{Has, Ptr};

/// An object that the program has initialised.
#[repr(transparent)]
pub struct In<T>(Ptr<T>);

impl<T> In<T> {
    #[inline(always)] // For `timer_restart_few`.
    pub fn enter<Base>(self) -> Ptr<T>
    where
        T: Object<Base>,
    {
        self.enter_to(Access::Use)
    }

    #[inline(always)]
    pub fn enter_to<Base>(self, access: Access) -> Ptr<T>
    where
        T: Object<Base>,
    {
        if probe::is_active() {
            probe::entered(T::subject(self.0), access);
        }
        self.0
    }

    /// Enters only if that takes no call, for an export that cannot afford a stack frame.
    #[inline(always)]
    pub fn enter_unless_probed(self) -> Option<Ptr<T>> {
        (!probe::is_active()).then_some(self.0)
    }

    /// For a getter whose C signature lacks `const`. Getters are correct from any thread.
    pub fn peek(&self) -> &T {
        &self.0
    }
}

/// Memory for an object. Only its `data` may be set, since programs do that first.
#[repr(transparent)]
pub struct Uninit<T>(NonNull<T>);

/// The first field of every loop, handle and request.
type Data = Cell<*mut c_void>;

impl<T> Uninit<T> {
    /// # Safety
    ///
    /// `memory` is writable, is in no list, and will stay in place as [`Ptr::new`] requires.
    pub unsafe fn new(memory: NonNull<T>) -> Self {
        Self(memory)
    }

    pub fn set_data<Base>(self, data: *mut c_void)
    where
        T: Object<Base>,
    {
        // SAFETY: every `Object` starts with its data.
        unsafe { self.0.cast::<Data>().write(Cell::new(data)) }
    }

    /// The bytes that are now where a `Part` will be, for an initialisation that keeps them.
    pub fn old_bytes<Part>(self) -> MaybeUninit<Part>
    where
        T: Has<Part>,
    {
        // SAFETY: `Has` vouches for the offset, and the bytes are only copied.
        unsafe { self.0.byte_add(T::OFFSET).cast().read() }
    }

    /// Writes all but `data`, and never looks at what was there.
    fn write<Base>(self, value: T) -> Ptr<T>
    where
        T: Object<Base>,
    {
        // SAFETY: the memory is the object's from now on, and it starts with a raw pointer.
        unsafe {
            let data = self.0.cast::<MaybeUninit<Data>>();
            let kept = data.read();
            self.0.write(value);
            data.write(kept);
            Ptr::new(self.0)
        }
    }

    fn addr(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}

impl Uninit<Loop> {
    pub fn init_loop(self, value: Loop) -> Ptr<Loop> {
        let event_loop = self.write(value);
        event_loop.uv__update_time();
        probe::emit(Event::LoopInitialised(event_loop));
        event_loop
    }
}

impl<T: HandleType> Uninit<T> {
    /// Makes the handle, referenced, and adds it to the loop.
    pub fn init_handle(self, event_loop: Ptr<Loop>, build: impl FnOnce(Handle) -> T) -> Ptr<T> {
        probe::emit(Event::InitialisingHandle { address: self.addr(), event_loop, kind: T::TAG });
        let this = self.write::<Handle>(Handle::build(event_loop, build));
        this.handle().join_loop();
        this
    }
}

impl<T: RequestType> Uninit<T> {
    pub fn init_request(self, build: impl FnOnce(Request) -> T) -> Ptr<T> {
        probe::emit(Event::InitialisingRequest { address: self.addr() });
        self.write::<Request>(Request::build(build))
    }
}

impl<T> Copy for In<T> {}

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Uninit<T> {}

impl<T> Clone for Uninit<T> {
    fn clone(&self) -> Self {
        *self
    }
}

#[cfg(test)]
impl<T> Uninit<T> {
    /// Zeroed memory, as C would provide, that lasts for the rest of the test.
    pub fn leak() -> Self {
        Self(NonNull::from_mut(Box::leak(Box::<T>::new_zeroed())).cast())
    }

    /// For a test that looks only at fields for which zero is a value.
    pub fn assume_zeroed(self) -> Ptr<T> {
        // SAFETY: as above.
        unsafe { Ptr::new(self.0) }
    }
}

#[cfg(test)]
impl<T> From<Ptr<T>> for In<T> {
    fn from(object: Ptr<T>) -> Self {
        Self(object)
    }
}
