//! The trace's file, which is a complete JSON array after every event.
//!
//! Each event is written at once, over the closing bracket and with a new one. A process can be
//! killed in the middle of a write only between two pages, so no event lies across such a border:
//! the worst that can happen is a missing bracket, which the format allows.

use core::ffi::CStr;
use core::fmt::{Arguments, Write};

use arrayvec::{ArrayString, ArrayVec};

use crate::diag::text::{Bytes, message, say, truncated};
use crate::diag::{Switch, turn_on};
use crate::raw::{Error, Result};
use crate::sys::locked_file::{self, LockedFile};
use crate::sys::signal::preserving_errno;
use crate::sys::{Lock, process, thread};

const PAGE: usize = 4096;
const ENDING: &str = "\n]\n";

static FILE: Lock<File> = Lock::new(File {
    pattern: None,
    path: ArrayVec::new_const(),
    text: ArrayString::new_const(),
    padded: [0; _],
    output: None,
    end: 0,
    state: State::New,
});

type Path = ArrayVec<u8, PAGE>;

struct File {
    /// UVRS_TRACE, made absolute.
    pattern: Option<&'static CStr>,
    /// Terminated.
    path: Path,
    /// The event being written, and the same after its padding. They are too large for a small stack.
    text: ArrayString<PAGE>,
    padded: [u8; 2 * PAGE],
    output: Option<LockedFile>,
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
    Off,
}

/// While the library loads.
pub fn start(pattern: &'static CStr) {
    FILE.lock().pattern = Some(pattern);
    turn_on(Switch::TRACE);
    // It fails only for lack of memory, before the program has even started.
    let _ = thread::around_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}

pub fn append(event: Arguments) {
    // Signal handlers make file calls.
    let Some(mut file) = FILE.lock_unless_held() else { return };
    if file.state != State::Off
        && let Err(error) = preserving_errno(|| file.append(event))
    {
        file.state = State::Off;
        let path = Bytes(file.path().unwrap_or_default().to_bytes());
        say!("UVRS_TRACE cannot write {path}: {}", message(error));
    }
}

impl File {
    fn append(&mut self, event: Arguments) -> Result {
        if self.state != State::Writing {
            self.output = self.create()?;
            if self.output.is_none() {
                self.state = State::Off;
                return Ok(());
            }
            (self.state, self.end) = (State::Writing, 0);
        } else if !self.output.as_ref().is_some_and(LockedFile::is_held) {
            self.output = None;
            self.output = Some(LockedFile::claim(self.path()?, false)?);
        }
        let output = self.output.as_ref().ok_or(Error::EBADF)?;
        self.text.clear();
        let before = if self.end == 0 { "[" } else { "," };
        write!(self.text, "{before}\n{event}{ENDING}").or(Err(Error::E2BIG))?;
        let space = PAGE - self.end % PAGE;
        let padding = if self.text.len() > space { space } else { 0 };
        let bytes = &mut self.padded[..padding + self.text.len()];
        bytes[..padding].fill(b' ');
        bytes[padding..].copy_from_slice(self.text.as_bytes());
        output.write_at(self.end, bytes).inspect_err(|_| {
            // The disk is full. Leave what there was before.
            let _ = output.truncate(self.end).and(output.write_at(self.end, ENDING.as_bytes()));
        })?;
        self.end += bytes.len() - ENDING.len();
        Ok(())
    }

    /// The name as given goes to the first process that asks, for as long as it lives. The others
    /// get a file beside it, or none if it is something like /dev/null.
    fn create(&mut self) -> Result<Option<LockedFile>> {
        self.choose_path(false);
        if self.state == State::New {
            match LockedFile::claim(self.path()?, true) {
                Err(Error::EAGAIN) => {}
                claimed => return claimed.map(Some),
            }
        }
        if locked_file::is_special(self.path()?) {
            return Ok(None);
        }
        self.choose_path(true);
        LockedFile::claim(self.path()?, true).map(Some)
    }

    /// Puts the process's number for "%p", or else if asked, before the extension.
    fn choose_path(&mut self, is_numbered: bool) {
        let pid = truncated::<64>(format_args!("{}", process::own_id()));
        let (pattern, path, pid) =
            (self.pattern.unwrap_or_default().to_bytes(), &mut self.path, pid.as_bytes());
        path.clear();
        if let Some(at) = pattern.windows(2).rposition(|pair| pair == b"%p") {
            extend(path, &[&pattern[..at], pid, &pattern[at + 2..], b"\0"]);
        } else if is_numbered {
            let at = pattern.iter().rposition(|byte| b"./".contains(byte));
            let at = at.filter(|at| pattern[*at] == b'.').unwrap_or(pattern.len());
            extend(path, &[&pattern[..at], b".", pid, &pattern[at..], b"\0"]);
        } else {
            extend(path, &[pattern, b"\0"]);
        }
    }

    fn path(&self) -> Result<&CStr> {
        CStr::from_bytes_until_nul(&self.path).or(Err(Error::ENAMETOOLONG))
    }
}

/// What does not fit is dropped, which leaves a path that is too long without its terminator.
fn extend(path: &mut Path, parts: &[&[u8]]) {
    let space = path.remaining_capacity();
    path.extend(parts.iter().copied().flatten().take(space).copied());
}

extern "C" fn before_fork() {
    FILE.before_fork();
}

extern "C" fn after_fork_in_parent() {
    FILE.after_fork();
}

extern "C" fn after_fork_in_child() {
    let Some(mut file) = FILE.after_fork() else { return };
    (file.output, file.state) = (None, State::Forked);
}
