//! UVRS_TRACE: a timeline in Chrome's trace-event format.

mod file;

use core::cell::Cell;
use core::ffi::{CStr, c_int};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

pub(super) use file::start;

use super::text::{Text, pieces};
use super::{Piece, address_of, type_name};
use crate::raw::{Ptr, Result};
use crate::reactor::probe::{Event, Phase, Span, Subject};
use crate::reactor::{Loop, Request};
use crate::sys::process::{self, Command};
use crate::sys::symbols::{self, Place};
use crate::sys::{Lock, clock, thread};

/// Any longer, and an event whose every byte needs an escape would not fit in a [`Text`].
const LONGEST_COMMAND: usize = 512;
const LONGEST_NAME: usize = 119;

/// Counts callbacks, so that a phase in which nothing happened can be left out.
static CALLBACKS: AtomicU32 = AtomicU32::new(0);

/// Finding a function's name means searching a file.
static NAMES: Lock<[Name; 509]> = Lock::new([Name { function: 0, len: 0, bytes: [0; _] }; _]);

#[derive(Clone, Copy)]
struct Name {
    function: usize,
    len: u8,
    bytes: [u8; LONGEST_NAME],
}

impl Name {
    /// The lock is only tried, because the child of a `fork()` may find it taken for ever.
    fn of(function: usize) -> Self {
        let slot = |names: &[Name]| function % names.len();
        let known = NAMES.try_lock().map(|names| names[slot(&*names)]);
        known.filter(|name| name.function == function).unwrap_or_else(|| {
            let name = Self::look_up(function);
            if let Some(mut names) = NAMES.try_lock() {
                let slot = slot(&*names);
                names[slot] = name;
            }
            name
        })
    }

    fn look_up(function: usize) -> Self {
        let mut text = Text::new();
        symbols::locate(function, &mut |Place { object, offset, function, .. }| match function {
            Some(name) => text.add(pieces![name]),
            None => text.add(pieces![object, "+", Piece::Hex(offset)]),
        });
        let len = text.bytes().len().min(LONGEST_NAME);
        let mut bytes = [0; _];
        bytes[..len].copy_from_slice(&text.bytes()[..len]);
        Self { function, len: len as u8, bytes }
    }
}

/// Writes an event of the calling thread. `fields` starts with a comma, or is empty.
#[inline(never)]
fn record(phase: &str, time: u64, fields: &[Piece]) {
    let (pid, tid) = (process::own_id() as u64, thread::kernel_id() as u64);
    let mut event = Text::new();
    event.add(pieces![r#"{"ph":""#, phase, r#"","ts":"#, Piece::Thousandths(time)]);
    event.add(pieces![r#","pid":"#, pid, r#","tid":"#, tid]);
    event.add(fields);
    event.add(pieces!["}"]);
    file::append(event.bytes());
}

/// Begins a slice now, and not when its length is known, so that a crash inside it shows.
#[inline(never)]
fn begin(category: &str, name: &[u8], subject: Subject) {
    let role = if matches!(subject, Subject::Handle(_)) { "handle" } else { "request" };
    let fields = pieces![
        r#","cat":""#,
        category,
        r#"","name":"#,
        Piece::Json(name),
        r#","args":{""#,
        role,
        r#"":""#,
        Piece::Hex(address_of(subject)),
        r#"","type":""#,
        type_name(subject),
        r#""}"#
    ];
    record("B", clock::monotonic(), fields);
}

fn end() {
    record("E", clock::monotonic(), &[]);
}

/// Writes a slice that began at `start` and ends now.
#[inline(never)]
fn complete(start: u64, category: &str, name: &str, arguments: &[Piece]) {
    let mut fields = Text::new();
    let length = Piece::Thousandths(clock::monotonic() - start);
    fields.add(pieces![r#","dur":"#, length, r#","cat":""#, category, r#"","name":""#, name]);
    fields.add(pieces![r#"","args":{"#]);
    fields.add(arguments);
    record("X", start, pieces![fields.bytes(), "}"]);
}

pub fn event(event: Event) {
    match event {
        // This also makes the file early, before a server gives up its rights.
        Event::LoopInitialised(event_loop) => about_loop(event_loop, "init", clock::monotonic()),
        Event::RequestAccepted(request, _) if request.job.is_pooled() => waiting("b", request),
        Event::RequestRetired(request) if request.job.is_cancelled() => waiting("e", request),
        _ => {}
    }
}

pub fn span(span: Span, body: &mut dyn FnMut()) {
    match span {
        Span::Phase(event_loop, which) => phase(event_loop, which, body),
        Span::Callback(subject, function @ 1..) => callback(subject, function, body),
        Span::Job(request) => job(request, body),
        Span::Spawn(command, outcome) => spawn(command, outcome, body),
        _ => body(),
    }
}

fn callback(subject: Subject, function: usize, call: &mut dyn FnMut()) {
    CALLBACKS.fetch_add(1, Relaxed);
    let name = Name::of(function);
    begin("callback", &name.bytes[..name.len.into()], subject);
    call();
    end();
}

fn phase(event_loop: Ptr<Loop>, phase: Phase, run: &mut dyn FnMut()) {
    let (start, callbacks) = (clock::monotonic(), CALLBACKS.load(Relaxed));
    run();
    if CALLBACKS.load(Relaxed) != callbacks || phase == Phase::Poll {
        let name = match phase {
            Phase::Timers => "timers",
            Phase::Pending => "pending",
            Phase::Idle => "idle",
            Phase::Prepare => "prepare",
            Phase::Poll => "poll",
            Phase::Check => "check",
            Phase::Closing => "closing",
        };
        about_loop(event_loop, name, start);
    }
}

fn about_loop(event_loop: Ptr<Loop>, name: &str, start: u64) {
    complete(start, "loop", name, pieces![r#""loop":""#, Piece::Hex(event_loop.addr()), r#"""#]);
}

/// A wait begins on one thread and ends on another, so it goes on a track of its own.
#[inline(never)]
fn waiting(phase: &str, request: Ptr<Request>) {
    let (name, id) = (type_name(Subject::Request(request)), Piece::Hex(request.addr()));
    let fields =
        pieces![r#","cat":"pool","name":"queued "#, name, r#"","id2":{"local":""#, id, r#""}"#];
    record(phase, clock::monotonic(), fields);
}

fn job(request: Ptr<Request>, run: &mut dyn FnMut()) {
    waiting("e", request);
    let subject = Subject::Request(request);
    begin("pool", type_name(subject), subject);
    run();
    end();
}

/// Surrounds `spawn`, which starts `command`.
fn spawn(command: &Command, outcome: &Cell<Result<c_int>>, spawn: &mut dyn FnMut()) {
    let start = clock::monotonic();
    spawn();
    let mut line = Text::new();
    line.add(pieces![command.file]);
    let words = command.args.into_iter().flat_map(|args| args.iter().skip(1));
    words.for_each(|word: &CStr| line.add(pieces![" ", word]));
    let line = Piece::Json(&line.bytes()[..line.bytes().len().min(LONGEST_COMMAND)]);
    let (key, value) = match outcome.get() {
        Ok(pid) => (r#","pid":"#, Piece::Decimal(pid as u64)),
        Err(error) => (r#","error":"#, Piece::Json(error.name().unwrap_or_default().to_bytes())),
    };
    complete(start, "process", "spawn", pieces![r#""command":"#, line, key, value]);
}
