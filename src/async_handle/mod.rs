//! Async handles.

#[allow(unsafe_code)]
pub mod api;

use core::sync::atomic::Ordering::{AcqRel, Relaxed};

use crate::raw::{Private, Ptr, extends, has, tagged};
use crate::reactor::{Handle, HandleKind, Loop, Notification, NotificationKind};
use crate::sys::thread;

/// How often a close gives way to a sender.
const MAX_YIELDS: u32 = 100;

/// Lets any thread have a callback run on the loop's thread.
#[doc(alias = "uv_async_t", alias = "struct uv_async_s")]
#[repr(C)]
pub struct Async {
    pub base: Handle,
    callback: AsyncCb,
    notification: Private<Notification, 3>,
}
extends!(Async: Handle, HandleKind::Async);
has!(Async: Notification = notification);
tagged!(Async = NotificationKind::Async);

#[doc(alias = "uv_async_cb")]
pub type AsyncCb = Option<extern "C" fn(handle: Ptr<Async>)>;

impl Ptr<Async> {
    fn send(self) {
        // Always a write, even when one is pending: that is what publishes the sender's data.
        if self.notification.events.swap(1, AcqRel) == 0 {
            self.r#loop.notify(self);
        }
    }

    pub fn close(self) {
        let remote = &self.r#loop.reactor.remote;
        // It looks pending for ever, so later sends do nothing.
        remote.withdraw(&self.notification, 1);
        // As in libuv, a sender that its own wake-up has preempted goes first. gevent's pool counts
        // on that to find its worker idle. Nothing is unsafe without it, so the wait has an end.
        for _ in (0..MAX_YIELDS).take_while(|_| remote.queue.is_being_woken()) {
            thread::yield_now();
        }
        self.deactivate();
    }

    /// Forgets a send that was the parent's, or that a vanished thread left half done.
    pub fn reset_after_fork(self) {
        self.notification.link.unlink();
        self.notification.events.store(self.is_closing().into(), Relaxed);
    }
}

/// Calls back the handles that have been sent to, oldest handle first as in libuv.
pub fn run_sent(event_loop: Ptr<Loop>) {
    let sent = event_loop.reactor.remote.received::<Async>();
    if sent.front() != sent.back() {
        sent.sort_by_key(|handle| handle.rank);
    }
    sent.drain(|handle| {
        handle.notification.events.swap(0, AcqRel);
        handle.call(handle.callback, ());
    });
}
