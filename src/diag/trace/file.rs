//! The trace's file, which is a complete JSON array after every event.
//!
//! Each event is written at once, over the closing bracket and with a new one. A process can be
//! killed in the middle of a write only between two pages, so no event lies across such a border:
//! the worst that can happen is a missing bracket, which the format allows.

use core::ffi::CStr;

use crate::diag::say;
use crate::diag::text::{Text, pieces};
use crate::raw::{Error, Result};
use crate::sys::journal::{self, Journal};
use crate::sys::signal::preserving_errno;
use crate::sys::{Lock, process, thread};

const PAGE: usize = 4096;
const ENDING: &str = "\n]\n";

static FILE: Lock<File> = Lock::new(File {
    pattern: Text::new(),
    path: Text::new(),
    journal: None,
    end: 0,
    state: State::New,
});

struct File {
    /// UVRS_TRACE, made absolute.
    pattern: Text,
    /// Terminated.
    path: Text,
    journal: Option<Journal>,
    /// Where the last event ends.
    end: usize,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The file is made for the first event, so that shells and other wrappers leave none.
    New,
    Forked,
    Writing,
    Failed,
}

/// While the library loads.
pub fn start(pattern: &[u8]) {
    let (mut file, mut room) = (FILE.lock(), [0; PAGE]);
    if let Some(folder) =
        journal::working_directory(&mut room).filter(|_| !pattern.starts_with(b"/"))
    {
        file.pattern.add(pieces![folder, "/"]);
    }
    file.pattern.add(pieces![pattern]);
    // It fails only for lack of memory, before the program has even started.
    let _ = thread::around_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}

pub fn append(event: &[u8]) {
    let mut file = FILE.lock();
    if file.state != State::Failed
        && let Err(error) = preserving_errno(|| file.append(event))
    {
        file.state = State::Failed;
        let message = error.message().unwrap_or_default();
        say!("UVRS_TRACE cannot write ", file.path().unwrap_or_default(), ": ", message);
    }
}

impl File {
    fn append(&mut self, event: &[u8]) -> Result {
        if self.state != State::Writing {
            self.journal = Some(self.create()?);
            (self.state, self.end) = (State::Writing, 0);
        } else if !self.journal.as_ref().is_some_and(Journal::is_held) {
            self.journal = None;
            self.journal = Some(Journal::claim(self.path()?, false)?);
        }
        let journal = self.journal.as_ref().ok_or(Error::EBADF)?;
        let mut text = Text::new();
        text.add(pieces![if self.end == 0 { "[\n" } else { ",\n" }, event, ENDING]);
        let (mut bytes, room) = ([b' '; 2 * PAGE], PAGE - self.end % PAGE);
        let padding = if text.bytes().len() > room { room } else { 0 };
        let bytes = &mut bytes[..padding + text.bytes().len()];
        bytes[padding..].copy_from_slice(text.bytes());
        journal.write_at(self.end, bytes).inspect_err(|_| {
            // The disk is full. Leave what there was before.
            let _ = journal.truncate(self.end).and(journal.write_at(self.end, ENDING.as_bytes()));
        })?;
        self.end += bytes.len() - ENDING.len();
        Ok(())
    }

    /// The name as given goes to the first process that asks, for as long as it lives.
    fn create(&mut self) -> Result<Journal> {
        self.choose_path(self.state == State::Forked);
        match Journal::claim(self.path()?, true) {
            Err(Error::EAGAIN) => self.choose_path(true),
            claimed => return claimed,
        }
        Journal::claim(self.path()?, true)
    }

    /// Puts the process's number for "%p", or else if asked, before the extension.
    fn choose_path(&mut self, is_numbered: bool) {
        let (pattern, pid) = (self.pattern.bytes(), process::own_id() as u64);
        self.path = Text::new();
        if let Some(at) = pattern.windows(2).rposition(|pair| pair == b"%p") {
            self.path.add(pieces![&pattern[..at], pid, &pattern[at + 2..]]);
        } else if is_numbered {
            let at = pattern.iter().rposition(|byte| b"./".contains(byte));
            let at = at.filter(|at| pattern[*at] == b'.').unwrap_or(pattern.len());
            self.path.add(pieces![&pattern[..at], ".", pid, &pattern[at..]]);
        } else {
            self.path.add(pieces![pattern]);
        }
        self.path.add(pieces!["\0"]);
    }

    fn path(&self) -> Result<&CStr> {
        CStr::from_bytes_until_nul(self.path.bytes()).or(Err(Error::ENAMETOOLONG))
    }
}

extern "C" fn before_fork() {
    FILE.before_fork();
}

extern "C" fn after_fork_in_parent() {
    FILE.after_fork();
}

extern "C" fn after_fork_in_child() {
    let Some(mut file) = FILE.after_fork() else { return };
    (file.journal, file.state) = (None, State::Forked);
}
