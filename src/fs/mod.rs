//! The file system.
//!
//! Every `uv_fs_*` function makes a [`Call`] and hands it a closure that does the work. The closure
//! is kept in the request, and runs at once or on the pool, so no call is written twice.

#[allow(unsafe_code)]
mod api;
mod copy;
mod directory;
pub mod event;
mod poll;
mod send;
mod transfer;

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_int};
use core::ptr;

use crate::abi::{FsAction, FsCb, FsKind, FsRequest, Loop, Request, RequestKind, Stat};
use crate::pool::Task;
use crate::raw::heap::TryGrow;
use crate::raw::{Error, Private, Ptr, Result, Status, Str};
use crate::sys::fd::OwnedFd;
use crate::sys::file::path::Links;

/// What a call's work returns, as the number that goes in `result`.
trait Answer {
    fn number(self) -> usize;
}

impl Answer for () {
    fn number(self) -> usize {
        0
    }
}

impl Answer for usize {
    fn number(self) -> usize {
        self
    }
}

impl Answer for OwnedFd {
    fn number(self) -> usize {
        self.release().0 as usize
    }
}

/// A request that is being made ready, or the error that ended that.
#[derive(Clone, Copy)]
struct Call(Result<Ptr<FsRequest>>);

impl Call {
    #[inline(never)]
    fn new(
        event_loop: Option<Ptr<Loop>>,
        request: Option<Ptr<FsRequest>>,
        kind: FsKind,
        callback: FsCb,
    ) -> Self {
        let Some(request) = request.map(Ptr::claimed) else { return Self(Err(Error::EINVAL)) };
        // Programs go on reading a status while they use its request for other calls.
        let statbuf = Cell::new(request.statbuf.get());
        request.init_request(RequestKind::Fs, |base| FsRequest {
            r#loop: event_loop,
            cb: callback,
            statbuf,
            ..FsRequest::new(base, kind)
        });
        Self(Ok(request)).require(callback.is_none() || event_loop.is_some())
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
    fn run<T: Answer>(self, work: impl Fn(Ptr<FsRequest>) -> Result<T> + Copy + 'static) -> c_int {
        self.dispatch(FsAction::new(move |request| work(request).map(T::number)))
    }

    fn on_path<T: Answer>(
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
        self.with_paths(&paths).run(move |it| work(it.path()?, it.new_path.get().required()?))
    }

    /// For work that leaves a block from the heap in `ptr`.
    fn find<T>(self, path: Str, work: impl Fn(&CStr) -> Result<*mut T> + Copy + 'static) -> c_int {
        self.with_paths(&[path]).run(move |it| work(it.path()?).map(|found| it.point_at(found)))
    }

    /// For work that completes the path in place.
    fn on_template<T: Answer>(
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

impl FsRequest {
    fn new(base: Request, kind: FsKind) -> Self {
        Self {
            base,
            fs_type: kind,
            r#loop: None,
            cb: None,
            result: Cell::new(0),
            ptr: Cell::default(),
            path: Cell::new(Str::NULL),
            statbuf: Cell::default(),
            new_path: Cell::new(Str::NULL),
            unused: Private::default(),
            bufs: ptr::null_mut(),
            work: Private::default(),
        }
    }

    fn path(&self) -> Result<&CStr> {
        self.path.get().required()
    }

    /// Sets `path` and perhaps `new_path`, to copies if the call outlives or changes them.
    fn keep_paths(&self, paths: &[Str]) -> Result {
        let mut fields = [&self.path, &self.new_path].into_iter().zip(paths);
        if self.cb.is_none() && !matches!(self.fs_type, FsKind::Mkdtemp | FsKind::Mkstemp) {
            return fields.try_for_each(|(field, &path)| path.required().map(|_| field.set(path)));
        }
        let mut copies = Vec::new();
        let mut starts = [0; 2];
        for (path, start) in paths.iter().zip(&mut starts) {
            *start = copies.len();
            copies.try_extend(path.required()?.to_bytes_with_nul().iter().copied())?;
        }
        for ((field, _), start) in fields.zip(starts) {
            field.set(Str::starting_at(&copies, start));
        }
        self.work.paths.set(copies);
        Ok(())
    }

    fn point_at<T>(&self, found: *mut T) {
        self.ptr.set(found.cast());
    }

    fn report(&self, stat: Result<Stat>) -> Result {
        self.statbuf.set(stat?);
        self.point_at(self.statbuf.as_ptr());
        Ok(())
    }

    fn conclude(&self, result: Result<usize>) {
        self.result.set(result.status());
    }

    /// Concludes a synchronous call, and returns what the C function does.
    fn answer(&self, result: Result<usize>) -> c_int {
        self.conclude(result);
        self.result.get() as c_int
    }

    fn outcome(&self) -> Result {
        Error::from_code(self.result.get() as c_int).map_or(Ok(()), Err)
    }

    /// Ends a call that never began its work. It needs no cleaning up.
    #[cold]
    fn fail(&self, error: Error) {
        self.conclude(Err(error));
        self.point_at(ptr::null_mut::<()>());
        self.release_arguments();
    }

    fn release_arguments(&self) {
        self.path.set(Str::NULL);
        self.new_path.set(Str::NULL);
        self.work.paths.take();
        self.work.buffers.take();
    }
}

impl Ptr<FsRequest> {
    fn enqueue(self, action: FsAction) -> Result {
        self.work.action.set(Some(action));
        self.submit(self.r#loop.ok_or(Error::EINVAL)?)
    }
}

impl Task for FsRequest {
    fn run(request: Ptr<Self>) {
        if let Some(action) = request.work.action.get() {
            request.conclude(action.call(request));
        }
    }

    fn finish(request: Ptr<Self>, outcome: Result) {
        if let Err(error) = outcome {
            request.conclude(Err(error));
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
