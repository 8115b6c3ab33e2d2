//! Async handles.

#[allow(unsafe_code)]
pub mod api;

use alloc::vec::Vec;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};

use crate::raw::heap::TryGrow;
use crate::raw::{List, Private, Ptr, extends, has};
use crate::reactor::{Handle, HandleKind, Loop, Notification, NotificationKind};

const SHORT_BATCH: usize = 16;

/// Lets any thread have a callback run on the loop's thread.
#[doc(alias = "uv_async_t", alias = "struct uv_async_s")]
#[repr(C)]
pub struct Async {
    pub base: Handle,
    pub(crate) callback: AsyncCb,
    pub(crate) notification: Private<Notification, 3>,
}
extends!(Async: Handle);
has!(Async: Notification = notification);

#[doc(alias = "uv_async_cb")]
pub type AsyncCb = Option<extern "C" fn(handle: Ptr<Async>)>;

impl Ptr<Async> {
    fn init(self, event_loop: Ptr<Loop>, callback: AsyncCb) {
        let notification = Private::new(Notification::new(NotificationKind::Wake));
        self.init_handle(event_loop, HandleKind::Async, |base| Async {
            base,
            callback,
            notification,
        });
        self.activate();
    }

    fn send(self) {
        // Always a write, even when one is pending: that is what publishes the sender's data.
        if self.notification.events.swap(1, AcqRel) == 0 {
            self.r#loop.reactor.remote.post(self.part());
        }
    }

    pub fn close(self) {
        // It looks pending for ever, so later sends do nothing.
        self.r#loop.reactor.remote.withdraw(self.part(), 1);
        self.deactivate();
    }

    /// Forgets a send that was the parent's, or that a vanished thread left half done.
    pub fn reset_after_fork(self) {
        self.notification.link.unlink();
        self.notification.events.store(self.is_closing().into(), Relaxed);
    }
}

/// Calls back the handles that have been sent to, oldest handle first as in libuv.
#[inline(always)]
pub fn run_sent(event_loop: Ptr<Loop>) {
    let woken = event_loop.reactor.remote.latest_about(NotificationKind::Wake);
    if woken.front() != woken.back() {
        sort_by_age(woken);
    }
    woken.drain(|notification| {
        notification.events.swap(0, AcqRel);
        let handle = notification.whole::<Async>();
        handle.call(handle.callback, ());
    });
}

/// Sorting a list misses the cache at every step, so a long one is sorted as an array if it can be.
#[inline(never)]
fn sort_by_age(woken: &List<Notification>) {
    let rank = |notification: Ptr<Notification>| notification.whole::<Async>().rank;
    let mut ranked = Vec::new();
    let is_long = woken.iter().nth(SHORT_BATCH).is_some();
    if !is_long || woken.iter().try_for_each(|it| ranked.try_push((rank(it), it))).is_err() {
        return woken.sort_by_key(rank);
    }
    ranked.sort_unstable_by_key(|(rank, _)| *rank);
    for (_, notification) in ranked {
        notification.link.unlink();
        woken.push_back(notification);
    }
}
