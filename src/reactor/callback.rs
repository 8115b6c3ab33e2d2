//! The one place where the library calls back into the program.

use super::probe::{self, Object, Span};
use crate::raw::Ptr;

/// A C function whose first parameter is the handle or request that it concerns.
pub trait Callback<Subject, Arguments>: Copy {
    fn invoke(self, subject: Ptr<Subject>, arguments: Arguments);
    fn address(self) -> usize;
}

macro_rules! callback_taking {
    ($($argument:ident: $type:ident),*) => {
        impl<Subject, $($type),*> Callback<Subject, ($($type,)*)>
            for extern "C" fn(Ptr<Subject>, $($type),*)
        {
            fn invoke(self, subject: Ptr<Subject>, ($($argument,)*): ($($type,)*)) {
                self(subject, $($argument),*);
            }

            fn address(self) -> usize {
                self as usize
            }
        }
    };
}
callback_taking!();
callback_taking!(a: A);
callback_taking!(a: A, b: B);
callback_taking!(a: A, b: B, c: C);
callback_taking!(a: A, b: B, c: C, d: D);

impl<T> Ptr<T> {
    /// Calls `callback(self, arguments...)` unless it is null. The program may do anything in
    /// there, so see rule 3 in [`crate::raw`].
    #[inline(always)] // For `loop_iterate`.
    pub fn call<Base, Arguments: Copy>(
        self,
        callback: Option<impl Callback<T, Arguments>>,
        arguments: Arguments,
    ) where
        T: Object<Base>,
    {
        let span = || Span::Callback(T::subject(self), callback.map_or(0, Callback::address));
        probe::span(span, move || _ = callback.inspect(|it| it.invoke(self, arguments)));
    }
}
