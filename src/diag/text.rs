//! Putting text together without allocating, so that a signal handler can do it.

use core::ffi::CStr;

use crate::sys::fd::Fd;

/// `pieces!["pid ", pid]` is a slice of what [`Text::add`] takes.
macro_rules! pieces {
    ($($piece:expr),+ $(,)?) => { &[$($crate::diag::Piece::from($piece)),+] };
}
pub(super) use pieces;

/// Something to print.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Bytes(&'a [u8]),
    Decimal(u64),
    Hex(usize),
    /// A number with three decimal places, given as thousandths.
    Thousandths(u64),
    /// Any bytes, as a string in JSON. Those that are not UTF-8 become U+FFFD.
    Json(&'a [u8]),
}

impl<'a> From<&'a [u8]> for Piece<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(bytes)
    }
}

impl<'a> From<&'a str> for Piece<'a> {
    fn from(text: &'a str) -> Self {
        Self::Bytes(text.as_bytes())
    }
}

impl<'a> From<&'a CStr> for Piece<'a> {
    fn from(text: &'a CStr) -> Self {
        Self::Bytes(text.to_bytes())
    }
}

impl From<u64> for Piece<'_> {
    fn from(number: u64) -> Self {
        Self::Decimal(number)
    }
}

/// As much as a pipe takes in one piece, so that threads and processes do not interleave.
const CAPACITY: usize = crate::sys::fd::ATOMIC_PIPE_WRITE;

/// Text of a bounded length. What does not fit is dropped.
pub struct Text {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Text {
    pub const fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn add(&mut self, pieces: &[Piece]) {
        for piece in pieces {
            match *piece {
                Piece::Bytes(bytes) => bytes.iter().for_each(|byte| self.push(*byte)),
                Piece::Decimal(number) => self.digits(number, 10),
                Piece::Hex(number) => {
                    self.add(&["0x".into()]);
                    self.digits(number as u64, 16);
                }
                Piece::Thousandths(number) => {
                    self.digits(number / 1000, 10);
                    self.push(b'.');
                    [100, 10, 1].iter().for_each(|unit| self.digits(number / unit % 10, 10));
                }
                Piece::Json(bytes) => self.quote(bytes),
            }
        }
    }

    fn quote(&mut self, bytes: &[u8]) {
        self.push(b'"');
        for chunk in bytes.utf8_chunks() {
            for byte in chunk.valid().bytes() {
                if matches!(byte, ..b' ' | b'"' | b'\\') {
                    self.add(pieces![if byte < 0x10 { r"\u000" } else { r"\u00" }]);
                    self.digits(byte.into(), 16);
                } else {
                    self.push(byte);
                }
            }
            if !chunk.invalid().is_empty() {
                self.add(pieces!["\u{fffd}"]);
            }
        }
        self.push(b'"');
    }

    fn push(&mut self, byte: u8) {
        if let Some(room) = self.bytes.get_mut(self.len) {
            *room = byte;
            self.len += 1;
        }
    }

    fn digits(&mut self, number: u64, base: u64) {
        if number >= base {
            self.digits(number / base, base);
        }
        self.push(b"0123456789abcdef"[(number % base) as usize]);
    }

    /// Writes the text to stderr. If that fails, there is nobody left to tell.
    pub fn print(&self) {
        let _ = Fd::STDERR.write_all(self.bytes());
    }
}

pub fn say_line(pieces: &[Piece]) {
    let mut line = Text::new();
    line.add(&["uvrs: ".into()]);
    line.add(pieces);
    line.add(&["\n".into()]);
    line.print();
}

/// `say!("the seed is ", seed)` writes a line that starts with "uvrs: " to stderr.
macro_rules! say {
    ($($piece:expr),+ $(,)?) => {
        $crate::diag::say_line(&[$($crate::diag::Piece::from($piece)),+])
    };
}
pub(super) use say;
