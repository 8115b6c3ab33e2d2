//! The status of files and file systems.

use core::ffi::{CStr, c_int};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::path::Links;
use crate::raw::{Error, Result};
use crate::sys::fd::Fd;
use crate::sys::linux::retry_out;
use crate::sys::metadata::{FileKind, Stat, StatFs, Timespec};

/// What to do with one of a file's times.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct TimeChange(libc::timespec);

impl TimeChange {
    pub const NOW: Self = Self::to(Timespec { tv_sec: 0, tv_nsec: libc::UTIME_NOW });
    pub const KEEP: Self = Self::to(Timespec { tv_sec: 0, tv_nsec: libc::UTIME_OMIT });

    pub const fn to(Timespec { tv_sec, tv_nsec }: Timespec) -> Self {
        Self(libc::timespec { tv_sec, tv_nsec })
    }
}

impl Stat {
    pub(crate) fn of(path: &CStr, links: Links) -> Result<Self> {
        let call = match links {
            Links::Follow => libc::stat,
            Links::NoFollow => libc::lstat,
        };
        // SAFETY: `path` is terminated, and a successful call fills the struct.
        let fallback = || unsafe { retry_out(|out| call(path.as_ptr(), out)) };
        statx_or(libc::AT_FDCWD, path, links as c_int, &fallback)
    }

    /// As in libuv, the time of the last change stands in for that of birth.
    fn from_basic(file: libc::stat) -> Self {
        let changed = Timespec { tv_sec: file.st_ctime, tv_nsec: file.st_ctime_nsec };
        Self {
            st_dev: file.st_dev,
            st_mode: file.st_mode.into(),
            st_nlink: file.st_nlink as _,
            st_uid: file.st_uid.into(),
            st_gid: file.st_gid.into(),
            st_rdev: file.st_rdev,
            st_ino: file.st_ino,
            st_size: file.st_size as u64,
            st_blksize: file.st_blksize as u64,
            st_blocks: file.st_blocks as u64,
            st_flags: 0,
            st_gen: 0,
            st_atim: Timespec { tv_sec: file.st_atime, tv_nsec: file.st_atime_nsec },
            st_mtim: Timespec { tv_sec: file.st_mtime, tv_nsec: file.st_mtime_nsec },
            st_ctim: changed,
            st_birthtim: changed,
        }
    }

    pub(crate) fn is_null_device(&self) -> bool {
        self.kind() == FileKind::Char && self.st_rdev == libc::makedev(1, 3)
    }

    pub(crate) fn kind(&self) -> FileKind {
        FileKind::from_mode(self.st_mode as u32)
    }
}

impl Fd {
    pub fn stat(self) -> Result<Stat> {
        // One negative number would mean the working directory.
        Error::EBADF.unless(self.is_open())?;
        statx_or(self.0, c"", libc::AT_EMPTY_PATH, &|| self.fstat())
    }

    /// All but the time of birth. Which call `fstat` makes depends on glibc's version, so a sandbox
    /// that was written for another one may refuse it.
    pub fn basic_stat(self) -> Result<Stat> {
        self.fstat().map(Stat::from_basic).or_else(|_| self.stat())
    }

    pub fn kind(self) -> Result<FileKind> {
        self.fstat().map(|file| FileKind::from_mode(file.st_mode))
    }

    /// Whether the file is on a Windows share, where modes cannot be changed.
    pub fn has_fixed_mode(self) -> bool {
        const SMB_SMB2_AND_CIFS: [u32; 3] = [0x517b, 0xfe53_4d42, 0xff53_4d42];
        // SAFETY: a successful call fills the struct.
        let system = unsafe { retry_out(|out| libc::fstatfs(self.0, out)) };
        system.is_ok_and(|system| SMB_SMB2_AND_CIFS.contains(&(system.f_type as u32)))
    }
}

impl StatFs {
    pub(crate) fn of(path: &CStr) -> Result<Self> {
        // SAFETY: `path` is terminated, and a successful call fills the struct.
        let system = unsafe { retry_out(|out| libc::statfs(path.as_ptr(), out)) }?;
        Ok(Self {
            f_type: system.f_type as u64,
            f_bsize: system.f_bsize as u64,
            f_blocks: system.f_blocks,
            f_bfree: system.f_bfree,
            f_bavail: system.f_bavail,
            f_files: system.f_files,
            f_ffree: system.f_ffree,
            f_frsize: system.f_frsize as u64,
            f_spare: [0; 3],
        })
    }
}

/// Seccomp profiles refuse `statx` with `EPERM` or `ENOSYS`, and Cray's DVS with `ENOTSUP`.
fn statx_or(
    base: c_int,
    path: &CStr,
    flags: c_int,
    fallback: &dyn Fn() -> Result<libc::stat>,
) -> Result<Stat> {
    static IS_REFUSED: AtomicBool = AtomicBool::new(false);
    if !IS_REFUSED.load(Relaxed) {
        match statx(base, path, flags) {
            Err(Error::EPERM | Error::ENOSYS | Error::ENOTSUP | Error::EINVAL) => {}
            result => return result,
        }
    }
    // If this fails too, the fault may have been the file's.
    let file = fallback()?;
    IS_REFUSED.store(true, Relaxed);
    Ok(Stat::from_basic(file))
}

fn statx(base: c_int, path: &CStr, flags: c_int) -> Result<Stat> {
    let fields = libc::STATX_BASIC_STATS | libc::STATX_BTIME;
    // SAFETY: `path` is terminated, and a successful call fills the struct. libc's wrapper would
    // hide `ENOSYS` behind a fallback of its own.
    let file: libc::statx = unsafe {
        retry_out(|out| {
            libc::syscall(libc::SYS_statx, base, path.as_ptr(), flags, fields, out) as c_int
        })
    }?;
    let time =
        |at: libc::statx_timestamp| Timespec { tv_sec: at.tv_sec, tv_nsec: at.tv_nsec.into() };
    Ok(Stat {
        st_dev: libc::makedev(file.stx_dev_major, file.stx_dev_minor),
        st_mode: file.stx_mode.into(),
        st_nlink: file.stx_nlink.into(),
        st_uid: file.stx_uid.into(),
        st_gid: file.stx_gid.into(),
        st_rdev: libc::makedev(file.stx_rdev_major, file.stx_rdev_minor),
        st_ino: file.stx_ino,
        st_size: file.stx_size,
        st_blksize: file.stx_blksize.into(),
        st_blocks: file.stx_blocks,
        st_flags: 0,
        st_gen: 0,
        st_atim: time(file.stx_atime),
        st_mtim: time(file.stx_mtime),
        st_ctim: time(file.stx_ctime),
        st_birthtim: time(file.stx_btime),
    })
}
