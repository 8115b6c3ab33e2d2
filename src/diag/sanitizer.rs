//! ThreadSanitizer cannot see the atomics by which an uninstrumented library hands a job or an
//! async send to another thread, and would take every hand-over for a race. So it is told.

use super::address_of;
use crate::reactor::probe::{Access, Event, Span};
use crate::sys::sanitizer::{acquire, release};
use crate::sys::signal::Blocked;

pub fn event(event: Event) {
    match event {
        Event::Entered(handle, Access::Send) => release(address_of(handle)),
        Event::RequestAccepted(request, _) => release(request.addr()),
        Event::RequestRetired(request) => acquire(request.addr()),
        _ => {}
    }
}

pub fn span(span: Span, body: &mut dyn FnMut()) {
    match span {
        Span::Callback(subject, _) => {
            acquire(address_of(subject));
            body();
        }
        Span::Job(request) => {
            acquire(request.addr());
            body();
            release(request.addr());
        }
        // It holds a signal back until its thread next calls libc, which a parked one may never do.
        Span::Park => {
            let _blocked = Blocked::all();
            body();
        }
        _ => body(),
    }
}
