//! The caller's bytes: described here, moved only by the kernel.

use alloc::vec::Vec;
use core::ffi::c_char;
use core::mem::{self, offset_of};

use super::{Error, Result, heap};

/// A range of the caller's memory. It has the layout of `struct iovec`.
#[doc(alias = "uv_buf_t", alias = "struct uv_buf_t")]
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Buf {
    // Private, because safe functions hand them to the kernel. The aliases show them to C.
    #[doc(alias = "base")]
    start: *mut c_char,
    #[doc(alias = "len")]
    size: usize,
}

const _: () = assert!(
    offset_of!(Buf, start) == offset_of!(libc::iovec, iov_base)
        && offset_of!(Buf, size) == offset_of!(libc::iovec, iov_len)
);

impl Buf {
    pub const EMPTY: Self = Self { start: core::ptr::null_mut(), size: 0 };

    /// # Safety
    ///
    /// The kernel may use the `size` bytes at `start` whenever it is given this or a part of it.
    pub unsafe fn new(start: *mut c_char, size: usize) -> Self {
        Self { start, size }
    }

    pub fn base(self) -> *mut c_char {
        self.start
    }

    pub fn len(self) -> usize {
        self.size
    }

    /// Whether an allocation callback that left this behind declined to give memory.
    pub fn is_missing(self) -> bool {
        self.start.is_null() || self.size == 0
    }

    /// The first `count` bytes, or all if there are fewer.
    pub fn take(self, count: usize) -> Self {
        Self { start: self.start, size: self.size.min(count) }
    }

    /// What is left after those.
    pub fn skip(self, count: usize) -> Self {
        let count = count.min(self.size);
        Self { start: self.start.wrapping_add(count), size: self.size - count }
    }
}

pub fn total_len(bufs: &[Buf]) -> usize {
    bufs.iter().fold(0, |total, buf| total.saturating_add(buf.len()))
}

/// A C array as a slice. A null one is empty.
///
/// # Safety
///
/// An array that is not null has `count` items, which stay unchanged for `'a`.
pub unsafe fn slice_from_c<'a, T>(items: *const T, count: usize) -> &'a [T] {
    // SAFETY: as documented above.
    if items.is_null() { &[] } else { unsafe { core::slice::from_raw_parts(items, count) } }
}

const INLINE: usize = 4;

/// A request's own copy of the caller's array, which shrinks as bytes are transferred.
pub enum Buffers {
    Few { bufs: [Buf; INLINE], first: u8, end: u8 },
    Many { bufs: Vec<Buf>, first: usize },
}

impl Buffers {
    /// Refuses an array that is empty, or so long that its count was surely negative.
    pub fn check_count(bufs: &[Buf]) -> Result {
        Error::EINVAL.unless((1..=1 << 20).contains(&bufs.len()))
    }

    #[inline(always)] // For tcp_write_burst and stream_backlog.
    pub fn copy_of(originals: &[Buf]) -> Result<Self> {
        if originals.len() > INLINE {
            return Ok(Self::Many {
                bufs: heap::try_collect(originals.iter().copied())?,
                first: 0,
            });
        }
        let bufs = match *originals {
            [only] => [only, Buf::EMPTY, Buf::EMPTY, Buf::EMPTY],
            _ => core::array::from_fn(|i| originals.get(i).copied().unwrap_or(Buf::EMPTY)),
        };
        Ok(Self::Few { bufs, first: 0, end: originals.len() as u8 })
    }

    #[inline(always)] // For tcp_write_burst and stream_backlog.
    pub fn remaining(&self) -> &[Buf] {
        match self {
            Self::Few { bufs, first, end } => &bufs[usize::from(*first)..usize::from(*end)],
            Self::Many { bufs, first } => &bufs[*first..],
        }
    }

    /// Drops up to `*count` bytes from the front, with any empty buffers that follow them, and takes
    /// them off `count`. Returns how many buffers that finished.
    #[inline(always)] // For tcp_write_burst and stream_backlog.
    pub fn advance(&mut self, count: &mut usize) -> usize {
        let mut finished = 0;
        let bufs = match self {
            Self::Few { bufs, first, end } => &mut bufs[usize::from(*first)..usize::from(*end)],
            Self::Many { bufs, first } => &mut bufs[*first..],
        };
        for buf in bufs {
            let Some(left) = count.checked_sub(buf.size) else {
                *buf = buf.skip(mem::take(count));
                break;
            };
            (*count, finished) = (left, finished + 1);
        }
        match self {
            Self::Few { first, .. } => *first += finished as u8,
            Self::Many { first, .. } => *first += finished,
        }
        finished
    }
}

impl Default for Buffers {
    fn default() -> Self {
        Self::Many { bufs: Vec::new(), first: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses(bufs: &[Buf]) -> Vec<usize> {
        bufs.iter().flat_map(|buf| buf.base().addr()..buf.base().addr() + buf.len()).collect()
    }

    #[test]
    fn advances_like_a_flat_list_of_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let originals: Vec<_> = (0..random.usize(0..9))
                .map(|i| Buf { start: (i * 100) as *mut c_char, size: random.usize(0..4) })
                .collect();
            let mut model = addresses(&originals);
            let mut buffers = Buffers::copy_of(&originals).unwrap();
            while !buffers.remaining().is_empty() {
                let (count, before) = (random.usize(0..6), buffers.remaining().len());
                let mut left = count;
                assert_eq!(buffers.advance(&mut left), before - buffers.remaining().len());
                assert_eq!(count - left, model.drain(..count.min(model.len())).count());
                assert_eq!(addresses(buffers.remaining()), model);
                assert_eq!(buffers.remaining().is_empty(), model.is_empty());
            }
        }
    }
}
