//! Random bytes from the kernel.

use core::ffi::CStr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::raw::{Buf, Error, Result};
use crate::sys::fd;
use crate::sys::linux::retry_len;
use crate::sys::metadata::FileKind;

static IS_SEEDED: AtomicBool = AtomicBool::new(false);

/// Fills all of `buf`. Sandboxes refuse `getrandom` with all sorts of errors, and leave the devices.
pub fn fill_random(buf: Buf) -> Result {
    // SAFETY: a `Buf` is valid memory.
    let getrandom =
        |buf: Buf| retry_len(|| unsafe { libc::getrandom(buf.base().cast(), buf.len(), 0) });
    fill(buf, getrandom).or_else(|_| {
        // Unlike /dev/urandom, /dev/random waits until the generator has been seeded.
        if !IS_SEEDED.load(Relaxed) {
            fill_from_device(c"/dev/random", buf.take(1))?;
            IS_SEEDED.store(true, Relaxed);
        }
        fill_from_device(c"/dev/urandom", buf)
    })
}

fn fill_from_device(path: &CStr, buf: Buf) -> Result {
    let device = fd::open(path, libc::O_RDONLY)?;
    // A chroot may have a plain file by that name.
    Error::EIO.when(device.kind()? != FileKind::Char)?;
    fill(buf, |rest| device.read(rest))
}

fn fill(mut buf: Buf, read: impl Fn(Buf) -> Result<usize>) -> Result {
    while buf.len() > 0 {
        buf = match read(buf)? {
            0 => return Err(Error::EIO),
            count => buf.skip(count),
        };
    }
    Ok(())
}
