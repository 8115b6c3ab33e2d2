//! The switches for test builds, which `docs/test-builds.md` describes.
//!
//! This is the top layer: it may read anything, and nothing below knows of it but through
//! [`Probe`], which is filled in here.

mod check;
mod clock;
mod faults;
mod files;
mod sanitizer;
mod settings;
mod text;
mod trace;

use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceRef;
use process_tree::Run;
use text::{Bytes, say};

use crate::raw::Ptr;
use crate::reactor::Loop;
use crate::reactor::probe::{self, Event, Probe, Span, Subject, Wait};
use crate::sys::poller::{EventBuf, Readiness};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Switch: u8 {
        const CHECK = 1;
        const CLOCK = 2;
        const FAULTS = 4;
        const TRACE = 8;
        /// The program was built with ThreadSanitizer.
        const SANITIZER = 16;
    }
}

static SWITCHES: AtomicU8 = AtomicU8::new(0);

fn is_on(switch: Switch) -> bool {
    SWITCHES.load(Relaxed) & switch.bits() != 0
}

fn turn_on(switch: Switch) {
    SWITCHES.fetch_or(switch.bits(), Relaxed);
    probe::install(&PROBE);
}

/// Reads the settings, as the library loads.
pub fn start() {
    settings::read_environment();
    if let Some(run) = probe::active().and_then(|_| Run::attach()) {
        RUN.get_or_init(|| run);
    }
}

static RUN: OnceRef<Run> = OnceRef::new();

/// What this process shares with the launcher, if there is one.
fn run() -> Option<&'static Run> {
    RUN.get()
}

/// What the switches keep in each loop.
#[derive(Default)]
pub struct LoopState {
    faults: faults::LoopState,
}

static PROBE: Probe = Probe {
    event,
    span: |span, body| nest(&OBSERVERS, span, body),
    now: clock::now,
    wait,
    inject: faults::inject,
    short_reads: faults::short_reads,
    shorten_read: faults::shorten_read,
    shorten_write: faults::shorten_write,
};

struct Observer {
    switch: Switch,
    event: fn(Event),
    span: fn(Span, &mut dyn FnMut()),
}

/// Spans nest in this order, outermost first.
static OBSERVERS: [Observer; 4] = [
    Observer { switch: Switch::SANITIZER, event: sanitizer::event, span: sanitizer::span },
    Observer { switch: Switch::FAULTS, event: faults::event, span: faults::span },
    Observer { switch: Switch::CHECK, event: check::event, span: check::span },
    Observer { switch: Switch::TRACE, event: trace::event, span: trace::span },
];

fn nest(observers: &[Observer], span: Span, body: &mut dyn FnMut()) {
    match observers.iter().position(|observer| is_on(observer.switch)) {
        Some(at) => (observers[at].span)(span, &mut || nest(&observers[at + 1..], span, body)),
        None => body(),
    }
}

fn event(event: Event) {
    // The launcher warns of a run in which no process says this.
    if let (Event::LoopInitialised(_), Some(run)) = (event, run()) {
        run.usage.note_loop();
    }
    OBSERVERS.iter().filter(|it| is_on(it.switch)).for_each(|it| (it.event)(event));
}

fn wait<'a>(
    event_loop: Ptr<Loop>,
    buf: EventBuf<'a>,
    timeout: Option<u64>,
    wait: &Wait<'_>,
) -> &'a [Readiness] {
    let timeout = faults::limit_wait(&event_loop, timeout);
    let batch = clock::around_wait(&event_loop, timeout, |timeout| {
        trace::around_wait(&event_loop, timeout, || wait(buf, timeout))
    });
    faults::shuffle_ready(&event_loop, batch);
    batch
}

fn address_of(subject: Subject) -> usize {
    match subject {
        Subject::Loop(event_loop) => event_loop.addr(),
        Subject::Handle(handle) => handle.addr(),
        Subject::Request(request) => request.addr(),
    }
}

fn type_name(subject: Subject) -> Bytes<'static> {
    let name = match subject {
        Subject::Loop(_) => None,
        Subject::Handle(handle) => handle.r#type.name(),
        Subject::Request(request) => request.r#type.name(),
    };
    Bytes(name.unwrap_or_default().to_bytes())
}
