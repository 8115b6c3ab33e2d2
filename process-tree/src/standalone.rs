//! The virtual clock without a launcher: the first process that loads uvrs keeps it, on a thread.

use crate::procfs::{each_piece, field, number};
use crate::sys::{self, path};
use crate::{Clock, Hold, Inherited, Keeper, Reason, Segment};
use arrayvec::ArrayString;
use core::ffi::c_void;
use core::mem::{self, MaybeUninit};
use core::ptr;

const KEEPER_STACK: usize = 8 << 20;

/// The clock of an ancestor, or else a new one that descendants will share. `grace` is in
/// nanoseconds.
///
/// # Safety
///
/// No other thread may be using the environment.
pub unsafe fn join(grace: u64) -> Option<&'static Clock> {
    let clock = match Clock::attach() {
        Some(clock) => clock,
        // A clock of its own would run ahead of the rest of the tree.
        None if Segment::<Clock>::is_anothers(Clock::VARIABLE) => return None,
        None => {
            let segment = Clock::create(false)?;
            let mut name = ArrayString::<64>::from(&segment.name()).ok()?;
            name.push('\0');
            // SAFETY: both are strings, and the caller vouches for the rest.
            unsafe { libc::setenv(Clock::VARIABLE.as_ptr(), name.as_ptr().cast(), 1) };
            segment.get()
        }
    };
    if clock.is_kept_here() {
        start_keeper(clock, grace);
    }
    Some(clock)
}

/// Starts a keeper here if the last one's process has ended.
pub fn ensure_keeper(clock: &'static Clock, grace: u64) {
    if clock.take_over() {
        start_keeper(clock, grace);
    }
}

struct Start {
    clock: &'static Clock,
    grace: u64,
    inherited: Inherited,
}

/// If it cannot be started, real time passes.
fn start_keeper(clock: &'static Clock, grace: u64) {
    static mut START: MaybeUninit<Start> = MaybeUninit::uninit();
    // SAFETY: a process starts one keeper at most, so `START` is written once, before the thread
    // that reads it exists. The other pointers outlive their calls.
    unsafe {
        let start = (&raw mut START).cast::<Start>();
        start.write(Start { clock, grace, inherited: Inherited::now() });

        // The threads run this library's code for as long as the process lives.
        let mut library: libc::Dl_info = mem::zeroed();
        if libc::dladdr(start.cast(), &mut library) != 0 {
            libc::dlopen(library.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            libc::dlerror();
        }

        let (mut all, mut mask) = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut mask);
        spawn(outlive_keeper, start.cast());
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
    }
}

/// After a `pthread_exit` from `main`, the last thread to end runs the program's exit handlers.
/// That must not be the keeper, which has none of the program's descriptors.
extern "C" fn outlive_keeper(start: *mut c_void) -> *mut c_void {
    if let Some(keeper) = spawn(keep, start) {
        // SAFETY: it is joined once.
        unsafe { libc::pthread_join(keeper, ptr::null_mut()) };
    }
    ptr::null_mut()
}

extern "C" fn keep(start: *mut c_void) -> *mut c_void {
    // SAFETY: `start_keeper` has written it. The call gives this thread an empty table of
    // descriptors, so that its files never take a number that the program is counting on.
    let Start { clock, grace, inherited } = unsafe {
        libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE);
        start.cast::<Start>().read()
    };
    Keeper::new(clock, inherited, grace).run(&mut |outcome| {
        !matches!(outcome, Err(Hold { reason: Reason::NoTimer, .. })) || program_has_a_thread()
    });
    ptr::null_mut()
}

fn program_has_a_thread() -> bool {
    const OURS_AND_MAIN: u32 = 3;
    let (mut has_main_ended, mut threads) = (false, None);
    each_piece(&path!("/proc/{}/status", sys::process_id()), b'\n', &mut |line| {
        has_main_ended |= field(line, "State:") == Some(b"Z");
        threads = threads.or(field(line, "Threads:").and_then(number));
    });
    // Without /proc there is nothing for a keeper to do.
    threads.is_some_and(|count: u32| !has_main_ended || count > OURS_AND_MAIN)
}

fn spawn(
    body: extern "C" fn(*mut c_void) -> *mut c_void,
    argument: *mut c_void,
) -> Option<libc::pthread_t> {
    // SAFETY: the attributes are initialised before use.
    unsafe {
        let (mut thread, mut attributes) = mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, KEEPER_STACK);
        let error = libc::pthread_create(&mut thread, &attributes, body, argument);
        libc::pthread_attr_destroy(&mut attributes);
        (error == 0).then_some(thread)
    }
}
