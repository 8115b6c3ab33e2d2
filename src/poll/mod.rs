//! Poll handles.

#[allow(unsafe_code)]
mod api;

use core::cell::Cell;
use core::ffi::c_int;

use crate::raw::{Error, Ptr, Result, c_flags, extends, has};
use crate::reactor::{Handle, HandleKind, Loop, Origin, Source, Uninit, Watcher};
use crate::sys::fd::Fd;
use crate::sys::poller::Events;

const EQUIVALENTS: [(PollEvents, Events); 4] = [
    (PollEvents::READABLE, Events::READABLE),
    (PollEvents::WRITABLE, Events::WRITABLE),
    (PollEvents::DISCONNECT, Events::PEER_CLOSED),
    (PollEvents::PRIORITIZED, Events::URGENT),
];

/// Reports when a descriptor that you read and write yourself is ready.
#[doc(alias = "uv_poll_t", alias = "struct uv_poll_s")]
#[repr(C)]
pub struct Poll {
    pub base: Handle,
    pub poll_cb: Cell<PollCb>,
    pub io_watcher: Watcher,
}
extends!(Poll: Handle, HandleKind::Poll);
has!(Poll: Watcher = io_watcher);

/// Called while any of `events` holds. A negative `status` has also stopped the handle.
#[doc(alias = "uv_poll_cb")]
pub type PollCb = Option<extern "C" fn(handle: Ptr<Poll>, status: Result, events: c_int)>;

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

impl Uninit<Poll> {
    fn init(self, event_loop: Ptr<Loop>, fd: Fd) -> Result {
        event_loop.reactor.watchers.ensure_unwatched(fd)?;
        event_loop.poller().probe(fd)?;
        fd.set_nonblocking(true)?;
        let poll = self.init_handle(event_loop, |base| Poll {
            base,
            poll_cb: Cell::new(None),
            io_watcher: Watcher::new(),
        });
        poll.attach_fd(fd, Origin::Program);
        Ok(())
    }
}

impl Ptr<Poll> {
    fn start(self, wanted: c_int, callback: PollCb) -> Result {
        self.ensure_open()?;
        let wanted = PollEvents::from_bits(wanted.cast_unsigned()).ok_or(Error::EINVAL)?;
        if !self.is_active() {
            self.r#loop.reactor.watchers.ensure_unwatched(self.fd()?)?;
        }
        if wanted.is_empty() {
            self.stop();
            return Ok(());
        }
        self.r#loop.reactor.watchers.reserve(self.fd()?)?;
        self.poll_cb.set(Some(callback.ok_or(Error::EINVAL)?));
        let events = EQUIVALENTS.iter().filter(|(ours, _)| wanted.contains(*ours));
        self.rewatch(events.map(|(_, kernel)| *kernel).collect());
        self.activate();
        Ok(())
    }

    pub fn stop(self) {
        self.detach();
        self.deactivate();
    }
}

impl Source for Poll {
    fn event_loop(&self) -> Ptr<Loop> {
        self.r#loop
    }

    fn on_ready(poll: Ptr<Self>, outcome: Result<Events>) {
        let outcome = outcome.and_then(|mut events| {
            // The program learns of a bare condition from the read or write that it tries next.
            if events == Events::ERROR || events == Events::HANG_UP {
                events |= poll.watcher().wanted();
            }
            // sysfs announces a change as an error together with urgent data.
            let has_failed = events.contains(Events::ERROR) && !events.contains(Events::URGENT);
            if has_failed { Err(Error::EBADF) } else { Ok(events) }
        });
        match outcome {
            Ok(events) => {
                let ready = EQUIVALENTS.iter().filter(|(_, kernel)| events.contains(*kernel));
                let ready: PollEvents = ready.map(|(ours, _)| *ours).collect();
                poll.call(poll.poll_cb.get(), (Ok(()), ready.bits().cast_signed()));
            }
            Err(error) => {
                poll.stop();
                poll.call(poll.poll_cb.get(), (Err(error), 0));
            }
        }
    }
}
