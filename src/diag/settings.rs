//! The environment variables, which are read once, while the library loads.

use core::ffi::CStr;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use process_tree::faults::Kinds;

use super::text::truncated;
use super::{Bytes, Switch, check, clock, faults, say, trace, turn_on};
use crate::sys;

/// How many milliseconds a callback may take before UVRS_CHECK reports it. Zero means any number.
pub static BLOCKED_MS: AtomicU64 = AtomicU64::new(5000);

/// How many milliseconds the virtual clock gives a peer outside the process tree.
pub static GRACE_MS: AtomicU64 = AtomicU64::new(process_tree::DEFAULT_GRACE_MS);

struct Variable {
    name: &'static CStr,
    /// What it may be set to, for the message about a value that makes no sense.
    takes: &'static str,
    /// Acts on a value, if it makes sense.
    apply: fn(Value) -> Option<()>,
}

const VARIABLES: [Variable; 12] = [
    Variable { name: c"UVRS_CHECK", takes: "1, on, 0 or off", apply: set_check },
    Variable { name: c"UVRS_KEEP_GOING", takes: "1, on, 0 or off", apply: set_keep_going },
    Variable { name: c"UVRS_SUPPRESS", takes: "a path or off", apply: set_suppress },
    Variable { name: c"UVRS_LOG", takes: "a path or off", apply: set_log },
    Variable { name: c"UVRS_ERROR_EXITCODE", takes: "0 to 255, or off", apply: set_error_exitcode },
    Variable { name: c"UVRS_TIMEOUT", takes: "seconds or off", apply: set_timeout },
    Variable { name: c"UVRS_BLOCKED_MS", takes: "milliseconds or off", apply: set_blocked_ms },
    Variable { name: c"UVRS_GRACE_MS", takes: "milliseconds or off", apply: set_grace_ms },
    Variable { name: c"UVRS_CLOCK", takes: "virtual, real or off", apply: set_clock },
    Variable { name: c"UVRS_FAULTS", takes: "a whole number, random or off", apply: set_faults },
    Variable { name: c"UVRS_FAULT_KINDS", takes: Kinds::SYNTAX, apply: set_fault_kinds },
    Variable { name: c"UVRS_TRACE", takes: "a path or off", apply: set_trace },
];

pub fn read_environment() {
    if sys::sanitizer::has_thread_sanitizer() {
        turn_on(Switch::SANITIZER);
    }
    for Variable { name, takes, apply } in &VARIABLES {
        sys::env::with_secure_var(name, |value| {
            let value = Value(value.to_bytes().trim_ascii());
            if !value.0.is_empty() && apply(value).is_none() {
                say!("ignoring {}, which takes {takes}", Bytes(name.to_bytes()));
            }
        });
    }
}

/// A variable's value, without the spaces around it.
#[derive(Clone, Copy)]
struct Value<'a>(&'a [u8]);

impl Value<'_> {
    fn is(self, word: &str) -> bool {
        self.0.eq_ignore_ascii_case(word.as_bytes())
    }

    /// A whole number, of which "off" is another spelling of zero.
    fn number(self) -> Option<u64> {
        if self.is("off") {
            return Some(0);
        }
        self.0.iter().try_fold(0_u64, |number, digit| {
            number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into())
        })
    }

    fn flag(self) -> Option<bool> {
        let is_on = self.is("1") || self.is("on");
        (is_on || self.is_off()).then_some(is_on)
    }

    fn is_off(self) -> bool {
        self.number() == Some(0)
    }

    /// For a switch that is either on or off.
    fn flip(self, switch: Switch, means_on: bool) -> Option<()> {
        if means_on {
            turn_on(switch)
        }
        (means_on || self.is_off()).then_some(())
    }
}

fn set_check(value: Value) -> Option<()> {
    value.flag().map(|is_on| {
        if is_on {
            check::options::IS_CHECKING.store(true, Relaxed);
            check::start();
        }
    })
}

fn set_keep_going(value: Value) -> Option<()> {
    value.flag().map(|is_on| check::options::KEEP_GOING.store(is_on, Relaxed))
}

fn set_suppress(value: Value) -> Option<()> {
    if !value.is_off() && check::options::is_checking() {
        check::options::read_suppressions(value.0);
    }
    Some(())
}

fn set_log(value: Value) -> Option<()> {
    if value.is_off() { Some(()) } else { check::options::set_log(value.0).ok() }
}

fn set_error_exitcode(value: Value) -> Option<()> {
    check::options::ERROR_EXITCODE.store(value.number()?.try_into().ok()?, Relaxed);
    Some(())
}

fn set_timeout(value: Value) -> Option<()> {
    let limit = process_tree::check::parse_seconds(value.0)?;
    if !limit.is_zero() {
        check::timeout::start(limit);
        check::start();
    }
    Some(())
}

fn set_blocked_ms(value: Value) -> Option<()> {
    value.number().map(|milliseconds| BLOCKED_MS.store(milliseconds, Relaxed))
}

fn set_grace_ms(value: Value) -> Option<()> {
    value.number().map(|milliseconds| GRACE_MS.store(milliseconds, Relaxed))
}

fn set_clock(value: Value) -> Option<()> {
    let is_virtual = value.is("virtual");
    if is_virtual {
        clock::start();
    }
    if value.is("real") { Some(()) } else { value.flip(Switch::CLOCK, is_virtual) }
}

fn set_faults(value: Value) -> Option<()> {
    let seed = if value.is("random") { pick_seed() } else { value.number()? };
    faults::set_seed(seed);
    value.flip(Switch::FAULTS, seed != 0)
}

fn set_fault_kinds(value: Value) -> Option<()> {
    Kinds::parse(value.0).map(faults::set_kinds)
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

fn set_trace(value: Value) -> Option<()> {
    if !value.is_off() {
        trace::start(value.0);
    }
    value.flip(Switch::TRACE, !value.is_off())
}
