//! Swaps uvrs into a program or a library that has libuv built in and exports it, as Node.js does.
//!
//! Calls within such an object do not go through the loader, so preloading cannot take them. Each
//! of its `uv_` functions is made to start with a jump to ours instead. Either all of them are, or
//! none: two implementations must never meet on one handle.

#[cfg_attr(target_arch = "aarch64", path = "arch/aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "arch/x86_64.rs")]
mod arch;
mod patch;
mod plan;
mod report;

use core::ffi::c_char;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use process_tree::usage::Reason;

use loaded_objects::Object;
use loaded_objects::Symbols;
use plan::{BuiltIn, Plan, Refusal};
use report::report;

/// An export that tells uvrs from libuv.
const MARK_OF_UVRS: &[u8] = b"uvrs_clock_advance";

static IS_SET_UP: AtomicBool = AtomicBool::new(false);

pub fn set_up() {
    IS_SET_UP.store(true, Relaxed);
    // musl has no hook, but runs a preloaded library's constructor before any other.
    swap_new_objects(|_| cfg!(target_env = "musl"));
}

/// glibc's start-up code in each object calls this profiling hook before the object's constructors.
/// A preloaded library's own constructor runs only after those of the program's libraries, and
/// `dlopen` cannot be wrapped, since it searches its caller's run path.
#[unsafe(no_mangle)]
extern "C" fn __gmon_start__() {
    unsafe extern "C" {
        static mut environ: *const *const c_char;
    }
    // A library that does not depend on libc may start before it.
    // SAFETY: until set-up, only the loader's thread runs.
    if IS_SET_UP.load(Relaxed) || !unsafe { environ }.is_null() {
        crate::keeping_errno(|| swap_new_objects(|symbols| symbols.imports(c"__gmon_start__")));
    }
}

/// `is_in_time` tells whether a library is sure not to have started. The program itself starts last.
/// The loader runs one constructor at a time, and so one call of this.
fn swap_new_objects(is_in_time: fn(&Symbols) -> bool) {
    static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);

    let (mut count, mut loads) = (0_u64, 0);
    loaded_objects::for_each(|info| (count, loads) = (count + 1, info.dlpi_adds));
    // New objects join the end of the list. musl does not count those that it starts with.
    let new = match LOADS_SEEN.swap(loads + 1, Relaxed) {
        0 => count,
        seen => loads + 1 - seen,
    };
    if new == 0 {
        return;
    }
    let Some((uvrs, replacements)) = find_uvrs() else { return };

    let (mut left, mut has_swapped) = (count, false);
    loaded_objects::for_each(|info| {
        if left <= new {
            // SAFETY: it stays loaded during the visit.
            let object = unsafe { Object::new(info) };
            let is_in_time = if left == count { |_: &Symbols| true } else { is_in_time };
            match examine(&object, &replacements, is_in_time) {
                Ok(is_swapped) => has_swapped |= is_swapped,
                Err(refusal) => report(object.path, refusal),
            }
        }
        left = left.saturating_sub(1);
    });
    if has_swapped {
        // Runs uvrs's constructors now, since the loader does not know that the object needs them.
        // SAFETY: the path is a string.
        unsafe { libc::dlopen(uvrs.path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    }
}

/// The first `libuv.so.1` that is ours, which is the preloaded one.
fn find_uvrs() -> Option<(Object<'static>, Symbols<'static>)> {
    let (mut found, mut is_library) = (None, false);
    loaded_objects::for_each(|info| {
        if is_library && found.is_none() {
            // SAFETY: only a preloaded library is kept, and that is never unloaded.
            let object = unsafe { Object::new(info) };
            let symbols = object.symbols().filter(|it| it.export(MARK_OF_UVRS).is_some());
            found = symbols.map(|symbols| (object, symbols));
        }
        is_library = true;
    });
    found
}

/// Swaps the object's libuv, and returns whether it had one to swap.
fn examine<'a>(
    object: &'a Object,
    uvrs: &Symbols,
    is_in_time: fn(&Symbols) -> bool,
) -> Result<bool, Refusal<'a>> {
    let Some(symbols) = object.symbols() else { return Ok(false) };
    if symbols.export(MARK_OF_UVRS).is_some() {
        return Ok(false);
    }
    let Some(uv_run) = symbols.export(b"uv_run") else {
        let imports_as_libuv_does =
            symbols.imports(c"epoll_pwait") && symbols.imports(c"inotify_rm_watch");
        return if imports_as_libuv_does { Err(Refusal(Reason::Hidden, b"")) } else { Ok(false) };
    };
    let built_in = BuiltIn { object, symbols: &symbols };
    if built_in.is_redirected(&uv_run) {
        return Ok(false);
    }
    let too_late = Err(Refusal(Reason::TooLate, b""));
    match if is_in_time(&symbols) { swap(&built_in, uvrs) } else { too_late } {
        Err(refusal) if !built_in.is_interposed() => Err(refusal),
        _ => Ok(true),
    }
}

#[cold]
fn swap<'a>(built_in: &BuiltIn<'_, 'a>, uvrs: &Symbols) -> Result<(), Refusal<'a>> {
    let mut plan = Plan::new();
    built_in.plan(uvrs, &mut plan)?;
    // SAFETY: the object is new, and its constructors have yet to run.
    unsafe { patch::apply(built_in.object, &plan, uvrs) }.map_err(|reason| Refusal(reason, b""))
}
