//! What is particular to terminals.

use core::cell::Cell;

use super::guess::guess_kind;
use super::{Stream, Transport, access_of, saved_modes};
use crate::raw::{Error, Private, Ptr, Result, c_enum, extends, has};
use crate::reactor::{Flags, Handle, HandleKind, Loop, Origin, Uninit};
use crate::sys::fd::Fd;
use crate::sys::terminal::{Termios, When};

/// A terminal.
#[doc(alias = "uv_tty_t", alias = "struct uv_tty_s")]
#[repr(C)]
pub struct Tty {
    pub base: Stream,
    /// Present unless the terminal is in its normal mode.
    saved: Private<Cell<Option<SavedTermios>>, 8>,
}
extends!(Tty: Stream, HandleKind::Tty);
has!(Tty: Handle = base.base);

#[derive(Clone, Copy)]
struct SavedTermios {
    mode: TtyMode,
    normal: Termios,
}

c_enum! {
    /// How a terminal treats what passes through it.
    pub enum TtyMode as "uv_tty_mode_t", prefix "UV_TTY_MODE_" {
        /// As it was found.
        Normal = 0,
        /// Input arrives byte by byte, without echo.
        Raw = 1,
        /// Binary-safe in both directions.
        Io = 2,
        /// The same as UV_TTY_MODE_RAW, except on Windows.
        RawVt = 3,
    }
}

c_enum! {
    /// Whether a Windows console understands escape sequences.
    pub enum VtermState as "uv_tty_vtermstate_t", prefix "UV_TTY_" {
        Supported = 0,
        Unsupported = 1,
    }
}

impl Uninit<Tty> {
    pub(super) fn init(self, event_loop: Ptr<Loop>, given: Fd) -> Result {
        let kind = guess_kind(given);
        Error::EINVAL.when(matches!(kind, HandleKind::File | HandleKind::UnknownHandle))?;
        let mode = given.open_mode()?;
        let mut access = access_of(mode);
        // Other processes share the given descriptor's flags, and do not expect it to stop blocking.
        let reopened =
            if kind == HandleKind::Tty { given.reopen_terminal(mode).ok() } else { None };
        if let Some(reopened) = &reopened
            && **reopened != given
        {
            reopened.duplicate_onto(given)?;
        }
        if kind == HandleKind::Tty && reopened.is_none() && mode.writes() {
            access |= Flags::BLOCKING_WRITES;
        } else {
            let _still_works_if_blocking = given.set_nonblocking(true);
        }

        let tty = self.init_handle(event_loop, |base| Tty {
            base: Stream::new(base),
            saved: Private::default(),
        });
        match reopened {
            Some(reopened) => tty.stream().adopt(reopened, Transport::Other, access),
            None => tty.stream().attach(given, Origin::Program, Transport::Unknown, access),
        }
    }
}

impl Ptr<Tty> {
    pub(super) fn set_mode(self, mode: TtyMode) -> Result {
        let mode = if mode == TtyMode::RawVt { TtyMode::Raw } else { mode };
        if mode != self.saved.get().map_or(TtyMode::Normal, |saved| saved.mode) {
            return self.apply_mode(mode);
        }
        // A mode is applied again, since a shell may have undone it. libuv does nothing here, so
        // this must neither fail nor get a job in the background stopped.
        if mode != TtyMode::Normal && !self.stream().fd().is_ok_and(Fd::is_in_background) {
            let _ = self.apply_mode(mode);
        }
        Ok(())
    }

    fn apply_mode(self, mode: TtyMode) -> Result {
        let terminal = self.stream().fd()?;
        let current = terminal.termios()?;
        let normal = self.saved.get().map_or(current, |saved| saved.normal);
        if mode != TtyMode::Normal {
            saved_modes::save(terminal, current)?;
        }
        let settings = match mode {
            TtyMode::Normal => normal,
            TtyMode::Raw | TtyMode::RawVt => normal.with_raw_input(),
            TtyMode::Io => normal.binary(),
        };
        // Output is processed as it is written, so only a change of a serial line's framing could
        // spoil what is pending. Waiting for it otherwise hangs if nobody takes the output.
        let when = if settings.has_framing_of(&current) { When::Now } else { When::AfterOutput };
        terminal.set_termios(&settings, when)?;
        self.saved.set((mode != TtyMode::Normal).then_some(SavedTermios { mode, normal }));
        Ok(())
    }

    pub fn close(self) {
        if let Ok(terminal) = self.stream().fd() {
            saved_modes::release(terminal);
        }
        self.stream().close();
    }
}
