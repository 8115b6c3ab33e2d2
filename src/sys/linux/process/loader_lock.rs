//! Whether `dl_iterate_phdr` would ever get its lock. In the child of a `fork()`, that may belong
//! to a thread that was left behind.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicU8};

use once_cell::race::OnceRef;

use super::super::{loader, thread};
use super::own_id;

/// The process in which the lock is known to be usable.
static USABLE_IN: AtomicI32 = AtomicI32::new(0);

static IS_USABLE_IN_CHILD: AtomicBool = AtomicBool::new(false);

/// libc's `__libc_single_threaded`, from glibc 2.32 on.
static SINGLE_THREADED: OnceRef<AtomicU8> = OnceRef::new();

loader::on_load!(start);

extern "C" fn start() {
    USABLE_IN.store(own_id(), Relaxed);
    // SAFETY: the symbol is a `char`, and is only read.
    if let Some(flag) = unsafe { loader::function::<&AtomicU8>(c"__libc_single_threaded") } {
        SINGLE_THREADED.get_or_init(|| flag);
        // Without the handlers, no child may take it.
        let _ = thread::around_fork(before_fork, in_parent, in_child);
    }
}

pub fn can_be_taken() -> bool {
    USABLE_IN.load(Relaxed) == own_id()
}

extern "C" fn before_fork() {
    let is_alone = SINGLE_THREADED.get().is_some_and(|flag| flag.load(Relaxed) != 0);
    IS_USABLE_IN_CHILD.store(is_alone && can_be_taken(), Relaxed);
}

extern "C" fn in_parent() {}

extern "C" fn in_child() {
    if IS_USABLE_IN_CHILD.load(Relaxed) {
        USABLE_IN.store(own_id(), Relaxed);
    }
}
