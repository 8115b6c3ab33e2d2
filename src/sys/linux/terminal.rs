//! Terminals.

use core::ffi::{CStr, c_int, c_uint};
use core::mem::MaybeUninit;

use super::fd::{self, Fd, OpenMode, OwnedFd};
use super::{check_code, retry, retry_out, retry_void};
use crate::raw::{Error, Result};

/// Tells one terminal from another, however each was opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Device(u64);

/// A terminal's line discipline.
#[derive(Clone, Copy)]
pub struct Termios(libc::termios);

#[derive(Clone, Copy)]
pub enum When {
    Now = libc::TCSANOW as isize,
    AfterOutput = libc::TCSADRAIN as isize,
}

impl Termios {
    /// Input arrives byte by byte, unechoed and uninterpreted. Output still ends lines properly.
    pub fn with_raw_input(self) -> Self {
        let Self(mut termios) = self;
        termios.c_lflag &= !(libc::ICANON | libc::ECHO | libc::ISIG | libc::IEXTEN);
        termios.c_iflag &= !(libc::ICRNL | libc::IXON | libc::BRKINT | libc::INPCK | libc::ISTRIP);
        termios.c_cflag |= libc::CS8;
        termios.c_oflag |= libc::ONLCR;
        (termios.c_cc[libc::VMIN], termios.c_cc[libc::VTIME]) = (1, 0);
        Self(termios)
    }

    /// Whether a serial line sends a byte in the same way under both.
    pub fn has_framing_of(&self, other: &Self) -> bool {
        (self.0.c_cflag ^ other.0.c_cflag) & (libc::CSIZE | libc::PARENB) == 0
    }

    /// Bytes pass untouched in both directions.
    pub fn binary(mut self) -> Self {
        // SAFETY: only changes flags in the struct.
        unsafe { libc::cfmakeraw(&mut self.0) };
        self
    }
}

impl Fd {
    pub fn is_terminal(self) -> bool {
        // SAFETY: takes no pointer.
        unsafe { libc::isatty(self.0) == 1 }
    }

    /// Opens this terminal again, so that its flags are no longer shared with other processes.
    pub fn reopen_terminal(self, mode: OpenMode) -> Result<OwnedFd> {
        let mut path = [0u8; 256];
        // SAFETY: the length is that of the buffer.
        check_code(unsafe { libc::ttyname_r(self.0, path.as_mut_ptr().cast(), path.len()) })?;
        let path = CStr::from_bytes_until_nul(&path).or(Err(Error::ENAMETOOLONG))?;
        // Opening the path of a pseudo-terminal's master would make a new terminal. The name still
        // tells where the request is refused.
        Error::ENOTSUP.when(path.to_bytes().ends_with(b"/ptmx") || self.is_pty_master())?;
        fd::open(path, mode.0 & libc::O_ACCMODE | libc::O_NOCTTY)
    }

    fn is_pty_master(self) -> bool {
        // SAFETY: TIOCGPTN writes one `unsigned`.
        unsafe { retry_out(|out: *mut c_uint| libc::ioctl(self.0, libc::TIOCGPTN, out)) }.is_ok()
    }

    pub fn terminal_device(self) -> Result<Device> {
        // SAFETY: TIOCGDEV writes one `unsigned`.
        match unsafe { retry_out(|out: *mut c_uint| libc::ioctl(self.0, libc::TIOCGDEV, out)) } {
            Ok(number) => Ok(Device(number.into())),
            // Emulators lack the request, which unlike this sees through /dev/tty.
            Err(_) => self.stat().map(|status| Device(status.st_rdev)),
        }
    }

    /// Whether this is the process's own terminal, and another job has it.
    pub fn is_in_background(self) -> bool {
        // SAFETY: neither takes a pointer.
        let (foreground, own) = unsafe { (libc::tcgetpgrp(self.0), libc::getpgrp()) };
        foreground > 0 && foreground != own && !self.is_pty_master()
    }

    pub fn termios(self) -> Result<Termios> {
        let mut termios = MaybeUninit::zeroed();
        // SAFETY: all zeros is a valid `termios`.
        unsafe {
            retry(|| libc::tcgetattr(self.0, termios.as_mut_ptr()))?;
            Ok(Termios(termios.assume_init()))
        }
    }

    pub fn set_termios(self, termios: &Termios, when: When) -> Result {
        // SAFETY: `termios` is valid for the call.
        retry_void(|| unsafe { libc::tcsetattr(self.0, when as c_int, &termios.0) })
    }

    /// Columns and rows.
    pub fn window_size(self) -> Result<(u16, u16)> {
        // SAFETY: TIOCGWINSZ writes one `winsize`.
        let size: libc::winsize =
            unsafe { retry_out(|out| libc::ioctl(self.0, libc::TIOCGWINSZ, out)) }?;
        Ok((size.ws_col, size.ws_row))
    }
}
