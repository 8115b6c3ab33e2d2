//! `uvrs PROGRAM`: sets the environment that swaps uvrs in, and becomes the program. With a switch,
//! it stays as the program's parent instead.

// Rust's own start-up ignores SIGPIPE and reopens closed descriptors, which the program would see.
#![no_main]

mod check;
mod clock;
mod faults;
mod notices;
mod obstacle;
mod options;
mod preload;
mod run;
mod supervise;
mod sys;

use options::{Options, Request};
use std::convert::Infallible;
use std::ffi::{OsString, c_char, c_int};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

type Variables = Vec<(&'static str, OsString)>;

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

/// Prints a line on the launcher's own stderr, in one piece.
fn say(message: impl Display) {
    _ = io::stderr().write_all(format!("uvrs: {message}\n").as_bytes());
}

fn start(mut options: Options) -> Result<Infallible, Failure> {
    let name = Path::new(&options.command[0]);
    options.variables.extend(preload::variables().map_err(Failure::own)?);
    if let Some((file, obstacle)) = obstacle::find(name) {
        return Err(Failure::own(format!("cannot be swapped into {file:?}: {obstacle}")));
    }
    faults::choose_seed(&mut options)?;
    let name = Path::new(&options.command[0]);
    if options.has_switch() {
        supervise::end_like(run::run(&options)?);
    }
    Err(Failure::to_run(name, sys::exec(&options.command, &options.variables)))
}

fn launch(arguments: Vec<OsString>) -> Result<(), Failure> {
    match options::parse(arguments)
        .map_err(|error| Failure::own(format!("{error}; try `uvrs --help`")))?
    {
        Request::Print(text) => io::stdout().write_all(text.as_bytes()).map_err(Failure::own),
        Request::Run(options) => match start(options)? {},
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn main(argc: c_int, argv: *const *const c_char) -> c_int {
    // SAFETY: they are passed on as they came.
    let arguments = unsafe { sys::arguments(argc, argv) };
    let Err(Failure { status, message }) = launch(arguments) else { return 0 };
    say(message);
    status
}
