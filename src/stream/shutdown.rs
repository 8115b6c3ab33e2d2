//! Shutting the writing side down.

use core::cell::Cell;

use super::Stream;
use crate::raw::{Error, Ptr, Result, extends};
use crate::reactor::{Flags, Request, RequestKind, Uninit};

/// A request to end a stream's writing side.
#[doc(alias = "uv_shutdown_t", alias = "struct uv_shutdown_s")]
#[repr(C)]
pub struct Shutdown {
    pub base: Request,
    pub handle: Ptr<Stream>,
    pub cb: Cell<ShutdownCb>,
}
extends!(Shutdown: Request, RequestKind::Shutdown);

/// `status` is 0, UV_ECANCELED, or an error such as UV_ENOTCONN or, for a FIFO, UV_ENOTSOCK.
#[doc(alias = "uv_shutdown_cb")]
pub type ShutdownCb = Option<extern "C" fn(req: Ptr<Shutdown>, status: Result)>;

impl Ptr<Stream> {
    pub(super) fn shut_down(self, shutdown: Uninit<Shutdown>, callback: ShutdownCb) -> Result {
        if !self.is(Flags::WRITABLE) || self.is(Flags::SHUT) || self.shutting_down.get().is_some() {
            return Err(Error::ENOTCONN);
        }
        let shutdown =
            shutdown.init_request(|base| Shutdown { base, handle: self, cb: Cell::new(callback) });
        shutdown.accept_on(self.r#loop);
        self.shutting_down.set(Some(shutdown));
        self.clear(Flags::WRITABLE);
        if !self.has_backlog() {
            self.defer();
        }
        Ok(())
    }

    pub(super) fn finish_shutdown(self) {
        let Some(shutdown) = self.shutting_down.take() else { return };
        let outcome = self.fd().or(Err(Error::ECANCELED)).and_then(|fd| fd.shutdown_write());
        self.set_to(Flags::SHUT, outcome.is_ok());
        shutdown.retire_from(self.r#loop);
        shutdown.call(shutdown.cb.get(), (outcome,));
    }
}
