//! What every handle starts with, and the handles that add little to it.

use core::cell::Cell;
use core::ffi::{c_uint, c_void};

use super::{Letter, Loop, Padding};
use crate::raw::{Buf, Link, Private, Ptr, c_enum, extends, has};

/// The start of every handle. Any handle may be cast to it.
#[doc(alias = "uv_handle_t", alias = "struct uv_handle_s")]
#[repr(C)]
pub struct Handle {
    /// Yours. The library never changes it.
    pub data: Cell<*mut c_void>,
    /// Read-only.
    pub r#loop: Ptr<Loop>,
    /// Read-only.
    pub r#type: HandleKind,
    pub close_cb: Cell<CloseCb>,
    pub(crate) membership: Link<Member>,
    pub(crate) _spare: Padding<2>,
    /// Rises in the order that the loop's handles were initialised.
    pub(crate) rank: u64,
    /// For the list that the handle's type waits in, and at last for the closing list.
    pub(crate) link: Link,
    pub flags: Cell<Flags>,
}
has!(Handle: Link<Member> = membership, Link = link);

/// The role of the link by which a handle belongs to its loop.
pub(crate) struct Member;

bitflags::bitflags! {
    /// These are libuv's values: uvloop sets a bit, and BIND copies the word between handles.
    #[repr(transparent)]
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Flags: c_uint {
        const CLOSING = 0x1;
        const CLOSED = 0x2;
        const ACTIVE = 0x4;
        const REFERENCED = 0x8;
        const LISTENING = 0x40;
        const SHUT = 0x200;
        const READING = 0x1000;
        const BOUND = 0x2000;
        const READABLE = 0x4000;
        const WRITABLE = 0x8000;
        const BLOCKING_WRITES = 0x10_0000;
        const IPV6 = 0x40_0000;
        const TCP_NO_DELAY = 0x100_0000;
        const TCP_KEEP_ALIVE = 0x200_0000;
        /// Send callbacks are running.
        const UDP_REPORTING = 0x100_0000;
        const UDP_CONNECTED = 0x200_0000;
        const UDP_RECVMMSG = 0x400_0000;
    }
}

c_enum! {
    /// The type of a handle, or of what a descriptor refers to.
    pub enum HandleKind as "uv_handle_type", prefix "UV_" {
        UnknownHandle = 0,
        Async = 1,
        Check = 2,
        FsEvent = 3,
        FsPoll = 4,
        Handle = 5,
        Idle = 6,
        NamedPipe = 7,
        Poll = 8,
        Prepare = 9,
        Process = 10,
        Stream = 11,
        Tcp = 12,
        Timer = 13,
        Tty = 14,
        Udp = 15,
        Signal = 16,
        File = 17,
        HandleTypeMax = 18,
    }
}

/// Called once a handle is closed. The handle's memory may then be freed.
#[doc(alias = "uv_close_cb")]
pub type CloseCb = Option<extern "C" fn(handle: Ptr<Handle>)>;

/// Supplies `buf` for a read. The read callback follows at once, with the same buffer.
/// An empty buffer makes the read fail with UV_ENOBUFS.
#[doc(alias = "uv_alloc_cb")]
pub type AllocCb = Option<extern "C" fn(handle: Ptr<Handle>, suggested_size: usize, buf: *mut Buf)>;

/// Calls back on every iteration, and keeps the loop from waiting.
#[doc(alias = "uv_idle_t", alias = "struct uv_idle_s")]
#[repr(C)]
pub struct Idle {
    pub base: Handle,
    pub(crate) callback: Private<Cell<IdleCb>, 3>,
}
extends!(Idle: Handle);

#[doc(alias = "uv_idle_cb")]
pub type IdleCb = Option<extern "C" fn(handle: Ptr<Idle>)>;

/// Calls back on every iteration, just before the loop waits.
#[doc(alias = "uv_prepare_t", alias = "struct uv_prepare_s")]
#[repr(C)]
pub struct Prepare {
    pub base: Handle,
    pub(crate) callback: Private<Cell<PrepareCb>, 3>,
}
extends!(Prepare: Handle);

#[doc(alias = "uv_prepare_cb")]
pub type PrepareCb = Option<extern "C" fn(handle: Ptr<Prepare>)>;

/// Calls back on every iteration, just after the loop has handled I/O.
#[doc(alias = "uv_check_t", alias = "struct uv_check_s")]
#[repr(C)]
pub struct Check {
    pub base: Handle,
    pub(crate) callback: Private<Cell<CheckCb>, 3>,
}
extends!(Check: Handle);

#[doc(alias = "uv_check_cb")]
pub type CheckCb = Option<extern "C" fn(handle: Ptr<Check>)>;

/// Lets any thread have a callback run on the loop's thread.
#[doc(alias = "uv_async_t", alias = "struct uv_async_s")]
#[repr(C)]
pub struct Async {
    pub base: Handle,
    pub(crate) callback: AsyncCb,
    pub(crate) letter: Private<Letter, 3>,
}
extends!(Async: Handle);
has!(Async: Letter = letter);

#[doc(alias = "uv_async_cb")]
pub type AsyncCb = Option<extern "C" fn(handle: Ptr<Async>)>;
