//! `syscall()`, through which the libraries of Rust and C++ wait on futexes, and libuv reads
//! file times.
//!
//! It does not look up libc's, because allocators call it before that is safe. The time that it
//! reads stays real.

use super::relative::lasting;
use super::{absolute, alarms, datagrams, files, nanos};
use core::arch::asm;
use core::ffi::{c_int, c_long};
use libc::{
    FUTEX_LOCK_PI, FUTEX_LOCK_PI2, FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_WAIT_REQUEUE_PI, timespec,
};
use process_tree::{futex_clock, to_timespec};

/// On these architectures, variadic integers arrive where fixed ones do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn syscall(
    number: c_long,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> c_long {
    // SAFETY: the caller's arguments are passed on, with at most another valid time among them.
    unsafe {
        let with_third = |c: usize| call(number, [a, b, c, d, e, f]);
        let with_fourth = |d: *const timespec| call(number, [a, b, c, d as usize, e, f]);
        match (number, b as c_int & libc::FUTEX_CMD_MASK) {
            (libc::SYS_futex, FUTEX_WAIT) => {
                lasting(nanos(d as _), false, |turn| {
                    with_fourth(turn.pick(d as _, &to_timespec(0)))
                })
                .0
            }
            (
                libc::SYS_futex,
                FUTEX_WAIT_BITSET | FUTEX_LOCK_PI | FUTEX_LOCK_PI2 | FUTEX_WAIT_REQUEUE_PI,
            ) => absolute::until(futex_clock(b as c_int), d as _, false, with_fourth),
            (libc::SYS_futex_waitv, _) => absolute::until(e as c_int, d as _, false, with_fourth),
            (libc::SYS_clock_nanosleep, _) if b as c_int & libc::TIMER_ABSTIME != 0 => {
                absolute::until(a as c_int, c as _, false, |end| with_third(end as usize))
            }
            (libc::SYS_timerfd_settime, _) => {
                alarms::in_real_time(b as c_int, c as _, |new| with_third(new as usize))
            }
            _ => {
                let result = with_third(c);
                match (number, result) {
                    (libc::SYS_statx, 0) => files::shift_statx(e as _),
                    (libc::SYS_utimensat, 0) => files::note(c as _),
                    (libc::SYS_sendmmsg, _) => datagrams::note_batch(b as _, result),
                    _ => {}
                }
                result
            }
        }
    }
}

unsafe fn call(number: c_long, [a, b, c, d, e, f]: [usize; 6]) -> c_long {
    let result: c_long;
    // SAFETY: this is the kernel's calling convention, and the caller vouches for the call.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "syscall", inlateout("rax") number => result, out("rcx") _, out("r11") _,
            in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d, in("r8") e, in("r9") f,
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "svc 0", in("x8") number, inlateout("x0") a => result,
            in("x1") b, in("x2") c, in("x3") d, in("x4") e, in("x5") f,
        );
        if (-4095..0).contains(&result) {
            *libc::__errno_location() = -result as c_int;
            return -1;
        }
    }
    result
}
