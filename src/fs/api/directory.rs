use alloc::boxed::Box;
use core::ffi::c_int;

use crate::fs::request::{FsCb, FsKind, FsRequest};
use crate::fs::{Call, Dir, Dirent, directory};
use crate::raw::{Error, Out, Ptr, Result, Str};
use crate::reactor::{In, Loop, Uninit};
use crate::sys::file::path;

/// mkdir(2). UV_EEXIST if the path exists, UV_ENOENT if its parent does not.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_mkdir(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    mode: c_int,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Mkdir, cb)
        .on_path(path, move |path| path::mkdir(path, mode.cast_unsigned()))
}

/// Makes a directory whose name is `tpl` with its final XXXXXX replaced. `req->path` is the name.
/// UV_EINVAL if it does not end so.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_mkdtemp(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    tpl: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Mkdtemp, cb).on_template(tpl, path::mkdtemp)
}

/// rmdir(2). UV_ENOTEMPTY if the directory has entries.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_rmdir(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Rmdir, cb).on_path(path, path::rmdir)
}

/// Lists a whole directory, without "." and "..", in strcmp() order. The result is the count, and
/// uv_fs_scandir_next() gives the entries. The flags are unused.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_scandir(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    _flags: c_int,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Scandir, cb).on_path(path, directory::scan)
}

/// Stores the next entry that uv_fs_scandir() found, or returns UV_EOF. Its name lasts until the
/// next call, or uv_fs_req_cleanup().
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_scandir_next(req: In<FsRequest>, ent: Out<Dirent>) -> Result {
    req.enter().next_scanned().map(|entry| _ = ent.write(entry))
}

/// Points `req->ptr` at a uv_dir_t, which lasts until uv_fs_closedir().
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_opendir(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    path: Str,
    cb: FsCb,
) -> c_int {
    Call::new(r#loop, req, FsKind::Opendir, cb).on_path(path, directory::open)
}

/// Stores up to `dir->nentries` more entries in `dir->dirents`, without "." and "..". The result is
/// the count, which is 0 at the end. The names last until uv_fs_req_cleanup(), which sets them to
/// NULL, and so must come before uv_fs_closedir().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_readdir(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    dir: Option<Ptr<Dir>>,
    cb: FsCb,
) -> c_int {
    let dir = dir.filter(|dir| !dir.dirents.get().is_null()).ok_or(Error::EINVAL);
    Call::new(r#loop, req, FsKind::Readdir, cb)
        .prepare(|req| dir.map(|dir| req.ptr.set(dir.raw().cast())))
        // SAFETY: the caller vouches for its array.
        .run(move |req| unsafe { req.read_directory(dir?) })
}

/// Closes and frees `dir`, unless the request is cancelled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_closedir(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<FsRequest>>,
    dir: Option<Ptr<Dir>>,
    cb: FsCb,
) -> c_int {
    // SAFETY: it came from uv_fs_opendir(), and the caller is done with it.
    let close = |dir: Ptr<Dir>| drop(unsafe { Box::from_raw(dir.raw()) });
    Call::new(r#loop, req, FsKind::Closedir, cb)
        .require(dir.is_some())
        .run(move |_| dir.map(close).ok_or(Error::EINVAL))
}
