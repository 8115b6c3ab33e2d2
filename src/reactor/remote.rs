//! How other threads and signal handlers reach the loop.
//!
//! An async send, a caught signal and a finished job each post a letter that is part of their
//! handle or request, so the loop never scans for news and nobody allocates. The mailbox is armed
//! while the loop sleeps or is outside `uv_run`; only then does a letter cost a system call.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::AcqRel;

use crate::raw::{Link, List, Mailbox, Padding, Ptr, Waking, has};
use crate::sys::poller::Poller;
use crate::sys::thread;

/// Where other threads and signal handlers leave word for the loop.
#[repr(C)]
pub struct Inbox {
    /// Letters that the loop has received and not yet acted on, by [`Topic`].
    pub sorted: [List<Letter>; 3],
    /// The last wait ended with a letter, so the next one may too.
    pub is_lively: Cell<bool>,
    /// Keeps the rest, which senders use, out of the cache line of the above.
    pub _gap: Padding<6>,
    /// Changed only in the child of a `fork()`.
    pub poller: Cell<Poller>,
    pub mailbox: Mailbox<Letter>,
}

/// The part of a handle or request that travels through an [`Inbox`].
pub struct Letter {
    pub link: Link,
    pub topic: Topic,
    /// Events since the loop last looked. Whoever raises it from zero posts the letter.
    pub events: AtomicU32,
}
has!(Letter: Link = link);

#[derive(Clone, Copy)]
pub enum Topic {
    JobDone,
    Wake,
    Signal,
}

impl Letter {
    pub const fn new(topic: Topic) -> Self {
        Self { link: Link::new(), topic, events: AtomicU32::new(0) }
    }
}

/// Wakes a loop when dropped, so that a sender can release its locks first.
pub struct Wakeup {
    poller: Poller,
    _waking: Waking,
}

impl Drop for Wakeup {
    fn drop(&mut self) {
        self.poller.ring();
    }
}

impl Inbox {
    pub(super) fn new(poller: Poller) -> Self {
        Self {
            sorted: Default::default(),
            is_lively: Cell::new(false),
            _gap: Default::default(),
            poller: Cell::new(poller),
            mailbox: Mailbox::new(),
        }
    }

    /// From any thread or signal handler. The letter must not be on its way already.
    ///
    /// If the loop must be woken, dropping the result does that.
    pub fn post(&self, letter: Ptr<Letter>) -> Option<Wakeup> {
        let waking = self.mailbox.send(letter)?;
        Some(Wakeup { poller: self.poller.get(), _waking: waking })
    }

    /// The letters about `topic` that have been received.
    fn about(&self, topic: Topic) -> &List<Letter> {
        &self.sorted[topic as usize]
    }

    pub(super) fn has(&self, topic: Topic) -> bool {
        !self.about(topic).is_empty()
    }

    /// The letters about `topic`, with any that have only just been posted.
    pub fn latest_about(&self, topic: Topic) -> &List<Letter> {
        self.collect();
        self.about(topic)
    }

    /// Receives what has been posted, and says whether anything now awaits attention.
    #[inline]
    pub fn collect(&self) -> bool {
        if self.mailbox.has_mail() {
            self.sort_mail();
        }
        self.has_letters()
    }

    pub(super) fn has_letters(&self) -> bool {
        self.sorted.iter().any(|letters| !letters.is_empty())
    }

    pub(super) fn count(&self, topic: Topic) -> u64 {
        self.about(topic).iter().count() as u64
    }

    fn sort_mail(&self) {
        let mail = List::new();
        self.mailbox.receive(&mail);
        while let Some(letter) = mail.pop_front() {
            self.about(letter.topic).push_back(letter);
        }
    }

    /// Takes `letter` out of circulation and leaves its count of events at `events`.
    pub fn withdraw(&self, letter: Ptr<Letter>, events: u32) {
        if letter.events.swap(events, AcqRel) == 0 {
            return;
        }
        // Whoever counted the first event may be an instruction or two short of posting.
        while self.collect_has_missed(letter) {
            thread::yield_now();
        }
        letter.link.unlink();
    }

    fn collect_has_missed(&self, letter: Ptr<Letter>) -> bool {
        self.collect();
        !letter.link.is_linked()
    }

    /// On entering `uv_run`.
    pub fn attend(&self) {
        self.mailbox.disarm();
    }

    /// On leaving `uv_run`: from now on, any letter makes the poller's descriptor readable.
    pub fn leave(&self) {
        if self.has_letters() || !self.mailbox.arm() {
            self.poller.get().ring();
        }
    }

    /// Outwaits senders whose letters have arrived but who have yet to ring.
    pub(super) fn await_wakers(&self) {
        while self.mailbox.is_being_woken() {
            thread::yield_now();
        }
    }
}
