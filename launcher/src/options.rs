//! The command line.

use crate::Variables;
use lexopt::Arg::{Long, Short, Value};
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::{env, path};

const VERSION: &str = concat!("uvrs ", env!("CARGO_PKG_VERSION"), "\n");
const HELP: &str = "\
Usage: uvrs [OPTION]... PROGRAM [ARGUMENT]...
Runs PROGRAM, and the programs that it starts, on uvrs in place of libuv.

  --check             report misuse of the API; the next four imply it
  --keep-going        go on after an error, wherever that is safe
  --suppress FILE     silence the findings that FILE lists as KIND:FUNCTION
  --log FILE          collect the reports of all processes
  --error-exitcode N  exit with N if any process had a finding
  --timeout SECONDS   then say what keeps each loop alive, and exit with 124
  --virtual-clock     skip the time spent waiting for timers
  --grace MS          how long the clock waits for a peer outside the run (300)
  --faults SEED       make rare events common; a number, or `random`
  --fault-kinds LIST  from reads,writes,order,delays,errors (all but errors)
  --repeat N          try up to N seeds, and stop at the first failure
  --trace FILE        write a timeline that Perfetto opens
  -h, --help          print this text
  -V, --version       print the version

For a program that is linked with uvrs, set variables instead: UVRS_CHECK=1,
UVRS_KEEP_GOING=1, UVRS_TIMEOUT=60, UVRS_CLOCK=virtual and so on.

The exit status is PROGRAM's own, or else 125 if uvrs cannot be swapped in or an
option is wrong, 126 if PROGRAM cannot be run, and 127 if it is not found.
";

const SWITCHES: [&str; 5] =
    ["UVRS_CHECK", "UVRS_TIMEOUT", "UVRS_CLOCK", "UVRS_FAULTS", "UVRS_TRACE"];

pub enum Request {
    Print(&'static str),
    Run(Options),
}

pub struct Options {
    /// Each option is passed on as the variable that means the same.
    pub variables: Variables,
    /// The arguments before the command.
    pub typed: Vec<OsString>,
    pub command: Vec<OsString>,
    pub repeat: Option<NonZeroU32>,
}

impl Options {
    /// A variable's value, from an option or else from the environment.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let given = self.variables.iter().rfind(|(variable, _)| *variable == name);
        given.map(|(_, value)| value.clone()).or_else(|| env::var_os(name))
    }

    pub fn is_given(&self, name: &str) -> bool {
        self.variables.iter().any(|(variable, _)| *variable == name)
    }

    /// The same as [`Self::variable`], trimmed and in lower case.
    pub fn setting(&self, name: &str) -> Option<String> {
        let value = self.variable(name)?;
        Some(value.to_string_lossy().trim_ascii().to_ascii_lowercase()).filter(|it| !it.is_empty())
    }

    pub fn has_virtual_clock(&self) -> bool {
        self.setting("UVRS_CLOCK").is_some_and(|value| value == "virtual")
    }

    /// In nanoseconds.
    pub fn grace(&self) -> Result<u64, &'static str> {
        let milliseconds = match self.setting("UVRS_GRACE_MS").as_deref() {
            None => process_tree::DEFAULT_GRACE_MS,
            Some("off") => 0,
            Some(text) => {
                text.parse().or(Err("--grace and UVRS_GRACE_MS take milliseconds or off"))?
            }
        };
        Ok(milliseconds.saturating_mul(1_000_000))
    }

    pub fn has_switch(&self) -> bool {
        let is_on = |value: String| !matches!(&*value, "0" | "off" | "real");
        SWITCHES.iter().any(|name| self.setting(name).is_some_and(is_on))
    }
}

pub fn parse(mut typed: Vec<OsString>) -> Result<Request, lexopt::Error> {
    let mut parser = lexopt::Parser::from_iter(typed.clone());
    let mut variables = Variables::new();
    let mut repeat = None;
    let check = || ("UVRS_CHECK", "1".into());
    loop {
        match parser.next()?.ok_or("no program is named")? {
            Long("check") => variables.push(check()),
            Long("keep-going") => variables.extend([check(), ("UVRS_KEEP_GOING", "1".into())]),
            Long("suppress") => {
                variables.extend([check(), ("UVRS_SUPPRESS", file(&mut parser, "--suppress")?)]);
            }
            Long("log") => variables.extend([check(), ("UVRS_LOG", file(&mut parser, "--log")?)]),
            Long("error-exitcode") => {
                let status = value(&mut parser, "--error-exitcode")?;
                variables.extend([check(), ("UVRS_ERROR_EXITCODE", status)]);
            }
            Long("timeout") => variables.push(("UVRS_TIMEOUT", value(&mut parser, "--timeout")?)),
            Long("virtual-clock") => variables.push(("UVRS_CLOCK", "virtual".into())),
            Long("grace") => variables.push(("UVRS_GRACE_MS", value(&mut parser, "--grace")?)),
            Long("faults") => variables.push(("UVRS_FAULTS", value(&mut parser, "--faults")?)),
            Long("fault-kinds") => {
                variables.push(("UVRS_FAULT_KINDS", value(&mut parser, "--fault-kinds")?))
            }
            Long("repeat") => {
                let runs = value(&mut parser, "--repeat")?.to_string_lossy().trim_ascii().parse();
                repeat = Some(runs.or(Err("--repeat takes a whole number from 1 up"))?);
            }
            Long("trace") => variables.push(("UVRS_TRACE", file(&mut parser, "--trace")?)),
            Short('h') | Long("help") => return Ok(Request::Print(HELP)),
            Short('V') | Long("version") => return Ok(Request::Print(VERSION)),
            Value(program) => {
                let command: Vec<_> = [program].into_iter().chain(parser.raw_args()?).collect();
                typed.truncate(typed.len() - command.len());
                return Ok(Request::Run(Options { variables, typed, command, repeat }));
            }
            other => return Err(other.unexpected()),
        }
    }
}

/// Absolute, because the program may change its directory.
fn file(parser: &mut lexopt::Parser, option: &str) -> Result<OsString, lexopt::Error> {
    let file = path::absolute(value(parser, option)?);
    Ok(file.map_err(|error| format!("{option}: {error}"))?.into())
}

fn value(parser: &mut lexopt::Parser, option: &str) -> Result<OsString, lexopt::Error> {
    let value = parser.value()?;
    if value.is_empty() || value.as_encoded_bytes().starts_with(b"--") {
        return Err(lexopt::Error::MissingValue { option: Some(option.into()) });
    }
    Ok(value)
}
