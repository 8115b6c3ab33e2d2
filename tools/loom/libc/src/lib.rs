//! `libc`, with its threads, waits and clock under loom's control. A thread that sleeps for ever
//! is then a deadlock, which loom reports.

#![allow(clippy::missing_safety_doc, reason = "each function has the contract of libc's")]

pub use libc::*;

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use loom::thread::{self, JoinHandle, Thread};
use loom_core::model;
use loom_core::sync::atomic::AtomicU32;

thread_local! {
    /// What the clock reads, in nanoseconds. Only a test moves it.
    pub static NOW: Cell<u64> = const { Cell::new(0) };
    /// UV_THREADPOOL_SIZE, which is the only variable that is set.
    pub static POOL_SIZE: Cell<&'static CStr> = const { Cell::new(c"1") };
    /// The threads that are in a futex wait, and on which word.
    static SLEEPERS: RefCell<Vec<(*const AtomicU32, Thread)>> = const { RefCell::new(Vec::new()) };
}

/// The eventfd of a model's one loop.
static WAKER: AtomicU32 = AtomicU32::new(0);

pub unsafe extern "C" fn clock_gettime(_: clockid_t, time: *mut timespec) -> c_int {
    let (tv_sec, tv_nsec) = (NOW.get() / 1_000_000_000, NOW.get() % 1_000_000_000);
    unsafe { time.write(timespec { tv_sec: tv_sec as _, tv_nsec: tv_nsec as _ }) };
    0
}

pub unsafe fn getenv(name: *const c_char) -> *mut c_char {
    let is_set = unsafe { CStr::from_ptr(name) } == c"UV_THREADPOOL_SIZE";
    if is_set { POOL_SIZE.get().as_ptr().cast_mut() } else { std::ptr::null_mut() }
}

pub unsafe fn sched_yield() -> c_int {
    thread::yield_now();
    0
}

pub unsafe fn pthread_create(
    thread: *mut pthread_t,
    _: *const pthread_attr_t,
    start: extern "C" fn(*mut c_void) -> *mut c_void,
    argument: *mut c_void,
) -> c_int {
    let started = Box::new(model::spawn(move || _ = start(argument)));
    unsafe { thread.write(Box::into_raw(started) as pthread_t) };
    0
}

/// Differs between threads, and from what `pthread_create` stores.
pub unsafe fn pthread_self() -> pthread_t {
    if !model::is_running() {
        return 1;
    }
    let mut hasher = DefaultHasher::new();
    thread::current().id().hash(&mut hasher);
    hasher.finish() | 1
}

pub unsafe fn pthread_join(thread: pthread_t, _: *mut *mut c_void) -> c_int {
    let thread = unsafe { Box::from_raw(thread as *mut JoinHandle<()>) };
    thread.join().map_or(EINVAL, |()| 0)
}

/// A model watches no descriptor, and has no timer.
pub unsafe fn epoll_pwait(
    _: c_int,
    events: *mut epoll_event,
    _: c_int,
    timeout: c_int,
    _: *const sigset_t,
) -> c_int {
    while WAKER.swap(0, Acquire) == 0 {
        if timeout == 0 {
            return 0;
        }
        wait(&WAKER, 0);
    }
    unsafe { events.write(epoll_event { events: EPOLLIN as u32, u64: u64::MAX }) };
    1
}

// Only a declaration can be variadic. On Linux, such arguments arrive where fixed ones do.
unsafe extern "C" {
    #[link_name = "loom_syscall"]
    pub fn syscall(number: c_long, ...) -> c_long;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn loom_syscall(
    number: c_long,
    word: *const AtomicU32,
    operation: c_int,
    value: u32,
    limit: *const timespec,
) -> c_long {
    if number == SYS_close {
        return unsafe { close(word.addr() as c_int) }.into();
    }
    if number == SYS_write {
        WAKER.store(1, Release);
        wake_one(&WAKER);
        return 0;
    }
    assert!(number == SYS_futex && limit.is_null());
    match operation & !FUTEX_PRIVATE_FLAG {
        FUTEX_WAKE => wake_one(word),
        _ => wait(unsafe { &*word }, value),
    }
    0
}

/// How many threads are in a futex wait.
pub fn sleeper_count() -> usize {
    SLEEPERS.with_borrow(Vec::len)
}

/// Sleeps if `word` holds `expected`.
pub fn wait(word: &AtomicU32, expected: u32) {
    // Unlike a load, this sees the latest value. loom switches threads only before an operation.
    if word.fetch_add(0, Relaxed) == expected {
        SLEEPERS.with_borrow_mut(|sleepers| sleepers.push((word, thread::current())));
        thread::park();
    }
}

/// Uses only the address of `word`.
pub fn wake_one(word: *const AtomicU32) {
    // Has loom try this both before and after each wait on the word.
    model::atomic_at(word).inspect(|shadow| _ = shadow.fetch_add(0, Relaxed));
    let sleeper = SLEEPERS.with_borrow_mut(|all| all.extract_if(.., |(at, _)| *at == word).next());
    sleeper.inspect(|(_, thread)| thread.unpark());
}
