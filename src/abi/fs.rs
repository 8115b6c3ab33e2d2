//! File requests.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{c_int, c_void};

use super::{Loop, Request};
use crate::raw::{Buf, Buffers, Deferred, Private, Ptr, Result, Str, c_enum, extends};
use crate::sys::file::directory::Directory;
pub use crate::sys::metadata::{EntryKind, Stat, StatFs, Timespec};

/// One call on the file system.
///
/// Given a callback, a uv_fs_*() function returns 0 and does its work on the thread pool. Without
/// one, it does the work at once and returns `result`, and the loop may be NULL. Either way, call
/// uv_fs_req_cleanup() afterwards.
#[doc(alias = "uv_fs_t", alias = "struct uv_fs_s")]
#[repr(C)]
pub struct FsRequest {
    pub base: Request,
    pub fs_type: FsKind,
    pub r#loop: Option<Ptr<Loop>>,
    pub cb: FsCb,
    /// A count, a descriptor or 0, or a negative error code.
    pub result: Cell<isize>,
    /// What the call found, if it says so.
    pub ptr: Cell<*mut c_void>,
    /// The path that the call was given.
    pub path: Cell<Str>,
    /// What uv_fs_stat(), uv_fs_lstat() or uv_fs_fstat() found.
    pub statbuf: Cell<Stat>,
    /// The second path of a call that takes two.
    pub new_path: Cell<Str>,
    pub(crate) unused: Private<(), 2>,
    /// Always NULL.
    pub bufs: *mut Buf,
    pub(crate) work: Private<FsWork, 17>,
}
extends!(FsRequest: Request);

/// Called on the loop's thread when the work is done or cancelled.
#[doc(alias = "uv_fs_cb")]
pub type FsCb = Option<extern "C" fn(req: Ptr<FsRequest>)>;

/// Does a request's work, and returns its `result`.
pub(crate) type FsAction = Deferred<Ptr<FsRequest>, Result<usize>>;

#[derive(Default)]
pub(crate) struct FsWork {
    pub action: Cell<Option<FsAction>>,
    /// What `path` and `new_path` point into, unless they are the caller's.
    pub paths: Cell<Vec<u8>>,
    pub buffers: Cell<Buffers>,
}

c_enum! {
    /// Which call a file request is for.
    pub enum FsKind as "uv_fs_type", prefix "UV_FS_" {
        Unknown = -1,
        Custom = 0,
        Open = 1,
        Close = 2,
        Read = 3,
        Write = 4,
        Sendfile = 5,
        Stat = 6,
        Lstat = 7,
        Fstat = 8,
        Ftruncate = 9,
        Utime = 10,
        Futime = 11,
        Access = 12,
        Chmod = 13,
        Fchmod = 14,
        Fsync = 15,
        Fdatasync = 16,
        Unlink = 17,
        Rmdir = 18,
        Mkdir = 19,
        Mkdtemp = 20,
        Rename = 21,
        Scandir = 22,
        Link = 23,
        Symlink = 24,
        Readlink = 25,
        Chown = 26,
        Fchown = 27,
        Realpath = 28,
        Copyfile = 29,
        Lchown = 30,
        Opendir = 31,
        Readdir = 32,
        Closedir = 33,
        Statfs = 34,
        Mkstemp = 35,
        Lutime = 36,
    }
}

/// An entry of a directory.
#[doc(alias = "uv_dirent_t", alias = "struct uv_dirent_s")]
#[repr(C)]
pub struct Dirent {
    pub name: Str,
    pub r#type: EntryKind,
}

/// A directory that uv_fs_opendir() has opened.
#[doc(alias = "uv_dir_t", alias = "struct uv_dir_s")]
#[repr(C)]
pub struct Dir {
    /// Your array, for uv_fs_readdir() to fill.
    pub dirents: Cell<*mut Dirent>,
    /// How many entries it has room for.
    pub nentries: Cell<usize>,
    pub reserved: [*mut c_void; 4],
    pub(crate) stream: Private<Cell<Option<Directory>>, 1>,
}

/// uv_fs_copyfile() fails with UV_EEXIST if the destination exists.
pub const UV_FS_COPYFILE_EXCL: c_int = 1;
/// uv_fs_copyfile() shares the source's blocks if the file system can.
pub const UV_FS_COPYFILE_FICLONE: c_int = 2;
/// uv_fs_copyfile() shares the source's blocks, or fails.
pub const UV_FS_COPYFILE_FICLONE_FORCE: c_int = 4;

/// For uv_fs_symlink() on Windows.
#[allow(dead_code)]
pub const UV_FS_SYMLINK_DIR: c_int = 1;
/// For uv_fs_symlink() on Windows.
#[allow(dead_code)]
pub const UV_FS_SYMLINK_JUNCTION: c_int = 2;
