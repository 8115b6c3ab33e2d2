//! Keeping the kernel's list of watched descriptors in step with the watchers' wishes.
//!
//! Wishes are only noted when they change, and submitted just before the loop waits, so a pause
//! that is resumed in the same iteration costs no system call.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::iter;
use core::sync::atomic::AtomicBool;

use super::event_loop::Loop;
use crate::raw::heap::TryGrow;
use crate::raw::{Error, Link, List, Private, Ptr, Result, has};
use crate::sys::fd::Fd;
use crate::sys::poller::{EdgePoller, Events, Poller, Readiness};

/// How long a resting watcher is left alone, in milliseconds.
const BACK_OFF: u64 = 50;

#[derive(Default)]
pub struct Watchers {
    /// Indexed by descriptor.
    pub by_fd: RefCell<Vec<Option<Ptr<Watcher>>>>,
    /// Those whose wishes the kernel has yet to hear.
    pub changed: List<Watcher, Changed>,
    /// Those that have asked to be left alone until `back_off_ends`.
    pub backing_off: List<Watcher, Changed>,
    pub back_off_ends: Cell<u64>,
    /// Those to call in the pending phase.
    pub pending: List<Watcher, Pending>,
    pub registered: Cell<u32>,
    pub last_generation: Cell<u32>,
    /// Made when a stale registration first keeps the loop from sleeping.
    pub edge_poller: Cell<Option<EdgePoller>>,
    pub block_profiler: Cell<bool>,
    /// The program has asked for the poller's descriptor, and may be watching it.
    pub is_embedded: AtomicBool,
}

/// The part of a handle that watches its descriptor.
#[doc(alias = "uv__io_t", alias = "struct uv__io_s")]
#[repr(C)]
pub struct Watcher {
    pub(crate) handler: Private<Handler, 1>,
    pub(crate) changed: Link<Changed>,
    pub(crate) pending: Link<Pending>,
    pub(crate) interest: Private<Interest, 1>,
    /// The descriptor, or -1. Read-only.
    pub fd: Cell<Fd>,
    /// The library made the descriptor, so it is not stdio whatever its number.
    pub(crate) owns_fd: Cell<bool>,
}
has!(Watcher: Link<Changed> = changed, Link<Pending> = pending);

/// Gets the events that are ready, none in the pending phase, or why there will never be any.
pub type Handler = fn(Ptr<Watcher>, Result<Events>);

pub struct Changed;
pub struct Pending;

#[derive(Default)]
pub struct Interest {
    pub wanted: Cell<Events>,
    /// What the kernel was last told.
    pub registered: Cell<Events>,
    /// Tells this registration's events from those of an earlier one for the same number.
    pub generation: Cell<u32>,
}

impl Watcher {
    pub(crate) fn new(handler: Handler, fd: Fd) -> Self {
        Self {
            handler: Private::new(handler),
            changed: Link::new(),
            pending: Link::new(),
            interest: Private::default(),
            fd: Cell::new(fd),
            owns_fd: Cell::new(false),
        }
    }

    pub(crate) fn wanted(&self) -> Events {
        self.interest.wanted.get()
    }

    fn is_registered(&self) -> bool {
        !self.interest.registered.get().is_empty()
    }

    fn token(&self) -> u64 {
        u64::from(self.interest.generation.get()) << 32 | self.fd.get().0 as u64
    }
}

impl Ptr<Watcher> {
    pub fn add_interest(self, event_loop: Ptr<Loop>, events: Events) {
        self.set_interest(event_loop, self.wanted() | events);
    }

    pub fn remove_interest(self, event_loop: Ptr<Loop>, events: Events) {
        self.set_interest(event_loop, self.wanted() - events);
    }

    fn set_interest(self, event_loop: Ptr<Loop>, events: Events) {
        let watchers = &event_loop.reactor.watchers;
        if self.interest.wanted.replace(events).is_empty() && !events.is_empty() {
            // A failure comes up again, and is reported, when the wish is submitted.
            let _ = watchers.claim_fd(self);
        }
        if events == self.interest.registered.get() {
            self.changed.unlink();
        } else if !self.changed.is_linked() {
            watchers.changed.push_back(self);
        }
    }

    /// Watches for exactly `events`, and tells the kernel even if it seems to know: the program
    /// may have put another file behind the same number.
    pub fn renew(self, event_loop: Ptr<Loop>, events: Events) {
        if self.is_registered() {
            // Nobody asks for this, so it differs from any wish.
            self.interest.registered.set(Events::ERROR);
            event_loop.reactor.watchers.renew_token(self);
        }
        self.set_interest(event_loop, events);
    }

    /// Leaves the loop and the kernel's list at once, so that the descriptor may be closed.
    pub fn detach(self, event_loop: Ptr<Loop>) {
        let watchers = &event_loop.reactor.watchers;
        self.interest.wanted.set(Events::empty());
        self.changed.unlink();
        self.pending.unlink();
        watchers.deregister(self, event_loop.poller());
        if watchers.owner_of(self.fd.get()) == Some(self) {
            watchers.by_fd.borrow_mut()[self.fd.get().0 as usize] = None;
        }
    }

    /// Hears no events for a moment, because they cannot be served and would keep coming.
    pub fn back_off(self, event_loop: Ptr<Loop>) {
        let watchers = &event_loop.reactor.watchers;
        watchers.deregister(self, event_loop.poller());
        if watchers.backing_off.is_empty() {
            watchers.back_off_ends.set(event_loop.time.get() + BACK_OFF);
        }
        self.changed.unlink();
        watchers.backing_off.push_back(self);
    }

    pub(super) fn notify(self, outcome: Result<Events>) {
        (self.handler)(self, outcome);
    }
}

impl Watchers {
    /// The watcher that is waiting for something on `fd`.
    pub fn active_on(&self, fd: Fd) -> Option<Ptr<Watcher>> {
        self.owner_of(fd).filter(|watcher| !watcher.wanted().is_empty())
    }

    /// Refuses a descriptor that another handle is waiting on.
    pub fn ensure_unwatched(&self, fd: Fd) -> Result {
        self.active_on(fd).map_or(Ok(()), |_| Err(Error::EEXIST))
    }

    /// When the resting watchers, if any, are to be heard again.
    pub fn end_of_back_off(&self) -> Option<u64> {
        (!self.backing_off.is_empty()).then(|| self.back_off_ends.get())
    }

    /// Tells the kernel what has changed. Watchers that it refuses are notified here and now;
    /// returns how many those were.
    pub(super) fn submit_changes(&self, event_loop: Ptr<Loop>) -> u64 {
        if self.end_of_back_off().is_some_and(|end| end <= event_loop.time.get()) {
            self.changed.append(&self.backing_off);
        }
        let mut notified = 0;
        self.changed.drain(|watcher| {
            let Err(error) = self.submit(watcher, event_loop.poller()) else { return };
            notified += 1;
            if error == Error::EPERM {
                // A regular file is always ready, so it comes this way on every iteration.
                self.changed.push_back(watcher);
                watcher.notify(Ok(watcher.wanted()));
            } else {
                watcher.interest.wanted.set(Events::empty());
                self.deregister(watcher, event_loop.poller());
                watcher.notify(Err(error));
            }
        });
        notified
    }

    fn submit(&self, watcher: Ptr<Watcher>, poller: Poller) -> Result {
        if watcher.wanted().is_empty() {
            self.deregister(watcher, poller);
            return Ok(());
        }
        self.claim_fd(watcher)?;
        let is_new = !watcher.is_registered();
        if is_new {
            self.renew_token(watcher);
        }
        poller.register(watcher.fd.get(), watcher.wanted(), watcher.token(), is_new)?;
        self.note_registration(watcher, watcher.wanted());
        Ok(())
    }

    /// Gives the watcher a token that no event reported so far carries.
    fn renew_token(&self, watcher: Ptr<Watcher>) {
        self.last_generation.update(|generation| generation.wrapping_add(1));
        watcher.interest.generation.set(self.last_generation.get());
    }

    fn deregister(&self, watcher: Ptr<Watcher>, poller: Poller) {
        if watcher.is_registered() {
            self.note_registration(watcher, Events::empty());
            // If the program has closed the descriptor, a duplicate may keep the registration
            // alive. Its events then carry a token that matches no watcher.
            let _ = poller.deregister(watcher.fd.get());
        }
    }

    fn note_registration(&self, watcher: Ptr<Watcher>, events: Events) {
        let before = u32::from(watcher.is_registered());
        watcher.interest.registered.set(events);
        self.registered.update(|count| count + u32::from(watcher.is_registered()) - before);
    }

    fn owner_of(&self, fd: Fd) -> Option<Ptr<Watcher>> {
        *self.by_fd.borrow().get(fd.0 as usize)?
    }

    /// Makes `watcher` the one that hears of its descriptor. There can be only one.
    fn claim_fd(&self, watcher: Ptr<Watcher>) -> Result {
        let fd = watcher.fd.get();
        match self.owner_of(fd) {
            Some(owner) if owner == watcher => return Ok(()),
            Some(owner) if !owner.wanted().is_empty() => return Err(Error::EEXIST),
            // Our registration will replace the idle owner's.
            Some(owner) => self.note_registration(owner, Events::empty()),
            None => {}
        }
        self.reserve(fd)?;
        self.by_fd.borrow_mut()[fd.0 as usize] = Some(watcher);
        Ok(())
    }

    /// Lets a caller report a lack of memory now, and not through the watcher later.
    pub fn reserve(&self, fd: Fd) -> Result {
        let needed = usize::try_from(fd.0).or(Err(Error::EBADF))? + 1;
        let mut by_fd = self.by_fd.borrow_mut();
        let missing = needed.saturating_sub(by_fd.len());
        by_fd.try_extend(iter::repeat_n(None, missing))
    }

    /// Notifies the watchers that `batch` is about, and returns how many that were.
    pub(super) fn dispatch(&self, batch: &[Readiness]) -> u64 {
        let mut notified = 0;
        for readiness in batch {
            let Some(token) = readiness.token() else { continue };
            // An earlier callback may have stopped the watcher, or closed it and reused the number.
            let watcher = self.owner_of(Fd(token as i32));
            let Some(watcher) = watcher.filter(|it| it.is_registered() && it.token() == token)
            else {
                continue;
            };
            let events = readiness.events() & (watcher.wanted() | Events::ERROR | Events::HANG_UP);
            if !watcher.wanted().is_empty() && !events.is_empty() {
                notified += 1;
                watcher.notify(Ok(events));
            }
        }
        notified
    }

    pub(super) fn forget_registrations(&self) {
        for &watcher in self.by_fd.borrow().iter().flatten() {
            self.note_registration(watcher, Events::empty());
            if !watcher.wanted().is_empty() && !watcher.changed.is_linked() {
                self.changed.push_back(watcher);
            }
        }
    }
}
