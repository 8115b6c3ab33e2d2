//! File times, which the kernel stamps in real time.

use super::{clock, nanos};
use core::ffi::{c_char, c_int, c_uint};
use libc::{timespec, timeval, utimbuf};
use process_tree::to_timespec;

type Text = *const c_char;
type Stat = *mut libc::stat;

/// As far as its times, in a layout that is the kernel's.
#[repr(C)]
pub struct Statx {
    before: [u64; 8],
    times: [StatxTime; 4],
}

#[repr(C)]
struct StatxTime {
    seconds: i64,
    nanoseconds: u32,
}

/// Each function is libc's, followed by the statement if it has succeeded.
macro_rules! followed_by {
    ($($name:ident($($argument:ident: $type:ty),*) => $then:expr;)*) => {
        pub mod libc_next {
            use super::*;
            crate::next::next! { $(fn $name($($argument: $type),*) -> c_int;)* }
        }
        $(
            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
                // SAFETY: the caller's arguments are passed on, and are valid if the call succeeds.
                unsafe {
                    let result = libc_next::$name($($argument),*);
                    if result == 0 && clock().is_some() {
                        $then;
                    }
                    result
                }
            }
        )*
    };
}

followed_by! {
    stat(path: Text, status: Stat) => shift_stat(status);
    stat64(path: Text, status: Stat) => shift_stat(status);
    lstat(path: Text, status: Stat) => shift_stat(status);
    lstat64(path: Text, status: Stat) => shift_stat(status);
    fstat(fd: c_int, status: Stat) => shift_stat(status);
    fstat64(fd: c_int, status: Stat) => shift_stat(status);
    fstatat(fd: c_int, path: Text, status: Stat, flags: c_int) => shift_stat(status);
    fstatat64(fd: c_int, path: Text, status: Stat, flags: c_int) => shift_stat(status);
    statx(fd: c_int, path: Text, flags: c_int, mask: c_uint, status: *mut Statx) => shift_statx(status);

    // What a program calls if it was built for glibc 2.32 or older.
    __xstat(version: c_int, path: Text, status: Stat) => shift_stat(status);
    __xstat64(version: c_int, path: Text, status: Stat) => shift_stat(status);
    __lxstat(version: c_int, path: Text, status: Stat) => shift_stat(status);
    __lxstat64(version: c_int, path: Text, status: Stat) => shift_stat(status);
    __fxstat(version: c_int, fd: c_int, status: Stat) => shift_stat(status);
    __fxstat64(version: c_int, fd: c_int, status: Stat) => shift_stat(status);
    __fxstatat(version: c_int, fd: c_int, path: Text, status: Stat, flags: c_int) => shift_stat(status);
    __fxstatat64(version: c_int, fd: c_int, path: Text, status: Stat, flags: c_int) => shift_stat(status);

    utimensat(fd: c_int, path: Text, times: *const [timespec; 2], flags: c_int) => note(times);
    futimens(fd: c_int, times: *const [timespec; 2]) => note(times);
    utimes(path: Text, times: *const [timeval; 2]) => note_micros(times);
    lutimes(path: Text, times: *const [timeval; 2]) => note_micros(times);
    futimes(fd: c_int, times: *const [timeval; 2]) => note_micros(times);
    futimesat(fd: c_int, path: Text, times: *const [timeval; 2]) => note_micros(times);
    utime(path: Text, times: *const utimbuf) => note_seconds(times);
}

fn shifted(tv_sec: i64, tv_nsec: i64) -> (i64, i64) {
    // SAFETY: the time outlives the call.
    let Some((clock, time)) = clock().zip(unsafe { nanos(&timespec { tv_sec, tv_nsec }) }) else {
        return (tv_sec, tv_nsec);
    };
    let time = to_timespec(clock.file_time(time));
    (time.tv_sec, time.tv_nsec)
}

unsafe fn shift_stat(status: Stat) {
    // SAFETY: the kernel has just filled it in.
    let it = unsafe { &mut *status };
    (it.st_atime, it.st_atime_nsec) = shifted(it.st_atime, it.st_atime_nsec);
    (it.st_mtime, it.st_mtime_nsec) = shifted(it.st_mtime, it.st_mtime_nsec);
    (it.st_ctime, it.st_ctime_nsec) = shifted(it.st_ctime, it.st_ctime_nsec);
}

pub unsafe fn shift_statx(status: *mut Statx) {
    // SAFETY: the kernel has just filled it in.
    for time in unsafe { &mut (*status).times } {
        let (seconds, nanoseconds) = shifted(time.seconds, time.nanoseconds.into());
        (time.seconds, time.nanoseconds) = (seconds, nanoseconds as u32);
    }
}

/// `UTIME_NOW` and `UTIME_OMIT` are not valid times, and so are left out.
pub unsafe fn note(times: *const [timespec; 2]) {
    // SAFETY: the caller passes null or two times.
    for time in unsafe { times.as_ref().into_iter().flatten().filter_map(|time| nanos(time)) } {
        clock().inspect(|clock| clock.note_file_time(time));
    }
}

unsafe fn note_micros(times: *const [timeval; 2]) {
    let precise = |it: timeval| timespec { tv_sec: it.tv_sec, tv_nsec: it.tv_usec * 1000 };
    // SAFETY: the caller passes null or two times.
    unsafe { times.as_ref().inspect(|times| note(&times.map(precise))) };
}

unsafe fn note_seconds(times: *const utimbuf) {
    let precise = |tv_sec| timespec { tv_sec, tv_nsec: 0 };
    // SAFETY: the caller passes null or two times.
    unsafe { times.as_ref().inspect(|it| note(&[it.actime, it.modtime].map(precise))) };
}
