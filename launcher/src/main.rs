//! `uvrs PROGRAM`: sets the environment that swaps uvrs in, and becomes the program.

// Rust's own start-up ignores SIGPIPE and reopens closed descriptors, which the program would see.
#![no_main]

mod obstacle;
mod preload;
mod sys;

use lexopt::Arg::{Long, Short, Value};
use std::convert::Infallible;
use std::ffi::{OsString, c_int};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{self, Path};

const VERSION: &str = concat!("uvrs ", env!("CARGO_PKG_VERSION"), "\n");
const HELP: &str = "\
Usage: uvrs [OPTION]... PROGRAM [ARGUMENT]...
Runs PROGRAM, and the programs that it starts, on uvrs in place of libuv.

  --check          report misuse of the API                        (UVRS_CHECK=1)
  --virtual-clock  skip the time spent waiting for timers          (UVRS_CLOCK=virtual)
  --faults SEED    make rare events common; a number, or `random`  (UVRS_FAULTS=SEED)
  --trace FILE     write a timeline that Perfetto opens            (UVRS_TRACE=FILE)
  -h, --help       print this text
  -V, --version    print the version

The exit status is PROGRAM's own, or else 125 if uvrs cannot be swapped in or an option is wrong,
126 if PROGRAM cannot be run, and 127 if it is not found.
";

type Variables = Vec<(&'static str, OsString)>;

enum Request {
    Print(&'static str),
    Run { switches: Variables, command: Vec<OsString> },
}

/// Why no program ran. The statuses are those of `env` and `timeout`.
struct Failure {
    status: c_int,
    message: String,
}

impl Failure {
    fn own(message: impl Display) -> Self {
        Self { status: 125, message: message.to_string() }
    }

    fn to_run(program: &Path, error: io::Error) -> Self {
        let status = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
        Self { status, message: format!("cannot run {program:?}: {error}") }
    }
}

fn parse_arguments() -> Result<Request, lexopt::Error> {
    let mut parser = lexopt::Parser::from_env();
    let mut switches = Variables::new();
    loop {
        match parser.next()?.ok_or("no program is named")? {
            Long("check") => switches.push(("UVRS_CHECK", "1".into())),
            Long("virtual-clock") => switches.push(("UVRS_CLOCK", "virtual".into())),
            Long("faults") => switches.push(("UVRS_FAULTS", value(&mut parser, "--faults")?)),
            Long("trace") => {
                // Absolute, because the program may change its directory.
                let file = path::absolute(value(&mut parser, "--trace")?);
                switches.push(("UVRS_TRACE", file.map_err(|e| format!("--trace: {e}"))?.into()));
            }
            Short('h') | Long("help") => return Ok(Request::Print(HELP)),
            Short('V') | Long("version") => return Ok(Request::Print(VERSION)),
            Value(program) => {
                let command = [program].into_iter().chain(parser.raw_args()?).collect();
                return Ok(Request::Run { switches, command });
            }
            other => return Err(other.unexpected()),
        }
    }
}

fn value(parser: &mut lexopt::Parser, option: &str) -> Result<OsString, lexopt::Error> {
    let value = parser.value()?;
    if value.is_empty() || value.as_encoded_bytes().starts_with(b"--") {
        return Err(lexopt::Error::MissingValue { option: Some(option.into()) });
    }
    Ok(value)
}

fn run(mut variables: Variables, command: &[OsString]) -> Result<Infallible, Failure> {
    let name = Path::new(&command[0]);
    variables.extend(preload::variables().map_err(Failure::own)?);
    if let Some((file, obstacle)) = obstacle::find(name) {
        return Err(Failure::own(format!("cannot be swapped into {file:?}: {obstacle}")));
    }
    Err(Failure::to_run(name, sys::exec(command, &variables)))
}

fn launch() -> Result<(), Failure> {
    match parse_arguments().map_err(|error| Failure::own(format!("{error}; try `uvrs --help`")))? {
        Request::Print(text) => io::stdout().write_all(text.as_bytes()).map_err(Failure::own),
        Request::Run { switches, command } => match run(switches, &command)? {},
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let Err(Failure { status, message }) = launch() else { return 0 };
    _ = writeln!(io::stderr(), "uvrs: {message}");
    status
}
