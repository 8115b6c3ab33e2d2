//! The one place where the library calls back into the program.

use crate::diag::{Extends, OBSERVERS, is_on, is_plain, out_of_line};
use crate::raw::Ptr;

/// A C function whose first parameter is the handle or request that it concerns.
pub trait Callback<Subject, Arguments>: Copy {
    fn invoke(self, subject: Ptr<Subject>, arguments: Arguments);
    fn address(self) -> *const ();
}

macro_rules! callback_taking {
    ($($argument:ident: $type:ident),*) => {
        impl<Subject, $($type),*> Callback<Subject, ($($type,)*)>
            for extern "C" fn(Ptr<Subject>, $($type),*)
        {
            #[inline(always)]
            fn invoke(self, subject: Ptr<Subject>, ($($argument,)*): ($($type,)*)) {
                self(subject, $($argument),*);
            }

            fn address(self) -> *const () {
                self as *const ()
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
    #[inline(always)]
    pub fn call<Base, Arguments: Copy>(
        self,
        callback: Option<impl Callback<T, Arguments>>,
        arguments: Arguments,
    ) where
        T: Extends<Base>,
    {
        let function = callback.map_or(core::ptr::null(), Callback::address);
        let call = move || _ = callback.inspect(|callback| callback.invoke(self, arguments));
        if is_plain(function) {
            call();
        } else if is_on(OBSERVERS) {
            out_of_line(move || T::subject(self).observe_callback(function.addr(), &call));
        }
    }
}
