//! fs_event handles. Those of a loop share one descriptor, which is opened for the first of them.

mod table;

use core::cell::Cell;
use core::ffi::{CStr, c_int};

use arrayvec::ArrayVec;
use table::WatchTable;

use crate::raw::{
    Error, Link, List, OwnedStr, Private, Ptr, Result, Status, Str, c_flags, extends, has,
};
use crate::reactor::{Handle, HandleKind, Loop, Watcher};
use crate::sys::fd::Fd;
use crate::sys::file::directory::MAX_NAME;
use crate::sys::file::notify::{self, Event, WatchId};
use crate::sys::poller::Events;

/// How much is read at a time. With a copy of a name, it takes less stack than libuv's buffer.
const BATCH: usize = 2 << 10;

/// Events are read until there are none, lest the kernel's queue overflow. This limit, for those
/// that never end, is over three times what the default queue can hold of the longest names.
const MAX_READS: usize = 8 << 10;

/// Reports changes to a file, or to the entries of a directory, as the kernel announces them.
#[doc(alias = "uv_fs_event_t", alias = "struct uv_fs_event_s")]
#[repr(C)]
pub struct FsEvent {
    pub base: Handle,
    pub(crate) path: Private<Cell<Option<OwnedStr>>, 1>,
    pub(crate) callback: Cell<FsEventCb>,
    pub(crate) dispatch: Link<Dispatch>,
    pub(crate) watch: Private<Cell<WatchId>, 1>,
}
extends!(FsEvent: Handle);
has!(FsEvent: Link = base.link, Link<Dispatch> = dispatch);

/// The role of the link by which a handle waits to hear the notice being delivered.
pub struct Dispatch;

/// `filename` is the directory's entry, or else the last part of the watched path. It is never NULL.
/// When changes may have been missed, the watched path itself is reported with both UV_RENAME and
/// UV_CHANGE: look at the files again.
#[doc(alias = "uv_fs_event_cb")]
pub type FsEventCb =
    Option<extern "C" fn(handle: Ptr<FsEvent>, filename: Str, events: c_int, status: c_int)>;

c_flags! {
    /// What happened to a watched file.
    pub struct FsEvents as "enum uv_fs_event", prefix "UV_" {
        /// It was created, moved or removed.
        const RENAME = 1;
        /// Its contents or attributes changed.
        const CHANGE = 2;
    }
}

c_flags! {
    /// Flags for uv_fs_event_start(). None has any effect on Linux.
    pub struct FsEventFlags as "enum uv_fs_event_flags", prefix "UV_FS_EVENT_" {
        const WATCH_ENTRY = 1;
        const STAT = 2;
        const RECURSIVE = 4;
    }
}

/// What the fs_event handles of a loop share.
pub struct Notifier {
    pub watcher: Watcher,
    pub event_loop: Ptr<Loop>,
    pub table: WatchTable,
}
has!(Notifier: Watcher = watcher);

impl FsEvent {
    fn new(base: Handle) -> Self {
        Self {
            base,
            path: Private::default(),
            callback: Cell::new(None),
            dispatch: Link::new(),
            watch: Private::default(),
        }
    }
}

impl Ptr<FsEvent> {
    pub(super) fn init(self, event_loop: Ptr<Loop>) {
        self.init_handle(event_loop, HandleKind::FsEvent, FsEvent::new);
    }

    pub(super) fn start(self, callback: FsEventCb, path: &CStr) -> Result {
        self.ensure_open()?;
        if self.is_active() {
            return Err(Error::EINVAL);
        }
        self.callback.set(callback);
        self.add_watch(OwnedStr::new(path.to_bytes())?)
    }

    fn add_watch(self, path: OwnedStr) -> Result {
        let notifier = notifier_of(self.r#loop)?;
        notifier.table.reserve()?;
        self.watch.set(notify::watch(notifier.listen()?, &path)?);
        self.path.set(Some(path));
        notifier.table.insert(self);
        self.activate();
        Ok(())
    }

    pub fn stop(self) {
        if let Some(notifier) = self.r#loop.features.notifier.get()
            && self.withdraw_from(notifier).is_some()
            && !notifier.table.contains(self.watch.get())
        {
            notify::unwatch(notifier.watcher.fd.get(), self.watch.get());
        }
    }

    /// Returns the path, if the handle was active.
    fn withdraw_from(self, notifier: Ptr<Notifier>) -> Option<OwnedStr> {
        let path = self.path.take()?;
        notifier.table.remove(self);
        self.dispatch.unlink();
        self.deactivate();
        Some(path)
    }

    pub(super) fn path(self) -> Option<Str> {
        self.is_active().then(|| Str::held_by(&self.path))
    }

    fn emit(self, name: &CStr, events: FsEvents, outcome: Result) {
        self.call(self.callback.get(), (name.into(), events.bits() as c_int, outcome.status()));
    }

    /// The name is a copy, because a callback that stops the handle frees the path.
    fn emit_for_own_path(self, events: FsEvents, outcome: Result) {
        let path = Str::held_by(&self.path).get().unwrap_or_default().to_bytes();
        let last_part = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
        let mut name = ArrayVec::<u8, MAX_NAME>::new();
        name.extend(last_part.iter().copied().take(MAX_NAME - 1).chain([0]));
        self.emit(CStr::from_bytes_until_nul(&name).unwrap_or_default(), events, outcome);
    }
}

fn notifier_of(event_loop: Ptr<Loop>) -> Result<Ptr<Notifier>> {
    if let Some(notifier) = event_loop.features.notifier.get() {
        return Ok(notifier);
    }
    let watcher = Watcher::new(on_ready, Fd::NONE);
    let notifier = Ptr::allocate(Notifier { watcher, event_loop, table: WatchTable::default() })?;
    event_loop.features.notifier.set(Some(notifier));
    Ok(notifier)
}

fn on_ready(watcher: Ptr<Watcher>, outcome: Result<Events>) {
    let notifier = watcher.whole::<Notifier>();
    if let Err(error) = outcome.and_then(|_| notifier.drain()) {
        watcher.detach(notifier.event_loop);
        notifier.emit_to_all(FsEvents::empty(), Err(error));
    }
}

impl Ptr<Notifier> {
    fn listen(self) -> Result<Fd> {
        if !self.watcher.fd.get().is_open() {
            self.watcher.fd.set(notify::open()?.release());
        }
        self.part::<Watcher>().add_interest(self.event_loop, Events::READABLE);
        Ok(self.watcher.fd.get())
    }

    fn close(self) {
        self.part::<Watcher>().detach(self.event_loop);
        let fd = self.watcher.fd.replace(Fd::NONE);
        if fd.is_open() {
            // Nothing was written to it, so nothing can be lost.
            let _ = fd.close();
        }
    }

    fn drain(self) -> Result {
        let mut batch = [0; BATCH];
        for _ in 0..MAX_READS {
            // A callback may have called uv_loop_fork(), which replaces or closes the descriptor.
            let fd = self.watcher.fd.get();
            if !fd.is_open() {
                break;
            }
            match fd.read_bytes(&mut batch) {
                Err(Error::EAGAIN) => break,
                len => notify::parse(&batch[..len?]).for_each(|event| self.deliver(&event)),
            }
        }
        Ok(())
    }

    /// The audience is fixed first. A handle that an earlier callback stops drops out of it.
    fn deliver(self, event: &Event) {
        if event.is_overflow() {
            return self.emit_to_all(FsEvents::all(), Ok(()));
        }
        let mut events = FsEvents::empty();
        events.set(FsEvents::CHANGE, event.is_change());
        events.set(FsEvents::RENAME, event.is_rename());
        let dispatch = List::<FsEvent, Dispatch>::new();
        self.table.for_each_of(event.watch, |handle| dispatch.push_back(handle));
        dispatch.drain(|handle| match event.name {
            None => handle.emit_for_own_path(events, Ok(())),
            Some(name) => handle.emit(name, events, Ok(())),
        });
    }

    #[cold]
    fn emit_to_all(self, events: FsEvents, outcome: Result) {
        let dispatch = List::<FsEvent, Dispatch>::new();
        active_handles(&self.event_loop).for_each(|handle| dispatch.push_back(handle));
        dispatch.drain(|handle| handle.emit_for_own_path(events, outcome));
    }
}

fn active_handles(event_loop: &Loop) -> impl Iterator<Item = Ptr<FsEvent>> {
    let is_wanted = |it: &Ptr<Handle>| it.r#type == HandleKind::FsEvent && it.is_active();
    event_loop.handles.iter().filter(is_wanted).map(Ptr::whole)
}

/// Leaves the parent its descriptor, and watches every path anew. A handle whose path can no
/// longer be watched is stopped, and the first such error returned.
pub fn reopen_after_fork(event_loop: Ptr<Loop>) -> Result {
    let Some(notifier) = event_loop.features.notifier.get() else { return Ok(()) };
    notifier.close();
    let renew =
        |it: Ptr<FsEvent>| it.withdraw_from(notifier).map_or(Ok(()), |path| it.add_watch(path));
    active_handles(&event_loop).map(renew).fold(Ok(()), Result::and)
}

/// Gives back what a closing loop holds.
pub fn release(event_loop: Ptr<Loop>) {
    if let Some(notifier) = event_loop.features.notifier.take() {
        notifier.close();
        notifier.deallocate();
    }
}
