//! Reading the small texts in /proc and /sys.

use alloc::vec::Vec;
use core::ffi::CStr;

use arrayvec::ArrayVec;
pub use process_tree::procfs::{number, words};

use crate::raw::heap::TryGrow;
use crate::raw::{Error, Result};
use crate::sys::fd::{self, OwnedFd};

const CHUNK: usize = 4096;

/// A longer path goes on the heap, so that small stacks will do.
const STACK_PATH_LEN: usize = 256;

/// Opens the path that the pieces spell.
fn open(pieces: &[&[u8]]) -> Result<OwnedFd> {
    let mut short = ArrayVec::<u8, STACK_PATH_LEN>::new();
    let mut long = Vec::new();
    let pieces = || pieces.iter().copied().chain([b"\0".as_slice()]);
    let path = if pieces().all(|piece| short.try_extend_from_slice(piece).is_ok()) {
        short.as_slice()
    } else {
        pieces().try_for_each(|piece| long.try_extend(piece.iter().copied()))?;
        &long
    };
    fd::open(CStr::from_bytes_with_nul(path).or(Err(Error::EINVAL))?, libc::O_RDONLY)
}

/// As much of a file as fits in `buf`. The kernel gives that in one read.
pub fn read_start<'a>(path: &[&[u8]], buf: &'a mut [u8]) -> Result<&'a [u8]> {
    let count = open(path)?.read_bytes(buf)?;
    Ok(&buf[..count])
}

pub fn read_whole(path: &[u8]) -> Result<Vec<u8>> {
    let file = open(&[path])?;
    let mut text = Vec::new();
    loop {
        let filled = text.len();
        text.try_extend(core::iter::repeat_n(0, CHUNK))?;
        let count = file.read_bytes(&mut text[filled..])?;
        text.truncate(filled + count);
        if count == 0 {
            return Ok(text);
        }
    }
}

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n')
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

pub fn integer(word: &[u8]) -> Option<u64> {
    number(word)
}
