use core::ffi::c_int;

use crate::fs::request::{FsCb, FsKind, FsRequest};
use crate::fs::time::time_change;
use crate::fs::{Call, copy};
use crate::process::{Gid, Uid};
use crate::raw::{Str, heap};
use crate::reactor::{In, Loop, Uninit};
use crate::sys::file::path::{self, Links};
use crate::sys::metadata::{Stat, StatFs};

/// For uv_fs_symlink() on Windows.
#[allow(dead_code)]
pub const UV_FS_SYMLINK_DIR: c_int = 1;
/// For uv_fs_symlink() on Windows.
#[allow(dead_code)]
pub const UV_FS_SYMLINK_JUNCTION: c_int = 2;

/// Stores a file's status in `req->statbuf`, and points `req->ptr` at that.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_stat(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Stat, cb).on_path(path, |path| Stat::of(path, Links::Follow))
}

/// Like uv_fs_stat(), for a symbolic link itself.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_lstat(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Lstat, cb).on_path(path, |path| Stat::of(path, Links::NoFollow))
}

/// Points `req->ptr` at a uv_statfs_t for the file system that holds `path`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_statfs(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Statfs, cb)
        .on_path(path, |path| heap::try_box(StatFs::of(path)?))
}

/// access(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_access(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    mode: c_int,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Access, cb).on_path(path, move |path| path::access(path, mode))
}

/// chmod(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_chmod(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    mode: c_int,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Chmod, cb)
        .on_path(path, move |path| path::chmod(path, mode.cast_unsigned()))
}

/// chown(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_chown(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    uid: Uid,
    gid: Gid,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Chown, cb)
        .on_path(path, move |path| path::chown(path, uid, gid, Links::Follow))
}

/// lchown(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_lchown(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    uid: Uid,
    gid: Gid,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Lchown, cb)
        .on_path(path, move |path| path::chown(path, uid, gid, Links::NoFollow))
}

/// Sets the times of last access and modification, each in seconds since 1970, or UV_FS_UTIME_NOW
/// or UV_FS_UTIME_OMIT.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_utime(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    atime: f64,
    mtime: f64,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Utime, cb).on_path(path, move |path| {
        path::set_times(path, [atime, mtime].map(time_change), Links::Follow)
    })
}

/// Like uv_fs_utime(), for a symbolic link itself.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_lutime(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    atime: f64,
    mtime: f64,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Lutime, cb).on_path(path, move |path| {
        path::set_times(path, [atime, mtime].map(time_change), Links::NoFollow)
    })
}

/// unlink(2). UV_EISDIR for a directory.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_unlink(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Unlink, cb).on_path(path, path::unlink)
}

/// rename(2). UV_EXDEV between file systems, UV_ENOTEMPTY over a directory that has entries.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_rename(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    new_path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Rename, cb).on_paths([path, new_path], path::rename)
}

/// link(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_link(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    new_path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Link, cb).on_paths([path, new_path], path::link)
}

/// Makes `new_path` a symbolic link to `path`. The flags matter only on Windows.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_symlink(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    new_path: Str,
    _flags: c_int,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Symlink, cb).on_paths([path, new_path], path::symlink)
}

/// Points `req->ptr` at the target of a symbolic link, as a string. UV_EINVAL for any other file.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_readlink(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Readlink, cb).on_path(path, path::read_link)
}

/// Points `req->ptr` at the absolute path with every link resolved, as a string. UV_ENOENT if a
/// part is missing, UV_ELOOP for a cycle of links.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_realpath(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Realpath, cb).on_path(path, path::realpath)
}

/// Copies a file or what a FIFO gives, and its mode, with UV_FS_COPYFILE_* flags. After a failure,
/// the destination is removed, unless it existed and still has its old contents. UV_EISDIR for a
/// directory, UV_EINVAL for a device or an unknown flag.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_copyfile(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    new_path: Str,
    flags: c_int,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Copyfile, cb)
        .require(flags & !copy::KNOWN_FLAGS == 0)
        .on_paths([path, new_path], move |from, to| copy::copy_file(from, to, flags))
}
