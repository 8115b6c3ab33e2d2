//! A handle's life: initialised, started and stopped any number of times, closing, closed.

use core::cell::Cell;
use core::ffi::CStr;

use crate::abi::{Flags, Handle, HandleKind, Loop};
use crate::raw::{Error, Has, Link, Ptr, Result};
use crate::testbuild::{Switch, check, is_on};

impl Handle {
    /// The base of a handle for the library's own use. The program never sees it, it does not keep
    /// the loop alive, and it needs stopping but not closing.
    pub(crate) fn internal(event_loop: Ptr<Loop>, kind: HandleKind) -> Self {
        let ranks = &event_loop.reactor.next_rank;
        Self {
            data: Cell::default(),
            r#loop: event_loop,
            r#type: kind,
            close_cb: Cell::new(None),
            membership: Link::new(),
            _spare: Default::default(),
            rank: ranks.replace(ranks.get() + 1),
            link: Link::new(),
            flags: Cell::new(Flags::empty()),
        }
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

    /// Refuses to give a closing handle anything new to do.
    pub(crate) fn ensure_open(&self) -> Result {
        if self.is_closing() { Err(Error::EINVAL) } else { Ok(()) }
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
    #[inline]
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
    /// Writes a whole new handle, all but `data`, which callers set first, and adds it to the loop.
    #[inline]
    pub fn init_handle(
        self,
        event_loop: Ptr<Loop>,
        kind: HandleKind,
        build: impl FnOnce(Handle) -> T,
    ) {
        if is_on(Switch::CHECK) {
            check::handle_claimed(self.handle(), event_loop, kind);
        }
        let base = Handle::internal(event_loop, kind);
        base.data.set(self.handle().data.get());
        base.set(Flags::REFERENCED);
        self.overwrite(build(base));
        event_loop.handles.push_back(self.handle());
    }

    pub fn handle(self) -> Ptr<Handle> {
        self.part()
    }
}

impl Ptr<Handle> {
    /// Takes back an initialisation that could not be completed. The program may then either free
    /// the handle or close it.
    pub fn disown(self) {
        if is_on(Switch::CHECK) {
            check::handle_disowned(self);
        }
        self.membership.unlink();
    }

    /// Has the close callback run in the loop's next closing phase.
    pub fn queue_close_callback(self) {
        self.r#loop.reactor.closing.push_front(self);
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

    pub(crate) fn is_stream(self) -> bool {
        matches!(self, Self::Tcp | Self::NamedPipe | Self::Tty)
    }
}
