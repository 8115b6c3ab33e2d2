//! A file request, and what it holds between its call and its clean-up.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{c_char, c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr;

use crate::pool::{self, Task};
use crate::raw::{
    Buf, Buffers, Deferred, Error, Private, Ptr, Result, c_enum, count_or_code, extends, has,
};
use crate::reactor::probe::{self, Operation, Span};
use crate::reactor::{Loop, Request, RequestKind, Uninit};
use crate::sys::fd::Fd;
use crate::sys::metadata::Stat;

/// One call on the file system.
///
/// Given a callback, a uv_fs_*() function returns 0 and does its work on the thread pool. Without
/// one, it does the work at once and returns `result`, and the loop may be NULL. Either way, call
/// uv_fs_req_cleanup() afterwards. Paths are copied; buffers must last until the callback. A NULL
/// request or path gives UV_EINVAL, and no callback. The system call's errors go in `result`: for a
/// path, most often UV_ENOENT, UV_EACCES, UV_ENOTDIR or UV_EEXIST, and for a file, UV_EBADF.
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
    pub path: Cell<*const c_char>,
    /// What uv_fs_stat(), uv_fs_lstat() or uv_fs_fstat() found.
    pub statbuf: Cell<MaybeUninit<Stat>>,
    /// The second path of a call that takes two.
    pub new_path: Cell<*const c_char>,
    /// The descriptor that the call was given.
    pub(crate) file: Private<Cell<Fd>, 2>,
    /// Always NULL.
    pub bufs: *mut Buf,
    pub(super) work: Private<FsWork, 17>,
}
extends!(FsRequest: Request, RequestKind::Fs);
has!(FsRequest: Cell<MaybeUninit<Stat>> = statbuf);

/// Called on the loop's thread when the work is done or cancelled.
#[doc(alias = "uv_fs_cb")]
pub type FsCb = Option<extern "C" fn(req: Ptr<FsRequest>)>;

/// Does a request's work, and returns its `result`.
pub type FsAction = Deferred<Ptr<FsRequest>, Result<usize>>;

#[derive(Default)]
pub(super) struct FsWork {
    action: Cell<Option<FsAction>>,
    /// What `path` and `new_path` point into, unless they are the caller's.
    pub(super) paths: Cell<Vec<u8>>,
    pub(super) buffers: Cell<Buffers>,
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

impl FsRequest {
    #[inline(always)] // For call_fs_*: the request is then built in place.
    pub(super) fn new(base: Request, r#loop: Option<Ptr<Loop>>, kind: FsKind, cb: FsCb) -> Self {
        Self {
            base,
            fs_type: kind,
            r#loop,
            cb,
            result: Cell::new(0),
            ptr: Cell::default(),
            path: Cell::new(ptr::null()),
            statbuf: Cell::new(MaybeUninit::uninit()),
            new_path: Cell::new(ptr::null()),
            file: Private::new(Cell::new(Fd::NONE)),
            bufs: ptr::null_mut(),
            work: Private::default(),
        }
    }

    pub(crate) fn outcome(&self) -> Result {
        self.result.get().try_into().ok().and_then(Error::from_code).map_or(Ok(()), Err)
    }

    /// Ends a call that never began its work. It needs no cleaning up.
    pub(super) fn fail(&self, error: Error) {
        self.result.set(error.code() as isize);
        self.ptr.take();
        self.release_arguments();
    }

    /// The address of some memory that only uv_fs_req_cleanup() frees.
    pub(crate) fn owned_block(&self) -> Option<usize> {
        use FsKind::*;
        let block = match self.fs_type {
            Readlink | Realpath | Scandir | Statfs if self.cb.is_none() => self.ptr.get().addr(),
            kind if self.cb.is_some() || matches!(kind, Mkdtemp | Mkstemp) => {
                self.path.get().addr()
            }
            _ => 0,
        };
        (block != 0).then_some(block)
    }

    pub(super) fn release_arguments(&self) {
        self.path.set(ptr::null());
        self.new_path.set(ptr::null());
        self.work.paths.take();
        self.work.buffers.take();
    }
}

#[allow(unsafe_code)]
impl Uninit<FsRequest> {
    /// Programs go on reading a status while they use its request for other calls, so that stays.
    pub(super) fn init(
        self,
        event_loop: Option<Ptr<Loop>>,
        kind: FsKind,
        cb: FsCb,
    ) -> Ptr<FsRequest> {
        self.init_request(|base| FsRequest {
            // SAFETY: any bytes will do for a `MaybeUninit`.
            statbuf: unsafe { self.old_bytes::<Cell<MaybeUninit<Stat>>>().assume_init() },
            ..FsRequest::new(base, event_loop, kind, cb)
        })
    }
}

impl Ptr<FsRequest> {
    /// Does the work on this thread, and returns what a synchronous C function does.
    pub(super) fn perform(self, work: impl Fn() -> Result<usize>) -> c_int {
        let outcome = || probe::inject(Operation::File(self.request())).and_then(|()| work());
        probe::span(|| Span::File(self.request()), || self.result.set(count_or_code(outcome())));
        self.result.get() as c_int
    }

    pub(super) fn enqueue(self, action: FsAction) -> Result {
        self.work.action.set(Some(action));
        pool::submit(self, self.r#loop.ok_or(Error::EINVAL)?)
    }
}

impl Task for FsRequest {
    fn run(request: Ptr<Self>) {
        if let Some(action) = request.work.action.get() {
            request.perform(|| action.call(request));
        }
    }

    fn finish(request: Ptr<Self>, outcome: Result) {
        if let Err(error) = outcome {
            request.result.set(error.code() as isize);
        }
        request.call(request.cb, ());
    }

    fn abandon(request: Ptr<Self>) -> Result {
        core::mem::forget((request.work.paths.take(), request.work.buffers.take()));
        match request.fs_type {
            // It may be closed already, so the program must not try again.
            FsKind::Close | FsKind::Closedir => Ok(()),
            FsKind::Readdir => Err(Error::ECANCELED),
            _ => {
                request.ptr.take();
                Err(Error::ECANCELED)
            }
        }
    }
}
