//! UVRS_TRACE: a timeline in Chrome's trace-event format.

mod file;

use core::ffi::{CStr, c_int};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

pub(super) use file::start;

use super::text::{Text, pieces};
use super::{Piece, Subject};
use crate::raw::{Ptr, Result};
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
        Piece::Hex(subject.addr()),
        r#"","type":""#,
        subject.type_name(),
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

pub(super) fn callback(subject: Subject, function: usize, call: &dyn Fn()) {
    CALLBACKS.fetch_add(1, Relaxed);
    let name = Name::of(function);
    begin("callback", &name.bytes[..name.len.into()], subject);
    call();
    end();
}

#[inline(never)]
pub(super) fn phase(event_loop: Ptr<Loop>, name: &str, run: &mut dyn FnMut()) {
    let (start, callbacks) = (clock::monotonic(), CALLBACKS.load(Relaxed));
    run();
    if CALLBACKS.load(Relaxed) != callbacks || name == "poll" {
        about_loop(event_loop, name, start);
    }
}

pub(super) fn about_loop(event_loop: Ptr<Loop>, name: &str, start: u64) {
    complete(start, "loop", name, pieces![r#""loop":""#, Piece::Hex(event_loop.addr()), r#"""#]);
}

pub(super) fn job_queued(request: Ptr<Request>) {
    waiting("b", request);
}

pub(super) fn job_dequeued(request: Ptr<Request>) {
    waiting("e", request);
}

/// A wait begins on one thread and ends on another, so it goes on a track of its own.
#[inline(never)]
fn waiting(phase: &str, request: Ptr<Request>) {
    let (name, id) = (Subject::Request(request).type_name(), Piece::Hex(request.addr()));
    let fields =
        pieces![r#","cat":"pool","name":"queued "#, name, r#"","id2":{"local":""#, id, r#""}"#];
    record(phase, clock::monotonic(), fields);
}

pub(super) fn job(request: Ptr<Request>, run: fn(Ptr<Request>)) {
    job_dequeued(request);
    let subject = Subject::Request(request);
    begin("pool", subject.type_name(), subject);
    run(request);
    end();
}

/// Surrounds `spawn`, which starts `command`.
#[cold]
#[inline(never)]
pub fn spawn(command: &Command, spawn: &mut dyn FnMut() -> Result<c_int>) -> Result<c_int> {
    let start = clock::monotonic();
    let outcome = spawn();
    let mut line = Text::new();
    line.add(pieces![command.file]);
    let words = command.args.into_iter().flat_map(|args| args.iter().skip(1));
    words.for_each(|word: &CStr| line.add(pieces![" ", word]));
    let line = Piece::Json(&line.bytes()[..line.bytes().len().min(LONGEST_COMMAND)]);
    let (key, value) = match outcome {
        Ok(pid) => (r#","pid":"#, Piece::Decimal(pid as u64)),
        Err(error) => (r#","error":"#, Piece::Json(error.name().unwrap_or_default().to_bytes())),
    };
    complete(start, "process", "spawn", pieces![r#""command":"#, line, key, value]);
    outcome
}
