//! fs_event handles. Those of a loop share one descriptor, which is opened for the first of them.

mod table;

use core::cell::Cell;
use core::ffi::{CStr, c_char, c_int};

use arrayvec::ArrayVec;
use table::WatchTable;

use crate::raw::{
    Error, Link, List, Owned, OwnedStr, Private, Ptr, Result, c_flags, extends, has, with_str,
};
use crate::reactor::{Handle, HandleKind, Loop, Source, Watcher};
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
    path: Private<Cell<Option<OwnedStr>>, 1>,
    callback: Cell<FsEventCb>,
    dispatch: Link<Dispatch>,
    watch: Private<Cell<WatchId>, 1>,
}
extends!(FsEvent: Handle, HandleKind::FsEvent);
has!(FsEvent: Link = base.link, Link<Dispatch> = dispatch);

/// The role of the link by which a handle waits for the event that is being dispatched.
struct Dispatch;

/// `filename` is the directory's entry, or else the last part of the watched path. It is never NULL.
/// When changes may have been missed, the watched path itself is reported with both UV_RENAME and
/// UV_CHANGE: look at the files again.
#[doc(alias = "uv_fs_event_cb")]
pub type FsEventCb = Option<
    extern "C" fn(handle: Ptr<FsEvent>, filename: *const c_char, events: c_int, status: Result),
>;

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

/// Made for the first fs_event handle that starts.
#[derive(Default)]
pub struct LoopState(Owned<Notifier>);

/// What the fs_event handles of a loop share.
struct Notifier {
    watcher: Watcher,
    event_loop: Ptr<Loop>,
    table: WatchTable,
    /// The watch whose event is being delivered.
    delivering: Cell<Option<WatchId>>,
}
has!(Notifier: Watcher = watcher);

impl FsEvent {
    pub(super) fn new(base: Handle) -> Self {
        Self {
            base,
            path: Private::default(),
            callback: Cell::new(None),
            dispatch: Link::new(),
            watch: Private::default(),
        }
    }

    /// There is one only while the handle is active.
    pub(crate) fn with_path<R>(&self, read: impl FnOnce(Option<&CStr>) -> R) -> R {
        with_str(&self.path, read)
    }
}

impl Ptr<FsEvent> {
    pub(super) fn start(self, callback: FsEventCb, path: &CStr) -> Result {
        self.ensure_open()?;
        Error::EINVAL.when(self.is_active())?;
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
        if let Some(notifier) = self.r#loop.features.fs_events.0.get()
            && self.deregister(notifier).is_some()
        {
            notifier.unwatch_if_unused(self.watch.get());
        }
    }

    /// Returns the path, if the handle was active.
    fn deregister(self, notifier: Ptr<Notifier>) -> Option<OwnedStr> {
        let path = self.path.take()?;
        notifier.table.remove(self);
        self.dispatch.unlink();
        self.deactivate();
        Some(path)
    }

    fn emit(self, name: &CStr, events: FsEvents, outcome: Result) {
        self.call(self.callback.get(), (name.as_ptr(), events.bits() as c_int, outcome));
    }

    /// The name is a copy, because a callback that stops the handle frees the path.
    fn emit_for_own_path(self, events: FsEvents, outcome: Result) {
        let mut name = ArrayVec::<u8, MAX_NAME>::new();
        self.with_path(|path| {
            let path = path.unwrap_or_default().to_bytes();
            let last_part = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
            name.extend(last_part.iter().copied().take(MAX_NAME - 1).chain([0]));
        });
        self.emit(CStr::from_bytes_until_nul(&name).unwrap_or_default(), events, outcome);
    }
}

fn notifier_of(event_loop: Ptr<Loop>) -> Result<Ptr<Notifier>> {
    let make = || Notifier {
        watcher: Watcher::new(),
        event_loop,
        table: WatchTable::default(),
        delivering: Cell::new(None),
    };
    event_loop.features.fs_events.0.get_or_try_init(make)
}

impl Source for Notifier {
    fn event_loop(&self) -> Ptr<Loop> {
        self.event_loop
    }

    fn on_ready(notifier: Ptr<Self>, outcome: Result<Events>) {
        if let Err(error) = outcome.and_then(|_| notifier.drain()) {
            notifier.detach();
            notifier.emit_to_all(FsEvents::empty(), Err(error));
        }
    }
}

impl Ptr<Notifier> {
    fn listen(self) -> Result<Fd> {
        if self.fd().is_err() {
            self.watcher.adopt(notify::open()?);
        }
        self.watch(Events::READABLE);
        self.fd()
    }

    fn drain(self) -> Result {
        let mut batch = [0; BATCH];
        for _ in 0..MAX_READS {
            // A callback may have called uv_loop_fork(), which replaces or closes the descriptor.
            let Ok(fd) = self.fd() else { break };
            match fd.read_bytes(&mut batch) {
                Err(Error::EAGAIN) => break,
                len => notify::parse(&batch[..len?]).for_each(|event| self.deliver(&event)),
            }
        }
        Ok(())
    }

    /// The recipients are fixed first. A handle that an earlier callback stops drops out.
    fn deliver(self, event: &Event) {
        if event.is_overflow() {
            return self.emit_to_all(FsEvents::all(), Ok(()));
        }
        let mut events = FsEvents::empty();
        events.set(FsEvents::CHANGE, event.is_change());
        events.set(FsEvents::RENAME, event.is_rename());
        let handles = self.table.handles_of(event.watch);
        let was_watched = self.table.contains(event.watch);
        let outer = self.delivering.replace(Some(event.watch));
        List::<_, Dispatch>::drain_items(handles, |handle| {
            // As in libuv, a handle that this callback starts then precedes those yet to be called.
            self.table.remove(handle);
            self.table.insert(handle);
            match event.name {
                None => handle.emit_for_own_path(events, Ok(())),
                Some(name) => handle.emit(name, events, Ok(())),
            }
        });
        self.delivering.set(outer);
        if was_watched {
            self.unwatch_if_unused(event.watch);
        }
    }

    /// A watch outlasts its event's callbacks, so that one which restarts loses no queued event.
    fn unwatch_if_unused(self, watch: WatchId) {
        if self.delivering.get() != Some(watch) && !self.table.contains(watch) {
            notify::unwatch(self.watcher.fd.get(), watch);
        }
    }

    fn emit_to_all(self, events: FsEvents, outcome: Result) {
        List::<_, Dispatch>::drain_items(active_handles(&self.event_loop), |handle| {
            handle.emit_for_own_path(events, outcome)
        });
    }
}

fn active_handles(event_loop: &Loop) -> impl Iterator<Item = Ptr<FsEvent>> {
    event_loop
        .handles
        .iter()
        .filter(|handle| handle.is_active())
        .filter_map(Ptr::<Handle>::downcast)
}

/// Leaves the parent its descriptor, and watches every path anew. A handle whose path can no
/// longer be watched is stopped, and the first such error returned.
pub fn reopen_after_fork(event_loop: Ptr<Loop>) -> Result {
    let Some(notifier) = event_loop.features.fs_events.0.get() else { return Ok(()) };
    notifier.close_fd();
    let renew =
        |it: Ptr<FsEvent>| it.deregister(notifier).map_or(Ok(()), |path| it.add_watch(path));
    active_handles(&event_loop).map(renew).fold(Ok(()), Result::and)
}

/// Gives back what a closing loop holds.
pub fn release(event_loop: Ptr<Loop>) {
    let notifier = &event_loop.features.fs_events.0;
    notifier.get().inspect(|notifier| notifier.close_fd());
    // SAFETY: the loop has let go of its watcher, and has no handles.
    #[allow(unsafe_code)]
    drop(unsafe { notifier.take() });
}
