//! What every platform says about a file, in the form that C sees.

use core::ffi::c_long;

use crate::raw::c_enum;

/// A moment, counted from the start of 1970.
#[doc(alias = "uv_timespec_t")]
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Timespec {
    pub tv_sec: c_long,
    pub tv_nsec: c_long,
}

/// What stat(2) reports, the same on every platform.
#[doc(alias = "uv_stat_t")]
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stat {
    pub st_dev: u64,
    pub st_mode: u64,
    pub st_nlink: u64,
    pub st_uid: u64,
    pub st_gid: u64,
    pub st_rdev: u64,
    pub st_ino: u64,
    pub st_size: u64,
    pub st_blksize: u64,
    pub st_blocks: u64,
    /// 0 on Linux.
    pub st_flags: u64,
    /// 0 on Linux.
    pub st_gen: u64,
    pub st_atim: Timespec,
    pub st_mtim: Timespec,
    pub st_ctim: Timespec,
    /// Zero if the file system does not keep it.
    pub st_birthtim: Timespec,
}

/// What statfs(2) reports.
#[doc(alias = "uv_statfs_t", alias = "struct uv_statfs_s")]
#[repr(C)]
pub struct StatFs {
    pub f_type: u64,
    pub f_bsize: u64,
    pub f_blocks: u64,
    pub f_bfree: u64,
    pub f_bavail: u64,
    pub f_files: u64,
    pub f_ffree: u64,
    pub f_frsize: u64,
    pub f_spare: [u64; 3],
}

c_enum! {
    /// What a directory's entry is. Some file systems always say UV_DIRENT_UNKNOWN.
    pub enum FileKind as "uv_dirent_type_t", prefix "UV_DIRENT_" {
        Unknown = 0,
        File = 1,
        Dir = 2,
        Link = 3,
        Fifo = 4,
        Socket = 5,
        Char = 6,
        Block = 7,
    }
}
