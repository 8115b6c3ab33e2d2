//! One seed for the whole run, and `--repeat`, which tries one seed after another.

use crate::options::Options;
use crate::{Failure, say, supervise};
use process_tree::faults::{self, Kinds, Log};
use std::ffi::OsString;
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::process::{self, ExitStatus};
use std::{env, io, iter};

const SEED: &str = "UVRS_FAULTS";
const KINDS: &str = "UVRS_FAULT_KINDS";

/// Settles the seed. With `--repeat`, it returns once for each run, in a process of its own.
pub fn choose_seed(options: &mut Options) -> Result<(), Failure> {
    if options.setting(KINDS).is_some_and(|list| Kinds::parse(list.as_bytes()).is_none()) {
        return Err(Failure::own(format!("--fault-kinds ({KINDS}) takes {}", Kinds::SYNTAX)));
    }
    let is_implied = options.repeat.is_some() || options.variables.iter().any(|it| it.0 == KINDS);
    let setting = options.setting(SEED).unwrap_or(if is_implied { "random" } else { "0" }.into());
    let seed = match &*setting {
        "random" => faults::random_seed(),
        "off" => 0,
        number => number.parse().map_err(|_| {
            Failure::own(format!("--faults ({SEED}) takes a whole number, random or off"))
        })?,
    };
    let seed = match options.repeat {
        Some(runs) => repeat(options, seed, runs.get())?,
        None if setting != "random" => return Ok(()),
        None => {
            say(format_args!("{SEED}={seed}"));
            seed
        }
    };
    options.variables.push((SEED, seed.to_string().into()));
    Ok(())
}

fn repeat(options: &Options, mut seed: u64, runs: u32) -> Result<u64, Failure> {
    for run in 1..=runs {
        say(format_args!("run {run} of {runs}: {SEED}={seed}"));
        let status = fork_and_wait().map_err(|error| Failure::own(format!("--repeat: {error}")))?;
        let Some(status) = status else { return Ok(seed) };
        if !status.success() {
            say(format_args!("run {run} failed ({status}); to replay it:"));
            say(format_args!("  {}", replay_command(options, seed)));
            supervise::end_like(status);
        }
        // Zero means off.
        seed = if seed == 0 { 0 } else { seed.wrapping_add(1).max(1) };
    }
    say(format_args!("{runs} of {runs} runs passed"));
    process::exit(0)
}

/// Gives the parent the child's status. A signal that ends the parent ends the child as well.
fn fork_and_wait() -> io::Result<Option<ExitStatus>> {
    let (parent, mut status) = (process::id(), 0);
    // SAFETY: there is only one thread so far, no handler is installed, and `status` outlives its use.
    unsafe {
        // While SIGCHLD is ignored, the kernel throws exit statuses away.
        let on_child = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        let child = libc::fork();
        if child == 0 {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            if parent_id() != parent {
                libc::_exit(0);
            }
        } else if child < 0 || libc::waitpid(child, &mut status, 0) < 0 {
            return Err(io::Error::last_os_error());
        }
        libc::signal(libc::SIGCHLD, on_child);
        Ok((child != 0).then(|| ExitStatus::from_raw(status)))
    }
}

/// What was typed, with this seed and no `--repeat`, after the variables that were inherited.
fn replay_command(options: &Options, seed: u64) -> String {
    let inherited = env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok().filter(|it| it.starts_with("UVRS_") && it != SEED)?;
        name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_').then_some(())?;
        Some(format!("{name}={}", quote(&value)))
    });
    let mut typed = options.typed.iter().cloned();
    let mut words = Vec::from_iter(typed.next());
    words.extend(["--faults".into(), seed.to_string().into()]);
    while let Some(word) = typed.next() {
        let mut parts = word.as_encoded_bytes().splitn(2, |&byte| byte == b'=');
        match (parts.next(), parts.next()) {
            (Some(b"--faults" | b"--repeat"), None) => _ = typed.next(),
            (Some(b"--faults" | b"--repeat"), Some(_)) => {}
            _ => words.push(word),
        }
    }
    inherited.chain(words.iter().chain(&options.command).map(quote)).collect::<Vec<_>>().join(" ")
}

/// One word for a shell, on one line, with nothing in it that would steer a terminal.
fn quote(word: &OsString) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "%+,-./:=@_".contains(letter);
    match word.to_str().filter(|text| !text.contains(char::is_control)) {
        Some(text) if !text.is_empty() && text.chars().all(is_plain) => text.into(),
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}

pub fn print_last(log: &Log) {
    let mut last = Vec::from_iter(log.last());
    last.sort();
    let heading =
        if last.is_empty() { "no fault was injected" } else { "the last faults of each kind:" };
    let lines =
        last.iter().map(|(number, line)| format!("  #{number} {}", String::from_utf8_lossy(line)));
    iter::once(heading.into()).chain(lines).for_each(say);
}
