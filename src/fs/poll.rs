//! fs_poll handles: a timer and a `stat` request that take turns.

use core::cell::Cell;
use core::ffi::CStr;

use super::Call;
use super::request::{FsKind, FsRequest};
use crate::raw::{Owned, OwnedStr, Private, Ptr, Result, extends, has, with_str};
use crate::reactor::{Handle, HandleKind, Request};
use crate::sys::file::path::Links;
use crate::sys::metadata::Stat;
use crate::timer::Timer;

/// Reports changes to a file by looking at it regularly, which works on any file system.
#[doc(alias = "uv_fs_poll_t", alias = "struct uv_fs_poll_s")]
#[repr(C)]
pub struct FsPoll {
    pub base: Handle,
    context: Private<Owned<PollContext>, 1>,
}
extends!(FsPoll: Handle, HandleKind::FsPoll);

/// Called when the file has changed, or the error in `status` has. `prev` is the last status that
/// was read, and `curr` is all zero after an error. Both last only for the call.
#[doc(alias = "uv_fs_poll_cb")]
pub type FsPollCb = Option<
    extern "C" fn(handle: Ptr<FsPoll>, status: Result, prev: *const Stat, curr: *const Stat),
>;

/// All that an fs_poll handle has no space for, from its first start until it closes.
struct PollContext {
    handle: Ptr<FsPoll>,
    timer: Timer,
    request: FsRequest,
    stat_state: Cell<StatState>,
    callback: Cell<FsPollCb>,
    path: Cell<Option<OwnedStr>>,
    interval: Cell<u64>,
    started_at: Cell<u64>,
    last_outcome: Cell<Option<Result>>,
    last_stat: Cell<Stat>,
}
has!(PollContext: Timer = timer, FsRequest = request);

/// Where the request is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StatState {
    Idle,
    InFlight,
    /// In flight, but the handle has been stopped since, so its result is not wanted.
    Abandoned,
}

impl Ptr<FsPoll> {
    pub(super) fn start(self, callback: FsPollCb, path: &CStr, interval: u64) -> Result {
        self.ensure_open()?;
        if self.is_active() {
            return Ok(());
        }
        let context = self.context.get_or_try_init(|| PollContext::new(self))?;
        context.path.set(Some(OwnedStr::new(path.to_bytes())?));
        context.callback.set(callback);
        context.interval.set(interval.max(1));
        context.last_outcome.take();
        context.last_stat.take();
        // An abandoned request is submitted again when it returns.
        if context.stat_state.get() == StatState::Idle {
            context.submit_stat()?;
        }
        self.activate();
        Ok(())
    }

    pub(super) fn stop(self) {
        self.deactivate();
        let Some(context) = self.context.get() else { return };
        context.part::<Timer>().stop();
        if context.stat_state.get() == StatState::InFlight {
            context.stat_state.set(StatState::Abandoned);
        }
    }

    /// The close callback waits for a request in flight, so that the loop can be closed after it.
    pub fn close(self) {
        self.stop();
        if self.context.get().is_none_or(|context| context.stat_state.get() == StatState::Idle) {
            // SAFETY: its timer is stopped and its request is back.
            drop(unsafe { self.context.take() });
            self.handle().queue_close_callback();
        }
    }
}

impl FsPoll {
    pub(super) fn new(base: Handle) -> Self {
        Self { base, context: Private::default() }
    }

    /// There is one only while the handle is active.
    pub(crate) fn with_path<R>(&self, read: impl FnOnce(Option<&CStr>) -> R) -> R {
        match self.context.get().filter(|_| self.is_active()) {
            Some(context) => with_str(&context.path, read),
            None => read(None),
        }
    }
}

impl PollContext {
    fn new(handle: Ptr<FsPoll>) -> Self {
        Self {
            handle,
            timer: Handle::build(handle.r#loop, Timer::new),
            request: Request::build(|base| {
                FsRequest::new(base, Some(handle.r#loop), FsKind::Stat, Some(on_stat))
            }),
            stat_state: Cell::new(StatState::Idle),
            callback: Cell::new(None),
            path: Cell::new(None),
            interval: Cell::new(1),
            started_at: Cell::new(0),
            last_outcome: Cell::new(None),
            last_stat: Cell::default(),
        }
    }
}

impl Ptr<PollContext> {
    fn submit_stat(self) -> Result {
        self.started_at.set(self.handle.r#loop.time.get());
        let stat = |path: &CStr| Stat::of(path, Links::Follow);
        if with_str(&self.path, |path| Call::on(self.part()).on_path(path.into(), stat)) != 0 {
            return self.request.outcome();
        }
        self.stat_state.set(StatState::InFlight);
        Ok(())
    }

    fn resubmit_stat(self) {
        if let Err(error) = self.submit_stat() {
            self.record(Err(error));
        }
    }

    /// Schedules the next `stat` and reports any change, after which the context may be gone.
    fn record(self, found: Result<Stat>) {
        let (outcome, current) = (found.map(drop), found.unwrap_or_default());
        let previous = self.last_stat.get();
        self.last_stat.set(found.unwrap_or(previous));
        let has_changed = match self.last_outcome.replace(Some(outcome)) {
            None => outcome.is_err(),
            Some(Ok(())) if outcome.is_ok() => {
                compared_fields(&previous) != compared_fields(&current)
            }
            Some(last) => last != outcome,
        };
        let elapsed = self.handle.r#loop.time.get() - self.started_at.get();
        let delay = self.interval.get() - elapsed % self.interval.get();
        // It has a callback and is never closed, so it starts.
        let _ = self.part::<Timer>().start(Some(on_tick), delay, 0);
        if has_changed {
            let arguments = (outcome, &raw const previous, &raw const current);
            self.handle.call(self.callback.get(), arguments);
        }
    }
}

/// What libuv compares. Most of the rest changes when a file is merely read or its blocks are moved.
fn compared_fields(stat: &Stat) -> Stat {
    Stat {
        st_atim: Default::default(),
        st_blocks: 0,
        st_blksize: 0,
        st_nlink: 0,
        st_rdev: 0,
        ..*stat
    }
}

extern "C" fn on_tick(timer: Ptr<Timer>) {
    // SAFETY: only the timer of a context has this callback.
    unsafe { timer.container_of::<PollContext>() }.resubmit_stat();
}

extern "C" fn on_stat(request: Ptr<FsRequest>) {
    // SAFETY: only the request of a context has this callback.
    let context = unsafe { request.container_of::<PollContext>() };
    request.release_arguments();
    // SAFETY: a `stat` that succeeds has filled it.
    let found = request.outcome().map(|()| unsafe { request.statbuf.get().assume_init() });
    match context.stat_state.replace(StatState::Idle) {
        StatState::InFlight => context.record(found),
        _ if context.handle.is_closing() => context.handle.close(),
        _ if context.handle.is_active() => context.resubmit_stat(),
        _ => {}
    }
}
