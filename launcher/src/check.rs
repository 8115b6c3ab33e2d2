//! The launcher's part in checking: the log, the count, the time limit and the exit status.

use crate::options::Options;
use crate::{Failure, say};
use process_tree::Run;
use process_tree::check::{TIMED_OUT, WATCHDOG, parse_seconds, suppressions};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{self, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub struct Check {
    run: &'static Run,
    is_on: bool,
    log: Option<OsString>,
    error_exitcode: u8,
    limit: Duration,
    /// Dropping the sender stands it down. It returns whether the time ran out.
    watchdog: Option<(Sender<()>, JoinHandle<bool>)>,
}

impl Check {
    /// Refuses a bad setting before the program starts, rather than in each of its processes.
    pub fn new(options: &Options, run: &'static Run) -> Result<Self, Failure> {
        let setting = |name| options.setting(name).filter(|it| !matches!(&**it, "0" | "off"));
        let path = |name| setting(name).and(options.variable(name));
        let limit =
            setting("UVRS_TIMEOUT").map_or(Some(Duration::ZERO), |it| parse_seconds(it.as_bytes()));
        let limit = limit.ok_or(Failure::own("--timeout takes seconds, such as 90 or 0.5"))?;
        let error_exitcode = setting("UVRS_ERROR_EXITCODE").map_or(Ok(0), |it| it.parse());
        let error_exitcode =
            error_exitcode.or(Err(Failure::own("--error-exitcode takes 0 to 255")))?;
        if let Some(file) = path("UVRS_SUPPRESS") {
            let failure = |why| Failure::own(format!("--suppress {file:?}: {why}"));
            validate_suppressions(file.as_ref()).map_err(failure)?;
        }
        let log = path("UVRS_LOG");
        if let Some(file) = &log {
            let failure = |why| Failure::own(format!("--log {file:?}: {why}"));
            // One that is inherited may belong to a launcher further out.
            let opened =
                if options.is_given("UVRS_LOG") { File::create(file) } else { append_to(file) };
            opened.map_err(failure)?;
        }
        if !limit.is_zero() {
            run.timeout.arm();
        }
        let is_on = setting("UVRS_CHECK").is_some_and(|it| it == "1" || it == "on");
        Ok(Self { run, is_on, log, error_exitcode, limit, watchdog: None })
    }

    /// Once the program has started.
    pub fn start_watchdog(&mut self) {
        if self.limit.is_zero() {
            return;
        }
        let (run, limit, log) = (self.run, self.limit, self.log.clone());
        let (sender, receiver) = mpsc::channel();
        let watch = move || {
            let is_late = receiver.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            if is_late {
                let mut text: Vec<u8> = run.timeout.expire().collect();
                let note =
                    if text.is_empty() { "; no process of it has a loop on uvrs" } else { "" };
                text.extend(
                    format!("uvrs: timeout: ending the run after {limit:?}{note}\n").bytes(),
                );
                tell(log.as_ref(), &text);
                kill_children();
            }
            is_late
        };
        match thread::Builder::new().name(WATCHDOG.to_string_lossy().into()).spawn(watch) {
            Ok(thread) => self.watchdog = Some((sender, thread)),
            Err(error) => say(format!("--timeout cannot start its thread: {error}")),
        }
    }

    /// Returns the status that the run ends with.
    pub fn finish(self, status: ExitStatus) -> ExitStatus {
        let timed_out = self.watchdog.is_some_and(|(sender, thread)| {
            drop(sender);
            thread.join().expect("a panic aborts")
        });
        // The children of the dead become the launcher's.
        while timed_out && kill_children() {
            // SAFETY: the status may be null.
            unsafe { libc::wait(std::ptr::null_mut()) };
        }
        if self.is_on && (self.run.usage.has_loop() || self.run.findings.any()) {
            tell(self.log.as_ref(), format!("uvrs: {}\n", self.run.findings).as_bytes());
        }
        let exit = |code| ExitStatus::from_raw(code << 8);
        match self.error_exitcode {
            _ if timed_out => exit(TIMED_OUT),
            code @ 1.. if self.run.findings.any() => exit(code.into()),
            _ => status,
        }
    }
}

fn validate_suppressions(file: &Path) -> Result<(), String> {
    let metadata = fs::metadata(file).map_err(|error| error.to_string())?;
    if !metadata.is_file() && file != "/dev/null" {
        return Err("every process reads it, so it must be a regular file".into());
    }
    if metadata.len() > suppressions::MAX_SIZE as u64 {
        return Err(format!("it is over {} bytes", suppressions::MAX_SIZE));
    }
    let text = fs::read(file).map_err(|error| error.to_string())?;
    suppressions::parse(&text).try_for_each(|line| line.map(drop)).map_err(|bad| bad.to_string())
}

fn append_to(log: &OsString) -> io::Result<File> {
    File::options().append(true).create(true).open(log)
}

/// Writes all of `text` to the log, if there is one, and then only its last line to stderr.
fn tell(log: Option<&OsString>, mut text: &[u8]) {
    match log.map(|log| append_to(log)?.write_all(text)) {
        Some(Ok(())) => {
            text = text.split_inclusive(|byte| *byte == b'\n').next_back().unwrap_or(text)
        }
        Some(Err(error)) => say(format!("cannot write the log: {error}")),
        None => {}
    }
    _ = io::stderr().write_all(text);
}

/// Returns whether it could signal any, dead or alive.
fn kill_children() -> bool {
    let is_child = |pid: &libc::pid_t| {
        let status = fs::read(format!("/proc/{pid}/status")).unwrap_or_default();
        String::from_utf8_lossy(&status).contains(&format!("\nPPid:\t{}\n", process::id()))
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let children = entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).filter(is_child);
    // SAFETY: takes no pointer.
    children.filter(|pid| unsafe { libc::kill(*pid, libc::SIGKILL) } == 0).count() > 0
}
