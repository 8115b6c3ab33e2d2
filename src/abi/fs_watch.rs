//! The two ways to watch a file.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::c_int;

use super::{FsRequest, Handle, Loop, Stat, Timer, Watcher};
use crate::raw::{Link, List, OwnedStr, Private, Ptr, Result, Str, c_flags, extends, has};
use crate::sys::file::notify::WatchId;

/// Reports changes to a file, or to the entries of a directory, as the kernel announces them.
#[doc(alias = "uv_fs_event_t", alias = "struct uv_fs_event_s")]
#[repr(C)]
pub struct FsEvent {
    pub base: Handle,
    pub(crate) path: Private<Cell<Option<OwnedStr>>, 1>,
    pub(crate) callback: Cell<FsEventCb>,
    pub(crate) audience: Link<Audience>,
    pub(crate) watch: Private<Cell<WatchId>, 1>,
}
extends!(FsEvent: Handle);
has!(FsEvent: Link = base.link, Link<Audience> = audience);

/// The role of the link by which a handle waits to hear the notice being delivered.
pub(crate) struct Audience;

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
pub(crate) struct Notifier {
    pub watcher: Watcher,
    pub home: Ptr<Loop>,
    pub table: WatchTable,
}
has!(Notifier: Watcher = watcher);

/// See `fs::event::table`.
#[derive(Default)]
pub(crate) struct WatchTable {
    pub buckets: RefCell<Vec<List<FsEvent>>>,
    pub len: Cell<usize>,
}

/// Reports changes to a file by looking at it regularly, which works on any file system.
#[doc(alias = "uv_fs_poll_t", alias = "struct uv_fs_poll_s")]
#[repr(C)]
pub struct FsPoll {
    pub base: Handle,
    pub(crate) survey: Private<Cell<Option<Ptr<Survey>>>, 1>,
}
extends!(FsPoll: Handle);

/// Called when the file has changed, or the error in `status` has. `prev` is the last status that
/// was read, and `curr` is all zero after an error. Both last only for the call.
#[doc(alias = "uv_fs_poll_cb")]
pub type FsPollCb =
    Option<extern "C" fn(handle: Ptr<FsPoll>, status: c_int, prev: *const Stat, curr: *const Stat)>;

/// All that an fs_poll handle has no room for, from its first start until it closes.
pub(crate) struct Survey {
    pub handle: Ptr<FsPoll>,
    pub timer: Timer,
    pub request: FsRequest,
    pub inquiry: Cell<Inquiry>,
    pub callback: Cell<FsPollCb>,
    pub path: Cell<Option<OwnedStr>>,
    pub interval: Cell<u64>,
    pub asked_at: Cell<u64>,
    pub last_outcome: Cell<Option<Result>>,
    pub last_stat: Cell<Stat>,
}
has!(Survey: Timer = timer, FsRequest = request);

/// Where a survey's request is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inquiry {
    AtHome,
    Away,
    /// Away, but the handle has been stopped since, so its answer is not wanted.
    Abandoned,
}
