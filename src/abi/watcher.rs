//! Watching a descriptor.

use core::cell::Cell;
use core::ffi::c_int;

use super::Handle;
use crate::raw::{Link, Private, Ptr, Result, c_flags, extends, has};
use crate::sys::fd::Fd;
use crate::sys::poller::Events;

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
pub(crate) type Handler = fn(Ptr<Watcher>, Result<Events>);

pub(crate) struct Changed;
pub(crate) struct Pending;

#[derive(Default)]
pub(crate) struct Interest {
    pub wanted: Cell<Events>,
    /// What the kernel was last told.
    pub registered: Cell<Events>,
    /// Tells this registration's events from those of an earlier one for the same number.
    pub generation: Cell<u32>,
}

/// Reports when a descriptor that you read and write yourself is ready.
#[doc(alias = "uv_poll_t", alias = "struct uv_poll_s")]
#[repr(C)]
pub struct Poll {
    pub base: Handle,
    pub poll_cb: Cell<PollCb>,
    pub io_watcher: Watcher,
}
extends!(Poll: Handle);
has!(Poll: Watcher = io_watcher);

/// Called while any of `events` holds. A negative `status` has also stopped the handle.
#[doc(alias = "uv_poll_cb")]
pub type PollCb = Option<extern "C" fn(handle: Ptr<Poll>, status: c_int, events: c_int)>;

c_flags! {
    /// What a poll handle can watch for.
    pub struct PollEvents as "enum uv_poll_event", prefix "UV_" {
        const READABLE = 1;
        const WRITABLE = 2;
        /// The peer has shut down its writing side.
        const DISCONNECT = 4;
        /// Urgent data, or a change to a sysfs file.
        const PRIORITIZED = 8;
    }
}
