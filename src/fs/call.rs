//! Every `uv_fs_*` function makes a [`Call`] and hands it a closure that does the work. The closure
//! runs at once, or is kept in the request and runs on the pool, so no call is written twice.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_char, c_int};
use core::mem::MaybeUninit;

use super::request::{FsAction, FsCb, FsKind, FsRequest};
use crate::raw::heap::TryGrow;
use crate::raw::{Error, OwnedStr, Ptr, Result, Str};
use crate::reactor::{In, Loop, Uninit};
use crate::sys::fd::{Fd, OwnedFd};
use crate::sys::metadata::Stat;

/// A request that is being prepared, or the error that ended that.
#[derive(Clone, Copy)]
pub struct Call(Result<Ptr<FsRequest>>);

/// What a call's work returns.
pub trait FsOutput {
    /// Moves it into the request, and returns the number for `result`.
    fn store(self, request: &FsRequest) -> usize;
}

impl FsOutput for () {
    fn store(self, _: &FsRequest) -> usize {
        0
    }
}

impl FsOutput for usize {
    fn store(self, _: &FsRequest) -> usize {
        self
    }
}

impl FsOutput for OwnedFd {
    fn store(self, _: &FsRequest) -> usize {
        self.release().0 as usize
    }
}

impl FsOutput for Stat {
    fn store(self, request: &FsRequest) -> usize {
        request.statbuf.set(MaybeUninit::new(self));
        request.ptr.set(request.statbuf.as_ptr().cast());
        0
    }
}

impl FsOutput for OwnedStr {
    fn store(self, request: &FsRequest) -> usize {
        request.ptr.set(self.into_raw().cast());
        0
    }
}

impl<T> FsOutput for Box<T> {
    fn store(self, request: &FsRequest) -> usize {
        request.ptr.set(Self::into_raw(self).cast());
        0
    }
}

impl Call {
    pub fn new(
        event_loop: Option<In<Loop>>,
        request: Option<Uninit<FsRequest>>,
        kind: FsKind,
        callback: FsCb,
    ) -> Self {
        let Some(request) = request else { return Self(Err(Error::EINVAL)) };
        Self::on(request.init(event_loop.map(In::enter), kind, callback))
    }

    pub fn on(request: Ptr<FsRequest>) -> Self {
        Self(Ok(request)).require(request.cb.is_none() || request.r#loop.is_some())
    }

    /// Takes a step that may fail, unless an earlier one has.
    pub fn prepare(self, step: impl FnOnce(Ptr<FsRequest>) -> Result) -> Self {
        Self(self.0.and_then(|it| step(it).map(|()| it).inspect_err(|&error| it.fail(error))))
    }

    pub fn require(self, are_arguments_valid: bool) -> Self {
        self.prepare(|_| Error::EINVAL.unless(are_arguments_valid))
    }

    pub fn with_file(self, file: Fd) -> Self {
        Self(self.0.inspect(|request| request.file.set(file)))
    }

    /// Does `work`, now or on the pool, and returns what the C function does.
    pub fn run<T: FsOutput>(
        self,
        work: impl Fn(Ptr<FsRequest>) -> Result<T> + Copy + 'static,
    ) -> c_int {
        self.dispatch(FsAction::new(move |it| work(it).map(|output| output.store(&it))))
    }

    pub fn on_path<T: FsOutput>(
        self,
        path: Str,
        work: impl Fn(&CStr) -> Result<T> + Copy + 'static,
    ) -> c_int {
        self.with_paths(&[path]).run(move |request| work(path_in(&request.path)?))
    }

    pub fn on_paths(
        self,
        paths: [Str; 2],
        work: impl Fn(&CStr, &CStr) -> Result + Copy + 'static,
    ) -> c_int {
        self.with_paths(&paths).run(move |it| work(path_in(&it.path)?, path_in(&it.new_path)?))
    }

    /// For work that completes the path in place.
    pub fn on_template<T: FsOutput>(
        self,
        template: Str,
        work: impl Fn(&mut [u8]) -> Result<T> + Copy + 'static,
    ) -> c_int {
        self.prepare(|request| copy_paths(&request, &[template])).run(move |request| {
            let mut path = request.work.paths.take();
            let result = work(&mut path);
            request.work.paths.set(path);
            result
        })
    }

    /// The request, if all is well and its caller is waiting for the result.
    pub fn synchronous(self) -> Option<Ptr<FsRequest>> {
        self.0.ok().filter(|request| request.cb.is_none())
    }

    /// Sets `path` and perhaps `new_path`. A synchronous call borrows them, so it must run next.
    fn with_paths(self, paths: &[Str]) -> Self {
        self.prepare(|request| {
            if request.cb.is_some() {
                return copy_paths(&request, paths);
            }
            for (field, path) in [&request.path, &request.new_path].into_iter().zip(paths) {
                field.set(path.required()?.as_ptr());
            }
            Ok(())
        })
    }

    fn dispatch(self, action: FsAction) -> c_int {
        match self.synchronous() {
            Some(request) => request.perform(|| action.call(request)),
            None => {
                self.prepare(|request| request.enqueue(action)).0.map_or_else(Error::code, |_| 0)
            }
        }
    }
}

fn copy_paths(request: &FsRequest, paths: &[Str]) -> Result {
    let (mut copies, mut starts) = (Vec::new(), [0; 2]);
    for (path, start) in paths.iter().zip(&mut starts) {
        *start = copies.len();
        copies.try_extend(path.required()?.to_bytes_with_nul().iter().copied())?;
    }
    for (field, &start) in [&request.path, &request.new_path].iter().zip(&starts[..paths.len()]) {
        field.set(copies[start..].as_ptr().cast());
    }
    request.work.paths.set(copies);
    Ok(())
}

#[cfg(feature = "diag")]
impl FsRequest {
    /// `path` and `new_path`, while its work has yet to start.
    pub(crate) fn paths(&self) -> [Option<&CStr>; 2] {
        [&self.path, &self.new_path].map(|field| path_in(field).ok())
    }
}

/// Only for the work that follows [`Call::with_paths`].
#[allow(unsafe_code)]
fn path_in(field: &Cell<*const c_char>) -> Result<&CStr> {
    // SAFETY: that has left a copy there, or what a caller who is still waiting gave.
    unsafe { Str::from_raw(field.get()) }.required()
}
