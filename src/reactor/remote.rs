//! How other threads and signal handlers reach the loop.
//!
//! An async send, a caught signal and a finished job each post a letter that is part of their
//! handle or request, so the loop never scans for news and nobody allocates. The mailbox is armed
//! while the loop sleeps or is outside `uv_run`; only then does a letter cost a system call.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::AcqRel;

use crate::raw::{Link, List, MpscQueue, Padding, Ptr, WakerGuard, has};
use crate::sys::poller::Poller;
use crate::sys::thread;

/// Where other threads and signal handlers leave word for the loop.
#[repr(C)]
pub struct RemoteQueue {
    /// Letters that the loop has received and not yet acted on, by [`NotificationKind`].
    pub sorted: [List<Notification>; 3],
    /// The last wait ended with a letter, so the next one may too.
    pub was_notified: Cell<bool>,
    /// Keeps the rest, which senders use, out of the cache line of the above.
    pub _gap: Padding<6>,
    /// Changed only in the child of a `fork()`.
    pub poller: Cell<Poller>,
    pub mailbox: MpscQueue<Notification>,
}

/// The part of a handle or request that travels through an [`RemoteQueue`].
pub struct Notification {
    pub link: Link,
    pub kind: NotificationKind,
    /// Events since the loop last looked. Whoever raises it from zero posts the letter.
    pub events: AtomicU32,
}
has!(Notification: Link = link);

#[derive(Clone, Copy)]
pub enum NotificationKind {
    JobDone,
    Wake,
    Signal,
}

impl Notification {
    pub const fn new(kind: NotificationKind) -> Self {
        Self { link: Link::new(), kind, events: AtomicU32::new(0) }
    }
}

/// Wakes a loop when dropped, so that a sender can release its locks first.
pub struct Wakeup {
    poller: Poller,
    _waking: WakerGuard,
}

impl Drop for Wakeup {
    fn drop(&mut self) {
        self.poller.wake();
    }
}

impl RemoteQueue {
    pub(super) fn new(poller: Poller) -> Self {
        Self {
            sorted: Default::default(),
            was_notified: Cell::new(false),
            _gap: Default::default(),
            poller: Cell::new(poller),
            mailbox: MpscQueue::new(),
        }
    }

    /// From any thread or signal handler. The letter must not be on its way already.
    ///
    /// If the loop must be woken, dropping the result does that.
    pub fn post(&self, notification: Ptr<Notification>) -> Option<Wakeup> {
        let waking = self.mailbox.send(notification)?;
        Some(Wakeup { poller: self.poller.get(), _waking: waking })
    }

    /// The letters about `kind` that have been received.
    fn about(&self, kind: NotificationKind) -> &List<Notification> {
        &self.sorted[kind as usize]
    }

    pub(super) fn has(&self, kind: NotificationKind) -> bool {
        !self.about(kind).is_empty()
    }

    /// The letters about `kind`, with any that have only just been posted.
    pub fn latest_about(&self, kind: NotificationKind) -> &List<Notification> {
        self.collect();
        self.about(kind)
    }

    /// Receives what has been posted, and says whether anything now awaits attention.
    #[inline]
    pub fn collect(&self) -> bool {
        if self.mailbox.has_items() {
            self.sort_mail();
        }
        self.has_letters()
    }

    pub(super) fn has_letters(&self) -> bool {
        self.sorted.iter().any(|notifications| !notifications.is_empty())
    }

    pub(super) fn count(&self, kind: NotificationKind) -> u64 {
        self.about(kind).iter().count() as u64
    }

    fn sort_mail(&self) {
        let mail = List::new();
        self.mailbox.receive(&mail);
        while let Some(notification) = mail.pop_front() {
            self.about(notification.kind).push_back(notification);
        }
    }

    /// Takes `notification` out of circulation and leaves its count of events at `events`.
    pub fn withdraw(&self, notification: Ptr<Notification>, events: u32) {
        if notification.events.swap(events, AcqRel) == 0 {
            return;
        }
        // Whoever counted the first event may be an instruction or two short of posting.
        while self.collect_has_missed(notification) {
            thread::yield_now();
        }
        notification.link.unlink();
    }

    fn collect_has_missed(&self, notification: Ptr<Notification>) -> bool {
        self.collect();
        !notification.link.is_linked()
    }

    /// On entering `uv_run`.
    pub fn attend(&self) {
        self.mailbox.disarm();
    }

    /// On leaving `uv_run`: from now on, any letter makes the poller's descriptor readable.
    pub fn leave(&self) {
        if self.has_letters() || !self.mailbox.arm() {
            self.poller.get().wake();
        }
    }

    /// Outwaits senders whose letters have arrived but who have yet to ring.
    pub(super) fn await_wakers(&self) {
        while self.mailbox.is_being_woken() {
            thread::yield_now();
        }
    }
}
