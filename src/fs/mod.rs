//! The file system.
//!
//! Every `uv_fs_*` function makes a [`Call`] and hands it a closure that does the work. The closure
//! is kept in the request, and runs at once or on the pool, so no call is written twice.

#[allow(unsafe_code)]
mod api;
mod copy;
#[allow(unsafe_code)]
mod directory;
pub mod event;
#[allow(unsafe_code)]
mod poll;
mod request;
mod send;
mod transfer;

use core::ffi::{CStr, c_int};

#[cfg(test)]
pub use directory::{Dir, Dirent};
pub use event::FsEvent;
pub use poll::FsPoll;
pub use request::FsRequest;
use request::{FsAction, FsCb, FsKind};

use crate::raw::{Error, Ptr, Result, Status, Str};
use crate::reactor::{In, Loop, Uninit};
use crate::sys::fd::OwnedFd;
use crate::sys::file::path::Links;
use crate::sys::metadata::Stat;

/// What a call's work returns, as the number that goes in `result`.
trait IntoResult {
    fn number(self) -> usize;
}

impl IntoResult for () {
    fn number(self) -> usize {
        0
    }
}

impl IntoResult for usize {
    fn number(self) -> usize {
        self
    }
}

impl IntoResult for OwnedFd {
    fn number(self) -> usize {
        self.release().0 as usize
    }
}

/// A request that is being made ready, or the error that ended that.
#[derive(Clone, Copy)]
struct Call(Result<Ptr<FsRequest>>);

impl Call {
    fn new(
        event_loop: Option<In<Loop>>,
        request: Option<Uninit<FsRequest>>,
        kind: FsKind,
        callback: FsCb,
    ) -> Self {
        let Some(request) = request else { return Self(Err(Error::EINVAL)) };
        Self::on(request.init(event_loop.map(In::enter), kind, callback))
    }

    fn on(request: Ptr<FsRequest>) -> Self {
        Self(Ok(request)).require(request.cb.is_none() || request.r#loop.is_some())
    }

    /// Takes a step that may fail, unless an earlier one has.
    fn prepare(self, step: impl FnOnce(Ptr<FsRequest>) -> Result) -> Self {
        Self(self.0.and_then(|it| step(it).map(|()| it).inspect_err(|&error| it.fail(error))))
    }

    fn require(self, are_arguments_good: bool) -> Self {
        self.prepare(|_| if are_arguments_good { Ok(()) } else { Err(Error::EINVAL) })
    }

    #[inline(never)]
    fn with_paths(self, paths: &[Str]) -> Self {
        self.prepare(|request| request.keep_paths(paths))
    }

    /// Does `work`, now or on the pool, and returns what the C function does.
    fn run<T: IntoResult>(
        self,
        work: impl Fn(Ptr<FsRequest>) -> Result<T> + Copy + 'static,
    ) -> c_int {
        self.dispatch(FsAction::new(move |request| work(request).map(T::number)))
    }

    fn on_path<T: IntoResult>(
        self,
        path: Str,
        work: impl Fn(&CStr) -> Result<T> + Copy + 'static,
    ) -> c_int {
        self.with_paths(&[path]).run(move |request| work(request.path()?))
    }

    fn on_paths(
        self,
        paths: [Str; 2],
        work: impl Fn(&CStr, &CStr) -> Result + Copy + 'static,
    ) -> c_int {
        self.with_paths(&paths).run(move |it| work(it.path()?, it.new_path()?))
    }

    /// For work that leaves a block from the heap in `ptr`.
    fn find<T>(self, path: Str, work: impl Fn(&CStr) -> Result<*mut T> + Copy + 'static) -> c_int {
        self.with_paths(&[path]).run(move |it| work(it.path()?).map(|found| it.set_ptr(found)))
    }

    /// For work that completes the path in place.
    fn on_template<T: IntoResult>(
        self,
        template: Str,
        work: impl Fn(&mut [u8]) -> Result<T> + Copy + 'static,
    ) -> c_int {
        self.with_paths(&[template]).run(move |request| {
            let mut path = request.work.paths.take();
            let result = work(&mut path);
            request.work.paths.set(path);
            result
        })
    }

    fn stat(self, path: Str, links: Links) -> c_int {
        self.with_paths(&[path]).run(move |it| it.report(Stat::of(it.path()?, links)))
    }

    /// The request, if all is well and its caller is waiting for the result.
    fn synchronous(self) -> Option<Ptr<FsRequest>> {
        self.0.ok().filter(|request| request.cb.is_none())
    }

    #[inline(never)]
    fn dispatch(self, action: FsAction) -> c_int {
        match self.synchronous() {
            Some(request) => request.answer(action.call(request)),
            None => (self.prepare(|request| request.enqueue(action)).0).map(drop).status(),
        }
    }
}
