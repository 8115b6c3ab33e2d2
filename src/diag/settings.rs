//! The environment variables, which are read once, while the library loads.

use core::ffi::CStr;
use core::fmt::Display;

use process_tree::check::{parse_seconds, suppressions};
use process_tree::faults::Kinds;
use process_tree::procfs;

use super::text::{Bytes, message, say, truncated};
use super::{Switch, check, clock, faults, trace, turn_on};
use crate::sys::{self, whole_file};

const FLAG: &str = "1, on, 0 or off";
const PATH: &str = "a path or off";
const MILLISECONDS: &str = "milliseconds or off";

pub fn read_environment() {
    if sys::sanitizer::has_thread_sanitizer() {
        turn_on(Switch::SANITIZER);
    }

    let is_checking = read(c"UVRS_CHECK", FLAG, flag) == Some(true);
    let suppressions = |path: &[u8]| Some(is_checking.then(|| read_suppressions(path)).flatten());
    let options = check::Options {
        is_checking,
        keep_going: read(c"UVRS_KEEP_GOING", FLAG, flag) == Some(true),
        suppressions: read(c"UVRS_SUPPRESS", PATH, suppressions).flatten().unwrap_or_default(),
        log: read(c"UVRS_LOG", PATH, path).flatten(),
        error_exitcode: read(c"UVRS_ERROR_EXITCODE", "0 to 255, or off", number).unwrap_or(0),
        timeout: read(c"UVRS_TIMEOUT", "seconds or off", parse_seconds).filter(|it| !it.is_zero()),
        blocked_ms: read(c"UVRS_BLOCKED_MS", MILLISECONDS, number).unwrap_or(5000),
    };
    if is_checking || options.timeout.is_some() {
        check::start(options);
    }

    let grace_ms = read(c"UVRS_GRACE_MS", MILLISECONDS, number);
    let is_virtual = |value: &[u8]| either(value, "virtual", "real");
    if read(c"UVRS_CLOCK", "virtual, real or off", is_virtual) == Some(true) {
        clock::start(grace_ms.unwrap_or(process_tree::DEFAULT_GRACE_MS));
    }

    let seed = |value: &[u8]| if is(value, "random") { Some(pick_seed()) } else { number(value) };
    if let Some(seed @ 1..) = read(c"UVRS_FAULTS", "a whole number, random or off", seed) {
        faults::set_seed(seed);
        turn_on(Switch::FAULTS);
    }
    if let Some(kinds) = read(c"UVRS_FAULT_KINDS", Kinds::SYNTAX, Kinds::parse) {
        faults::set_kinds(kinds);
    }

    if let Some(Some(pattern)) = read(c"UVRS_TRACE", PATH, path) {
        trace::start(pattern);
    }
}

/// Parses a value, without the spaces around it. `takes` is for the message if it makes no sense.
fn read<T>(name: &CStr, takes: &str, parse: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
    let parse = |value: &CStr| {
        let parsed = parse(Some(value.to_bytes().trim_ascii()).filter(|it| !it.is_empty())?);
        if parsed.is_none() {
            say!("ignoring {}, which takes {takes}", Bytes(name.to_bytes()));
        }
        parsed
    };
    sys::env::with_secure_var(name, parse)?
}

fn is(value: &[u8], word: &str) -> bool {
    value.eq_ignore_ascii_case(word.as_bytes())
}

/// "off" is another spelling of zero.
fn number<T: TryFrom<u64>>(value: &[u8]) -> Option<T> {
    (if is(value, "off") { 0 } else { procfs::number(value)? }).try_into().ok()
}

fn is_off(value: &[u8]) -> bool {
    number(value) == Some(0_u64)
}

fn either(value: &[u8], yes: &str, no: &str) -> Option<bool> {
    (is(value, yes) || is(value, no) || is_off(value)).then(|| is(value, yes))
}

fn flag(value: &[u8]) -> Option<bool> {
    either(value, "1", "0").or(either(value, "on", "off"))
}

fn path(value: &[u8]) -> Option<Option<&'static CStr>> {
    (!is_off(value)).then(|| whole_file::absolute(value)).transpose().ok()
}

/// Says what is wrong with the file. Its bad lines are passed over later.
fn read_suppressions(name: &[u8]) -> Option<&'static [u8]> {
    let complain = |why: &dyn Display| say!("UVRS_SUPPRESS {}: {why}", Bytes(name));
    let file = whole_file::read(path(name)??, suppressions::MAX_SIZE);
    let file = file.inspect_err(|&error| complain(&message(error))).ok()?;
    suppressions::parse(file).filter_map(Result::err).for_each(|bad| complain(&bad));
    Some(file)
}

/// Picks one for this process and its children.
#[allow(unsafe_code)]
fn pick_seed() -> u64 {
    let seed = process_tree::faults::random_seed();
    let text = truncated::<64>(format_args!("{seed}\0"));
    let text = CStr::from_bytes_until_nul(text.as_bytes()).unwrap_or_default();
    // SAFETY: the library is loading, and reading the variables has assumed as much.
    unsafe { sys::env::replace_var(c"UVRS_FAULTS", text) };
    say!("UVRS_FAULTS={seed}");
    seed
}
