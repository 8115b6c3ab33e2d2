//! Models of the code that threads share, which `make check-loom` runs.
//!
//! They run this crate as it stands: only `core` and `libc` are replaced, by `tools/loom`. loom fails
//! a model on a data race, and on a thread that sleeps for ever.

mod async_handle;
mod mpsc;
mod pool;
mod spinner;

use alloc::boxed::Box;
use core::mem::MaybeUninit;

use crate::raw::Ptr;
use crate::reactor::Loop;

fn explore(preemptions: Option<usize>, model: fn()) {
    print!("{} schedules, ", core::model::explore(preemptions, model));
}

/// Zeroed memory for a `T`, as C would provide. Its address is not used again within a schedule.
struct Room<T>(Box<MaybeUninit<T>>);

impl<T> Room<T> {
    fn new() -> Self {
        Self(Box::new_zeroed())
    }

    fn ptr(&self) -> Ptr<T> {
        Ptr::from_raw(self.0.as_ptr().cast_mut()).unwrap()
    }
}

impl Room<Loop> {
    fn open_loop() -> Self {
        let room = Self::new();
        assert!(room.ptr().init().is_ok());
        room
    }

    fn close_loop(&self) {
        assert!(self.ptr().close().is_ok());
        core::model::assert_may_free(&*self.ptr());
    }
}
