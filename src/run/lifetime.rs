//! Setting a loop up, tearing it down, and taking it through a `fork()`.

use crate::async_handle::Async;
use crate::raw::{Error, Ptr, Result};
use crate::reactor::{Features, Loop, Uninit};
use crate::signal::Signal;
use crate::sys::poller::Poller;
use crate::timer::TimerQueue;
use crate::{fs, pool, process};

pub fn init(memory: Uninit<Loop>) -> Result<Ptr<Loop>> {
    let timers = TimerQueue::new()?;
    let poller = Poller::open().inspect_err(|_| timers.release())?;
    Ok(memory.init_loop(Loop::new(poller, Features { timers, ..Features::default() })))
}

pub fn close(event_loop: Ptr<Loop>) -> Result {
    Error::EBUSY.when(event_loop.is_busy())?;
    fs::event::release(event_loop);
    process::release(event_loop);
    event_loop.features.spare_fd.release();
    event_loop.features.timers.release();
    event_loop.reactor.release();
    Ok(())
}

/// Takes every step even if one fails, so that nothing stays shared with the parent.
pub fn reopen_after_fork(event_loop: Ptr<Loop>) -> Result {
    pool::recover_from_fork();
    let reopened = event_loop.reactor.reopen_after_fork();
    event_loop.reactor.remote.receive();
    for handle in event_loop.handles.iter() {
        handle.downcast::<Async>().inspect(|it| it.reset_after_fork());
        handle.downcast::<Signal>().inspect(|it| it.reset_after_fork());
    }
    event_loop.reactor.remote.arm();
    reopened.and(fs::event::reopen_after_fork(event_loop))
}
