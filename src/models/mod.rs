//! Models of the code that threads share, which `make check-loom` runs.
//!
//! They run this crate as it stands: only `core` and `libc` are replaced, by `tools/loom`. loom fails
//! a model on a data race, and on a thread that sleeps for ever.

mod async_handle;
mod mpsc;
mod pool;
mod spinner;

use crate::raw::Ptr;
use crate::reactor::{Loop, Uninit};
use crate::run;

fn explore(preemptions: Option<usize>, model: fn()) {
    print!("{} schedules, ", core::model::explore(preemptions, model));
}

fn open_loop() -> Ptr<Loop> {
    run::init(Uninit::leak()).unwrap()
}

fn close_loop(event_loop: Ptr<Loop>) {
    assert!(run::close(event_loop).is_ok());
    core::model::assert_may_free(&*event_loop);
}
