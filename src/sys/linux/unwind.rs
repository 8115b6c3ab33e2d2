//! `backtrace()` for musl, which has none. Like glibc's, it loads libgcc's unwinder on first use.

use core::ffi::{c_int, c_void};
use core::mem::transmute;
use core::slice::IterMut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};

const URC_NO_REASON: c_int = 0;
const URC_END_OF_STACK: c_int = 5;

/// The addresses of `_Unwind_Backtrace` and `_Unwind_GetIP`, or 0.
static BACKTRACE: AtomicUsize = AtomicUsize::new(0);
static GET_IP: AtomicUsize = AtomicUsize::new(0);

type Step = unsafe extern "C" fn(*mut c_void, &mut IterMut<usize>) -> c_int;

/// Leaves `frames` alone if libgcc is not installed.
#[inline(always)] // As for its caller.
pub fn backtrace(frames: &mut [usize]) {
    static IS_LOADED: AtomicBool = AtomicBool::new(false);
    if !IS_LOADED.swap(true, Relaxed) {
        load();
    }
    type Backtrace = Option<extern "C" fn(Step, &mut IterMut<usize>) -> c_int>;
    // SAFETY: this is its signature in <unwind.h>.
    let backtrace = unsafe { transmute::<usize, Backtrace>(BACKTRACE.load(Acquire)) };
    backtrace.map(|backtrace| backtrace(step, &mut frames.iter_mut()));
}

fn load() {
    // SAFETY: the names are terminated. The program must not find our error.
    unsafe {
        let library = libc::dlopen(c"libgcc_s.so.1".as_ptr(), libc::RTLD_NOW);
        if !library.is_null() {
            GET_IP.store(libc::dlsym(library, c"_Unwind_GetIP".as_ptr()) as usize, Relaxed);
            BACKTRACE.store(libc::dlsym(library, c"_Unwind_Backtrace".as_ptr()) as usize, Release);
        }
        libc::dlerror();
    }
}

unsafe extern "C" fn step(context: *mut c_void, frames: &mut IterMut<usize>) -> c_int {
    type GetIp = extern "C" fn(*mut c_void) -> usize;
    let Some(frame) = frames.next() else { return URC_END_OF_STACK };
    // SAFETY: this is its signature in <unwind.h>, and it is loaded first.
    *frame = unsafe { transmute::<usize, GetIp>(GET_IP.load(Relaxed)) }(context);
    URC_NO_REASON
}
