//! Formatting without allocating, so that a signal handler can do it.

use core::fmt::{self, Arguments, Debug, Display, Formatter, Write};

use arrayvec::ArrayString;

use crate::raw::Error;
use crate::sys::fd::Fd;

/// Small, since the caller may be on a small stack. A pipe takes this much in one piece.
const MAX_LINE: usize = 1024;

/// `say!("the seed is {seed}")` writes a line that starts with "uvrs: " to stderr.
macro_rules! say {
    ($($format:tt)+) => { $crate::diag::text::say_line(format_args!($($format)+)) };
}
pub(super) use say;

/// If that fails, there is nobody left to tell.
#[inline(never)] // Keeps the buffer out of the caller's frame.
pub fn say_line(text: Arguments) {
    let mut line = ArrayString::<MAX_LINE>::new();
    let _ = write!(line, "uvrs: {text}");
    if line.is_full() {
        line.pop();
    }
    line.push('\n');
    let _ = Fd::STDERR.write_all(line.as_bytes());
}

/// As much of `text` as fits.
pub fn truncated<const N: usize>(text: Arguments) -> ArrayString<N> {
    let mut string = ArrayString::new();
    let _ = string.write_fmt(text);
    string
}

/// The name of an enum's variant.
pub fn lower_case(variant: &dyn Debug) -> ArrayString<64> {
    let mut name = truncated(format_args!("{variant:?}"));
    name.make_ascii_lowercase();
    name
}

pub fn message(error: Error) -> Bytes<'static> {
    Bytes(error.message().unwrap_or_default().to_bytes())
}

/// Any bytes, as one line of text: control characters and what is not UTF-8 become `\xNN`.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl Display for Bytes<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for char in chunk.valid().chars() {
                match char {
                    ..' ' | '\x7f'..='\u{9f}' => write!(f, "\\x{:02x}", u32::from(char))?,
                    _ => f.write_char(char)?,
                }
            }
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
        }
        Ok(())
    }
}

/// Any bytes, as a string in JSON. Those that are not UTF-8 become U+FFFD.
#[derive(Clone, Copy)]
pub struct Json<'a>(pub &'a [u8]);

impl Display for Json<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_char('"')?;
        for chunk in self.0.utf8_chunks() {
            for char in chunk.valid().chars() {
                match char {
                    ..' ' | '"' | '\\' => write!(f, "\\u{:04x}", u32::from(char))?,
                    _ => f.write_char(char)?,
                }
            }
            if !chunk.invalid().is_empty() {
                f.write_char(char::REPLACEMENT_CHARACTER)?;
            }
        }
        f.write_char('"')
    }
}

/// A number with three decimal places, given as thousandths.
#[derive(Clone, Copy)]
pub struct Thousandths(pub u64);

impl Display for Thousandths {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}
