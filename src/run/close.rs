//! Closing a handle of any type: it stops at once, and is called back from the loop.

use crate::async_handle::Async;
use crate::diag::{Switch, check, is_on};
use crate::fs::{FsEvent, FsPoll};
use crate::phase;
use crate::poll::Poll;
use crate::process::Process;
use crate::raw::{List, Ptr};
use crate::reactor::{CloseCb, Flags, Handle, HandleKind, Loop};
use crate::signal::Signal;
use crate::stream::{Pipe, Stream, Tty};
use crate::timer::Timer;
use crate::udp::Udp;

pub fn begin(handle: Ptr<Handle>, callback: CloseCb) {
    if is_on(Switch::CHECK) {
        check::handle_closing(handle);
    }
    if handle.is_closing() {
        return;
    }
    handle.set(Flags::CLOSING);
    handle.close_cb.set(callback);
    match handle.r#type {
        HandleKind::Async => handle.whole::<Async>().close(),
        HandleKind::Check | HandleKind::Idle | HandleKind::Prepare => phase::stop(handle),
        HandleKind::FsEvent => handle.whole::<FsEvent>().stop(),
        // It queues its own callback, when it is ready to.
        HandleKind::FsPoll => return handle.whole::<FsPoll>().close(),
        HandleKind::NamedPipe => handle.whole::<Pipe>().close(),
        HandleKind::Poll => handle.whole::<Poll>().stop(),
        HandleKind::Process => handle.whole::<Process>().close(),
        HandleKind::Signal => handle.whole::<Signal>().stop(),
        HandleKind::Tcp => handle.whole::<Stream>().close(),
        HandleKind::Timer => handle.whole::<Timer>().stop(),
        HandleKind::Tty => handle.whole::<Tty>().close(),
        HandleKind::Udp => handle.whole::<Udp>().close(),
        // It was never initialised, so it has no loop to be called back from.
        _ => return,
    }
    handle.queue_close_callback();
}

/// The closing phase.
#[inline]
pub fn finish_all(event_loop: Ptr<Loop>) {
    #[inline(never)]
    fn finish_each(closing: &List<Handle>) {
        closing.drain(finish);
    }
    if !event_loop.reactor.closing.is_empty() {
        finish_each(&event_loop.reactor.closing);
    }
}

fn finish(handle: Ptr<Handle>) {
    handle.set(Flags::CLOSED);
    if handle.r#type.is_stream() {
        handle.whole::<Stream>().cancel_requests();
    } else if handle.r#type == HandleKind::Udp {
        handle.whole::<Udp>().cancel_sends();
    }
    handle.set_referenced(false);
    handle.membership.unlink();
    handle.call(handle.close_cb.get(), ());
}
