//! Putting text together without allocating, so that a signal handler can do it.

use core::ffi::CStr;

use crate::sys::fd::Fd;

/// Something to print.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Bytes(&'a [u8]),
    Decimal(u64),
    Hex(usize),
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
    pub fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    #[inline(never)]
    pub fn add(&mut self, pieces: &[Piece]) {
        for piece in pieces {
            match *piece {
                Piece::Bytes(bytes) => bytes.iter().for_each(|byte| self.push(*byte)),
                Piece::Decimal(number) => self.digits(number, 10),
                Piece::Hex(number) => {
                    self.add(&["0x".into()]);
                    self.digits(number as u64, 16);
                }
            }
        }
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

#[cold]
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
        $crate::testbuild::say_line(&[$($crate::testbuild::Piece::from($piece)),+])
    };
}
pub(crate) use say;
