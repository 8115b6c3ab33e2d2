//! Memory that no allocator knows of, and memory that may have been freed.

use core::mem::MaybeUninit;
use core::ptr;

use super::{check, last_error, sanitizer};
use crate::raw::{Error, Result};

/// The size of a page is a multiple of this.
const MIN_PAGE: usize = 4096;

/// Memory for `count` values, all zeros, straight from the kernel and for good.
pub fn reserve<T>(count: usize) -> Result<&'static mut [MaybeUninit<T>]> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, aligned to a page, and never removed.
    unsafe {
        match libc::mmap(ptr::null_mut(), count * size_of::<T>(), access, kind, -1, 0) {
            libc::MAP_FAILED => Err(last_error()),
            start => Ok(core::slice::from_raw_parts_mut(start.cast(), count)),
        }
    }
}

pub(super) fn zeroed(len: usize) -> Result<&'static mut [u8]> {
    // SAFETY: zero is a byte.
    reserve(len).map(|bytes| unsafe { bytes.assume_init_mut() })
}

/// Lends `len` zeroed bytes, straight from the kernel.
pub fn with_scratch<R>(len: usize, borrow: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
    let bytes = zeroed(len)?;
    let result = borrow(bytes);
    // SAFETY: the borrow has ended.
    unsafe { libc::munmap(bytes.as_mut_ptr().cast(), len) };
    Ok(result)
}

/// Copies from what the program may have freed or be changing, without faulting if that has gone
/// back to the kernel. It remembers that a page was readable, so keep it for one check only.
#[derive(Default)]
pub struct MemoryReader {
    readable_page: usize,
}

impl MemoryReader {
    pub fn word(&mut self, address: usize) -> Option<u64> {
        if address.is_multiple_of(8) {
            return self.read(address);
        }
        self.read(address).map(u64::from_ne_bytes)
    }

    pub fn byte(&mut self, address: usize) -> Option<u8> {
        self.read(address)
    }

    /// `T` is made of integers, and `address` is aligned for it.
    fn read<T>(&mut self, address: usize) -> Option<T> {
        let last = address.checked_add(size_of::<T>() - 1)?;
        let is_there = self.is_readable(address) && self.is_readable(last);
        // SAFETY: the memory is readable, and any bytes will do. No reference to it is formed.
        (is_there && !sanitizer::is_poisoned(address))
            .then(|| unsafe { ptr::with_exposed_provenance::<T>(address).read_volatile() })
    }

    fn is_readable(&mut self, address: usize) -> bool {
        let page = address & !(MIN_PAGE - 1);
        let is_readable = page != 0 && (page == self.readable_page || kernel_can_read(page));
        if is_readable {
            self.readable_page = page;
        }
        is_readable
    }
}

/// Has the kernel compare a word and then wake nobody. Unlike `mincore`, this sees guard pages, and
/// unlike `process_vm_readv`, every sandbox allows it.
fn kernel_can_read(address: usize) -> bool {
    let operation = libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the kernel only reads, and checks the address.
    let compared =
        unsafe { libc::syscall(libc::SYS_futex, address, operation, 0, 0_usize, address, 0) };
    check(compared) != Err(Error::EFAULT)
}
