//! Keeping the kernel's list of watched descriptors in step with the watchers' interests.
//!
//! A change of interest is only noted, and submitted just before the loop waits, so a pause
//! that is resumed in the same iteration costs no system call.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::iter;
use core::sync::atomic::AtomicBool;

use super::event_loop::Loop;
use crate::raw::heap::TryGrow;
use crate::raw::{Error, Has, Link, List, Private, Ptr, Result, has};
use crate::sys::fd::{Fd, OwnedFd};
use crate::sys::poller::{EdgePoller, Events, Poller, Readiness};

/// How long a watcher that backs off is left alone, in milliseconds.
const BACK_OFF: u64 = 50;

#[derive(Default)]
pub struct Watchers {
    /// Indexed by descriptor.
    by_fd: RefCell<Vec<Option<Ptr<Watcher>>>>,
    /// Those whose interest the kernel has yet to hear.
    changed: List<Watcher, Changed>,
    /// Those that have asked to be left alone until `back_off_ends`.
    backing_off: List<Watcher, Changed>,
    back_off_ends: Cell<u64>,
    /// Those to call in the pending phase.
    pub(super) pending: List<Watcher, Pending>,
    pub registered: Cell<u32>,
    pub last_generation: Cell<u32>,
    /// Made when a stale registration first keeps the loop from sleeping.
    pub(super) edge_poller: Cell<Option<EdgePoller>>,
    pub block_profiler: Cell<bool>,
    /// The program has asked for the poller's descriptor, and may be watching it.
    pub is_embedded: AtomicBool,
}

/// The part of a handle that watches its descriptor.
#[doc(alias = "uv__io_t", alias = "struct uv__io_s")]
#[repr(C)]
pub struct Watcher {
    handler: Private<Cell<Option<Handler>>, 1>,
    changed: Link<Changed>,
    pending: Link<Pending>,
    interest: Private<Interest, 1>,
    /// The descriptor, or -1. Read-only.
    pub fd: Cell<Fd>,
    /// The library made the descriptor, so it is not stdio whatever its number.
    pub(super) owns_fd: Cell<bool>,
}
has!(Watcher: Link<Changed> = changed, Link<Pending> = pending);

/// Something that holds a [`Watcher`].
pub trait Source: Has<Watcher> + Sized {
    fn event_loop(&self) -> Ptr<Loop>;

    /// Gets the events that are ready, none in the pending phase, or why there will never be any.
    fn on_ready(this: Ptr<Self>, outcome: Result<Events>);
}

/// [`Source::on_ready`] with its type erased.
type Handler = fn(Ptr<Watcher>, Result<Events>);

struct Changed;
pub struct Pending;

#[derive(Default)]
struct Interest {
    wanted: Cell<Events>,
    /// What the kernel was last told.
    registered: Cell<Events>,
    /// Tells this registration's events from those of an earlier one for the same number.
    generation: Cell<u32>,
}

impl Watcher {
    pub(crate) fn new() -> Self {
        Self {
            handler: Private::default(),
            changed: Link::new(),
            pending: Link::new(),
            interest: Private::default(),
            fd: Cell::new(Fd::NONE),
            owns_fd: Cell::new(false),
        }
    }

    /// For a descriptor that the library has opened for its own use.
    pub(crate) fn adopt(&self, fd: OwnedFd) {
        self.fd.set(fd.release());
        self.owns_fd.set(true);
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

impl<T: Source> Ptr<T> {
    pub fn watcher(self) -> Ptr<Watcher> {
        self.part()
    }

    /// The descriptor, or `EBADF` if there is none yet or any more.
    pub fn fd(self) -> Result<Fd> {
        Some(self.watcher().fd.get()).filter(|fd| fd.is_open()).ok_or(Error::EBADF)
    }

    pub fn watch(self, events: Events) {
        self.bound_watcher().set_interest(self.event_loop(), self.watcher().wanted() | events);
    }

    pub fn unwatch(self, events: Events) {
        self.watcher().set_interest(self.event_loop(), self.watcher().wanted() - events);
    }

    /// Watches for exactly `events`, and tells the kernel even if it seems to know: the program
    /// may have put another file behind the same number.
    pub fn rewatch(self, events: Events) {
        let watcher = self.bound_watcher();
        if watcher.is_registered() {
            // Nobody asks for this, so it differs from any interest.
            watcher.interest.registered.set(Events::ERROR);
            self.event_loop().reactor.watchers.renew_token(watcher);
        }
        watcher.set_interest(self.event_loop(), events);
    }

    /// Has `on_ready` called, with no events, in the next pending phase.
    pub fn defer(self) {
        if !self.watcher().pending.is_linked() {
            self.event_loop().reactor.watchers.pending.push_back(self.bound_watcher());
        }
    }

    /// Hears no events for a moment, because they cannot be served and would keep coming.
    pub fn back_off(self) {
        let (watcher, event_loop) = (self.watcher(), self.event_loop());
        let watchers = &event_loop.reactor.watchers;
        watchers.deregister(watcher, event_loop.poller());
        if watchers.backing_off.is_empty() {
            watchers.back_off_ends.set(event_loop.time.get() + BACK_OFF);
        }
        watcher.changed.unlink();
        watchers.backing_off.push_back(watcher);
    }

    /// Leaves the loop and the kernel's list at once, so that the descriptor may be closed.
    pub fn detach(self) {
        self.watcher().detach(self.event_loop());
    }

    /// Stops watching the descriptor and closes it.
    pub fn close_fd(self) {
        self.detach();
        let fd = self.watcher().fd.replace(Fd::NONE);
        if fd.is_open() && (self.watcher().owns_fd.get() || !fd.is_stdio()) {
            // uv_close() has no way to report an error, and the number is released regardless.
            let _ = fd.close();
        }
    }

    fn bound_watcher(self) -> Ptr<Watcher> {
        // SAFETY: it is stored only in the watcher of a `T`, which is what it is called with.
        #[allow(unsafe_code)]
        let handler: Handler =
            |watcher, outcome| T::on_ready(unsafe { watcher.container_of() }, outcome);
        self.watcher().handler.set(Some(handler));
        self.watcher()
    }
}

impl Ptr<Watcher> {
    fn set_interest(self, event_loop: Ptr<Loop>, events: Events) {
        let watchers = &event_loop.reactor.watchers;
        if self.interest.wanted.replace(events).is_empty() && !events.is_empty() {
            // A failure comes up again, and is reported, when the interest is submitted.
            let _ = watchers.claim_fd(self);
        }
        if events == self.interest.registered.get() {
            self.changed.unlink();
        } else if !self.changed.is_linked() {
            watchers.changed.push_back(self);
        }
    }

    fn detach(self, event_loop: Ptr<Loop>) {
        let watchers = &event_loop.reactor.watchers;
        self.interest.wanted.set(Events::empty());
        self.changed.unlink();
        self.pending.unlink();
        watchers.deregister(self, event_loop.poller());
        if watchers.owner_of(self.fd.get()) == Some(self) {
            watchers.by_fd.borrow_mut()[self.fd.get().0 as usize] = None;
        }
    }

    pub(super) fn dispatch(self, outcome: Result<Events>) {
        self.handler.get().inspect(|handler| handler(self, outcome));
    }
}

impl Watchers {
    /// Refuses a descriptor that another handle is waiting on.
    pub fn ensure_unwatched(&self, fd: Fd) -> Result {
        Error::EEXIST.when(self.owner_of(fd).is_some_and(|owner| !owner.wanted().is_empty()))
    }

    /// Whether the kernel has yet to hear of a change.
    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// When the watchers that back off, if any, are to be heard again.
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
                watcher.dispatch(Ok(watcher.wanted()));
            } else {
                watcher.interest.wanted.set(Events::empty());
                self.deregister(watcher, event_loop.poller());
                watcher.dispatch(Err(error));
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
                watcher.dispatch(Ok(events));
            }
        }
        notified
    }

    pub(super) fn release(&self) {
        self.edge_poller.take();
        self.by_fd.take();
    }

    pub(super) fn forget_registrations(&self) {
        self.edge_poller.take();
        for &watcher in self.by_fd.borrow().iter().flatten() {
            self.note_registration(watcher, Events::empty());
            if !watcher.wanted().is_empty() && !watcher.changed.is_linked() {
                self.changed.push_back(watcher);
            }
        }
    }
}
