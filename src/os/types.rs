//! What the system tells of the machine, its users and this process.

use core::ffi::{c_char, c_int, c_long, c_ulong, c_void};

use crate::raw::c_enum;

c_enum! {
    /// A clock for uv_clock_gettime().
    pub enum ClockId as "uv_clock_id", prefix "UV_CLOCK_" {
        /// Counts from some moment in the past, and never goes back.
        Monotonic = 0,
        /// Counts from 1970, and can be set.
        Realtime = 1,
    }
}

#[doc(alias = "uv_timespec64_t")]
#[repr(C)]
pub struct Timespec64 {
    pub tv_sec: i64,
    pub tv_nsec: i32,
}

#[doc(alias = "uv_timeval_t")]
#[repr(C)]
pub struct Timeval {
    pub tv_sec: c_long,
    pub tv_usec: c_long,
}

#[doc(alias = "uv_timeval64_t")]
#[repr(C)]
pub struct Timeval64 {
    pub tv_sec: i64,
    pub tv_usec: i32,
}

/// What a process or thread has used, as in getrusage(2).
#[doc(alias = "uv_rusage_t")]
#[repr(C)]
pub struct ResourceUsage {
    pub ru_utime: Timeval,
    pub ru_stime: Timeval,
    /// In kilobytes.
    pub ru_maxrss: u64,
    pub ru_ixrss: u64,
    pub ru_idrss: u64,
    pub ru_isrss: u64,
    pub ru_minflt: u64,
    pub ru_majflt: u64,
    pub ru_nswap: u64,
    pub ru_inblock: u64,
    pub ru_oublock: u64,
    pub ru_msgsnd: u64,
    pub ru_msgrcv: u64,
    pub ru_nsignals: u64,
    pub ru_nvcsw: u64,
    pub ru_nivcsw: u64,
}

/// How a CPU has spent its time since boot, in milliseconds.
#[doc(alias = "struct uv_cpu_times_s")]
#[repr(C)]
pub struct CpuTimes {
    pub user: u64,
    pub nice: u64,
    pub sys: u64,
    pub idle: u64,
    pub irq: u64,
}

/// One logical CPU.
#[doc(alias = "uv_cpu_info_t", alias = "struct uv_cpu_info_s")]
#[repr(C)]
pub struct CpuInfo {
    pub model: *const c_char,
    /// In MHz, or 0 if the system does not say.
    pub speed: c_int,
    pub cpu_times: CpuTimes,
}

/// A user's account.
#[doc(alias = "uv_passwd_t", alias = "struct uv_passwd_s")]
#[repr(C)]
pub struct Passwd {
    pub username: *mut c_char,
    pub uid: c_ulong,
    pub gid: c_ulong,
    pub shell: *mut c_char,
    pub homedir: *mut c_char,
}

/// A group of users.
#[doc(alias = "uv_group_t", alias = "struct uv_group_s")]
#[repr(C)]
pub struct Group {
    pub groupname: *mut c_char,
    pub gid: c_ulong,
    /// User names, up to a NULL.
    pub members: *mut *mut c_char,
}

/// The names of the kernel and the hardware, as in uname(2).
#[doc(alias = "uv_utsname_t", alias = "struct uv_utsname_s")]
#[repr(C)]
pub struct SystemName {
    pub sysname: [c_char; 256],
    pub release: [c_char; 256],
    pub version: [c_char; 256],
    pub machine: [c_char; 256],
}

/// An environment variable.
#[doc(alias = "uv_env_item_t", alias = "struct uv_env_item_s")]
#[repr(C)]
pub struct EnvItem {
    pub name: *mut c_char,
    pub value: *mut c_char,
}

/// A shared library.
#[doc(alias = "uv_lib_t")]
#[repr(C)]
pub struct SharedLibrary {
    pub handle: *mut c_void,
    pub errmsg: *mut c_char,
}

c_enum! {
    /// Priorities for uv_os_setpriority(). Any value between the extremes will do.
    pub enum ProcessPriority as "#define", prefix "UV_PRIORITY_" {
        Low = 19,
        BelowNormal = 10,
        Normal = 0,
        AboveNormal = -7,
        High = -14,
        Highest = -20,
    }
}
