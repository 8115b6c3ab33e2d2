//! Which thread is running a loop.
//!
//! A thread may leave `uv_run` unseen: by `longjmp`, by an exception, or by ending. So before a
//! runner is held against anyone, its stack is asked whether the call is still under way.

use core::ffi::c_void;

use super::registry::{Record, Registry};
use super::report::Site;
use super::stack::Activation;
use super::with_registry;
use crate::raw::Ptr;
use crate::sys::inspect;
use crate::sys::memory::MemoryReader;
use crate::sys::thread::{self, Thread};
use crate::sys::thread_local::ThreadLocal;

/// Not zero in a thread that has run a loop, so that its end is seen.
static HAS_RUN: ThreadLocal = ThreadLocal::new();

/// In a pool job, the address of its loop.
pub static JOB_LOOP: ThreadLocal = ThreadLocal::new();

#[derive(Clone, Copy)]
pub struct Runner {
    pub thread: Thread,
    pub kernel_id: i32,
    run: Option<Activation>,
}

pub fn start() {
    extern "C" fn thread_ends(_: *mut c_void) {
        with_registry(Site::Noticed, |registry| {
            forget_runners(registry, &|runner| runner.thread == Thread::current());
            None
        });
    }
    HAS_RUN.create(Some(thread_ends));
    JOB_LOOP.create(None);
}

pub fn stop() {
    HAS_RUN.delete();
    JOB_LOOP.delete();
}

pub fn forget_runners(registry: &Registry, is_gone: &dyn Fn(&Runner) -> bool) {
    let forget = |event_loop: Ptr<Record>| {
        event_loop.state.runner.update(|runner| runner.filter(|it| !is_gone(it)));
    };
    registry.running_loops.iter().for_each(forget);
}

impl Runner {
    /// `sp` is in a frame that lasts as long as the run.
    pub fn current(sp: usize) -> Self {
        if HAS_RUN.get() == 0 {
            HAS_RUN.set(thread::kernel_id() as usize);
        }
        let kernel_id = HAS_RUN.get() as i32;
        Self { thread: Thread::current(), kernel_id, run: Activation::holding(sp) }
    }

    /// In the child of a `fork()`.
    pub fn forget_kernel_id() {
        HAS_RUN.set(0);
    }

    /// Two calls cannot be under way in one place, so the older has been left.
    pub fn has_place_of(&self, other: &Self) -> bool {
        self.run.zip(other.run).is_some_and(|(a, b)| a.frame().end == b.frame().end)
    }

    /// Whether this code runs inside its `uv_run`.
    pub fn is_caller(&self) -> bool {
        self.thread == Thread::current() && self.run.is_some_and(|run| run.is_caller())
    }

    /// Whether it is another thread, and still inside `uv_run`. That cannot be told of one that
    /// is computing, since only a sleeping thread shows its stack pointer.
    pub fn is_elsewhere(&self) -> Option<bool> {
        let has_ended = |run: Activation| run.has_ended(&mut MemoryReader::default());
        if self.thread == Thread::current() || self.run.is_some_and(has_ended) {
            return Some(false);
        }
        Some(!self.run?.is_unwound_at(inspect::stack_pointer(self.kernel_id)?))
    }
}
