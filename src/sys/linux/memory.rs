//! Memory that no allocator knows of, and memory that may have been freed.

use core::mem::MaybeUninit;
use core::ptr;

use super::{check, last_error, sanitizer};
use crate::raw::{Error, Result};

/// The size of a page is a multiple of this.
const LEAST_PAGE: usize = 4096;

/// Room for `count` values, straight from the kernel and for good.
pub fn reserve<T>(count: usize) -> Result<&'static mut [MaybeUninit<T>]> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, aligned to a page, and never removed.
    unsafe {
        match libc::mmap(ptr::null_mut(), count * size_of::<T>(), access, kind, -1, 0) {
            libc::MAP_FAILED => Err(last_error()),
            room => Ok(core::slice::from_raw_parts_mut(room.cast(), count)),
        }
    }
}

/// Reads what the program may have freed, without faulting if it has gone back to the kernel.
#[derive(Default)]
pub struct MemoryReader {
    last_mapped: usize,
}

impl MemoryReader {
    #[inline(never)]
    pub fn word(&mut self, address: usize) -> Option<u64> {
        let bytes = self.bytes(address, size_of::<u64>())?;
        bytes.try_into().ok().map(u64::from_ne_bytes)
    }

    pub fn bytes(&mut self, address: usize, len: usize) -> Option<&[u8]> {
        let mut pages =
            (address & !(LEAST_PAGE - 1)..address.checked_add(len)?).step_by(LEAST_PAGE);
        let is_there = len > 0 && pages.all(|page| self.is_mapped(page));
        // SAFETY: the range is mapped, and any bytes will do.
        (is_there && !sanitizer::is_poisoned(address))
            .then(|| unsafe { core::slice::from_raw_parts(address as *const u8, len) })
    }

    fn is_mapped(&mut self, page: usize) -> bool {
        let is_mapped = page != 0 && (page == self.last_mapped || is_in_use(page));
        if is_mapped {
            self.last_mapped = page;
        }
        is_mapped
    }
}

fn is_in_use(address: usize) -> bool {
    // SAFETY: `mincore` stores one byte, for the one page that it is asked about.
    unsafe {
        let page = address & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
        check(libc::mincore(page as _, 1, &mut 0)) != Err(Error::ENOMEM)
    }
}
