//! Reading the small texts in /proc and /sys.

use alloc::vec::Vec;
use core::ffi::CStr;

use crate::raw::heap::TryGrow;
use crate::raw::{Error, Result};
use crate::sys::fd::{self, OwnedFd};

/// Opens the path that the pieces spell.
fn open(pieces: &[&[u8]]) -> Result<OwnedFd> {
    let mut path = [0; libc::PATH_MAX as usize];
    path.iter_mut().zip(pieces.iter().copied().flatten()).for_each(|(slot, byte)| *slot = *byte);
    fd::open(CStr::from_bytes_until_nul(&path).map_err(|_| Error::ENAMETOOLONG)?, libc::O_RDONLY)
}

/// As much of a file as fits in `room`. The kernel gives that in one read.
pub fn read_start<'a>(path: &[&[u8]], room: &'a mut [u8]) -> Result<&'a [u8]> {
    let count = open(path)?.read_bytes(room)?;
    Ok(&room[..count])
}

pub fn read_whole(path: &[u8]) -> Result<Vec<u8>> {
    let file = open(&[path])?;
    let (mut text, mut chunk) = (Vec::new(), [0; 4096]);
    loop {
        match file.read_bytes(&mut chunk)? {
            0 => return Ok(text),
            count => text.try_extend(chunk[..count].iter().copied())?,
        }
    }
}

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n')
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// What comes before and after the first `separator`.
pub fn split_at(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|byte| *byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// The `name: value` lines of a text, trimmed.
pub fn fields(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let fields = lines(text).filter_map(|line| split_at(line, b':'));
    fields.map(|(name, value)| (name.trim_ascii(), value.trim_ascii()))
}

/// A word of nothing but digits.
pub fn integer(word: &[u8]) -> Option<u64> {
    word.first()?;
    word.iter().try_fold(0u64, |number, byte| {
        number.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?.into())
    })
}

/// A word such as `12.34`. One division of exact integers rounds as `strtod` does.
pub fn decimal(word: &[u8]) -> Option<f64> {
    let (whole, fraction) = split_at(word, b'.').unwrap_or((word, b"0"));
    let scale = 10u64.checked_pow(fraction.len().try_into().ok()?)?;
    let scaled = integer(whole)?.checked_mul(scale)?.checked_add(integer(fraction)?)?;
    Some(scaled as f64 / scale as f64)
}
