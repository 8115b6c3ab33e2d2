//! How each terminal was before its mode was changed, for uv_close() and uv_tty_reset_mode().
//!
//! The entries are on the heap, because a program may reset at exit, when its handles are gone.

use alloc::boxed::Box;
use core::iter;

use crate::raw::{Error, Result, heap};
use crate::sys::Lock;
use crate::sys::fd::Fd;
use crate::sys::terminal::{Device, Termios, When};

/// Newest first.
static SAVED: Lock<Option<Box<Saved>>> = Lock::new(None);

struct Saved {
    /// The descriptor of the first handle to change the terminal. A later one finds it changed.
    fd: Fd,
    device: Option<Device>,
    settings: Termios,
    next: Option<Box<Self>>,
}

impl Saved {
    fn restore(&self) -> Result {
        self.fd.set_termios(&self.settings, When::Now)
    }
}

fn entries(first: &Option<Box<Saved>>) -> impl Iterator<Item = &Saved> {
    iter::successors(first.as_deref(), |entry| entry.next.as_deref())
}

/// Keeps `settings`, unless there are some for this terminal already.
pub fn save(fd: Fd, settings: Termios) -> Result {
    let device = fd.terminal_device().ok();
    // The program's allocator must not run under the lock.
    let mut entry = heap::try_box(Saved { fd, device, settings, next: None })?;
    let mut first = SAVED.lock();
    if !entries(&first).any(|it| it.fd == fd || it.device == device) {
        entry.next = first.take();
        *first = Some(entry);
    }
    Ok(())
}

/// Restores and forgets what was saved through `fd`, which is about to be closed.
pub fn release(fd: Fd) {
    let mut first = SAVED.lock();
    let mut link = &mut *first;
    while link.as_ref().is_some_and(|entry| entry.fd != fd) {
        let Some(entry) = link else { return };
        link = &mut entry.next;
    }
    let Some(mut entry) = link.take() else { return };
    *link = entry.next.take();
    let _may_be_hung_up = entry.restore();
    drop(first);
}

/// Gives the outcome for the oldest, which is the only one that libuv restores. Safe in a signal
/// handler, which is why it does not wait for the lock.
pub fn restore_all() -> Result {
    let first = SAVED.try_lock().ok_or(Error::EBUSY)?;
    entries(&first).map(Saved::restore).reduce(|_, older| older).unwrap_or(Ok(()))
}
