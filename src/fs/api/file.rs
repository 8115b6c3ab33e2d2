use core::ffi::{c_int, c_uint};

use crate::fs::Call;
use crate::fs::request::{FsCb, FsKind, FsRequest};
use crate::fs::send::send;
use crate::fs::time::time_change;
use crate::process::{Gid, Uid};
use crate::raw::{Buf, Str, slice_from_c};
use crate::reactor::{File, In, Loop, Uninit};
use crate::sys::fd;
use crate::sys::file::path::mkstemp;

/// open(2), with UV_FS_O_* flags. The result is a descriptor that is yours to close, and is closed
/// on exec. UV_ENOENT, UV_EACCES, UV_EEXIST, UV_EISDIR and UV_EMFILE are the usual errors.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_open(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    flags: c_int,
    mode: c_int,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Open, cb)
        .on_path(path, move |path| fd::open_with_mode(path, flags, mode.cast_unsigned()))
}

/// Creates and opens a file whose name is `tpl` with its final XXXXXX replaced. The result is the
/// descriptor, and `req->path` the name, which is empty after a failure.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_mkstemp(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    tpl: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Mkstemp, cb)
        .on_template(tpl, |template| mkstemp(template).inspect_err(|_| template.fill(0)))
}

/// close(2). The descriptor is released even after an error, other than UV_EBADF or UV_ECANCELED.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_close(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Close, cb).with_file(file).run(move |_| file.close())
}

/// Reads into the first 1024 of `bufs` from `offset`, or from the file's position if that is
/// negative. The result is the count, which is 0 at the end. The array itself need not outlive the
/// call. UV_EINVAL if it is empty, UV_ESPIPE for an offset in a pipe, UV_EINTR after a signal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_read(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    bufs: *const Buf,
    nbufs: c_uint,
    offset: i64,
    cb: FsCb,
) -> c_int {
    // SAFETY: the caller vouches for the array.
    let bufs = unsafe { slice_from_c(bufs, nbufs as usize) };
    Call::new(r#loop, req, FsKind::Read, cb).read(file, bufs, (offset >= 0).then_some(offset))
}

/// Writes all of `bufs` at `offset`, or at the file's position if that is negative. The result is
/// the count. It falls short if an error, such as UV_ENOSPC, follows some progress, and where a
/// call without a callback would pass 2 GiB. The array itself need not outlive the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_write(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    bufs: *const Buf,
    nbufs: c_uint,
    offset: i64,
    cb: FsCb,
) -> c_int {
    // SAFETY: the caller vouches for the array.
    let bufs = unsafe { slice_from_c(bufs, nbufs as usize) };
    Call::new(r#loop, req, FsKind::Write, cb).write(file, bufs, (offset >= 0).then_some(offset))
}

/// Writes up to `length` bytes of `in_fd`, from `in_offset` on, to any `out_fd`, and waits while
/// that is full. The result is the count, which can fall short as uv_fs_write()'s does. If the
/// reader of a pipe or socket goes away meanwhile, it is the error.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_sendfile(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    out_fd: File,
    in_fd: File,
    in_offset: i64,
    length: usize,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Sendfile, cb)
        .with_file(in_fd)
        .run(move |req| send(out_fd, in_fd, in_offset, length.min(req.max_count())))
}

/// Like uv_fs_stat(), for an open file.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_fstat(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Fstat, cb).with_file(file).run(move |_| file.stat())
}

/// ftruncate(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_ftruncate(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    offset: i64,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Ftruncate, cb)
        .with_file(file)
        .run(move |_| file.truncate(offset))
}

/// fsync(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_fsync(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Fsync, cb).with_file(file).run(move |_| file.sync())
}

/// fdatasync(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_fdatasync(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Fdatasync, cb).with_file(file).run(move |_| file.sync_data())
}

/// fchmod(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_fchmod(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    mode: c_int,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Fchmod, cb)
        .with_file(file)
        .run(move |_| file.chmod(mode.cast_unsigned()))
}

/// fchown(2).
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_fchown(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    uid: Uid,
    gid: Gid,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Fchown, cb).with_file(file).run(move |_| file.chown(uid, gid))
}

/// Like uv_fs_utime(), for an open file.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_futime(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    file: File,
    atime: f64,
    mtime: f64,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Futime, cb)
        .with_file(file)
        .run(move |_| file.set_times([atime, mtime].map(time_change)))
}
