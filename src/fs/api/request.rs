use core::ffi::{c_char, c_int, c_void};

use crate::fs::request::{FsKind, FsRequest};
use crate::raw::heap;
use crate::reactor::{Access, In, RequestKind};
use crate::sys::metadata::Stat;

/// Frees what a finished request holds, including `path` and what `ptr` points at. It may be called
/// twice, with NULL, or on a request that is all zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_fs_req_cleanup(req: Option<In<FsRequest>>) {
    let Some(req) = req.filter(|req| req.peek().r#type == RequestKind::Fs) else { return };
    let req = req.enter_to(Access::Close);
    req.release_arguments();
    // SAFETY: the caller cleans up before it closes the directory.
    unsafe { req.clear_dirents() };
    req.release_listing();
    let found = req.ptr.take();
    if matches!(req.fs_type, FsKind::Readlink | FsKind::Realpath | FsKind::Statfs) {
        // SAFETY: those calls leave null or a block that the request owns.
        unsafe { heap::free(found) }
    }
}

/// `req->fs_type`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_get_type(req: &FsRequest) -> FsKind {
    req.fs_type
}

/// `req->result`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_get_result(req: &FsRequest) -> isize {
    req.result.get()
}

/// The `errno` of a request that failed.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_get_system_error(req: &FsRequest) -> c_int {
    -req.result.get() as c_int
}

/// `req->ptr`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_get_ptr(req: &FsRequest) -> *mut c_void {
    req.ptr.get()
}

/// `req->path`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_get_path(req: &FsRequest) -> *const c_char {
    req.path.get()
}

/// `&req->statbuf`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_fs_get_statbuf(req: In<FsRequest>) -> *mut Stat {
    req.peek().statbuf.as_ptr().cast()
}
