//! Finds out whether a caller of `uv_spawn` counts on `pthread_atfork` handlers.
//!
//! uvloop runs the user's `preexec_fn` in one, which may drop privileges, so it must get a real
//! `fork()` without being asked. Nearly every process has such handlers somewhere, in an allocator
//! or a TLS library that does not care about a child that execs. What marks uvloop is that one and
//! the same object both spawns and registers a handler, and that shows in what it imports.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use loaded_objects::Object;

use super::loader_lock;

/// How many objects had ever been loaded when all were last found not to need `fork()`.
/// musl counts from 0.
static CLEARED: AtomicU64 = AtomicU64::new(u64::MAX);

pub fn handlers_matter() -> bool {
    if !loader_lock::can_be_taken() {
        return true;
    }
    let (mut loads, mut is_found) = (0, false);
    loaded_objects::for_each(|info| {
        loads = info.dlpi_adds;
        // SAFETY: the object stays loaded while it is visited.
        is_found |= loads != CLEARED.load(Relaxed) && needs_fork(&unsafe { Object::new(info) });
    });
    if !is_found {
        CLEARED.store(loads, Relaxed);
    }
    is_found
}

fn needs_fork(object: &Object) -> bool {
    if object.segment_at((&raw const CLEARED).addr()).is_some() {
        // Linked statically, our own imports hide the program's, so assume the worst.
        return object.soname() != Some(c"libuv.so.1");
    }
    let Some(symbols) = object.symbols() else { return false };
    let imports =
        |name| object.relocated_symbols().any(|index| symbols.is_import(index as _, name));
    imports(c"uv_spawn") && (imports(c"__register_atfork") || imports(c"pthread_atfork"))
}
