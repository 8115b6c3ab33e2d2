//! Whether `dl_iterate_phdr` would ever get its lock. In the child of a `fork()`, that may belong
//! to a thread that was left behind.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU8};

use super::super::{loader, thread};
use super::own_id;

/// The process in which the lock is known to be usable.
static USABLE_IN: AtomicI32 = AtomicI32::new(0);

static IS_USABLE_IN_CHILD: AtomicBool = AtomicBool::new(false);

/// libc's `__libc_single_threaded`, or null before glibc 2.32.
static SINGLE_THREADED: AtomicPtr<AtomicU8> = AtomicPtr::new(core::ptr::null_mut());

loader::on_load!(start);

extern "C" fn start() {
    USABLE_IN.store(own_id(), Relaxed);
    // SAFETY: the symbol is a `char`, and is only read.
    if let Some(flag) = unsafe { loader::function::<&AtomicU8>(c"__libc_single_threaded") } {
        SINGLE_THREADED.store(core::ptr::from_ref(flag).cast_mut(), Relaxed);
        // Without the handlers, no child may take it.
        let _ = thread::around_fork(before_fork, in_parent, in_child);
    }
}

pub fn can_be_taken() -> bool {
    USABLE_IN.load(Relaxed) == own_id()
}

extern "C" fn before_fork() {
    // SAFETY: it is null, or libc's variable.
    let flag = unsafe { SINGLE_THREADED.load(Relaxed).as_ref() };
    let is_alone = flag.is_some_and(|flag| flag.load(Relaxed) != 0);
    IS_USABLE_IN_CHILD.store(is_alone && can_be_taken(), Relaxed);
}

extern "C" fn in_parent() {}

extern "C" fn in_child() {
    if IS_USABLE_IN_CHILD.load(Relaxed) {
        USABLE_IN.store(own_id(), Relaxed);
    }
}
