//! Streams: TCP, pipes and terminals.

#[allow(unsafe_code)]
mod api;
mod connect;
mod gather;
mod listen;
mod pipe;
mod read;
mod saved_modes;
mod tcp;
mod tty;
mod write;

use core::cell::Cell;

use crate::abi::{Flags, Handle, Stream, StreamExtras, Transport, Watcher};
use crate::raw::{Error, Private, Ptr, Result};
use crate::reactor::Origin;
use crate::sys::fd::{Fd, FileKind, OpenMode, OwnedFd};
use crate::sys::poller::Events;
use crate::sys::socket::{self, Setting};
use crate::testbuild::{Switch, is_on};

const DUPLEX: Flags = Flags::READABLE.union(Flags::WRITABLE);

impl Stream {
    fn new(base: Handle) -> Self {
        Self {
            base,
            write_queue_size: Cell::new(0),
            alloc_cb: Cell::new(None),
            read_cb: Cell::new(None),
            connecting: Cell::new(None),
            shutting_down: Cell::new(None),
            io_watcher: Watcher::new(on_ready, Fd::NONE),
            state: Private::default(),
        }
    }
}

impl Ptr<Stream> {
    /// Takes on a descriptor that the library made. It is closed if that fails.
    pub fn adopt(self, fd: OwnedFd, transport: Transport, abilities: Flags) -> Result {
        self.take_on(*fd, Origin::Library, transport, abilities)?;
        fd.release();
        Ok(())
    }

    /// Takes on a descriptor of the program's, and makes it non-blocking.
    fn open(self, fd: Fd, transport: Transport, abilities: Flags) -> Result {
        self.r#loop.reactor.watchers.ensure_unwatched(fd)?;
        self.ensure_vacant_for(fd)?;
        fd.set_nonblocking(true)?;
        self.take_on(fd, Origin::Program, transport, abilities)
    }

    fn take_on(self, fd: Fd, origin: Origin, transport: Transport, abilities: Flags) -> Result {
        self.ensure_vacant_for(fd)?;
        self.apply_tcp_settings(fd)?;
        self.attach_fd(fd, origin);
        self.state.transport.set(transport);
        self.set(abilities);
        Ok(())
    }

    fn transport(self) -> Transport {
        if self.state.transport.get() == Transport::Unknown {
            self.state.transport.set(Transport::of(self.io_watcher.fd.get()));
        }
        self.state.transport.get()
    }

    fn extras(self) -> Result<Ptr<StreamExtras>> {
        let existing = self.state.extras.get();
        let extras = existing.map_or_else(|| Ptr::allocate(StreamExtras::default()), Ok)?;
        self.state.extras.set(Some(extras));
        Ok(extras)
    }

    /// Lets go of every descriptor. Requests stay queued for [`Self::cancel_requests`].
    pub fn close(self) {
        self.stop_reading();
        self.deactivate();
        self.clear(DUPLEX | Flags::LISTENING);
        self.close_fd();
        if let Some(extras) = self.state.extras.take() {
            extras.deallocate();
        }
    }

    /// Calls back every request of a closed stream.
    pub fn cancel_requests(self) {
        self.finish_connecting(Err(Error::ECANCELED));
        self.fail_unsent(Error::ECANCELED);
        self.report_writes();
        self.finish_shutdown();
    }

    /// Tells everyone who waits on the descriptor that it cannot be watched.
    #[cold]
    fn give_up(self, error: Error) {
        self.finish_connecting(Err(error));
        if !self.is_closing() {
            self.fail_unsent(error);
            self.defer();
        }
        if self.is(Flags::LISTENING) {
            self.fail_listening(error);
        } else if self.is(Flags::READING) {
            self.fail_reading(error);
        }
    }
}

fn on_ready(watcher: Ptr<Watcher>, outcome: Result<Events>) {
    let stream = watcher.whole::<Stream>();
    let events = match outcome {
        Ok(events) => events,
        Err(error) => return stream.give_up(error),
    };
    if stream.connecting.get().is_some() {
        return stream.check_connection(events);
    }
    if events.intersects(Events::READABLE | Events::TROUBLE) {
        if stream.is(Flags::LISTENING) { stream.take_connection() } else { stream.read() }
    }
    let is_deferred = events.is_empty();
    if (is_deferred || events.intersects(Events::WRITABLE | Events::TROUBLE))
        && !stream.is_closing()
    {
        stream.serve_writes();
    }
}

impl Transport {
    #[cold]
    fn of(fd: Fd) -> Self {
        match fd.kind() {
            // Only a socket call could tell a byte stream from messages, and a sandbox that hands a
            // program its sockets may kill it for one. But faults cannot be injected without knowing.
            Ok(FileKind::Socket) if !is_on(Switch::FAULTS) => Self::UnknownSocket,
            Ok(FileKind::Socket) if fd.setting(Setting::STYLE) == Ok(socket::STREAM) => {
                Self::StreamSocket
            }
            Ok(FileKind::Pipe) if fd.open_mode().is_ok_and(|mode| !mode.is_direct()) => Self::Pipe,
            _ => Self::Other,
        }
    }
}

fn abilities_of(mode: OpenMode) -> Flags {
    let mut abilities = Flags::empty();
    abilities.set(Flags::READABLE, mode.reads());
    abilities.set(Flags::WRITABLE, mode.writes());
    abilities
}
