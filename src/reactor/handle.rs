//! A handle's life: initialised, started and stopped any number of times, closing, closed.

use core::cell::Cell;
use core::ffi::{CStr, c_uint, c_void};

use super::Watcher;
use super::event_loop::Loop;
use super::probe::{self, Event};
use crate::raw::{Buf, Error, Has, Link, Padding, Ptr, Result, Tagged, c_enum, has};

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
    pub(super) membership: Link<Member>,
    /// Once it has a descriptor.
    pub(super) watcher: Cell<Option<Ptr<Watcher>>>,
    _spare: Padding<1>,
    /// Rises in the order that the loop's handles were initialised.
    pub(crate) rank: u64,
    /// For the list that the handle's type waits in, and at last for the closing list.
    pub(crate) link: Link,
    pub flags: Cell<Flags>,
}
has!(Handle: Link<Member> = membership, Link = link);

/// The role of the link by which a handle belongs to its loop.
pub struct Member;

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

/// A struct that starts with a [`Handle`] and has a [`HandleKind`] of its own.
pub trait HandleType: Has<Handle> + Tagged<HandleKind> + Sized {}

impl<T: Has<Handle> + Tagged<HandleKind>> HandleType for T {}

impl Handle {
    /// Makes a handle that is in no list and does not keep the loop alive. Left like that, it is
    /// for the library's own use, and needs stopping but not closing.
    pub(crate) fn build<T: HandleType>(event_loop: Ptr<Loop>, build: impl FnOnce(Self) -> T) -> T {
        let ranks = &event_loop.reactor.next_rank;
        build(Self {
            data: Cell::default(),
            r#loop: event_loop,
            r#type: T::TAG,
            close_cb: Cell::new(None),
            membership: Link::new(),
            watcher: Cell::new(None),
            _spare: Default::default(),
            rank: ranks.replace(ranks.get() + 1),
            link: Link::new(),
            flags: Cell::new(Flags::empty()),
        })
    }

    /// Whether any of `flags` is set.
    pub(crate) fn is(&self, flags: Flags) -> bool {
        self.flags.get().intersects(flags)
    }

    pub(crate) fn set(&self, flags: Flags) {
        self.flags.set(self.flags.get() | flags);
    }

    pub(crate) fn clear(&self, flags: Flags) {
        self.flags.set(self.flags.get() - flags);
    }

    pub(crate) fn set_to(&self, flags: Flags, on: bool) {
        if on { self.set(flags) } else { self.clear(flags) }
    }

    pub(crate) fn is_active(&self) -> bool {
        self.is(Flags::ACTIVE)
    }

    /// True from uv_close() on.
    pub(crate) fn is_closing(&self) -> bool {
        self.is(Flags::CLOSING)
    }

    /// True from its close callback on.
    pub(crate) fn is_closed(&self) -> bool {
        self.is(Flags::CLOSED) && !self.membership.is_linked()
    }

    /// Refuses to give a closing handle anything new to do.
    pub(crate) fn ensure_open(&self) -> Result {
        Error::EINVAL.when(self.is_closing())
    }

    pub(crate) fn activate(&self) {
        self.switch(Flags::ACTIVE, true, Flags::REFERENCED);
    }

    pub(crate) fn deactivate(&self) {
        self.switch(Flags::ACTIVE, false, Flags::REFERENCED);
    }

    pub(crate) fn set_referenced(&self, on: bool) {
        self.switch(Flags::REFERENCED, on, Flags::ACTIVE);
    }

    /// A handle keeps its loop alive while it has both `flag` and `partner`.
    fn switch(&self, flag: Flags, on: bool, partner: Flags) {
        if self.is(flag) != on {
            self.set_to(flag, on);
            if self.is(partner) {
                self.r#loop.active_handles.update(|count| if on { count + 1 } else { count - 1 });
            }
        }
    }
}

impl<T: Has<Handle>> Ptr<T> {
    pub fn handle(self) -> Ptr<Handle> {
        self.part()
    }
}

impl<T: HandleType> Ptr<T> {
    /// For the functions in which libuv refuses a handle that was cast from another type.
    pub fn ensure_type(self) -> Result {
        self.handle().downcast::<T>().map(drop).ok_or(Error::EINVAL)
    }
}

impl Ptr<Handle> {
    pub fn downcast<T: HandleType>(self) -> Option<Ptr<T>> {
        let is_a = self.r#type == T::TAG || T::TAG == HandleKind::Stream && self.r#type.is_stream();
        // SAFETY: `build` has set the type, and every kind of stream starts with a `Stream`.
        #[allow(unsafe_code)]
        is_a.then(|| unsafe { self.container_of() })
    }

    pub(super) fn join_loop(self) {
        self.set_referenced(true);
        self.r#loop.handles.push_back(self);
    }

    /// Takes back an initialisation that could not be completed. The program may then either free
    /// the handle or close it.
    pub fn abandon_init(self) {
        probe::emit(Event::InitAbandoned(self));
        self.membership.unlink();
    }

    /// Has the close callback run in the loop's next closing phase.
    pub fn queue_close_callback(self) {
        self.r#loop.reactor.closing.push_front(self);
    }

    /// Leaves the loop and calls back. This is the last use of the handle.
    pub fn finish_closing(self) {
        self.set_referenced(false);
        self.membership.unlink();
        self.call(self.close_cb.get(), ());
    }
}

impl HandleKind {
    pub(crate) fn name(self) -> Option<&'static CStr> {
        Some(match self {
            Self::Async => c"async",
            Self::Check => c"check",
            Self::FsEvent => c"fs_event",
            Self::FsPoll => c"fs_poll",
            Self::Handle => c"handle",
            Self::Idle => c"idle",
            Self::NamedPipe => c"pipe",
            Self::Poll => c"poll",
            Self::Prepare => c"prepare",
            Self::Process => c"process",
            Self::Stream => c"stream",
            Self::Tcp => c"tcp",
            Self::Timer => c"timer",
            Self::Tty => c"tty",
            Self::Udp => c"udp",
            Self::Signal => c"signal",
            Self::File => c"file",
            Self::UnknownHandle | Self::HandleTypeMax => return None,
        })
    }

    pub(super) fn has_descriptor(self) -> bool {
        self.is_stream() || matches!(self, Self::Poll | Self::Udp)
    }

    pub(crate) fn is_stream(self) -> bool {
        matches!(self, Self::Tcp | Self::NamedPipe | Self::Tty)
    }
}
