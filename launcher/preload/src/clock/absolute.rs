//! Waits with an absolute deadline.

use super::{clock_for, is_interrupted, nanos};
use core::ffi::{c_char, c_int, c_uint, c_void};
use libc::{CLOCK_MONOTONIC, CLOCK_REALTIME, clockid_t, timespec};
use process_tree::{kernel_time, to_timespec};

/// Calls `wait` with the real time at which `deadline` falls on clock `id`. If time is skipped
/// meanwhile, the wait still ends at the deadline.
pub unsafe fn until<R: Into<i64> + Copy>(
    id: clockid_t,
    deadline: *const timespec,
    returns_error: bool,
    wait: impl Fn(*const timespec) -> R,
) -> R {
    // SAFETY: the caller passes null or a time.
    let Some((clock, end)) = clock_for(id).and_then(|it| Some((it, unsafe { nanos(deadline) }?)))
    else {
        return wait(deadline);
    };
    let due = end.saturating_add(process_tree::real_time()).saturating_sub(kernel_time(id));
    let sleep = clock.sleep_until(due);
    let real_end = end.saturating_sub(clock.lead());
    let result = match &sleep {
        Some(sleep) => wait(sleep.real_deadline(real_end)),
        None => wait(&to_timespec(real_end)),
    };
    drop(sleep);
    let is_cut_short = is_interrupted(result.into(), returns_error) && clock.now() >= due;
    if is_cut_short { wait(&to_timespec(0)) } else { result }
}

/// A condition variable does not tell which clock it uses, but the two are decades apart.
unsafe fn guess_clock(deadline: *const timespec) -> clockid_t {
    let Some(clock) = super::clock() else { return CLOCK_REALTIME };
    // SAFETY: the caller passes a time.
    let real_end = unsafe { nanos(deadline) }.unwrap_or(0).saturating_sub(clock.lead());
    let distance = |id| real_end.abs_diff(kernel_time(id));
    if distance(CLOCK_REALTIME) < distance(CLOCK_MONOTONIC) {
        CLOCK_REALTIME
    } else {
        CLOCK_MONOTONIC
    }
}

/// Each function takes the deadline after the arguments that are listed.
macro_rules! waits {
    ($($name:ident($($argument:ident: $type:ty),*; $deadline:ident) -> $result:ty, on $id:expr;)*) => {
        pub mod libc_next {
            use super::*;
            crate::next::next! {
                $(fn $name($($argument: $type,)* $deadline: *const timespec) -> $result;)*
            }
        }
        $(
            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name($($argument: $type,)* $deadline: *const timespec) -> $result {
                // SAFETY: the caller's arguments are passed on, with another valid deadline.
                unsafe { until($id, $deadline, false, |real| libc_next::$name($($argument,)* real) as i64) as _ }
            }
        )*
    };
}

type Object = *mut c_void;

// Those of pthreads and C11 never return EINTR.
waits! {
    pthread_cond_timedwait(condition: Object, mutex: Object; end) -> c_int, on guess_clock(end);
    pthread_cond_clockwait(condition: Object, mutex: Object, id: clockid_t; end) -> c_int, on id;
    pthread_mutex_timedlock(mutex: Object; end) -> c_int, on CLOCK_REALTIME;
    pthread_mutex_clocklock(mutex: Object, id: clockid_t; end) -> c_int, on id;
    pthread_rwlock_timedrdlock(lock: Object; end) -> c_int, on CLOCK_REALTIME;
    pthread_rwlock_timedwrlock(lock: Object; end) -> c_int, on CLOCK_REALTIME;
    pthread_rwlock_clockrdlock(lock: Object, id: clockid_t; end) -> c_int, on id;
    pthread_rwlock_clockwrlock(lock: Object, id: clockid_t; end) -> c_int, on id;
    pthread_timedjoin_np(thread: libc::pthread_t, result: Object; end) -> c_int, on CLOCK_REALTIME;
    pthread_clockjoin_np(thread: libc::pthread_t, result: Object, id: clockid_t; end) -> c_int, on id;
    sem_timedwait(semaphore: Object; end) -> c_int, on CLOCK_REALTIME;
    sem_clockwait(semaphore: Object, id: clockid_t; end) -> c_int, on id;
    mq_timedsend(queue: c_int, text: *const c_char, size: usize, priority: c_uint; end) -> c_int, on CLOCK_REALTIME;
    mq_timedreceive(queue: c_int, text: *mut c_char, size: usize, priority: *mut c_uint; end) -> isize, on CLOCK_REALTIME;
    cnd_timedwait(condition: Object, mutex: Object; end) -> c_int, on CLOCK_REALTIME;
    mtx_timedlock(mutex: Object; end) -> c_int, on CLOCK_REALTIME;
}
