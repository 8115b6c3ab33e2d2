//! UVRS_TRACE: a timeline in Chrome's trace-event format.

mod file;
mod io;

use core::cell::Cell;
use core::ffi::{CStr, c_int};
use core::fmt::Arguments;

use arrayvec::{ArrayString, ArrayVec};
pub(super) use file::start;

use super::clock::real_time;
use super::text::{Bytes, Json, Thousandths, lower_case, truncated};
use super::{Switch, address_of, is_on, type_name};
use crate::raw::{Ptr, Result};
use crate::reactor::probe::{Event, Phase, Span, Subject};
use crate::reactor::{Loop, Request};
use crate::sys::process::{self, Command};
use crate::sys::symbols::{self, Symbol};
use crate::sys::{Lock, thread};

/// Any longer, and an event whose every byte needs an escape would not fit in a page.
const MAX_COMMAND: usize = 512;
const MAX_NAME: usize = 256;

/// Finding a function's name means searching a file.
static NAMES: Lock<[Name; 509]> =
    Lock::new([Name { function: 0, text: ArrayString::new_const() }; _]);

#[derive(Clone, Copy)]
struct Name {
    function: usize,
    text: ArrayString<MAX_NAME>,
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
        let mut text = ArrayString::new();
        symbols::locate(function, &mut |Symbol { object, offset, function, .. }| {
            text = match function {
                Some(name) => truncated(format_args!("{}", Bytes(name.to_bytes()))),
                None => truncated(format_args!("{}+{offset:#x}", Bytes(object))),
            }
        });
        Self { function, text }
    }
}

/// Writes an event of the calling thread. `fields` starts with a comma, or is empty.
fn record(phase: &str, time: u64, fields: Arguments) {
    let (time, pid, tid) = (Thousandths(time), process::own_id(), thread::kernel_id());
    file::append(format_args!(r#"{{"ph":"{phase}","ts":{time},"pid":{pid},"tid":{tid}{fields}}}"#));
}

/// Begins a slice now, and not when its length is known, so that a crash inside it shows.
fn begin(category: &str, name: &[u8], subject: Subject) {
    let role = if matches!(subject, Subject::Handle(_)) { "handle" } else { "request" };
    let (address, kind) = (address_of(subject), type_name(subject));
    now("B", category, name, format_args!(r#""{role}":"{address:#x}","type":"{kind}""#));
}

/// Writes an event that has no length.
fn now(phase: &str, category: &str, name: &[u8], args: Arguments) {
    let name = Json(name);
    let fields = format_args!(r#","cat":"{category}","name":{name},"args":{{{args}}}"#);
    record(phase, real_time(), fields);
}

fn end() {
    record("E", real_time(), format_args!(""));
}

/// Writes a slice that began at `start` and ends now.
fn complete(start: u64, category: &str, name: &str, args: Arguments) {
    let length = Thousandths(real_time() - start);
    let fields =
        format_args!(r#","dur":{length},"cat":"{category}","name":"{name}","args":{{{args}}}"#);
    record("X", start, fields);
}

pub fn event(event: Event) {
    match event {
        // This also makes the file early, before a server gives up its rights.
        Event::LoopInitialised(event_loop) => about_loop(event_loop, "init", real_time()),
        Event::RequestAccepted(request, _) if request.job.is_pooled() => waiting("b", request),
        Event::RequestRetired(request) if request.job.is_cancelled() => waiting("e", request),
        Event::Read(handle, outcome) => io::transfer("read", handle, outcome),
        Event::Wrote(handle, outcome) => io::transfer("write", handle, outcome),
        _ => {}
    }
}

pub fn span(span: Span, body: &mut dyn FnMut()) {
    match span {
        Span::Phase(event_loop, which) => phase(event_loop, which, body),
        Span::Callback(subject, function @ 1..) => callback(subject, function, body),
        Span::Job(request) => job(request, body),
        Span::File(request) => io::file_request(request, body),
        Span::Spawn(command, outcome) => spawn(command, outcome, body),
        _ => body(),
    }
}

/// Begins a slice before the loop sleeps, so that a program that hangs there shows it.
pub fn around_wait<R>(event_loop: &Loop, timeout: Option<u64>, wait: impl FnOnce() -> R) -> R {
    if !is_on(Switch::TRACE) || timeout == Some(0) {
        return wait();
    }
    let (handles, requests) = (event_loop.active_handles.get(), event_loop.active_reqs.count.get());
    let timeout = timeout.map_or(-1, u64::cast_signed);
    let args = format_args!(r#""timeout":{timeout},"handles":{handles},"requests":{requests}"#);
    now("B", "loop", b"wait", args);
    let batch = wait();
    end();
    batch
}

#[inline(never)] // Keeps the buffer out of the caller's frame.
pub fn fault(fault: Arguments) {
    now("i", "fault", truncated::<256>(fault).as_bytes(), format_args!(""));
}

fn callback(subject: Subject, function: usize, call: &mut dyn FnMut()) {
    begin("callback", Name::of(function).text.as_bytes(), subject);
    call();
    end();
}

fn phase(event_loop: Ptr<Loop>, phase: Phase, run: &mut dyn FnMut()) {
    let start = real_time();
    run();
    about_loop(event_loop, &lower_case(&phase), start);
}

fn about_loop(event_loop: Ptr<Loop>, name: &str, start: u64) {
    complete(start, "loop", name, format_args!(r#""loop":"{:#x}""#, event_loop.addr()));
}

/// A wait begins on one thread and ends on another, so it goes on a track of its own.
fn waiting(phase: &str, request: Ptr<Request>) {
    let (name, id) = (type_name(Subject::Request(request)), request.addr());
    let fields =
        format_args!(r#","cat":"pool","name":"queued {name}","id2":{{"local":"{id:#x}"}}"#);
    record(phase, real_time(), fields);
}

fn job(request: Ptr<Request>, run: &mut dyn FnMut()) {
    waiting("e", request);
    let subject = Subject::Request(request);
    begin("pool", type_name(subject).0, subject);
    run();
    end();
}

/// Surrounds `spawn`, which starts `command`.
fn spawn(command: &Command, outcome: &Cell<Result<c_int>>, spawn: &mut dyn FnMut()) {
    let start = real_time();
    spawn();
    let mut line = ArrayVec::<u8, MAX_COMMAND>::new();
    let words = command.args.into_iter().flat_map(|args| args.iter().skip(1));
    let rest = words.flat_map(|word: &CStr| b" ".iter().chain(word.to_bytes()));
    line.extend(command.file.to_bytes().iter().chain(rest).take(MAX_COMMAND).copied());
    let finish = |outcome: Arguments| {
        complete(start, "process", "spawn", format_args!(r#""command":{},{outcome}"#, Json(&line)));
    };
    match outcome.get().map_err(|error| error.name().unwrap_or_default()) {
        Ok(pid) => finish(format_args!(r#""pid":{pid}"#)),
        Err(name) => finish(format_args!(r#""error":{}"#, Json(name.to_bytes()))),
    }
}
