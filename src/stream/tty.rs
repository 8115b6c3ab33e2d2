//! What is particular to terminals.

use super::abilities_of;
use crate::abi::{Alteration, Flags, HandleKind, Loop, Stream, Transport, Tty, TtyMode};
use crate::raw::{Error, Private, Ptr, Result};
use crate::reactor::{Origin, guess_kind};
use crate::sys::Lock;
use crate::sys::fd::Fd;
use crate::sys::terminal::{Settings, When};

/// The first terminal to leave its normal mode, and how it was: what [`reset_mode`] restores.
static ALTERED: Lock<Option<(Fd, Settings)>> = Lock::new(None);

impl Ptr<Tty> {
    pub(super) fn init(self, event_loop: Ptr<Loop>, given: Fd) -> Result {
        let kind = guess_kind(given);
        if matches!(kind, HandleKind::File | HandleKind::UnknownHandle) {
            return Err(Error::EINVAL);
        }
        let mode = given.open_mode()?;
        let mut abilities = abilities_of(mode);
        // Other processes share the given descriptor's flags, and do not expect it to stop blocking.
        let reopened =
            if kind == HandleKind::Tty { given.reopen_terminal(mode).ok() } else { None };
        if let Some(reopened) = &reopened {
            reopened.duplicate_onto(given)?;
        }
        if kind == HandleKind::Tty && reopened.is_none() && mode.writes() {
            abilities |= Flags::BLOCKING_WRITES;
        } else {
            given.set_nonblocking(true)?;
        }

        self.init_handle(event_loop, HandleKind::Tty, |base| Tty {
            base: Stream::new(base),
            alteration: Private::default(),
        });
        match reopened {
            Some(reopened) => self.stream().adopt(reopened, Transport::Other, abilities),
            None => self.stream().take_on(given, Origin::Program, Transport::Unknown, abilities),
        }
    }

    pub(super) fn stream(self) -> Ptr<Stream> {
        self.part()
    }

    pub(super) fn set_mode(self, mode: TtyMode) -> Result {
        let mode = if mode == TtyMode::RawVt { TtyMode::Raw } else { mode };
        let alteration = self.alteration.get();
        if mode == alteration.map_or(TtyMode::Normal, |alteration| alteration.mode) {
            return Ok(());
        }
        let terminal = self.stream().fd()?;
        let normal = alteration.map_or_else(|| terminal.terminal_settings(), |it| Ok(it.normal))?;
        ALTERED.lock().get_or_insert((terminal, normal));
        let settings = match mode {
            TtyMode::Normal => normal,
            TtyMode::Raw | TtyMode::RawVt => normal.with_raw_input(),
            TtyMode::Io => normal.binary(),
        };
        terminal.set_terminal_settings(&settings, When::AfterOutput)?;
        self.alteration.set((mode != TtyMode::Normal).then_some(Alteration { mode, normal }));
        Ok(())
    }

    pub fn close(self) {
        let is_ours = |(terminal, _): &mut (Fd, _)| self.stream().fd() == Ok(*terminal);
        if let Some((terminal, normal)) = ALTERED.lock().take_if(is_ours) {
            let _may_be_hung_up = terminal.set_terminal_settings(&normal, When::Now);
        }
        self.stream().close();
    }
}

/// Safe in a signal handler, which is why it does not wait for the lock.
pub fn reset_mode() -> Result {
    match *ALTERED.try_lock().ok_or(Error::EBUSY)? {
        Some((terminal, normal)) => terminal.set_terminal_settings(&normal, When::Now),
        None => Ok(()),
    }
}
