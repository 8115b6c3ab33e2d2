//! Closing a handle of any type: it stops at once, and is called back from the loop.

use crate::async_handle::Async;
use crate::fs::{FsEvent, FsPoll};
use crate::phase;
use crate::poll::Poll;
use crate::process::Process;
use crate::raw::Ptr;
use crate::reactor::{CloseCb, Flags, Handle, HandleKind, Loop};
use crate::signal::Signal;
use crate::stream::{Pipe, Stream, Tty};
use crate::timer::Timer;
use crate::udp::Udp;

pub fn begin(handle: Ptr<Handle>, callback: CloseCb) {
    if handle.is_closing() {
        return;
    }
    handle.set(Flags::CLOSING);
    handle.close_cb.set(callback);
    let stopped = match handle.r#type {
        HandleKind::Async => handle.downcast().map(Ptr::<Async>::close),
        HandleKind::Check | HandleKind::Idle | HandleKind::Prepare => {
            phase::stop(handle);
            Some(())
        }
        HandleKind::FsEvent => handle.downcast().map(Ptr::<FsEvent>::stop),
        // It queues its own callback, when it is ready to.
        HandleKind::FsPoll => handle.downcast().map(Ptr::<FsPoll>::close).and(None),
        HandleKind::NamedPipe => handle.downcast().map(Ptr::<Pipe>::close),
        HandleKind::Poll => handle.downcast().map(Ptr::<Poll>::stop),
        HandleKind::Process => handle.downcast().map(Ptr::<Process>::close),
        HandleKind::Signal => handle.downcast().map(Ptr::<Signal>::stop),
        HandleKind::Tcp => handle.downcast().map(Ptr::<Stream>::close),
        HandleKind::Timer => handle.downcast().map(Ptr::<Timer>::stop),
        HandleKind::Tty => handle.downcast().map(Ptr::<Tty>::close),
        HandleKind::Udp => handle.downcast().map(Ptr::<Udp>::close),
        // It was never initialised, so it has no loop to be called back from.
        _ => None,
    };
    if stopped.is_some() {
        handle.queue_close_callback();
    }
}

/// The closing phase.
pub fn finish_all(event_loop: Ptr<Loop>) {
    event_loop.reactor.closing.drain(finish);
}

fn finish(handle: Ptr<Handle>) {
    handle.set(Flags::CLOSED);
    if let Some(stream) = handle.downcast::<Stream>() {
        stream.cancel_requests();
    } else if let Some(udp) = handle.downcast::<Udp>() {
        udp.cancel_sends();
    }
    handle.finish_closing();
}
