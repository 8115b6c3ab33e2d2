//! A closure kept inside a struct that C allocates, with no allocation of its own.

use core::mem::MaybeUninit;

type Captures = MaybeUninit<[usize; 3]>;

/// Any `Fn(Argument) -> Output` whose captures are `Copy` and fit in three words.
#[derive(Clone, Copy)]
pub struct Deferred<Argument, Output> {
    captures: Captures,
    call: fn(&Captures, Argument) -> Output,
}

impl<Argument, Output> Deferred<Argument, Output> {
    pub fn new<F: Fn(Argument) -> Output + Copy + 'static>(closure: F) -> Self {
        const { assert!(size_of::<F>() <= size_of::<Captures>(), "it captures too much") };
        const { assert!(align_of::<F>() <= align_of::<Captures>()) };
        let mut captures = Captures::uninit();
        // SAFETY: it fits, as asserted.
        unsafe { captures.as_mut_ptr().cast::<F>().write(closure) };
        // SAFETY: `call` only ever gets these captures, which hold an `F`.
        Self { captures, call: |it, argument| unsafe { (*it.as_ptr().cast::<F>())(argument) } }
    }

    pub fn call(&self, argument: Argument) -> Output {
        (self.call)(&self.captures, argument)
    }
}
