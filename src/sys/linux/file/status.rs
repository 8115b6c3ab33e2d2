//! The status of files and file systems.

use core::ffi::{CStr, c_int, c_uint};
use core::mem::MaybeUninit;

use super::path::Links;
use crate::raw::{Error, Result};
use crate::sys::fd::Fd;
use crate::sys::linux::perform;
use crate::sys::metadata::{EntryKind, Stat, StatFs, Timespec};

const EVERYTHING: c_uint = libc::STATX_BASIC_STATS | libc::STATX_BTIME;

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
        statx(libc::AT_FDCWD, path, links as c_int, EVERYTHING)
    }

    pub(crate) fn kind(&self) -> EntryKind {
        // The type in a directory's entry is the top four bits of the mode.
        EntryKind::from_system((self.st_mode >> 12) as u8)
    }
}

impl Fd {
    pub fn stat(self) -> Result<Stat> {
        self.statx(0, EVERYTHING)
    }

    /// The kind and size as they are known here, without asking a file server.
    pub fn cached_kind_and_size(self) -> Result<(EntryKind, u64)> {
        let stat = self.statx(libc::AT_STATX_DONT_SYNC, libc::STATX_TYPE | libc::STATX_SIZE)?;
        Ok((stat.kind(), stat.st_size))
    }

    /// Whether the file is on a Windows share, where modes cannot be changed.
    pub fn has_fixed_mode(self) -> bool {
        const SMB_SMB2_AND_CIFS: [u32; 3] = [0x517b, 0xfe53_4d42, 0xff53_4d42];
        // SAFETY: a successful call fills the struct.
        let system = unsafe { filled_by(|out| libc::fstatfs(self.0, out)) };
        system.is_ok_and(|system| SMB_SMB2_AND_CIFS.contains(&(system.f_type as u32)))
    }

    fn statx(self, flags: c_int, fields: c_uint) -> Result<Stat> {
        // One negative number would mean the working directory.
        if !self.is_open() {
            return Err(Error::EBADF);
        }
        statx(self.0, c"", flags | libc::AT_EMPTY_PATH, fields)
    }
}

impl StatFs {
    pub(crate) fn of(path: &CStr) -> Result<Self> {
        // SAFETY: `path` is terminated, and a successful call fills the struct.
        let system = unsafe { filled_by(|out| libc::statfs(path.as_ptr(), out)) }?;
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

#[inline(never)]
fn statx(base: c_int, path: &CStr, flags: c_int, fields: c_uint) -> Result<Stat> {
    // SAFETY: `path` is terminated, and a successful call fills the struct.
    let file = unsafe { filled_by(|out| libc::statx(base, path.as_ptr(), flags, fields, out)) }?;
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

/// # Safety
///
/// `call` writes a whole `T` unless it returns -1.
unsafe fn filled_by<T>(call: impl Fn(*mut T) -> c_int) -> Result<T> {
    let mut out = MaybeUninit::uninit();
    perform(|| call(out.as_mut_ptr()))?;
    // SAFETY: as documented above.
    Ok(unsafe { out.assume_init() })
}
