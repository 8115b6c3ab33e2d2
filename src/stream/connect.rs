//! The part of connecting that TCP and pipes share: waiting for the outcome.

use core::cell::Cell;

use super::Stream;
use crate::raw::{Error, Private, Ptr, Result, extends};
use crate::reactor::{Request, RequestKind, Uninit};
use crate::sys::fd::Fd;
use crate::sys::poller::Events;

/// A request to connect a stream.
#[doc(alias = "uv_connect_t", alias = "struct uv_connect_s")]
#[repr(C)]
pub struct Connect {
    pub base: Request,
    pub cb: Cell<ConnectCb>,
    pub handle: Ptr<Stream>,
    /// A request made while this one was in flight. It gets `EALREADY` afterwards.
    next_connect: Private<Cell<Option<Ptr<Connect>>>, 2>,
}
extends!(Connect: Request, RequestKind::Connect);

/// `status` is 0, UV_ECANCELED, or an error such as UV_ECONNREFUSED or UV_ETIMEDOUT. After an error,
/// the writes that were queued get UV_ECANCELED.
#[doc(alias = "uv_connect_cb")]
pub type ConnectCb = Option<extern "C" fn(req: Ptr<Connect>, status: Result)>;

impl Ptr<Stream> {
    pub(super) fn ensure_may_connect(self) -> Result {
        self.ensure_open()?;
        Error::EALREADY.when(self.connecting.get().is_some())
    }

    /// Has `callback` told how an attempt ends, which may have failed from the start.
    pub(super) fn await_connection(
        self,
        connect: Uninit<Connect>,
        callback: ConnectCb,
        start: Result,
    ) {
        let connect = connect.init_request(|base| Connect {
            base,
            cb: Cell::new(callback),
            handle: self,
            next_connect: Private::default(),
        });
        connect.accept_on(self.r#loop);
        if let Some(earlier) = self.connecting.get() {
            return connect.next_connect.set(earlier.next_connect.replace(Some(connect)));
        }
        self.connecting.set(Some(connect));
        self.state.delayed_error.set(start);
        match start {
            Ok(()) => self.watch(Events::WRITABLE),
            Err(_) if self.is_closing() => {}
            Err(_) => self.defer(),
        }
    }

    pub(super) fn check_connection(self, events: Events) {
        let outcome = match self.state.delayed_error.get() {
            Ok(()) if events.is_empty() => return self.complete_writes(),
            Ok(()) if events.intersects(Events::TROUBLE) => self.fd().and_then(Fd::take_error),
            outcome => outcome,
        };
        self.state.delayed_error.set(Ok(()));
        if outcome.is_err() {
            self.state.writes.fail_unsent(Error::ECANCELED);
        }
        // Writes that were made meanwhile go out, and a shutdown follows them, as usual.
        if self.state.writes.unsent().is_empty() {
            self.unwatch(Events::WRITABLE);
            if self.shutting_down.get().is_some() {
                self.defer();
            }
        }
        self.finish_connecting(outcome);
        if outcome.is_err() && !self.is_closing() {
            // What the callback queued has nowhere to go either, unless it is trying again.
            if self.connecting.get().is_none() {
                self.state.writes.fail_unsent(Error::ECANCELED);
            }
            self.complete_writes();
        }
    }

    pub(super) fn finish_connecting(self, mut outcome: Result) {
        let mut next = self.connecting.take();
        while let Some(connect) = next {
            next = connect.next_connect.get();
            connect.retire_from(self.r#loop);
            connect.call(connect.cb.get(), (outcome,));
            outcome = Err(Error::EALREADY);
        }
    }
}
