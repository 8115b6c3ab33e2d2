//! Setting a loop up, tearing it down, and taking it through a `fork()`.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::async_handle::Async;
use crate::diag::{OBSERVERS, Switch, check, is_on};
use crate::raw::{Error, List, Private, Ptr, Result};
use crate::reactor::{Features, HandleKind, Loop, Reactor};
use crate::signal::Signal;
use crate::sys::Lock;
use crate::sys::poller::Poller;
use crate::timer::TimerQueue;
use crate::{diag, fs, pool, process};

/// The default loop, while it is open.
static DEFAULT: AtomicPtr<Loop> = AtomicPtr::new(ptr::null_mut());
static DEFAULT_STORAGE: Lock<MaybeUninit<Loop>> = Lock::new(MaybeUninit::zeroed());

pub fn default_loop() -> Option<Ptr<Loop>> {
    Ptr::from_raw(DEFAULT.load(Acquire)).or_else(|| {
        let event_loop = Ptr::from_raw(DEFAULT_STORAGE.lock().as_mut_ptr())?;
        event_loop.init().ok()?;
        DEFAULT.store(event_loop.raw(), Release);
        Some(event_loop)
    })
}

impl Loop {
    /// A loop that holds nothing.
    pub(crate) fn closed() -> Self {
        Self::new(Poller::CLOSED, TimerQueue::default())
    }

    fn new(poller: Poller, timers: TimerQueue) -> Self {
        Self {
            data: Cell::default(),
            active_handles: Cell::new(0),
            handles: List::new(),
            active_reqs: Default::default(),
            _spare: Default::default(),
            stop_flag: Cell::new(0),
            reactor: Private::new(Reactor::new(poller)),
            _mutex: MaybeUninit::uninit(),
            timer_counter: Cell::new(0),
            time: Cell::new(0),
            features: Private::new(Features { timers, ..Features::default() }),
        }
    }
}

impl Ptr<Loop> {
    pub(crate) fn init(self) -> Result {
        let timers = TimerQueue::new()?;
        let poller = Poller::open().inspect_err(|_| timers.release())?;
        self.replace_with(Loop::new(poller, timers));
        self.uv__update_time();
        if is_on(OBSERVERS) {
            diag::loop_initialised(self);
        }
        Ok(())
    }

    pub(crate) fn close(self) -> Result {
        let has_handles = !self.handles.is_empty() || !self.reactor.closing.is_empty();
        let is_busy = has_handles || self.active_reqs.count.get() > 0;
        if is_on(Switch::CHECK) {
            check::loop_closing(self, is_busy);
        }
        if is_busy {
            return Err(Error::EBUSY);
        }
        fs::event::release(self);
        diag::clock::forget(self);
        process::release(self);
        self.features.spare_fd.take();
        self.features.timers.release();
        self.reactor.release();
        self.replace_with(Loop::closed());
        if self.is_default() {
            DEFAULT.store(ptr::null_mut(), Release);
        }
        Ok(())
    }

    pub(super) fn is_default(self) -> bool {
        DEFAULT.load(Relaxed) == self.raw()
    }

    /// Replaces everything but the program's `data`.
    fn replace_with(self, replacement: Loop) {
        replacement.data.set(self.data.get());
        self.overwrite(replacement);
    }

    /// Takes every step even if one fails, so that nothing stays shared with the parent.
    pub(super) fn reopen_after_fork(self) -> Result {
        pool::recover_from_fork();
        let reopened = self.reactor.reopen_after_fork();
        self.reactor.remote.collect();
        for handle in self.handles.iter() {
            match handle.r#type {
                HandleKind::Async => handle.whole::<Async>().reset_after_fork(),
                HandleKind::Signal => handle.whole::<Signal>().reset_after_fork(),
                _ => {}
            }
        }
        self.reactor.remote.leave();
        reopened.and(fs::event::reopen_after_fork(self))
    }
}
