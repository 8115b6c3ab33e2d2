//! How other threads and signal handlers reach the loop.
//!
//! An async send, a caught signal and a finished job each push a notification that is part of their
//! handle or request, so the loop never scans and nobody allocates. The queue is armed while the
//! loop sleeps or is outside `uv_run`; only then does a push cost a system call.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::AcqRel;

use super::Loop;
use crate::raw::{Has, Link, List, MpscQueue, Padding, Ptr, Tagged, WakerGuard, has};
use crate::sys::poller::Poller;
use crate::sys::thread;

#[repr(C)]
pub struct RemoteQueue {
    /// What the loop has received and not yet acted on, by [`NotificationKind`].
    received: [List<Notification, Remote>; 3],
    /// The last wait ended with a notification, so the next one may too.
    pub(super) was_notified: Cell<bool>,
    /// Keeps the rest, which senders use, out of the cache line of the above.
    _gap: Padding<6>,
    /// Changed only when the loop is closed, and in the child of a `fork()`.
    pub(super) poller: Cell<Poller>,
    pub queue: MpscQueue<Notification, Remote>,
}

/// The part of a handle or request that travels through a [`RemoteQueue`].
#[derive(Default)]
pub struct Notification {
    pub link: Link<Remote>,
    kind: Cell<NotificationKind>,
    /// Events since the loop last looked. Whoever raises it from zero pushes the notification.
    pub events: AtomicU32,
}
has!(Notification: Link<Remote> = link);

/// The role of a notification's link.
pub struct Remote;

#[derive(Clone, Copy, Default)]
pub enum NotificationKind {
    #[default]
    Job,
    Async,
    Signal,
}

/// A type that holds a notification. It can be listed by that one's link.
pub trait Notified: Has<Notification> + Tagged<NotificationKind> {}

impl<T: Has<Notification> + Tagged<NotificationKind>> Notified for T {}

// SAFETY: a part of a part is a part.
#[allow(unsafe_code)]
unsafe impl<T: Notified> Has<Link<Remote>> for T {
    const OFFSET: usize =
        <T as Has<Notification>>::OFFSET + <Notification as Has<Link<Remote>>>::OFFSET;
}

/// Wakes a loop when dropped, so that a sender can release its locks first.
pub struct Wakeup {
    poller: Poller,
    _keeps_loop_open: WakerGuard,
}

impl Drop for Wakeup {
    fn drop(&mut self) {
        self.poller.wake();
    }
}

impl Ptr<Loop> {
    /// From any thread or signal handler. `item` must not be on its way already.
    ///
    /// The loop may free `item`, and be freed itself, before this returns. So no borrow is held.
    pub fn notify<T: Notified>(self, item: Ptr<T>) -> Option<Wakeup> {
        let notification = item.part::<Notification>();
        notification.kind.set(T::TAG);
        // SAFETY: the loop outlives the push, which is the last use unless there is a guard.
        #[allow(unsafe_code)]
        let guard = unsafe { Ptr::from_ref(&self.reactor.remote.queue) }.push(notification)?;
        Some(Wakeup { poller: self.poller(), _keeps_loop_open: guard })
    }
}

impl RemoteQueue {
    pub(super) fn new(poller: Poller) -> Self {
        Self {
            received: Default::default(),
            was_notified: Cell::new(false),
            _gap: Default::default(),
            poller: Cell::new(poller),
            queue: MpscQueue::new(),
        }
    }

    /// The items of one type that await the loop, with any that have only just been pushed.
    pub fn received<T: Notified>(&self) -> &List<T, Remote> {
        self.receive();
        // SAFETY: `notify` files only a `T` under this tag.
        #[allow(unsafe_code)]
        unsafe {
            self.of_kind(T::TAG).cast()
        }
    }

    /// Files what has been pushed under its kind.
    pub fn receive(&self) {
        self.queue.drain(|it| self.of_kind(it.kind.get()).push_back(it));
    }

    pub(super) fn of_kind(&self, kind: NotificationKind) -> &List<Notification, Remote> {
        &self.received[kind as usize]
    }

    pub(super) fn has(&self, kind: NotificationKind) -> bool {
        !self.of_kind(kind).is_empty()
    }

    pub(super) fn has_received(&self) -> bool {
        self.received.iter().any(|list| !list.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        !self.queue.has_items() && !self.has_received()
    }

    /// Takes `notification` out of the queue and leaves its count of events at `events`.
    pub fn withdraw(&self, notification: &Notification, events: u32) {
        if notification.events.swap(events, AcqRel) == 0 {
            return;
        }
        // Whoever counted the first event may be an instruction or two short of pushing.
        self.receive();
        while !notification.link.is_linked() {
            thread::yield_now();
            self.receive();
        }
        notification.link.unlink();
    }

    /// On entering `uv_run`.
    pub fn disarm(&self) {
        self.queue.disarm();
    }

    /// On leaving `uv_run`: from now on, any notification makes the poller's descriptor readable.
    pub fn arm(&self) {
        if self.has_received() || !self.queue.arm() {
            self.poller.get().wake();
        }
    }

    /// Waits for senders whose notifications have arrived but who have yet to wake the loop.
    pub(super) fn await_wakers(&self) {
        while self.queue.is_being_woken() {
            thread::yield_now();
        }
    }
}
